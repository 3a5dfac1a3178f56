"""What makes a variable a number: its precision, its range, and its scale or its bins' shapes."""

import math
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

import numpy as np

from bncli.errors import InputError


@dataclass(frozen=True)
class Measurement:
    """`resolution` is the step in which the column is written: 1 for whole numbers, 0 if unknown.

    `low` and `high` enclose the training values, rounded outwards; a `low` of 0 or more keeps
    samples and predictions from being negative, and a `high` of 0 or less from being positive.

    A continuous variable is Gaussian in z. Without a `warp`, z is the number itself; with one, z is
    piecewise linear through its knots (x, z), and the end pieces go on for ever.

    A binned variable has `quantiles`: for each bin a few rising numbers, with equal shares of its
    rows between them. Without `density`, a row's likelihood is that of its bin alone.
    """

    resolution: float = 0.0
    low: float | None = None
    high: float | None = None
    warp: tuple[tuple[float, float], ...] = ()
    quantiles: tuple[tuple[float, ...], ...] = ()
    density: bool = True

    def __post_init__(self) -> None:
        for field in ("resolution", "low", "high"):
            if getattr(self, field) is not None:
                object.__setattr__(self, field, float(getattr(self, field)))
        for field in ("warp", "quantiles"):
            rows = tuple(tuple(map(float, row)) for row in getattr(self, field))
            object.__setattr__(self, field, rows)
        numbers = [self.resolution, self.low or 0, self.high or 0]
        numbers += [number for row in (*self.warp, *self.quantiles) for number in row]
        if not all(map(math.isfinite, numbers)) or self.resolution < 0:
            raise InputError("a measurement's numbers must be finite, and its resolution 0 or more")
        if 0 < self.resolution < 1e-290:
            raise InputError("a measurement's resolution must be 0, or at least 1e-290")
        if len(self.warp) == 1 or any(len(knot) != 2 for knot in self.warp):
            raise InputError("a warp needs at least two knots, each a pair of numbers")
        if not all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(self.warp)):
            raise InputError("the knots of a warp must rise")
        if not all(len(row) > 1 and list(row) == sorted(row) for row in self.quantiles):
            raise InputError("each bin needs at least two quantiles, which must not fall")

    def signed(self, x: np.ndarray, crossed: np.ndarray | bool = False) -> np.ndarray:
        """With 0 for a number of a sign that the column never had, unless it has `crossed`."""
        if self.low is not None and self.low >= 0:
            return np.where(crossed, x, np.maximum(x, 0))
        if self.high is not None and self.high <= 0:
            return np.where(crossed, x, np.minimum(x, 0))
        return x

    def rounded(self, x: np.ndarray, crossed: np.ndarray | bool = False) -> np.ndarray:
        """In the column's own precision and sign."""
        x = self.signed(x, crossed)
        if not self.resolution:
            return x
        # Dividing whole numbers gives 0.3, where 3 times 0.1 would not.
        steps, parts = map(float, Decimal(repr(self.resolution)).as_integer_ratio())
        with np.errstate(over="ignore"):
            nearest = np.round(x / self.resolution) * steps / parts + 0.0
        return np.where(np.isfinite(nearest), nearest, x)

    def warped(self, x: np.ndarray) -> np.ndarray:
        return _through(np.transpose(self.warp), x) if self.warp else x

    def unwarped(self, z: np.ndarray) -> np.ndarray:
        return _through(np.transpose(self.warp)[::-1], z) if self.warp else z

    def log_slope(self, x: np.ndarray) -> np.ndarray:
        """log dz/dx, which turns a log-density of z into one of x."""
        if not self.warp:
            return np.zeros(np.shape(x))
        xs, zs = np.transpose(self.warp)
        return np.log(np.diff(zs) / np.diff(xs))[_piece(xs, x)]


def _piece(knots: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Pieces are closed on the right, as bins are."""
    return np.searchsorted(knots[1:-1], at)


def _through(knots: np.ndarray, at: np.ndarray) -> np.ndarray:
    xs, ys = knots
    piece = _piece(xs, at)
    return ys[piece] + (at - xs[piece]) * (np.diff(ys) / np.diff(xs))[piece]
