"""Clique tables sliced by one case's evidence, and the sweeps that pair them with smaller tables.

A sliced table has an axis for each unobserved variable only, the first running fastest. A sweep
finds each entry's place in the smaller table as the sum of an inner and an outer offset, so that
both lists of offsets stay short.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bncli.inference.plan import Plan
from bncli.native.arrays import Float1, Int1, Int2
from bncli.native.kernels import inline

_INNER = 256  # the inner offsets take variables until there are this many
TABLE, SIZE, MESSAGE, WIDTH, FREE = range(5)
_index = np.uint64  # spares numba's test for a negative index


class Work(NamedTuple):
    """One thread's working memory."""

    entries: Float1  # the cliques' tables
    messages: Float1  # the separators' tables
    update: Float1  # one more separator table
    slices: Int2  # per clique: where its table begins, its size, the same for its
    # separator, and its number of unobserved variables
    free: Int1  # the places of those variables in their clique, laid out like `members`
    inner: Int1
    outer: Int1
    case: Int1  # the codes that slice the tables
    findings: Float1  # one entry for each state of each variable


class Capacity(NamedTuple):
    """The most entries that one case needs."""

    cliques: int
    separators: int
    largest: int  # clique

    @property
    def bytes(self) -> int:
        return 8 * (self.cliques + 2 * self.separators + self.largest // _INNER)


def new_work(plan: Plan, capacity: Capacity) -> Work:
    return Work(
        np.empty(capacity.cliques),
        np.empty(capacity.separators),
        np.empty(capacity.separators),
        np.empty((len(plan.up), 5), np.int64),
        np.empty(len(plan.members), np.int64),
        np.zeros(min(capacity.largest, _INNER * int(plan.cards.max())), np.int64),
        np.zeros(capacity.largest // _INNER + 1, np.int64),
        np.empty(len(plan.cards), np.int64),
        np.empty(plan.cards.sum()),
    )


@inline
def slice_tables(plan: Plan, work: Work) -> tuple[int, int]:
    """Lay out the tables for `work.case`. Returns the entries used by cliques and by separators."""
    entries, messages = 0, 0
    for c in range(len(plan.up)):
        first, marks = plan.first_member[c], plan.links[2 * len(plan.cards) + c, 1]
        size, width, free = 1, 1, 0
        for place in range(plan.first_member[c + 1] - first):
            v = _index(plan.members[_index(first + place)])
            states = plan.cards[v] if work.case[v] < 0 else 1
            work.free[_index(first + free)] = place
            free += states > 1
            size *= states
            width *= 1 + (states - 1) * plan.strides[_index(marks + place)]
        row = work.slices[c]
        row[TABLE], row[SIZE], row[MESSAGE], row[WIDTH], row[FREE] = (
            entries,
            size,
            messages,
            width,
            free,
        )
        entries += size
        messages += width
    return entries, messages


@inline
def fill(array: np.ndarray, value: float) -> None:
    for i in range(len(array)):
        array[i] = value


@inline
def add_axis(work: Work, inner: int, outer: int, states: int, stride: int) -> tuple[int, int]:
    """Extend the offsets, of which there are `inner` and `outer`, by a slower variable."""
    offsets, count = (work.inner, inner) if inner < _INNER else (work.outer, outer)
    for i in range(count * (states - 1)):
        offsets[_index(count + i)] = offsets[i] + stride
    return (inner * states, outer) if inner < _INNER else (inner, outer * states)


@inline
def _offsets(plan: Plan, work: Work, link: int) -> tuple[int, int]:
    c, strides = _index(plan.links[link, 0]), plan.links[link, 1]
    first, to_separator = plan.first_member[c], link >= 2 * len(plan.cards)
    inner, outer, packed = 1, 1, 1
    for i in range(work.slices[c, FREE]):
        place = work.free[_index(first + i)]
        states = plan.cards[_index(plan.members[_index(first + place)])]
        stride = plan.strides[_index(strides + place)]
        inner, outer = add_axis(work, inner, outer, states, stride * packed)
        packed *= 1 + (states - 1) * stride * to_separator
    return inner, outer


@inline
def observed_start(plan: Plan, work: Work, link: int) -> int:
    """Where the slice of a link's unsliced table begins."""
    c, strides, start = _index(plan.links[link, 0]), plan.links[link, 1], plan.links[link, 2]
    first = plan.first_member[c]
    for place in range(plan.first_member[c + 1] - first):
        code = work.case[_index(plan.members[_index(first + place)])]
        start += max(code, 0) * plan.strides[_index(strides + place)]
    return start


def _sweep(operation: Callable[..., None]) -> Callable[[Plan, Work, int, np.ndarray, int], None]:
    """A subkernel that applies `operation` to each entry of a link's clique, and its partner in
    the table that begins at `other[start]`."""
    operation = inline(operation)

    @inline
    def sweep(plan: Plan, work: Work, link: int, other: np.ndarray, start: int) -> None:
        c = _index(plan.links[link, 0])
        at = work.slices[c, TABLE]
        if work.slices[c, FREE] == 1:  # as under a hidden variable; one axis needs no offsets
            stride = plan.strides[plan.links[link, 1] + work.free[plan.first_member[c]]]
            for i in range(work.slices[c, SIZE]):
                operation(work.entries, _index(at + i), other, _index(start + i * stride))
            return
        inner, outer = _offsets(plan, work, link)
        for block in range(outer):
            base = start + work.outer[block]
            for i in range(inner):
                operation(work.entries, _index(at + i), other, _index(base + work.inner[i]))
            at += inner

    return sweep


@_sweep
def multiply_by(entries: np.ndarray, i: int, other: np.ndarray, j: int) -> None:
    entries[i] *= other[j]


@_sweep
def increase_by(entries: np.ndarray, i: int, other: np.ndarray, j: int) -> None:
    entries[i] += other[j]


@_sweep
def sum_into(entries: np.ndarray, i: int, other: np.ndarray, j: int) -> None:
    other[j] += entries[i]


@_sweep
def max_into(entries: np.ndarray, i: int, other: np.ndarray, j: int) -> None:
    other[j] = max(other[j], entries[i])


@_sweep
def leave_logs(entries: np.ndarray, i: int, peaks: np.ndarray, j: int) -> None:
    """Turn logarithms into numbers, each relative to the peak for its separator state."""
    entries[i] = math.exp(entries[i] - peaks[j]) if entries[i] > -np.inf else 0.0
