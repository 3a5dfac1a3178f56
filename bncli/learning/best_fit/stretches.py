"""Validation rows for a table whose neighbouring rows are alike, as in a time series.

There a random held-out row has a near copy among the training rows, so the model that memorises
most would win, and then predict another day badly.
"""

import numpy as np

from bncli.learning.holdout import TEST_SHARE
from bncli.model.dataset import Dataset

STRETCHES = 5
_LEAST_ROWS, _MOST_PAIRS = 100, 2000
_ALIKE = 0.8  # neighbours differ in less than this share of the cells in which random pairs do


def neighbours_are_alike(data: Dataset) -> bool:
    """A weight above 1 stands for several cases, which are in no order."""
    if data.rows < _LEAST_ROWS or data.row_weights().max() > 1:
        return False
    rows = np.arange(0, data.rows - 1, 1 + data.rows // _MOST_PAIRS)
    first, others = data.codes[:, rows], np.random.default_rng(0).permutation(rows)
    near, far = (np.count_nonzero(first != data.codes[:, second]) for second in (rows + 1, others))
    return bool(near < _ALIKE * far)


def held_out_stretches(rows: int) -> np.ndarray:
    """A mask of a fifth of the rows, in evenly spaced stretches of one length.

    Two are at the ends. Like new rows, those have training rows on one side only.
    """
    held, length = np.zeros(rows, bool), int(TEST_SHARE * rows / STRETCHES)
    for start in np.linspace(0, rows - length, STRETCHES, dtype=int):
        held[start : start + length] = True
    return held
