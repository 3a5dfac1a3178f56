"""The array types that kernels declare: writable, C-ordered, of one dtype and number of axes."""

from typing import Annotated

import numpy as np

Bool1 = Annotated[np.ndarray, np.bool_, 1]
Bool2 = Annotated[np.ndarray, np.bool_, 2]
Codes = Annotated[np.ndarray, np.int16, 2]  # [variable, row]
Float1 = Annotated[np.ndarray, np.float64, 1]
Float2 = Annotated[np.ndarray, np.float64, 2]
Float3 = Annotated[np.ndarray, np.float64, 3]
Index1 = Annotated[np.ndarray, np.uint32, 1]  # unsigned, to spare the test for a negative index
Index2 = Annotated[np.ndarray, np.uint32, 2]
Int1 = Annotated[np.ndarray, np.int64, 1]
Int2 = Annotated[np.ndarray, np.int64, 2]
Int3 = Annotated[np.ndarray, np.int64, 3]
Keys = Annotated[np.ndarray, np.uint64, 1]  # of random streams

_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """An array that starts on a cache line: a vector load across two lines costs double."""
    size, item = int(np.prod(shape)), np.dtype(dtype).itemsize
    padded: np.ndarray = np.zeros(size + _CACHE_LINE // item, dtype)
    skipped = -padded.ctypes.data % _CACHE_LINE // item
    return padded[skipped : skipped + size].reshape(shape)
