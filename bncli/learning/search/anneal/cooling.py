"""The annealing schedule: what the chains run under, and for how many moves at a time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from bncli.learning.problem import Problem
from bncli.learning.search.anneal.chain import Conditions
from bncli.native.clock import work_clock

_HOTTEST = 0.15  # as a share of what a typical arc gains, so it suits weak and strong data alike
_COLDEST = 0.6  # nats
_LAST_STRETCH, _FROZEN = 0.03, 0.05  # the budget is a wall there, and the chain freezes
_POWER = 3.0
_DRIFT = 5e-4  # of the price, in as many moves as there are variables
_LEAST_SWING = 40.0  # however short a run is, the price's logarithm can travel this far
_LARGEST_BUDGET = 2.0**48  # sizes are doubles, and must stay exact
_STAGES = 300
_SLICE_SECONDS = 0.03  # between chances for Ctrl-C


class Slice(NamedTuple):
    moves: int
    share: float  # of the run, that is over
    all_moves: float  # of the run, perhaps estimated
    ends_stage: bool


class Schedule:
    def __init__(self, problem: Problem, arc_gain: float) -> None:
        self._variables, rule = len(problem.data.variables), problem.scorer.rule
        self._size_cost = rule.size_cost
        self._coldest = _COLDEST * rule.fit
        self._hottest = max(_HOTTEST * arc_gain, 3 * self._coldest)
        budget = problem.constraints.max_size
        self.budget = math.inf if budget is None else float(min(budget, _LARGEST_BUDGET))
        # At first a variable's share of the budget costs one temperature.
        self.first_price = max(self._hottest * self._variables / self.budget, self._size_cost)

    def conditions(self, share: float, all_moves: float) -> Conditions:
        """The conditions once this share of a run of so many moves is over."""
        late = max(share - (1 - _LAST_STRETCH), 0.0) / _LAST_STRETCH
        temperature = self._hottest * (self._coldest / self._hottest) ** share * _FROZEN**late
        drift = min(max(_DRIFT / self._variables, _LEAST_SWING / all_moves), 0.01)
        least_price = self._size_cost or 1e-3 * temperature / self.budget
        power = 1.0 if self._size_cost else _POWER  # JTC's own charge is linear
        return Conditions(temperature, self.budget, least_price, drift, late > 0, power)


def slices(moves: float, deadline: float) -> Iterator[Slice]:
    """A run that ends after `moves`, or if those are infinite at the deadline.

    Slices are cut by the clock. Given `moves` the stages are not, so neither is the result.
    """
    began, pace = work_clock(), _Pace()
    if math.isinf(moves):
        while (now := work_clock()) < deadline:
            step, seconds = pace.next(math.inf), deadline - began
            yield Slice(step, (now - began) / seconds, step * seconds / _SLICE_SECONDS, True)
        return
    for stage in range(_STAGES):
        left = int(moves) * (stage + 1) // _STAGES - int(moves) * stage // _STAGES
        while left:
            step = pace.next(left)
            left -= step
            yield Slice(step, stage / _STAGES, moves, not left)


class _Pace:
    """Sizes each slice by how long the last one took."""

    def __init__(self) -> None:
        self._moves, self._since = 0, work_clock()

    def next(self, most: float) -> int:
        now = work_clock()
        growth = min(_SLICE_SECONDS / max(now - self._since, 1e-6), 8.0)
        self._moves, self._since = int(min(max(self._moves * growth, 1), most)), now
        return self._moves
