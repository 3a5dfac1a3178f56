"""The standard normal distribution for kernels, several times as fast as erfc and exp."""

import math

import numpy as np

from bncli.native.intrinsics import fused
from bncli.native.kernels import inline

_REACH, _PER_UNIT, _TERMS = 8, 128, 14
_ROOT_2, _ROOT_2_PI = math.sqrt(2), math.sqrt(2 * math.pi)


def _exact(t: float) -> tuple[float, float]:
    return math.erfc(-t / _ROOT_2) / 2, math.exp(-t * t / 2) / _ROOT_2_PI


_TABLE = np.array([_exact(i / _PER_UNIT - _REACH) for i in range(2 * _REACH * _PER_UNIT + 1)])
_in_the_tails = inline(_exact)


@inline
def normal(t: float) -> tuple[float, float]:
    """The cdf and the density, to 1e-13: Taylor's series about the nearest point of a table."""
    if not abs(t) < _REACH:
        return _in_the_tails(t)
    i = np.uint32((t + _REACH) * _PER_UNIT + 0.5)
    near, pdf = i / _PER_UNIT - _REACH, _TABLE[i, 1]
    h = t - near
    # The density's terms follow the recurrence of the Hermite polynomials.
    first, square = -near * h, h * h
    second = (first * first - square) * (1 / 2)
    third = (first * second - square * first) * (1 / 3)
    fourth = (first * third - square * second) * (1 / 4)
    area = 1 + first * (1 / 2) + second * (1 / 3) + third * (1 / 4) + fourth * (1 / 5)
    return _TABLE[i, 0] + pdf * h * area, pdf * (1 + first + second + third + fourth)


def _excess_root() -> np.ndarray:
    """A polynomial for the 16th root of `excess`, through Chebyshev's nodes, in t / 4 - 1."""
    nodes = np.cos(np.pi * (np.arange(_TERMS) + 0.5) / _TERMS)
    exact = [_exact(t)[1] - t * _exact(-t)[0] for t in ((1 + nodes) * _REACH / 2).tolist()]
    return np.linalg.solve(np.vander(nodes), np.power(exact, 1 / 16))


_EXCESS_ROOT = _excess_root()


@inline
def excess(t: float) -> float:
    """E[max(Z - t, 0)] for t >= 0, to seven digits. Unlike a table, it runs in vectors."""
    u, value = t * (2 / _REACH) - 1, 0.0
    for power in range(_TERMS):
        value = fused(value, u, _EXCESS_ROOT[power])
    for _ in range(4):
        value *= value
    return value if t < _REACH else 0.0
