"""Ordering-based search, after Teyssier and Koller (2005).

Given an order, no choice of parents can close a cycle, so each variable chooses alone. The search
moves one variable at a time to its best place, and restarts from shaken copies of the best order.
Sets of variables are Python integers, a bit for each.
"""

import random
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bncli.graph.dag import Dag, topological_order
from bncli.learning.problem import TOLERANCE, Problem, Structure

_RESTARTS = 20
_SHAKEN_SHARE = 0.25  # of the variables, moved at random for a restart


class Choice(NamedTuple):
    """A variable's parents. Only a change among the `watched` predecessors could alter them."""

    score: float
    parents: int
    watched: int


def search_order(problem: Problem) -> Structure:
    families, rng = _Families(problem), random.Random(problem.options.seed)
    best = _Order(families, topological_order(problem.start.parents))
    steps = best.climb()
    for restart in range(_RESTARTS):
        problem.progress(restart, _RESTARTS, f"best score {best.score():,.1f}")
        trial = _Order(families, _shaken(best.order, problem.constraints.required, rng))
        steps += trial.climb()
        if trial.score() > best.score() + TOLERANCE:
            best = trial
    if best.score() <= problem.scorer.network(problem.start.parents) + TOLERANCE:
        return problem.start
    return Structure(best.parents(), steps)


def _members(bits: int) -> tuple[int, ...]:
    members = []
    while bits:
        members.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return tuple(members)


class _Families:
    """Chooses parents among given predecessors, by adding and dropping one at a time."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.required = [sum(1 << v for v in others) for others in problem.constraints.required]
        self._known: dict[tuple[int, int], tuple[float, list[int]]] = {}

    def choose(self, child: int, predecessors: int) -> Choice:
        parents, watched = self.required[child], 0
        while True:
            score, toggles = self._known.get((child, parents)) or self._rank(child, parents)
            for v in toggles:
                watched |= 1 << v
                if predecessors >> v & 1:
                    parents ^= 1 << v
                    break
            else:
                return Choice(score, parents, watched)

    def _rank(self, child: int, parents: int) -> tuple[float, list[int]]:
        """The family's score, and the variables that it gains by adding or dropping, best first."""
        scorer, present = self._problem.scorer, _members(parents)
        score = scorer.family(child, present)
        scores = np.full(len(self.required), -np.inf)
        candidates = self._problem.constraints.candidates(child, present)
        scores[candidates] = scorer.extensions(child, present, candidates)
        for v in _members(parents & ~self.required[child]):
            scores[v] = scorer.family(child, set(present) - {v})
        ranked = np.argsort(np.round((score - scores) / TOLERANCE), kind="stable")
        self._known[child, parents] = score, ranked[scores[ranked] > score + TOLERANCE].tolist()
        return self._known[child, parents]


class _Order:
    """An order that keeps the required arcs, with each variable's predecessors and choice."""

    def __init__(self, families: _Families, order: list[int]) -> None:
        self._families, self.order = families, order
        self._before = [0] * len(order)
        for previous, v in pairwise(order):
            self._before[v] = self._before[previous] | 1 << previous
        self._choices = [families.choose(v, before) for v, before in enumerate(self._before)]

    def score(self) -> float:
        return sum(choice.score for choice in self._choices)

    def parents(self) -> Dag:
        return tuple(_members(choice.parents) for choice in self._choices)

    def climb(self) -> int:
        """Move variables until none gains by it, and return the number of moves."""
        moves = 0
        while moved := sum(self._relocate(v) for v in list(self.order)):
            moves += moved
        return moves

    def _relocate(self, v: int) -> bool:
        here = self.order.index(v)
        best, place = 0.0, here
        for direction in (-1, 1):
            for gain, there in self._slide(here, direction):
                if gain > best + TOLERANCE:
                    best, place = gain, there
        if place == here:
            return False
        for u in self.order[min(here, place) : max(here, place) + 1]:
            if u != v:
                self._before[v] ^= 1 << u
                self._before[u] ^= 1 << v
                self._choices[u] = self._families.choose(u, self._before[u])
        self._choices[v] = self._families.choose(v, self._before[v])
        self.order.insert(place, self.order.pop(here))
        return True

    def _slide(self, here: int, direction: int) -> Iterator[tuple[float, int]]:
        """Swap a variable past one neighbour after another: the gain so far, where it changes."""
        v, choose, required = self.order[here], self._families.choose, self._families.required
        before, own, gain = self._before[v], self._choices[v], 0.0
        for there in range(here + direction, len(self.order) if direction > 0 else -1, direction):
            u = self.order[there]
            if required[v] >> u & 1 or required[u] >> v & 1:
                return
            before ^= 1 << u
            other = self._choices[u]
            if own.watched >> u & 1 or other.watched >> v & 1:
                gain -= own.score + other.score
                own = choose(v, before)
                gain += own.score + choose(u, self._before[u] ^ 1 << v).score
                yield gain, there


def _shaken(order: list[int], required: Dag, rng: random.Random) -> list[int]:
    """Move some variables to random places between their required parents and children."""
    order = list(order)
    for v in rng.sample(order, max(2, round(_SHAKEN_SHARE * len(order)))):
        order.remove(v)
        first = max((order.index(u) + 1 for u in required[v]), default=0)
        last = next((i for i, u in enumerate(order) if v in required[u]), len(order))
        order.insert(rng.randint(first, last), v)
    return order
