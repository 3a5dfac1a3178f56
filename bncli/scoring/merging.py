"""Equal rows as one heavier row: the same counts, for less work."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from bncli.model.dataset import Dataset
from bncli.native.arrays import Codes, Float1, Int2
from bncli.native.kernels import inline, kernel
from bncli.native.rng import mix
from bncli.native.threads import map_threads, split

_WORTH_MERGING = 0.7  # the share of the rows that may be left
_TRIED_ROWS, _MOST_DISTINCT = 20_000, 0.9  # a sample says whether rows repeat at all
_CELLS_PER_SLICE = 10_000_000  # between chances for Ctrl-C
_BLOCK_ROWS = 2048


def merged(data: Dataset) -> Dataset:
    """Complete data with its equal rows merged, or itself if few are equal."""
    if data.rows > 2 * _TRIED_ROWS:
        sample = _merged_weights(data.take_rows(slice(_TRIED_ROWS)))
        if np.count_nonzero(sample) >= _MOST_DISTINCT * _TRIED_ROWS:
            return data
    weights = _merged_weights(data)
    kept = np.flatnonzero(weights > 0)  # several times as fast on truth values
    if len(kept) >= _WORTH_MERGING * data.rows:
        return data
    return replace(data, codes=data.codes.take(kept, axis=1), weights=weights[kept])


def _merged_weights(data: Dataset) -> np.ndarray:
    """Row weights, with that of each repeated row moved to its first occurrence."""
    codes, places = np.require(data.codes, requirements=["C", "W"]), _bit_places(data.cards)
    keys = np.zeros((places[-1, 0] + 1, data.rows), np.int64)
    parts = split(data.rows, 1 + codes.size // _CELLS_PER_SLICE)
    map_threads(lambda part: _pack_rows(codes, places, part.start, part.stop, keys), parts)
    slots = np.zeros(2 << data.rows.bit_length(), np.int32)
    weights = np.array(data.row_weights(), float)
    for part in parts:
        _move_weights(keys, slots, part.start, part.stop, weights)
    return weights


def _bit_places(cards: tuple[int, ...]) -> np.ndarray:
    """The word and the first bit of each variable, in a packed row."""
    places, word, bit = [], 0, 0
    for states in cards:
        bits = max(1, (states - 1).bit_length())
        if bit + bits > 64:
            word, bit = word + 1, 0
        places.append((word, bit))
        bit += bits
    return np.array(places)


@kernel
def _pack_rows(codes: Codes, places: Int2, first: int, last: int, keys: Int2) -> None:
    for start in range(first, last, _BLOCK_ROWS):
        stop = min(start + _BLOCK_ROWS, last)
        for v in range(len(codes)):
            words, column, bit = keys[places[v, 0], start:stop], codes[v, start:stop], places[v, 1]
            for i in range(len(words)):
                words[i] |= np.int64(column[i]) << bit


@inline
def _differ(keys: np.ndarray, row: int, other: int) -> bool:
    differ = False
    for word in range(len(keys)):
        differ |= keys[word, row] != keys[word, other]
    return differ


@kernel
def _move_weights(
    keys: Int2, slots: Annotated[np.ndarray, np.int32, 1], first: int, last: int, weights: Float1
) -> None:
    """`slots` is a hash table of the distinct rows so far, counted from 1."""
    for row in range(first, last):
        slot = 0
        for word in range(len(keys)):
            slot = mix(slot ^ keys[word, row])
        slot &= len(slots) - 1
        while slots[slot] and _differ(keys, row, slots[slot] - 1):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot]:
            weights[slots[slot] - 1] += weights[row]
            weights[row] = 0.0
        else:
            slots[slot] = row + 1
