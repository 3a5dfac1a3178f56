"""The E step for complete rows, under a hidden variable that is a parent of every other.

The discrete variables come first. Tables are as a `Network` has them, the hidden variable's last.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np

from bncli.graph.dag import Dag, weight
from bncli.learning.continuous.mixture_rows import Layout, Results, Rows, Sets, expect_rows
from bncli.learning.fit import Tables
from bncli.model.blocks import Block, blocks_of
from bncli.model.dataset import Dataset
from bncli.native.arrays import aligned_zeros
from bncli.native.intrinsics import LANES
from bncli.native.threads import map_threads, split

_LEAST_PARTS, _WORK_PER_PART = 2, 500_000_000  # parts are fixed by the data, not by the cores
_WORTH_A_THREAD = 2_000_000


class HybridMixture:
    def __init__(self, data: Dataset, parents: Dag, states: int) -> None:
        self._data, self._states, self._width = data, states, -(-states // LANES) * LANES
        self._first = first = len(data.cards) - len(data.numbers)
        numbers = np.ones((data.rows, 1 + len(data.numbers)))
        for v, column in data.numbers.items():
            numbers[:, 1 + v - first] = column
        weights, codes = np.array(data.row_weights(), float), data.codes[:first].copy()
        self._rows = Rows(codes, np.array(data.cards), numbers, weights)
        families = [(*others, v) for v, others in enumerate(parents)]
        self.blocks = blocks_of(data.variables, parents)
        self._layout = Layout(
            self._sets([*families[:first], ()], lambda places: self._width),
            self._sets(families[first:], lambda places: self._width * (places + 1)),
            self._sets(
                [block.parents + block.members for block in self.blocks],
                lambda places: states * math.comb(places + 1, 2),
            ),
            states,
        )
        work = data.rows * self._width * (first + len(self._layout.gaussians.places))
        self._parts = split(data.rows, _LEAST_PARTS * (1 + work // _WORK_PER_PART))
        self._threads = work > _WORTH_A_THREAD

    def log_likelihoods(self, tables: Tables) -> np.ndarray:
        return self._run(tables, Results(np.empty(self._data.rows))).logs

    def draw(self, tables: Tables, uniforms: np.ndarray) -> np.ndarray:
        """A hidden state for each row, from its posterior."""
        results = Results(np.empty(self._data.rows), uniforms=uniforms.copy())
        return self._run(tables, results).uniforms.astype(np.int64)

    def expected(self, tables: Tables) -> tuple[list[np.ndarray], list[np.ndarray], float]:
        """The counts of the discrete tables and the hidden one, each block's moments as
        `[its parents..., hidden state, 1 + members, 1 + members]`, and the log-likelihood."""
        families, blocks = self._layout.families, self._layout.blocks
        empty = np.zeros(families.starts[-1]), np.zeros(blocks.starts[-1])
        found = self._run(tables, Results(np.empty(self._data.rows), *empty))
        *pieces, mass = np.split(found.counts, families.starts[1:-1])
        counts = [
            piece.reshape(*table.shape[:-2], -1, self._width)[..., : self._states].swapaxes(-1, -2)
            for piece, table in zip(pieces, tables, strict=False)
        ]
        moments = map(self._symmetric, np.split(found.moments, blocks.starts[1:-1]), self.blocks)
        return [*counts, mass[: self._states]], [*moments], float(self._rows.weights @ found.logs)

    def _symmetric(self, triangles: np.ndarray, block: Block) -> np.ndarray:
        low, high = np.sort(np.indices((len(block.members) + 1,) * 2), axis=0)
        shape = *(self._data.cards[u] for u in block.parents), self._states, -1
        return triangles.reshape(shape)[..., high * (high + 1) // 2 + low]

    def _sets(self, sets: Sequence[tuple[int, ...]], width: Callable[[int], int]) -> Sets:
        first = self._first
        discrete = [[u for u in each if u < first] for each in sets]
        places = [[0, *(1 + u - first for u in each if u >= first)] for each in sets]
        widths = np.array([width(len(each)) for each in places])
        cells = widths * [weight(each, self._data.cards) for each in discrete]
        fields = *_flat(discrete), *_flat(places), np.cumsum([0, *cells]), widths
        return Sets(*(np.array(field, np.int64) for field in fields))

    def _run(self, tables: Tables, results: Results) -> Results:
        discrete = (*tables[: self._first], tables[-1][:, None])
        cells = self._in_vectors(np.log(table.clip(1e-300)) for table in discrete)
        terms = self._in_vectors(map(_terms, tables[self._first : -1]))

        def run(part: slice) -> Results:
            counts, moments = aligned_zeros(results.counts.shape), np.zeros(len(results.moments))
            own = results._replace(counts=counts, moments=moments)
            products = np.empty(self._layout.blocks.widths.max() // self._states)
            work = own, aligned_zeros((self._width,)), products
            expect_rows(self._rows, self._layout, cells, terms, part.start, part.stop, *work)
            return own

        for wave in split(len(self._parts), 1 + len(self._parts) // 8):
            for own in map_threads(run, self._parts[wave], self._threads):
                results.counts[:] += own.counts
                results.moments[:] += own.moments
        return results

    def _in_vectors(self, tables: Iterable[np.ndarray]) -> np.ndarray:
        """End to end, with the hidden state last, and zeros up to whole lanes."""
        rows = np.concatenate([t.swapaxes(-1, -2).reshape(-1, self._states) for t in tables])
        padded = aligned_zeros((len(rows), self._width))
        padded[:, : self._states] = rows
        return padded.ravel()


def _terms(table: np.ndarray) -> np.ndarray:
    variance = table[..., -1:]
    scale = variance**-0.5
    return np.concatenate([-np.log(2 * np.pi * variance) / 2, -table[..., :-1] * scale, scale], -1)


def _flat(lists: list[list[int]]) -> tuple[np.ndarray, list[int]]:
    return np.cumsum([0, *map(len, lists)]), [*chain(*lists)]
