"""Between Arrow and numpy. Arrow's own `array`, `scalar` and `to_numpy` would import pandas.

`pyarrow.compute` is slow to import too, so only work on long lists of numbers loads it.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from bncli.model.dataset import MISSING

_PLAIN = r"^[-+]?[0-9]+({mark}[0-9]+)?([eE][-+]?[0-9]+)?$"
_EXACT = 2**53  # whole numbers from here on lose digits as floats


def _view(array: pa.Array, dtype: Any, extra: int = 0) -> np.ndarray:
    if not len(array):
        return np.zeros(extra, dtype)
    start = array.offset * np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[1], dtype, len(array) + extra, start)


def _mask(array: pa.Array) -> np.ndarray:
    return _view(array.cast(pa.uint8()), bool)


def chosen(array: pa.Array, mask: np.ndarray) -> pa.Array:
    bits = pa.py_buffer(np.packbits(mask, bitorder="little"))
    return array.filter(pa.Array.from_buffers(pa.bool_(), len(mask), [None, bits]))


def codes_of(array: pa.DictionaryArray) -> np.ndarray:
    indices = array.indices if array.indices.type == pa.int32() else array.indices.cast(pa.int32())
    codes = _view(indices, np.int32)
    return np.where(_mask(indices.is_valid()), codes, MISSING) if indices.null_count else codes


def text_array(labels: Sequence[str]) -> pa.Array:
    encoded = [label.encode(errors="replace") for label in labels]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(labels), buffers)


def trimmed(array: pa.Array) -> pa.Array:
    """Text without the spaces around it, and any other array as it is."""
    import pyarrow.compute as pc

    return pc.ascii_trim(array, " ") if is_text(array) and b" " in bytes_of(array) else array


def bytes_of(text: pa.Array) -> bytes:
    """All the cells, end to end."""
    return bytes(text.buffers()[2] or b"")


def _offsets(text: pa.Array) -> np.ndarray:
    return _view(text, np.int32 if text.type == pa.string() else np.int64, extra=1)


def has_empty(text: pa.Array) -> bool:
    return not np.diff(_offsets(text)).all()


def has_padded_number(text: pa.Array) -> bool:
    """Whether a cell of five characters or more starts with a zero and another digit."""
    offsets = _offsets(text)
    starts = offsets[:-1][np.diff(offsets) >= 5]
    signs = np.frombuffer(text.buffers()[2] or b"", np.uint8)
    seconds = signs[starts[signs[starts] == ord("0")] + 1]
    return bool(((seconds >= ord("0")) & (seconds <= ord("9"))).any())


def is_text(array: pa.Array) -> bool:
    return array.type in (pa.string(), pa.large_string())


def plain_numbers(array: pa.Array, decimal: str | None = None) -> np.ndarray:
    """A float for each value that is plainly a number, and NaN for those that need a closer look.

    `decimal` is the mark in text.
    """
    if array.type == pa.float32():  # by way of text, or 0.1 would grow into 0.10000000149
        array, decimal = array.cast(pa.string()), None
    numbers = np.full(len(array), np.nan)
    if array.null_count or not len(array):
        return numbers
    if is_text(array):
        plain, found = _spelt_numbers(array, decimal or ".")
        numbers[plain] = _view(found, np.float64)
    elif pa.types.is_integer(array.type) or array.type == pa.float64():
        numbers[:] = _view(array.cast(pa.float64(), safe=False), np.float64)
    numbers[~(np.abs(numbers) < _EXACT)] = np.nan
    return numbers


def _spelt_numbers(text: pa.Array, mark: str) -> tuple[np.ndarray, pa.Array]:
    """A mask of the cells that are numbers, and their values."""
    import pyarrow.compute as pc

    if mark == ".":
        plain = _ends_in_digit(text)
        with suppress(pa.ArrowInvalid):  # trying is several times as fast as matching
            return plain, (text if plain.all() else chosen(text, plain)).cast(pa.float64())
    plain = _mask(pc.match_substring_regex(text, _PLAIN.format(mark=f"[{mark}]")))
    return plain, pc.replace_substring(chosen(text, plain), mark, ".").cast(pa.float64())


def _ends_in_digit(text: pa.Array) -> np.ndarray:
    offsets = _offsets(text)
    filled = offsets[1:] > offsets[:-1]
    if not filled.any():
        return filled
    last = np.frombuffer(text.buffers()[2], np.uint8)[offsets[1:] - 1]
    return filled & (last >= ord("0")) & (last <= ord("9"))
