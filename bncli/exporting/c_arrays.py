"""The members of the exported C's structs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bncli.exporting.precision import Precision


class Array(NamedTuple):
    """A member of a struct. Constants have `values`, in which a row is one element."""

    name: str
    kind: str  # the C type of an element
    itemsize: int  # of the numbers in an element
    length: int
    remark: str
    values: np.ndarray | None = None

    @property
    def bytes(self) -> int:
        return self.itemsize * (self.length if self.values is None else self.values.size)


class Constant(NamedTuple):
    """An array whose item size is still open: of reals, of positions, or of structs of those."""

    name: str
    kind: str
    remark: str
    values: Sequence[float] | Sequence[Sequence[int]] | np.ndarray


def sized(constants: Sequence[Constant], precision: Precision) -> tuple[list[Array], str]:
    """The members of a struct, and the narrowest C type that holds all their positions."""
    positions = (each.values for each in constants if each.kind != "real")
    position, size = unsigned(max(int(np.max(values, initial=0)) for values in positions))
    arrays = []
    for name, kind, remark, given in constants:
        dtype, itemsize = (float, precision.bytes) if kind == "real" else (int, size)
        values = np.array(given if len(given) else [0], dtype)  # C has no empty arrays
        arrays.append(Array(name, kind, itemsize, len(values), remark, values))
    return widest_first(arrays), position


def unsigned(largest: int) -> tuple[str, int]:
    """The narrowest C type that holds a number, and its bytes."""
    size = np.min_scalar_type(largest).itemsize
    return f"uint{8 * size}_t", size


def widest_first(arrays: Sequence[Array]) -> list[Array]:
    """So that only the end of their struct is padded."""
    return sorted(arrays, key=lambda array: -array.itemsize)


def struct_bytes(arrays: Sequence[Array]) -> int:
    size = sum(array.bytes for array in arrays)
    return size and size + -size % arrays[0].itemsize
