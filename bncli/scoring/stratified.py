"""Family scores given a hidden variable: what parents explain of a child that its strata do not.

Rows come in strata, one for each hidden state, in which the child has its own frequencies. Those
give each cell of a family an expected count. The score is the leave-one-out log-likelihood ratio
of the observed counts, shrunk towards the expected ones, against the expected ones alone. So a
parent is charged once and not in every stratum, as suits effects that the hidden states share.
"""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bncli.model.dataset import CODE, Dataset
from bncli.model.variable import Variable
from bncli.native.arrays import Float1, Float2, Int1, Int2, aligned_zeros
from bncli.native.intrinsics import (
    LANES,
    broadcast,
    common_bit_lanes,
    load_lanes,
    multiply_add,
    sum_lanes,
)
from bncli.native.kernels import inline, kernel, subkernel
from bncli.scoring.merging import merged

MOST_PARENTS = 12
_MOST_ROWS, _MOST_WORDS = 200_000, 20_000_000  # past these a sample of the rows is scored
_STRATUM_PRIOR = 4.0  # rows' worth of the overall frequencies

_CELL_PRIOR = 1.0  # expected counts of a cell's rarest state
_ARC_COST = 2.0  # nats, since each arc is the best of many tried


class Strata(NamedTuple):
    """Each word of the bitmaps holds rows of one stratum and one weight."""

    cards: Int1
    first: Int1  # each variable's first bitmap
    bitmaps: Int2  # for each state, the rows that have it; bitmap 0 tells rows from padding
    expected: Float2  # laid out alike: a row's weight times the state's frequency in its stratum


class StratifiedScratch(NamedTuple):
    cells: Int2  # the rows that match the first so many parents
    states: Int1  # which states those parents have
    counts: Float2  # one cell's observed and expected counts


class StratifiedScorer:
    def __init__(self, data: Dataset, hidden: np.ndarray, seed: int) -> None:
        """`hidden` is the stratum of each row of the complete `data`."""
        self.strata = _lay_out(_whole_weights(data, hidden, seed))
        self._local = threading.local()

    def new_scratch(self) -> StratifiedScratch:
        cells = aligned_zeros((MOST_PARENTS + 1, self.strata.bitmaps.shape[1]), np.int64)
        cells[0] = self.strata.bitmaps[0]
        counts = np.empty((2, self.strata.cards.max()))
        return StratifiedScratch(cells, np.empty(MOST_PARENTS + 1, np.int64), counts)

    def family(self, child: int, parents: Sequence[int]) -> float:
        if not 0 < len(parents) <= MOST_PARENTS:
            return 0.0
        return float(self.extensions(child, parents[:-1], np.array(parents[-1:]))[0])

    def extensions(
        self, child: int, parents: Sequence[int], candidates: np.ndarray, threads: bool = False
    ) -> np.ndarray:
        """The family's score with each of `candidates` as one more parent."""
        if not hasattr(self._local, "scratch"):
            self._local.scratch = self.new_scratch()
        family, scores = np.array([child, *parents, 0]), np.empty(len(candidates))
        _score_extensions(self.strata, self._local.scratch, family, candidates, scores)
        return scores


