"""Machine instructions that numba does not expose: bit counts, and vectors of `LANES` doubles.

They are declared here, without numba, and `lowering` has their code.
"""

from typing import Any

import numpy as np

from bncli.native.kernels import intrinsic

LANES = 16
Vector = Any


@intrinsic
def popcount(word: int) -> Any:
    """The number of set bits of a 64-bit word."""


@intrinsic
def common_bits(left: np.ndarray, right: np.ndarray, shifts: np.ndarray | None) -> Any:
    """The sum of `popcount(left[i] & right[i]) << shifts[i]`, over whole vectors of `right`."""


@intrinsic
def lowest_bit(word: int) -> Any:
    """The position of the lowest set bit of a non-zero 64-bit word."""


@intrinsic
def load_lanes(array: np.ndarray, at: Any) -> Vector:
    """`array.flat[at : at + LANES]` of a C-ordered array of float64 or of signed integers."""


@intrinsic
def store_lanes(array: np.ndarray, at: Any, value: Vector) -> None:
    """The inverse of `load_lanes`, for float64."""


@intrinsic
def broadcast(number: float) -> Vector:
    """One number in every lane."""


@intrinsic
def multiply_add(left: Vector, right: Vector, total: Vector) -> Vector:
    """`left * right + total`, lane by lane."""


@intrinsic
def if_less(left: Vector, right: Vector, then: Vector, otherwise: Vector) -> Vector:
    """`then if left < right else otherwise`, lane by lane."""


@intrinsic
def common_bit_lanes(left: np.ndarray, right: np.ndarray, at: Any) -> Vector:
    """`popcount(left[i] & right[i])` for the `LANES` words from `at`."""


@intrinsic
def sum_lanes(value: Vector) -> Any:
    """The sum of the lanes."""


@intrinsic
def accumulate(total: float, term: float) -> Any:
    """`total + term`, in a loop whose additions may be regrouped so that it can use vectors."""


@intrinsic
def fused(left: float, right: float, total: float) -> Any:
    """`left * right + total` of single numbers, in one instruction where there is one."""
