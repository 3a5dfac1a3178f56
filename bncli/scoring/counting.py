"""Contingency tables: AND and popcount over bitmaps for small ones, row indexes for the rest."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bncli.model.dataset import CODE, Dataset
from bncli.native.arrays import Codes, Float1, Index1, Int1, Int2, aligned_zeros
from bncli.native.intrinsics import LANES, common_bits
from bncli.native.kernels import inline, kernel, subkernel
from bncli.native.threads import map_threads
from bncli.scoring.merging import merged

MERGED_FROM = 100_000  # with fewer rows, merging takes as long as it saves a greedy search
_MOST_STATES = 16  # a variable with more gets no bitmaps
_MOST_CELLS = 256  # nor does a table with more cells, before its last variable
_BLOCK_WORDS = 160  # rows go through in blocks, so that the cells' bitmaps stay in cache
_BLOCK_ROWS = 64 * _BLOCK_WORDS
_WORDS_PER_ROW = 6  # a row costs the index method about what this many words cost the bitmaps


class Rows(NamedTuple):
    """Complete data, laid out for counting."""

    codes: Codes
    weights: Float1  # empty if every row counts once
    cards: Int1
    first: Int1  # each variable's first bitmap, or -1
    bitmaps: Int2  # for each state, the rows that have it; bitmap 0 tells rows from padding
    shifts: Int1  # the rows of word i weigh `unit << shifts[i]`; empty if all weigh 1
    unit: float


class Scratch(NamedTuple):
    """One thread's working memory."""

    cells: Int2  # the bitmap of each cell, for one block
    sizes: Int1  # the weight of each of them, in units
    row_cells: Index1  # the cell of each row, for one block


class Counter:
    """Counts the tables of complete data."""

    def __init__(self, data: Dataset, merge: bool = False) -> None:
        """`merge` equal rows if many tables will be counted."""
        self.data = data
        self.rows = _lay_out(merged(data) if merge and data.rows >= MERGED_FROM else data)
        self._local = threading.local()

    @property
    def scratch(self) -> Scratch:
        if not hasattr(self._local, "scratch"):
            self._local.scratch = new_scratch()
        return self._local.scratch

    def table(self, variables: Sequence[int]) -> np.ndarray:
        """The counts, with one axis for each of `variables` in that order."""
        if not len(variables):
            return np.array(self.data.total_weight)
        counts = np.empty([self.data.cards[v] for v in variables])
        fastest_first = np.array(variables[::-1], np.int64)
        count(self.rows, self.scratch, fastest_first[:-1], fastest_first[-1:], counts.reshape(-1))
        return counts


def new_scratch() -> Scratch:
    return Scratch(
        aligned_zeros((_MOST_CELLS, _BLOCK_WORDS), np.int64),
        np.empty(_MOST_CELLS, np.int64),
        np.empty(_BLOCK_ROWS, np.uint32),
    )


