"""Checks of what the compiler assumes about the insides of numba and numpy."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_char, c_int, c_int64, c_void_p

import numpy as np

from bncli.errors import InputError

_HEAD = ("head", c_char * object.__basicsize__)


class _Array(ctypes.Structure):
    _fields_ = (
        *(_HEAD, ("data", c_void_p), ("axes", c_int), ("shape", ctypes.POINTER(c_int64))),
        *(("strides", c_void_p), ("base", c_void_p), ("dtype", c_void_p), ("flags", c_int)),
    )


class _Dtype(ctypes.Structure):
    _fields_ = (
        *(_HEAD, ("type", c_void_p), ("letters", c_char * 3), ("former_flags", c_char)),
        *(("number", c_int), ("flags", c_int64), ("size", c_int64)),
    )


def check_numpy() -> None:
    """Kernels read arrays' structs, as `entry` lays them out, and may be older than this numpy."""
    sample = np.zeros((3, 5), np.int16)
    array, dtype = _Array.from_address(id(sample)), _Dtype.from_address(id(sample.dtype))
    found = array.data, array.axes, array.dtype, array.flags, dtype.letters, dtype.size
    expected = sample.ctypes.data, 2, id(sample.dtype), sample.flags.num, b"ih=", 2
    if found != expected or array.shape[:2] != [3, 5]:
        raise InputError(
            f"bncli's kernels cannot read the arrays of numpy {np.__version__}; install numpy 2"
        )


@contextmanager
def only_replacing(*classes: type) -> Iterator[None]:
    """Setting a method that numba has renamed would replace nothing, and raise no error."""
    before = [set(dir(each)) for each in classes]
    yield
    for each, names in zip(classes, before, strict=True):
        if added := set(dir(each)) - names:
            raise InputError(
                f"this numba has no {each.__name__}.{min(added)}, which bncli's compiler replaces; "
                "install the version of numba that bncli requires"
            )