def _whole_weights(data: Dataset, hidden: np.ndarray, seed: int) -> Dataset:
    """The data with the strata as a last variable, weights rounded at random, equal rows merged."""
    rng = np.random.default_rng(seed)
    most = min(_MOST_ROWS, 64 * _MOST_WORDS // sum(data.cards))
    strata = Variable("", tuple(map(str, range(hidden.max() + 1))))
    weights = np.floor(data.row_weights() + rng.random(data.rows)).clip(max=2**40)
    data = Dataset((*data.variables, strata), np.vstack([data.codes, hidden.astype(CODE)]), weights)
    data = merged(data)
    return data if data.rows <= most else data.take_rows(rng.choice(data.rows, most, replace=False))


def _lay_out(data: Dataset) -> Strata:
    cards, hidden = np.array(data.cards[:-1]), data.codes[-1].astype(np.int64)
    weights, strata = data.row_weights(), data.cards[-1]
    picks, word_strata, word_weights = _words(hidden, weights.astype(np.int64))
    first = 1 + np.cumsum(cards) - cards
    bitmaps = aligned_zeros((1 + cards.sum(), len(word_weights)), np.int64)
    expected = aligned_zeros(bitmaps.shape)
    bitmaps.view(np.uint8)[0], expected[0] = (
        np.packbits(picks >= 0, bitorder="little"),
        word_weights,
    )
    for v, states in enumerate(cards):
        column, own = data.codes[v], slice(first[v], first[v] + states)
        flags = column.take(picks) == np.arange(states, dtype=CODE)[:, None]
        bitmaps.view(np.uint8)[own] = np.packbits(flags, axis=1, bitorder="little")
        counts = np.bincount(hidden * states + column, weights, strata * states).reshape(-1, states)
        overall = counts.sum(0) + 0.5
        counts = counts + _STRATUM_PRIOR * overall / overall.sum()  # of no rows, they are integers
        expected[own] = (counts.T / counts.sum(1))[:, word_strata] * word_weights
    return Strata(cards, first, bitmaps, expected)


def _words(hidden: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row behind each bit (-1 pads), and each word's stratum and weight.

    A row enters once for each 1-bit of its weight.
    """
    bits = max(1, int(weights.max(initial=0)).bit_length())
    rows, bit = np.nonzero((weights[:, None] >> np.arange(bits)) & 1)
    group = hidden[rows] * bits + bit
    order, sizes = np.argsort(group, kind="stable"), np.bincount(group, minlength=1)
    words = -(-sizes // 64)
    shift = 64 * (np.cumsum(words) - words) - (np.cumsum(sizes) - sizes)
    words[-1] += -words.sum() % LANES
    picks = np.full(64 * words.sum(), -1)
    picks[np.arange(len(rows)) + shift.repeat(sizes)] = rows[order]
    groups = np.arange(len(words)).repeat(words)
    return picks, groups // bits, 2.0 ** (groups % bits)


@inline
def _weighted_bits(left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> float:
    total = broadcast(0.0)
    for at in range(0, len(weights), LANES):
        total = multiply_add(common_bit_lanes(left, right, at), load_lanes(weights, at), total)
    return sum_lanes(total)


@inline
def _score_cell(strata: Strata, cell: np.ndarray, child: int, counts: np.ndarray) -> float:
    observed, expected, states = counts[0], counts[1], strata.cards[child]
    observed[0] = expected[0] = total = _weighted_bits(cell, cell, strata.expected[0])
    if total <= 1:
        return 0.0
    for state in range(1, states):
        at = strata.first[child] + state
        observed[state] = _weighted_bits(cell, strata.bitmaps[at], strata.expected[0])
        expected[state] = _weighted_bits(cell, cell, strata.expected[at])
        observed[0] -= observed[state]
        expected[0] -= expected[state]
    commonest, score = 0.0, 0.0
    for state in range(states):
        commonest = max(commonest, expected[state])
    prior = _CELL_PRIOR * (states - 1) / max(total - commonest, 1e-9)  # per expected count
    for state in range(states):
        if observed[state] > 0:
            shrunk = (observed[state] - 1) / max(expected[state], 1e-12) + prior
            score += observed[state] * math.log(shrunk / ((total - 1) / total + prior))
    return score


@subkernel
def score_family(strata: Strata, scratch: StratifiedScratch, family: np.ndarray) -> float:
    """The score of `family`, the child first. Empty cells are passed over, with all below them."""
    cells, states, parents, score = scratch.cells, scratch.states, len(family) - 1, 0.0
    if parents > MOST_PARENTS:
        return -np.inf
    depth, states[min(parents, 1)] = min(parents, 1), -1
    while depth > 0:
        states[depth] += 1
        if states[depth] == strata.cards[family[depth]]:
            depth -= 1
            continue
        above, here = cells[depth - 1], cells[depth]
        bitmap, occupied = strata.bitmaps[strata.first[family[depth]] + states[depth]], 0
        for i in range(len(here)):
            here[i] = above[i] & bitmap[i]
            occupied |= above[i] & bitmap[i]
        if occupied and depth == parents:
            score += _score_cell(strata, here, family[0], scratch.counts)
        elif occupied:
            depth += 1
            states[depth] = -1
    return score - _ARC_COST * parents


@kernel
def _score_extensions(
    strata: Strata, scratch: StratifiedScratch, family: Int1, candidates: Int1, scores: Float1
) -> None:
    for i in range(len(candidates)):
        family[-1] = candidates[i]
        scores[i] = score_family(strata, scratch, family)
