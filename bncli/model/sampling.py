"""Forward sampling, and blanking cells at random."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError, TooLarge
from bncli.graph.dag import topological_order
from bncli.limits import MAX_ROWS, MAX_SAMPLED_CELLS
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.network import Network
from bncli.model.number_sampling import drawn_numbers, rounded
from bncli.native.arrays import Codes, Float1, Index1, Int1, Keys
from bncli.native.kernels import inline, kernel
from bncli.native.rng import Seed, stream_keys, uniform_at
from bncli.native.threads import map_threads, split

WITHHELD_SHARE = 0.4  # of the cells, wherever inference is benchmarked

_BLOCK_ROWS = 1024  # sampled together, so that the parents' codes stay in cache
_CELLS_PER_SLICE = 4_000_000
_MOST_SCANNED = 16  # a variable with more states is sampled by bisection


class _Sampler(NamedTuple):
    order: Int1
    cards: Int1
    first_parent: Int1
    parents: Int1
    first_cell: Int1
    cumulative: Float1  # every table, summed along its rows
    keys: Keys  # each variable's random stream


def forward_sample(network: Network, rows: int, seed: Seed) -> Dataset:
    """Independent cases. A longer sample with the same seed begins with the shorter one."""
    count = len(network.variables)
    check_rows(rows, count)
    discrete = {v for v, variable in enumerate(network.variables) if not variable.continuous}
    parents = [family if v in discrete else () for v, family in enumerate(network.parents)]
    sums = [t.cumsum(-1) if v in discrete else np.ones(1) for v, t in enumerate(network.tables)]
    sampler = _Sampler(
        np.array(topological_order(network.parents)),
        np.array(network.cards),
        np.cumsum([0, *map(len, parents)]),
        np.array([u for others in parents for u in others], np.int64),
        np.cumsum([0, *(table.size for table in sums)]),
        # Rows end at exactly 1, so that rounding never picks a last state of probability zero.
        np.concatenate([(table / table[..., -1:]).ravel() for table in sums]),
        stream_keys(seed, count),
    )
    codes = np.empty((count, rows), CODE)

    def fill(part: slice) -> None:
        buffers = np.empty(_BLOCK_ROWS, np.uint32), np.empty(_BLOCK_ROWS)
        _sample(sampler, *buffers, part.start, part.stop, codes)

    map_threads(fill, split(rows, 1 + codes.size // _CELLS_PER_SLICE))
    return rounded(Dataset(network.variables, codes, None, drawn_numbers(network, codes, seed)))


def hide(data: Dataset, share: float, seed: Seed) -> Dataset:
    """Blank each cell with probability `share`, independently."""
    if not 0 <= share <= 1:
        raise InputError(f"the share of missing cells must be in [0, 1], not {share}")
    random, codes = np.random.default_rng(seed), data.codes.copy()
    for column in codes:
        column[random.random(data.rows) < share] = MISSING
    return blanked(data, codes)


def blanked(data: Dataset, codes: np.ndarray) -> Dataset:
    """The data with these codes, and without a number wherever a code is missing."""
    numbers = {v: np.where(codes[v] == MISSING, np.nan, x) for v, x in data.numbers.items()}
    return replace(data, codes=codes, numbers=numbers)


def check_rows(rows: int, variables: int) -> None:
    if rows < 0:
        raise InputError(f"the number of rows must be at least 0, not {rows}")
    most = min(MAX_ROWS, MAX_SAMPLED_CELLS // variables)
    if rows > most:
        raise TooLarge(f"cannot sample {rows:,} rows; the limit for this network is {most:,}")


@inline
def _scan(
    table: np.ndarray, states: int, at: np.ndarray, draws: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(out)):
        out[i] = 0
    for state in range(states - 1):
        bounds = table[state:]
        for i in range(len(out)):
            out[i] += bounds[at[i]] <= draws[i]


@inline
def _bisect(
    table: np.ndarray, states: int, at: np.ndarray, draws: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(out)):
        low, high = 0, states - 1
        while low < high:
            middle = (low + high) // 2
            if table[at[i] + middle] <= draws[i]:
                low = middle + 1
            else:
                high = middle
        out[i] = low


@kernel
def _sample(
    sampler: _Sampler, at: Index1, draws: Float1, first: int, last: int, codes: Codes
) -> None:
    for start in range(first, last, _BLOCK_ROWS):
        stop = min(start + _BLOCK_ROWS, last)
        for v in sampler.order:
            key, states = sampler.keys[v], sampler.cards[v]
            for i in range(stop - start):
                at[i], draws[i] = 0, uniform_at(key, start + i)
            stride = states
            for j in range(sampler.first_parent[v + 1] - 1, sampler.first_parent[v] - 1, -1):
                column = codes[sampler.parents[j], start:stop]
                for i in range(stop - start):
                    at[i] += np.uint32(column[i] * stride)
                stride *= sampler.cards[sampler.parents[j]]
            table = sampler.cumulative[sampler.first_cell[v] :]
            if states <= _MOST_SCANNED:
                _scan(table, states, at, draws, codes[v, start:stop])
            else:
                _bisect(table, states, at, draws, codes[v, start:stop])
