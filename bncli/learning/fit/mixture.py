"""The E step for complete rows, under a hidden variable that is a parent of every other.

Rows are sparse, and hidden states go through in vectors.
"""

from typing import NamedTuple

import numpy as np

from bncli.learning.fit import Tables
from bncli.learning.fit.cells import CellLayout
from bncli.learning.fit.sparse_rows import Families, SparseRows, families_of, sparse_rows
from bncli.model.dataset import Dataset
from bncli.native.arrays import Float1, Int1, Keys, aligned_zeros
from bncli.native.elementary import exp, log
from bncli.native.intrinsics import (
    LANES,
    accumulate,
    broadcast,
    load_lanes,
    multiply_add,
    store_lanes,
)
from bncli.native.kernels import inline, kernel
from bncli.native.rng import Seed, stream_keys, uniform_at
from bncli.native.threads import map_threads, split

_LEAST_PARTS, _LANES_PER_PART = 2, 20_000_000  # parts are fixed by the data, not by the cores
_TINY = 1e-300
_index = np.uint64


class _Task(NamedTuple):
    counting: bool = False
    keys: Keys = np.empty(0, np.uint64)
    drawn: Int1 = np.empty(0, np.int64)


class MixtureRows:
    def __init__(self, data: Dataset, layout: CellLayout) -> None:
        self._layout = layout
        self._families = families_of(data, layout)
        self._rows = sparse_rows(self._families, data.codes, data.row_weights())
        work = len(self._rows.cells) * -(-layout.states // LANES)
        self._parts = split(data.rows, _LEAST_PARTS * (1 + work // _LANES_PER_PART))
        self._threads = work > 20_000

    def log_likelihood(self, tables: Tables) -> float:
        return self._run(tables, _Task())[1]

    def draw(self, tables: Tables, seed: Seed) -> np.ndarray:
        """A hidden state for each row, from its posterior."""
        task = _Task(keys=stream_keys(seed, 1), drawn=np.empty(len(self._rows.weights), np.int64))
        self._run(tables, task)
        return task.drawn

    def counts(self, tables: Tables) -> tuple[Tables, float]:
        """Expected counts, and the log-likelihood."""
        counts, ll = self._run(tables, _Task(counting=True))
        states = self._layout.states
        return self._whole(counts[: -states - LANES], counts[-states - LANES : -LANES]), ll

    def counts_given(self, hidden: np.ndarray) -> Tables:
        states = self._layout.states
        cells = np.zeros(self._layout.first_cell[-1] * states)
        _count_given(self._rows, np.array(hidden, np.int64), states, cells)
        return self._whole(cells, np.bincount(hidden, self._rows.weights, states))

    def _whole(self, unusual: np.ndarray, mass: np.ndarray) -> Tables:
        _fill_usual(self._families, mass, unusual)
        return self._layout.for_network(unusual, mass)

    def _run(self, tables: Tables, task: _Task) -> tuple[np.ndarray, float]:
        cells, prior = self._layout.for_kernels(tables)
        # The hidden variable's own cells come last, and then space for a vector to overhang.
        ratios = aligned_zeros((len(cells) + len(prior) + LANES,))
        ratios[len(cells) : -LANES] = np.log(prior.clip(_TINY))
        _log_ratios(self._families, cells, len(prior), ratios)

        def run(part: slice) -> tuple[np.ndarray, float]:
            counts, work = (
                aligned_zeros((len(ratios) * task.counting,)),
                np.zeros(len(prior) + LANES),
            )
            return counts, _expect(self._rows, part.start, part.stop, ratios, task, work, counts)

        total, ll = np.zeros(len(ratios) * task.counting), 0.0
        for wave in split(len(self._parts), 1 + len(self._parts) // 16):
            for counts, logs in map_threads(run, self._parts[wave], self._threads):
                total += counts
                ll += logs
        return total, ll


@kernel
def _log_ratios(families: Families, cells: Float1, states: int, ratios: Float1) -> None:
    """The log of each cell over its table's usual one, which joins the hidden variable's."""
    for i in range(len(cells)):
        ratios[i] = log(max(cells[i], _TINY))
    for v in range(len(families.usual)):
        usual = families.usual[v] * states
        for k in range(states):
            ratios[_index(len(cells) + k)] += ratios[_index(usual + k)]
        for cell in range(families.first_cell[v], families.first_cell[v + 1]):
            for k in range(states if cell * states != usual else 0):
                ratios[_index(cell * states + k)] -= ratios[_index(usual + k)]


@kernel
def _fill_usual(families: Families, mass: Float1, counts: Float1) -> None:
    """A table's usual cell has what the others leave."""
    states = len(mass)
    for v in range(len(families.usual)):
        usual = families.usual[v] * states
        for cell in range(families.first_cell[v], families.first_cell[v + 1]):
            for k in range(states if cell * states != usual else 0):
                counts[_index(usual + k)] += counts[_index(cell * states + k)]
        for k in range(states):
            counts[_index(usual + k)] = max(mass[k] - counts[_index(usual + k)], 0.0)


@kernel
def _count_given(rows: SparseRows, hidden: Int1, states: int, counts: Float1) -> None:
    for row in range(len(hidden)):
        for cell in rows.cells[rows.first[row] : rows.first[row + 1]]:
            counts[cell * states + hidden[row]] += rows.weights[row]


@inline
def _joint_logs(cells: np.ndarray, ratios: np.ndarray, states: int, out: np.ndarray) -> None:
    one, own = broadcast(1.0), len(ratios) - LANES - states
    for k in range(0, states, LANES):
        total = load_lanes(ratios, own + k)
        for cell in cells:
            total = multiply_add(load_lanes(ratios, cell * states + k), one, total)
        store_lanes(out, k, total)


@inline
def _add_counts(
    cells: np.ndarray, shares: np.ndarray, states: int, factor: float, counts: np.ndarray
) -> None:
    """`shares` is zero past the last state, so the lanes that overhang a cell add nothing."""
    scale, own = broadcast(factor), len(counts) - LANES - states
    for k in range(0, states, LANES):
        largest = 0.0
        for i in range(LANES):
            largest = accumulate(largest, shares[_index(k + i)])
        if largest < 1e-14:  # in wide data most states are ruled out
            continue
        share = load_lanes(shares, k)
        store_lanes(counts, own + k, multiply_add(share, scale, load_lanes(counts, own + k)))
        for cell in cells:
            at = cell * states + k
            store_lanes(counts, at, multiply_add(share, scale, load_lanes(counts, at)))


@inline
def _drawn(shares: np.ndarray, left: float) -> int:
    state = 0
    while state < len(shares) - 1 and left >= shares[state]:
        left -= shares[state]
        state += 1
    return state


@kernel
def _expect(
    rows: SparseRows,
    first: int,
    last: int,
    ratios: Float1,
    task: _Task,
    work: Float1,
    counts: Float1,
) -> float:
    states, ll = len(work) - LANES, 0.0
    for row in range(first, last):
        cells = rows.cells[rows.first[row] : rows.first[row + 1]]
        _joint_logs(cells, ratios, states, work)
        peak, total = work[0], 0.0
        for k in range(states):
            peak = max(peak, work[k])
        for k in range(states):
            work[k] = exp(max(work[k] - peak, -200.0))
            total = accumulate(total, work[k])
        ll += rows.weights[row] * (peak + log(total))
        if len(task.drawn):
            task.drawn[row] = _drawn(work[:states], total * uniform_at(task.keys[0], row))
        if task.counting:
            store_lanes(work, states, broadcast(0.0))
            _add_counts(cells, work, states, rows.weights[row] / total, counts)
    return ll
