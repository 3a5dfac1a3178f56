"""Tables that fit the rows as a whole, smoothed by backing off to fewer parents."""

from collections.abc import Callable

import numpy as np

from bncli.learning.target.candidates import counts_of, dependence
from bncli.learning.target.graph import PerfectGraph
from bncli.model.dataset import Dataset

_STRENGTHS = 2.0 ** np.arange(-1, 15)  # in rows, of the table with one parent less


def generative_tables(
    data: Dataset, graph: PerfectGraph, checkpoint: Callable[[], None]
) -> list[np.ndarray]:
    """Each variable's table over its family. No cell is zero."""
    tables = []
    for v in range(len(data.cards)):
        checkpoint()
        parents = sorted(graph.parents[v], key=lambda u: -dependence(counts_of(data, (u, v))))
        table = counts_of(data, [v]) + 0.5
        table /= table.sum()
        for used in range(1, len(parents) + 1):
            table = _smoothed(counts_of(data, (*parents[:used], v)), table[..., None, :])
        tables.append(table.transpose(*np.argsort(parents), len(parents)))
    return tables


def _smoothed(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The posterior mean, under the Dirichlet prior that best predicts each row from the rest."""
    totals, seen = counts.sum(-1, keepdims=True), counts > 0
    n, total, mean = (np.broadcast_to(a, counts.shape)[seen] for a in (counts, totals, prior))
    left_out = np.minimum(n, 1)
    fits = [n @ np.log((n - left_out + m * mean) / (total - left_out + m)) for m in _STRENGTHS]
    strength = _STRENGTHS[np.argmax(fits)]
    return (counts + strength * prior) / (totals + strength)
