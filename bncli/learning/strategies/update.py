"""Updating a model with rows: its graph is kept, and its tables are the prior."""

from dataclasses import replace

import numpy as np

from bncli.evaluation.copies import counts_cases
from bncli.learning.fit.dirichlet import Prior
from bncli.learning.fit.expectation import EStep, Graph
from bncli.learning.fit.graphs import fit_counts
from bncli.learning.fit.rows import training_rows
from bncli.learning.problem import Problem
from bncli.model.network import Network


def learn_update(problem: Problem) -> Network:
    """EM starts from the model's own tables. For complete rows it is one count."""
    model, data = problem.prior, problem.data
    assert model is not None and problem.options.ess is not None
    prior = Prior(model, problem.options.ess)
    expect = EStep(training_rows(data), Graph(model.parents, model.order))
    nothing = [np.zeros(table.shape) for table in model.tables]
    counts = fit_counts(expect, problem, nothing, estimator=prior.estimate).run.best.counts
    # Expected counts, or those of rows that are no separate cases, would claim too much.
    counted = data.complete and counts_cases(data) and data.groups is None
    experience = prior.experience(counts, data.total_weight) if counted else None
    return replace(model, tables=tuple(prior.estimate(counts).tables), experience=experience)
