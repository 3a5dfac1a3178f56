"""Log-linear tables that fit the rows as a whole."""

from collections.abc import Iterator

import numpy as np

from bncli.learning.fit.expectation import EStep, Graph
from bncli.learning.fit.loglinear.basis import new_basis
from bncli.learning.fit.loglinear.estimator import LogLinear
from bncli.learning.fit.rows import TrainingRows
from bncli.learning.strategies.target.graph import PerfectGraph
from bncli.model.dataset import Dataset

_ROUNDS = 4  # of learning the priors and, if there are blanks, of EM


def generative_tables(data: Dataset, graph: PerfectGraph) -> Iterator[list[np.ndarray]]:
    """Each variable's table over its family: a quick guess, and then better ones."""
    rows, parents = TrainingRows(data), graph.dag()
    expect = EStep(rows, Graph(parents, tuple(graph.order[::-1])))
    basis = new_basis(data.variables, rows.frequencies)
    estimator = LogLinear(expect.layout, basis, list(map(len, parents)), seed=0)
    tables = estimator(rows.available_counts(parents)).tables
    for _ in range(_ROUNDS):
        yield list(tables)
        estimator.learn_priors()
        tables = estimator(expect(tables)[0]).tables
    yield list(tables)
