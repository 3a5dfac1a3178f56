"""Variable elimination and its derivative, flattened into a list of multiply-adds.

With an indicator for each state, P(evidence) is a polynomial whose derivatives by the indicators
are the marginals (Darwiche 2003). Terms with a zero parameter are left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bncli.graph.dag import weight
from bncli.model.network import Network
from bncli.native.arrays import Float1, Index1, Int1, Int2

_ZERO = -1  # in place of the slot or constant of a cell that is zero in every case
_PARTNERS = 8  # factors weighed as the partner of the smallest


class Circuit(NamedTuple):
    """Sums of products over numbered slots, of which the first are the indicators.

    Sums of one shape form a run. Each sum reads its target slot from `operands`, then a pair for
    each term: a slot or a constant, and a slot.
    """

    cards: Int1
    constants: Float1
    runs: Int2  # rows of (sums, terms in each, whether the left operands are constants)
    operands: Index1
    forward_runs: int  # these yield P(evidence); the rest yield the derivatives
    evidence: int  # the slot of P(evidence)
    seed: int  # the slot that must hold 1 / P(evidence) before the derivatives
    marginals: Int1  # the slot of each state's derivative
    slots: int  # the last is never written, and stands for zero


@dataclass(eq=False)
class _Factor:
    scope: tuple[int, ...]
    cells: np.ndarray  # a slot for each cell or, in a probability table, a constant
    constant: bool = False
    derivative: np.ndarray | None = None  # slots, likewise


class _Product(NamedTuple):
    """Term i adds `left` at `at_left[i]` times `right` at `at_right[i]` to `result` at `at[i]`."""

    left: _Factor
    right: _Factor
    result: _Factor
    at_left: np.ndarray
    at_right: np.ndarray
    at: np.ndarray


def compile_circuit(network: Network, order: Sequence[int]) -> Circuit:
    builder = _Builder(network.cards)
    indicators = [_Factor((v,), builder.allocate(states)) for v, states in enumerate(network.cards)]
    constants = np.concatenate([table.ravel() for table in network.tables])
    places = np.where(constants > 0, np.arange(len(constants)), _ZERO)
    tables = np.split(places, np.cumsum([table.size for table in network.tables])[:-1])
    families = [_Factor((*network.parents[v], v), cells, True) for v, cells in enumerate(tables)]

    total = _eliminate(builder, indicators + families, order)
    forward_runs, seed = len(builder.runs), builder.allocate(1)
    evidence, total.derivative = int(total.cells[0]), seed
    builder.differentiate()
    marginals = np.concatenate([np.asarray(factor.derivative) for factor in indicators])
    return Circuit(
        np.array(network.cards, np.int64),
        constants,
        np.array(builder.runs, np.int64),
        np.concatenate(builder.operands).astype(np.uint32),
        forward_runs,
        evidence,
        int(seed[0]),
        np.where(marginals == _ZERO, builder.slots, marginals),
        builder.slots + 1,
    )


def _eliminate(builder: "_Builder", factors: list[_Factor], order: Sequence[int]) -> _Factor:
    """Bucket elimination, two factors at a time. The last bucket gathers the components."""
    step_of = {v: step for step, v in enumerate(order)}
    buckets: list[list[_Factor]] = [[] for _ in range(len(order) + 1)]
    mentions = [0] * len(order)

    def file(factor: _Factor) -> None:
        buckets[min((step_of[v] for v in factor.scope), default=-1)].append(factor)
        for v in factor.scope:
            mentions[v] += 1

    for factor in factors:
        file(factor)
    for bucket in buckets:
        while len(bucket) > 1:
            left, right = _take_pair(bucket, builder.cards)
            for v in left.scope + right.scope:
                mentions[v] -= 1
            kept = tuple(v for v in dict.fromkeys(left.scope + right.scope) if mentions[v])
            file(builder.multiply(left, right, kept))
    return buckets[-1][0]


def _take_pair(bucket: list[_Factor], cards: Sequence[int]) -> tuple[_Factor, _Factor]:
    """The smallest factor that varies by case, and the partner that keeps their product small."""
    bucket.sort(key=lambda factor: len(factor.cells))
    right = next(factor for factor in bucket if not factor.constant)
    bucket.remove(right)
    left = min(bucket[:_PARTNERS], key=lambda factor: weight({*factor.scope, *right.scope}, cards))
    bucket.remove(left)
    return left, right


class _Builder:
    def __init__(self, cards: Sequence[int]) -> None:
        self.cards = cards
        self.slots = 0
        self.runs: list[tuple[int, int, bool]] = []
        self.operands: list[np.ndarray] = []
        self._products: list[_Product] = []
        self._spare = np.empty(0, np.int64)

    def allocate(self, count: int) -> np.ndarray:
        """Slots, the latest released first: they are the likeliest to be in cache."""
        reused, self._spare = self._spare[:count], self._spare[count:]
        fresh = np.arange(self.slots, self.slots + count - len(reused))
        self.slots += len(fresh)
        return np.concatenate([reused, fresh])

    def multiply(self, left: _Factor, right: _Factor, kept: tuple[int, ...]) -> _Factor:
        """The product, summed down to `kept`. Only `left` may be constant."""
        union = tuple(dict.fromkeys(kept + left.scope + right.scope))
        at_left, at_right, at = (self._cells_of(s, union) for s in (left.scope, right.scope, kept))
        live = (left.cells[at_left] != _ZERO) & (right.cells[at_right] != _ZERO)
        at_left, at_right, at = at_left[live], at_right[live], at[live]
        cells = self._sums(weight(kept, self.cards), at, left, at_left, right.cells[at_right])
        self._products.append(_Product(left, right, _Factor(kept, cells), at_left, at_right, at))
        return self._products[-1].result

    def differentiate(self) -> None:
        """Append the reverse pass. Each factor enters one product, which gives its derivative."""
        for left, right, result, at_left, at_right, at in reversed(self._products):
            above = np.asarray(result.derivative)
            live = above[at] != _ZERO
            at_left, at_right, incoming = at_left[live], at_right[live], above[at[live]]
            right.derivative = self._sums(len(right.cells), at_right, left, at_left, incoming)
            if not left.constant:
                self._release(left.cells)
                left.derivative = self._sums(len(left.cells), at_left, right, at_right, incoming)
            self._release(right.cells)
            self._release(above)

    def _release(self, slots: np.ndarray) -> None:
        self._spare = np.concatenate([slots[slots != _ZERO], self._spare])

    def _cells_of(self, scope: tuple[int, ...], union: tuple[int, ...]) -> np.ndarray:
        """For each cell of a table over `union`, the cell of a table over `scope` that agrees."""
        cells = np.zeros(1, np.int64)
        for v in union:
            stride = weight(scope[scope.index(v) + 1 :], self.cards) if v in scope else 0
            cells = np.add.outer(cells, stride * np.arange(self.cards[v])).ravel()
        return cells

    def _sums(
        self, size: int, at: np.ndarray, left: _Factor, at_left: np.ndarray, right: np.ndarray
    ) -> np.ndarray:
        """Emit a table: its cell `at[i]` gains `left` at `at_left[i]` times slot `right[i]`."""
        lengths = np.bincount(at, minlength=size)
        by_cell = np.argsort(at, kind="stable")
        pairs = np.column_stack([left.cells[at_left], right])[by_cell]
        cells = np.full(size, _ZERO)
        for terms in np.unique(lengths[lengths > 0]):
            chosen = lengths == terms
            cells[chosen] = targets = self.allocate(int(chosen.sum()))
            sums = pairs[chosen[at[by_cell]]].reshape(len(targets), -1)
            self.operands.append(np.column_stack([targets, sums]).ravel())
            self.runs.append((len(targets), terms, left.constant))
        return cells
