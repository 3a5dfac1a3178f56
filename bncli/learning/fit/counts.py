"""Probability tables from counts."""

import numpy as np


def smooth(counts: list[np.ndarray], pseudo_count: float) -> tuple[np.ndarray, ...]:
    """Add the pseudo-count to every cell and normalise. A row with nothing in it is uniform."""
    tables = []
    for table in counts:
        cells = table + pseudo_count
        if pseudo_count == 0:
            cells[cells.sum(-1) == 0] = 1.0
        tables.append(cells / cells.sum(-1, keepdims=True))
    return tuple(tables)
