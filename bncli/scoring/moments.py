"""Moments: all that a linear Gaussian needs of the rows, as counts are for a discrete variable."""

from collections.abc import Sequence

import numpy as np

from bncli.native.arrays import Float1, Float2, Float3, Int1
from bncli.native.kernels import kernel
from bncli.native.threads import split

_CELLS_PER_SLICE = 1 << 21  # of the numbers: bounds the copy that is made, and lets Ctrl-C in


def configurations_of(
    codes: np.ndarray, cards: Sequence[int], parents: Sequence[int]
) -> tuple[np.ndarray, int]:
    """Each row's joint state of `parents`, the last running fastest, and how many there are."""
    configurations, count = np.zeros(codes.shape[1], np.int64), 1
    for u in parents:
        configurations *= cards[u]
        configurations += codes[u]
        count *= cards[u]
    return configurations, count


def moments_of(
    numbers: np.ndarray,
    weights: np.ndarray | None = None,
    configurations: np.ndarray | None = None,
    count: int = 1,
) -> np.ndarray:
    """For each configuration, the sum of weight * z z', where z is 1 and then `numbers[:, row]`.

    The numbers have no blanks. Centre them first: squares of a far mean drown the variance.
    """
    size, rows = len(numbers) + 1, numbers.shape[1]
    moments = np.zeros((count, size, size))
    for part in split(rows, 1 + rows * size // _CELLS_PER_SLICE):
        z = np.empty((size, part.stop - part.start))
        z[0], z[1:] = 1.0, numbers[:, part]
        if configurations is None or count == 1:
            moments[0] += (z if weights is None else z * weights[part]) @ z.T
        else:
            shares = z[0] if weights is None else np.array(weights[part], float)
            _add_rows(z, shares, np.array(configurations[part], np.int64), moments)
    for i in range(1, size):
        moments[:, :i, i] = moments[:, i, :i]
    return moments


def moments_among(moments: np.ndarray, columns: Sequence[int]) -> np.ndarray:
    """The moments of some of the columns, in this order."""
    places = np.array([0, *(column + 1 for column in columns)])
    return moments[..., places[:, None], places]


@kernel
def _add_rows(z: Float2, weights: Float1, configurations: Int1, moments: Float3) -> None:
    """Only the lower triangles are filled."""
    for row in range(len(weights)):
        c = configurations[row]
        for i in range(len(z)):
            weighted = weights[row] * z[i, row]
            for j in range(i + 1):
                moments[c, i, j] += weighted * z[j, row]
