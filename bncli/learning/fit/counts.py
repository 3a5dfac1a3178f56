"""Probability tables as the proportions of the counts, after adding a pseudo-count to each."""

import numpy as np

from bncli.evaluation.copies import counts_cases
from bncli.evaluation.order import neighbours_are_alike
from bncli.learning.fit import Estimate, Estimator, Tables
from bncli.learning.problem import Problem, Structure
from bncli.model.experience import Experience
from bncli.model.network import Network, check_structure
from bncli.model.record import Learned
from bncli.scoring.criteria import family_counts, scores_of_counts


def counted_network(problem: Problem, structure: Structure) -> Network:
    """For complete rows."""
    data, order = problem.data, structure.order
    check_structure(data.variables, structure.parents)
    counts = family_counts(problem.counter, structure.parents)
    tables = smooth(counts, problem.options.pseudo_count)
    if problem.options.max_size is not None or order is not None:
        from bncli.graph.optimize import best_tree  # otherwise a tree is found when needed

        order = best_tree(structure.parents, data.cards, start=order).order
    bic = scores_of_counts(counts, data.total_weight)[1]
    record: Learned = {"steps": structure.steps, "ll": log_likelihood(counts, tables), "bic": bic}
    experience = None
    # Only counts of independent cases say how sure a table is.
    if counts_cases(data) and data.groups is None and not neighbours_are_alike(data):
        experience = Experience.of_counts(counts, data.total_weight, problem.options.pseudo_count)
    return Network(
        data.variables,
        structure.parents,
        tables,
        order=order,
        learned=record,
        experience=experience,
    )


def log_likelihood(counts: Tables, tables: Tables) -> float:
    cells, probabilities = (np.concatenate([t.ravel() for t in each]) for each in (counts, tables))
    with np.errstate(divide="ignore"):  # a validation row may be impossible
        return float(cells[cells > 0] @ np.log(probabilities[cells > 0]))


def smoothed_counts(pseudo_count: float) -> Estimator:
    def estimate(counts: Tables) -> Estimate:
        tables = smooth(counts, pseudo_count)
        logs = sum(float(np.log(table).sum()) for table in tables) if pseudo_count else 0.0
        return Estimate(tables, pseudo_count * logs)

    return estimate


def smooth(counts: Tables, pseudo_count: float) -> tuple[np.ndarray, ...]:
    """Add the pseudo-count to every cell and normalise. A row with nothing in it is uniform."""
    tables = []
    for table in counts:
        cells = table + pseudo_count
        if pseudo_count == 0:
            cells[cells.sum(-1) == 0] = 1.0
        tables.append(cells / cells.sum(-1, keepdims=True))
    return tuple(tables)