def _lay_out(data: Dataset) -> Rows:
    cards = np.array(data.cards, np.int64)
    unit, picks, shifts = _slice_weights(data.weights)
    spans = np.where((cards <= _MOST_STATES) & (unit > 0), cards, 0)
    first = np.where(spans > 0, 1 + np.cumsum(spans) - spans, -1)
    length = data.rows if picks is None else len(picks)
    bitmaps = aligned_zeros((1 + spans.sum(), -(-length // (64 * LANES)) * LANES), np.int64)

    def pack(flags: np.ndarray, row: int) -> None:
        packed = np.packbits(flags, axis=1, bitorder="little")
        bitmaps.view(np.uint8)[row : row + len(flags), : packed.shape[1]] = packed

    def pack_variable(v: int) -> None:
        column = data.codes[v] if picks is None else data.codes[v].take(picks)
        pack(column == np.arange(cards[v], dtype=CODE)[:, None], first[v])

    pack((np.ones(length, bool) if picks is None else picks >= 0)[None], 0)
    map_threads(pack_variable, np.flatnonzero(spans).tolist(), worthwhile=length > 100_000)
    weights = np.zeros(0) if data.weights is None else np.array(data.weights, float)
    return Rows(
        np.require(data.codes, requirements=["C", "W"]),
        weights,
        cards,
        first,
        bitmaps,
        np.pad(shifts, (0, bitmaps.shape[1] - len(shifts)), "edge") if len(shifts) else shifts,
        unit,
    )


def _slice_weights(weights: np.ndarray | None) -> tuple[float, np.ndarray | None, np.ndarray]:
    """Write whole-number weights in binary: a row enters the bitmaps once for each 1-bit.

    Returns the unit (0 if bitmaps cannot carry these weights), the row behind each bit (-1 pads a
    word), and each word's power of two.
    """
    none = np.zeros(0, np.int64)
    if weights is None:
        return 1.0, None, none
    unit = float(weights.min(where=weights > 0, initial=1.0))
    if weights.max(initial=0) > unit * 2**31 or np.any(np.floor(weights / unit) < weights / unit):
        return 0.0, None, none
    multiples = (weights / unit).astype(np.uint32)
    bits = range(max(1, int(multiples.max(initial=0)).bit_length()))
    groups = [np.flatnonzero(multiples & (1 << bit) > 0) for bit in bits]
    groups = [np.pad(group, (0, -len(group) % 64), constant_values=-1) for group in groups]
    return unit, np.concatenate(groups), np.repeat(bits, [len(group) // 64 for group in groups])


@inline
def _overlap(left: np.ndarray, right: np.ndarray, shifts: np.ndarray) -> int:
    if not len(shifts):
        return common_bits(left, right, None)
    if shifts[0] == shifts[len(shifts) - 1]:  # they never fall, so all are the same
        return common_bits(left, right, None) << shifts[0]
    return common_bits(left, right, shifts)


@inline
def _split_cells(rows: Rows, cells: np.ndarray, base: np.ndarray, start: int, stop: int) -> None:
    """Make the bitmap of each cell of `base`, its first variable running fastest."""
    everything, made = rows.bitmaps[0, start:stop], 1
    for i in range(stop - start):
        cells[0, i] = everything[i]
    for v in base:
        for cell in range(made):
            source = cells[cell]
            for state in range(1, rows.cards[v]):
                target, bitmap = (
                    cells[state * made + cell],
                    rows.bitmaps[rows.first[v] + state, start:stop],
                )
                for i in range(stop - start):
                    target[i] = source[i] & bitmap[i]
                    source[i] &= ~bitmap[i]
        made *= rows.cards[v]


@inline
def _by_bitmaps(rows: Rows, width: int, x: int) -> bool:
    work = width * (rows.cards[x] - 1) * rows.bitmaps.shape[1]
    return width > 0 and rows.first[x] >= 0 and work <= _WORDS_PER_ROW * rows.codes.shape[1]


@subkernel
def _count_bitmaps(
    rows: Rows,
    cells: np.ndarray,
    sizes: np.ndarray,
    base: np.ndarray,
    width: int,
    last: np.ndarray,
    counts: np.ndarray,
) -> None:
    for start in range(0, rows.bitmaps.shape[1], _BLOCK_WORDS):
        stop = min(start + _BLOCK_WORDS, rows.bitmaps.shape[1])
        shifts = rows.shifts[start:stop]
        _split_cells(rows, cells, base, start, stop)
        for cell in range(width):
            sizes[cell] = _overlap(cells[cell], cells[cell, : stop - start], shifts)
        at = 0
        for x in last:  # outermost, since the cells fit the nearest cache and the bitmaps do not
            for cell in range(width if _by_bitmaps(rows, width, x) else 0):
                left = sizes[cell]  # the first state gets what the others leave
                for state in range(1, rows.cards[x] if left else 0):
                    bitmap = rows.bitmaps[rows.first[x] + state, start:stop]
                    found = _overlap(cells[cell], bitmap, shifts)
                    counts[at + state * width + cell] += found * rows.unit
                    left -= found
                counts[at + cell] += left * rows.unit
            at += width * rows.cards[x]


@subkernel
def _count_indexes(
    rows: Rows,
    index: np.ndarray,
    base: np.ndarray,
    mapped: int,
    last: np.ndarray,
    counts: np.ndarray,
) -> None:
    for start in range(0, rows.codes.shape[1], _BLOCK_ROWS):
        stop = min(start + _BLOCK_ROWS, rows.codes.shape[1])
        weights, width, at = rows.weights[start:stop], 1, 0
        for i in range(stop - start):
            index[i] = 0
        for v in base:
            column = rows.codes[v, start:stop]
            for i in range(stop - start):
                index[i] += np.uint32(column[i] * width)
            width *= rows.cards[v]
        for x in last:
            if not _by_bitmaps(rows, mapped, x):
                column, table = rows.codes[x, start:stop], counts[at:]
                for i in range(stop - start):
                    cell = np.uint64(index[i] + column[i] * width)
                    table[cell] += weights[i] if len(weights) else 1.0
            at += width * rows.cards[x]


@kernel
def count(rows: Rows, scratch: Scratch, base: Int1, last: Int1, counts: Float1) -> None:
    """For each variable x of `last` in turn, append the table of `base` and x to `counts`.

    The first variable of `base` runs fastest, and x slowest.
    """
    width, mappable, states, easy = 1, True, 0, 0
    for v in base:
        width *= rows.cards[v]
        mappable &= rows.first[v] >= 0
    mapped = width if mappable and width <= _MOST_CELLS else 0
    for x in last:
        states += rows.cards[x]
        easy += _by_bitmaps(rows, mapped, x)
    for i in range(width * states):
        counts[i] = 0.0
    if easy > 0:
        _count_bitmaps(rows, scratch.cells, scratch.sizes, base, mapped, last, counts)
    if easy < len(last):
        _count_indexes(rows, scratch.row_cells, base, mapped, last, counts)
