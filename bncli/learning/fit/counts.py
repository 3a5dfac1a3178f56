"""Probability tables as the proportions of the counts, after adding a pseudo-count to each."""

import numpy as np

from bncli.learning.fit import Estimate, Estimator, Tables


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
