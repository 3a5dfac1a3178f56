"""Sums of small tables, each over one input or two, for every row and class."""

import math
from collections.abc import Sequence

import numpy as np

from bncli.native.arrays import Codes, Float2, Int2
from bncli.native.kernels import kernel

Term = tuple[int, ...]  # one input, or two


class Terms:
    """The cells of all terms, one term after another. A row with a blank in a term skips it."""

    def __init__(self, terms: Sequence[Term], cards: Sequence[int]) -> None:
        self._shapes = [tuple(cards[v] for v in term) for term in terms]
        self._ends = np.cumsum([0, *map(math.prod, self._shapes)], dtype=np.int64)
        layout = [
            (start, term[0], shape[-1] * (len(term) - 1), term[-1])
            for start, term, shape in zip(self._ends, terms, self._shapes, strict=False)
        ]
        self._layout = np.array(layout, np.int64).reshape(-1, 4)

    def sums(self, tables: Sequence[np.ndarray], codes: np.ndarray, width: int) -> np.ndarray:
        """`[row, width]`: the sum of each row's cells. Tables are `[*states, width]`."""
        out = np.zeros((codes.shape[1], width))
        if tables:
            cells = np.concatenate([table.reshape(-1, width) for table in tables])
            _gather(self._layout, codes, cells, out)
        return out

    def totals(self, values: np.ndarray, codes: np.ndarray) -> list[np.ndarray]:
        """The transpose of `sums`: for each cell, the total of the `values` of its rows."""
        cells = np.zeros((self._ends[-1], values.shape[1]))
        _scatter(self._layout, codes, np.ascontiguousarray(values), cells)
        spans = zip(self._ends, self._ends[1:], self._shapes, strict=False)
        return [cells[start:end].reshape(*shape, -1) for start, end, shape in spans]


@kernel
def _gather(layout: Int2, codes: Codes, cells: Float2, out: Float2) -> None:
    for term in range(len(layout)):
        start, first, stride, second = layout[term]
        for row in range(len(out)):
            a, b = codes[first, row], codes[second, row]
            if a >= 0 and b >= 0:
                cell = np.uint64(start + a * stride + b)
                out[row, 0] += cells[cell, 0]  # two classes need no more, and no loop
                for k in range(1, out.shape[1]):
                    out[row, k] += cells[cell, k]


@kernel
def _scatter(layout: Int2, codes: Codes, values: Float2, cells: Float2) -> None:
    for term in range(len(layout)):
        start, first, stride, second = layout[term]
        for row in range(len(values)):
            a, b = codes[first, row], codes[second, row]
            if a >= 0 and b >= 0:
                cell = np.uint64(start + a * stride + b)
                cells[cell, 0] += values[row, 0]
                for k in range(1, values.shape[1]):
                    cells[cell, k] += values[row, k]
