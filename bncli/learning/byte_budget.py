"""Learning within a budget of bytes: the ROM and RAM of the C export in float.

Learners know only budgets of entries, and what an entry costs depends on the network that comes
out. So this learns, counts the bytes, and corrects the entries, with whichever learner it is given.
"""

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bncli.errors import InputError
from bncli.exporting.c_memory import float_bytes
from bncli.learning.constraints import BudgetTooSmall
from bncli.learning.options import BYTES_PER_ENTRY, Options
from bncli.limits import MAX_EXPORTED
from bncli.model.network import Network
from bncli.model.variable import Variable
from bncli.native.clock import work_clock
from bncli.progress import muted, without_repeats
from bncli.spelling import spelled

if TYPE_CHECKING:
    from bncli.learning.learn import Learned

_AIM = 0.97  # of the bytes, since the next network will differ
_FULL = 0.88  # of the bytes: learning again for the rest is not worth the time
_BINDING = 2 / 3  # of the entries: a learner that uses fewer has no use for more
_LEAST_RATE = 3  # bytes for each entry; near the network without arcs, entries only seem free
_ROUNDS = 4  # after which a network that fits is taken as it is
_PILOT_SHARE, _SHARE, _LEAST_SHARE = 0.15, 0.7, 0.02  # of the time that is left; of all the time


class _Size(NamedTuple):
    entries: int
    bytes: int


def learn_within_bytes(
    learn: Callable[[Options], "Learned"], variables: tuple[Variable, ...], options: Options
) -> "Learned":
    """`learn` must honour `max_size`, and raise `BudgetTooSmall` if it cannot."""
    started, search = time.perf_counter(), _Search(learn, variables, options)
    interrupted = False
    try:
        with without_repeats():
            search.run()
    except KeyboardInterrupt:
        if search.best is None:
            raise
        interrupted = True
    assert search.best is not None
    network = search.best.network
    return search.best._replace(
        network=replace(network, learned={**network.learned, "options": options.record()}),
        learn_s=time.perf_counter() - started,
        interrupted=interrupted,
    )


class _Search:
    """Each budget lies above the last that fit, and below all that did not."""

    def __init__(
        self,
        learn: Callable[[Options], "Learned"],
        variables: tuple[Variable, ...],
        options: Options,
    ) -> None:
        assert options.max_bytes is not None
        self._learn, self._options, self._limit = learn, options, options.max_bytes
        self._began, self._empty = work_clock(), _size_of(_without_arcs(variables))
        self._smallest, self._largest = 1, min(options.max_size or MAX_EXPORTED, MAX_EXPORTED)
        self._rounds = 0
        self._settled = 0  # the last budget that fit, unless that was the pilot's
        self._best_bytes = 0
        self._below: _Size | None = None  # the last size seen on each side of the limit
        self._above: _Size | None = None
        self.best: Learned | None = None

    def run(self) -> None:
        budget = self._next_budget()
        while self.best is None or (self._rounds < _ROUNDS and budget > self._settled):
            budget = self._try(budget)

    def _try(self, budget: int) -> int:
        """One round. Returns the budget for the next, or this one if there is nothing to gain."""
        # Under a time limit the first round is a short pilot, which tells what an entry costs.
        pilot = self._options.time_limit is not None and not self._rounds
        with muted() if pilot else nullcontext():  # it would say that time ran out
            learned, budget = self._learn_at(budget)
        self._rounds += 1
        size = _size_of(learned.network)
        fits = size.bytes <= self._limit
        # A later round has less time, so it is taken only if it makes more of the bytes.
        fuller = not learned.interrupted and size.bytes > self._best_bytes
        if fits and (fuller or not self._settled):
            self.best, self._best_bytes = learned, size.bytes
        if learned.interrupted:
            raise KeyboardInterrupt
        if fits:
            self._below, self._settled = size, 0 if pilot else budget
            enough = size.bytes >= _FULL * self._limit or size.entries < _BINDING * budget
            return budget if enough else self._next_budget()
        if self.best is None and budget <= max(self._smallest, self._empty.entries):
            hidden = self._options.hidden or 1
            raise InputError(
                f"no network fits {spelled('max_bytes', self._limit)}; "
                f"the smallest takes {size.bytes:,} bytes"
                + (f" with {spelled('hidden', hidden)}" if hidden > 1 else "")
            )
        self._above, self._largest = size, min(budget, size.entries) - 1
        return self._next_budget()

    def _learn_at(self, budget: int) -> tuple["Learned", int]:
        """Learn within this budget or, if that is too small, within the smallest that is not."""
        options = replace(self._options, max_bytes=None, time_limit=self._seconds())
        budget = max(budget, self._smallest)
        while True:  # each of a learner's checks may ask for more
            try:
                return self._learn(replace(options, max_size=budget)), budget
            except BudgetTooSmall as error:
                self._smallest = min(error.smallest, options.max_size or error.smallest)
                if self._smallest <= budget:  # the user's own max_size is too small
                    raise
                budget = self._smallest

    def _seconds(self) -> float | None:
        if (limit := self._options.time_limit) is None:
            return None
        left = limit - (work_clock() - self._began)
        return max(left * (_SHARE if self._rounds else _PILOT_SHARE), _LEAST_SHARE * limit)

    def _next_budget(self) -> int:
        """By the secant method. While nothing has fitted, each miss lowers the aim."""
        sizes = [self._empty, *filter(None, [self._below, self._above])][-2:]
        low, high = sizes[0], sizes[-1]
        rate: float = BYTES_PER_ENTRY
        if high.entries > low.entries:
            rate = max((high.bytes - low.bytes) / (high.entries - low.entries), _LEAST_RATE)
        misses = self._rounds if self.best is None else 0
        aim = _AIM ** (2 ** max(0, misses - 1))
        return min(int(high.entries + (aim * self._limit - high.bytes) / rate), self._largest)


def _size_of(network: Network) -> _Size:
    return _Size(network.jt_size, float_bytes(network))


def _without_arcs(variables: tuple[Variable, ...]) -> Network:
    tables = tuple(np.full(len(v.states), 1 / len(v.states)) for v in variables)
    return Network(variables, ((),) * len(tables), tables, order=tuple(range(len(tables))))
