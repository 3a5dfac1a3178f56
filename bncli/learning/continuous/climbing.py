"""Greedy search and annealing over the arcs into continuous variables."""

import math
from typing import NamedTuple

import numpy as np

from bncli.learning.continuous.families import Families
from bncli.learning.continuous.sizes import Sizes
from bncli.learning.deadline import Deadline
from bncli.learning.problem import TOLERANCE
from bncli.native.arrays import Bool2, Int2
from bncli.native.kernels import kernel

_PRICE_STEP, _PRICES = 4.0, 8  # under a budget that binds, an entry's price falls so, so often
_HOTTEST = 5.0  # nats
_CLEARED = 0.7  # the chance that a round of annealing also clears a neighbour's arcs


class Found(NamedTuple):
    arcs: np.ndarray  # as `Sizes` takes them
    score: float  # less JTC's charge for the whole size
    steps: int


class Climber:
    """A graph that is edited in place. No edit takes it past the budget, or a block past its."""

    def __init__(
        self,
        families: Families,
        sizes: Sizes,
        deadline: Deadline,
        budget: float = math.inf,
        largest_block: float = math.inf,
    ) -> None:
        self._families, self._sizes, self._deadline = families, sizes, deadline
        self._budget, self._largest_block, self._first = budget, largest_block, families.first
        self._sized = families.rule.size_cost > 0 or min(budget, largest_block) < math.inf
        self._required = families.constraints.required_matrix()[self._first :]
        self._scores, self._gains = np.zeros(len(self._required)), np.zeros(self._required.shape)
        self._arcs = self._required.copy()
        self._ancestors = np.zeros((len(self._arcs),) * 2, bool)  # [variable, ancestor]
        self._queue = np.zeros((2, len(self._arcs)), np.int64)
        self._size, self._steps = 0.0, 0
        self.walled = False  # the budget has ruled out an edit that would gain
        self._move_to(self._required, every_family=True)

    def greedy(self, start: np.ndarray | None = None) -> Found:
        """Take the best edit while one gains. Where that spends the budget, also try taking the
        cheap gains first, by letting the price of an entry fall step by step."""
        start = self._required if start is None else start
        self._move_to(start)
        peak, found = self._gains.max(), self._climb()
        if not self.walled:
            return found
        self._move_to(start)
        for step in range(1, _PRICES):
            self._climb(peak / _PRICE_STEP**step)
        return _better(found, self._climb())._replace(steps=self._steps)

    def anneal(self, start: Found, rounds: int, seed: int) -> Found:
        """Each round clears the arcs around one variable and climbs again, with ties broken by
        chance. The new peak is accepted by Metropolis's rule, at a falling temperature."""
        rng, best, current = np.random.default_rng(seed), start, start
        with self._deadline.interruptible():
            for done in range(rounds):
                if not self._deadline.allows():
                    break
                self._move_to(self._cleared(current.arcs, rng))
                if self._size > self._budget:  # a heuristic's tree can grow as arcs go
                    continue
                if self.walled:
                    self._climb(max(self._gains.max(), 0) / _PRICE_STEP ** rng.uniform(0, _PRICES))
                found = self._climb(jitter=rng.random(self._arcs.shape) * 10 * TOLERANCE)
                temperature = _HOTTEST * self._families.rule.fit * (1 - done / rounds)
                if found.score > current.score - temperature * rng.exponential():
                    current, best = found, _better(best, found)
        return best._replace(steps=self._steps)

    def _cleared(self, arcs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        among, v = arcs[:, self._first :], rng.integers(len(arcs))
        near = (among[v] | among[:, v]) & (rng.random(len(arcs)) < _CLEARED)
        near[v] = True
        cleared = arcs & ~near[:, None]
        cleared[:, self._first + v] = False
        return cleared | self._required

    def _climb(self, price: float = 0.0, jitter: np.ndarray | float = 0.0) -> Found:
        cost = self._families.rule.size_cost
        while self._deadline.allows():
            if (arcs := self._best_edit(max(price, cost), jitter)) is None:
                break
            before, score = self._arcs, self._scores.sum() - max(price, cost) * self._size
            self._move_to(arcs)
            if self._scores.sum() - max(price, cost) * self._size <= score:  # rounding misled
                self._move_to(before)
                break
            self._steps += 1
        return Found(self._arcs, self._scores.sum() - cost * self._size, self._steps)

    def _best_edit(self, price: float, jitter: np.ndarray | float) -> np.ndarray | None:
        """The arcs after it. The tree is sized only for an edit that could be the best."""
        first, among = self._first, self._arcs[:, self._first :]
        values = self._gains.copy()
        values[:, first:][self._ancestors.T] = -np.inf
        if self._sized:
            changes = self._sizes.changes(self._arcs)
            beyond = changes > self._budget - self._size
            self.walled |= bool((values[beyond] > TOLERANCE).any())
            values = np.where(beyond, -np.inf, values - price * changes)
        turns = np.where(among, self._gains[:, first:] + self._gains[:, first:].T, -np.inf)
        values = np.concatenate([values, turns], axis=1)
        values[:, : -len(among)] += np.where(values[:, : -len(among)] > TOLERANCE, jitter, 0.0)
        settled = np.zeros(values.shape, bool)
        while (top := values.max()) > TOLERANCE:
            place = divmod(int((values >= top - TOLERANCE).argmax()), len(values.T))
            arcs = self._edited(*place)
            if arcs is None:
                values[place] = -np.inf
            elif settled[place] or not self._sized or place[1] >= len(arcs.T):
                return arcs
            else:
                size, settled[place] = self._sizes.total(arcs), True
                values[place] -= price * (size - self._size - changes[place])
                if size > self._budget or self._has_too_large_a_block(arcs, size):
                    self.walled |= size > self._budget
                    values[place] = -np.inf
        return None

    def _has_too_large_a_block(self, arcs: np.ndarray, size: float) -> bool:
        most = self._largest_block
        return size > most and self._sizes.largest_block(arcs) > most

    def _edited(self, child: int, column: int) -> np.ndarray | None:
        """Past the columns of the arcs are those that reverse one, which must not make a cycle."""
        arcs = self._arcs.copy()
        if (parent := column - arcs.shape[1]) < 0:
            arcs[child, column] ^= True
            return arcs
        if self._ancestors[arcs[child, self._first :], parent].any():
            return None
        arcs[child, self._first + parent], arcs[parent, self._first + child] = False, True
        return arcs

    def _move_to(self, arcs: np.ndarray, every_family: bool = False) -> None:
        changed, first = (arcs != self._arcs) | every_family, self._first
        for row in np.flatnonzero(changed.any(1)).tolist():
            parents = tuple(np.flatnonzero(arcs[row]).tolist())
            self._scores[row], self._gains[row] = self._families.gains(first + row, parents)
        _find_ancestors(np.ascontiguousarray(arcs[:, first:]), self._ancestors, self._queue)
        self._arcs, self._size = arcs, self._sizes.total(arcs) if self._sized else 0.0


def _better(kept: Found, new: Found) -> Found:
    return new if new.score > kept.score + TOLERANCE else kept


@kernel
def _find_ancestors(arcs: Bool2, ancestors: Bool2, work: Int2) -> None:
    """In topological order. `work` has the queue, and the parents that each still waits for."""
    count, queued = len(arcs), 0
    for v in range(count):
        work[1, v] = 0
        for u in range(count):
            ancestors[v, u] = arcs[v, u]
            work[1, v] += arcs[v, u]
        if work[1, v] == 0:
            work[0, queued], queued = v, queued + 1
    for place in range(count):
        u = work[0, place]
        for v in range(count):
            if arcs[v, u]:
                for w in range(count):
                    ancestors[v, w] |= ancestors[u, w]
                work[1, v] -= 1
                if work[1, v] == 0:
                    work[0, queued], queued = v, queued + 1
