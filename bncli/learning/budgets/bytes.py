"""Learning within a budget of bytes: the ROM and RAM of the C export in float.

Learners know only budgets of entries, and what an entry costs depends on the network that comes
out. So this learns, counts the bytes, and corrects the entries, with whichever learner it is given.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError
from bncli.exporting.c_memory import float_bytes
from bncli.learning.budgets.smallest import within_smallest
from bncli.learning.deadline import Deadline
from bncli.learning.options.declarations import BYTES_PER_ENTRY, Options
from bncli.limits import MAX_EXPORTED
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.record import Learned
from bncli.model.variable import Variable
from bncli.progress import muted, without_repeats
from bncli.spelling import spelled

# Honours a budget of entries, and raises `BudgetTooSmall` if it cannot.
Learner = Callable[[int, Deadline], Network]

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
    learn: Learner, variables: tuple[Variable, ...], options: Options, deadline: Deadline
) -> Network:
    search = _Search(learn, variables, options, deadline)
    with deadline.interruptible(lambda: search.best), without_repeats():
        search.run()
    assert search.best is not None
    record: Learned = {**search.best.learned, "options": options.record()}
    if deadline.interrupted:
        record["interrupted"] = True
    return replace(search.best, learned=record)


def without_densities(data: Dataset, target: str | None) -> Dataset:
    """A label needs only the bins of its inputs, and their quantiles would fill a small budget."""
    labels = [variable.name for variable in data.variables if not variable.measurement]
    if target not in labels or any(variable.continuous for variable in data.variables):
        return data
    variables = tuple(
        replace(v, measurement=replace(v.measurement, density=False)) if v.measurement else v
        for v in data.variables
    )
    return replace(data, variables=variables)


class _Search:
    """Each budget lies above the last that fit, and below all that did not."""

    def __init__(
        self, learn: Learner, variables: tuple[Variable, ...], options: Options, deadline: Deadline
    ) -> None:
        assert options.max_bytes is not None
        self._learn, self._options, self._limit = learn, options, options.max_bytes
        self._deadline, self._empty = deadline, _size_of(_without_arcs(variables))
        self._smallest, self._largest = 1, min(options.max_size or MAX_EXPORTED, MAX_EXPORTED)
        self._rounds = 0
        self._settled = 0  # the last budget that fit, unless that was the pilot's
        self._best_bytes = 0
        self._below: _Size | None = None  # the last size seen on each side of the limit
        self._above: _Size | None = None
        self.best: Network | None = None

    def run(self) -> None:
        budget = self._next_budget()
        while self.best is None or (self._rounds < _ROUNDS and budget > self._settled):
            budget = self._try(budget)

    def _try(self, budget: int) -> int:
        """One round. Returns the budget for the next, or this one if there is nothing to gain."""
        # Under a time limit the first round is a short pilot, which tells what an entry costs.
        pilot = self._deadline.limited and not self._rounds
        with muted() if pilot else nullcontext():  # it would say that time ran out
            network, budget = self._learn_at(budget)
        self._rounds += 1
        size = _size_of(network)
        fits = size.bytes <= self._limit
        # A later round has less time, so it is taken only if it makes more of the bytes.
        fuller = not self._deadline.interrupted and size.bytes > self._best_bytes
        if fits and (fuller or not self._settled):
            self.best, self._best_bytes = network, size.bytes
        if self._deadline.interrupted:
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

    def _learn_at(self, budget: int) -> tuple[Network, int]:
        seconds = self._deadline.left() * (_SHARE if self._rounds else _PILOT_SHARE)
        least = _LEAST_SHARE * (self._options.time_limit or 0)
        deadline = self._deadline.within(seconds).sparing(min(seconds - least, 0)).aside()
        budget = max(budget, self._smallest)
        network, met = within_smallest(
            lambda size: self._learn(size, deadline), budget, self._options.max_size
        )
        self._smallest = met if met > budget else self._smallest
        return network, met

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
    tables = tuple(
        np.array([0.0, 1.0]) if v.continuous else np.full(v.card, 1 / v.card) for v in variables
    )
    return Network(variables, ((),) * len(tables), tables, order=tuple(range(len(tables))))
