"""The passes of Hugin propagation over one case's sliced tables.

A separator that the evidence leaves one entry cuts the tree: its message is a factor of
P(evidence), and each piece is propagated alone. A root's empty separator is such a cut.
"""

import math

import numpy as np

from bncli.inference.plan import Plan, Tables
from bncli.inference.potentials import (
    FREE,
    MESSAGE,
    TABLE,
    WIDTH,
    Work,
    add_axis,
    fill,
    increase_by,
    leave_logs,
    max_into,
    multiply_by,
    observed_start,
    slice_tables,
    sum_into,
)
from bncli.native.kernels import inline, subkernel
from bncli.native.rng import uniform_at

# No entry, nor the derivative of P(evidence) by an entry, exceeds 1. So each underflow moves
# P(evidence) by less than 1e-307, which cannot show in a result above this.
SAFE_EVIDENCE = 1e-200


@inline
def _set_findings(plan: Plan, work: Work, v: int, code: int, yes: float, no: float) -> int:
    start = plan.links[len(plan.cards) + v, 2]
    fill(work.findings[start : start + plan.cards[v]], no)
    work.findings[start + code] = yes
    return start


@subkernel
def collect(plan: Plan, tables: Tables, work: Work, codes: np.ndarray, row: int) -> float:
    """Send messages to the roots. Returns log P(evidence), or NaN if underflow may show in it."""
    count, cliques = len(plan.cards), len(plan.up)
    entries, messages = slice_tables(plan, work)
    fill(work.entries[:entries], 1.0)
    fill(work.messages[:messages], 0.0)
    for v in range(count):
        multiply_by(plan, work, v, tables.cells, observed_start(plan, work, v))
        if codes[v, row] != work.case[v]:
            start = _set_findings(plan, work, v, codes[v, row], 1.0, 0.0)
            multiply_by(plan, work, count + v, work.findings, start)
    total = 0.0
    for c in range(cliques - 1, -1, -1):
        message = work.slices[c, MESSAGE]
        sum_into(plan, work, 2 * count + c, work.messages, message)
        if work.slices[c, WIDTH] > 1:
            multiply_by(plan, work, 2 * count + cliques + c, work.messages, message)
        elif work.messages[message] < SAFE_EVIDENCE:
            return np.nan
        else:
            total += math.log(work.messages[message])
    return total


@subkernel
def collect_logs(
    plan: Plan, tables: Tables, work: Work, codes: np.ndarray, row: int, maximize: bool
) -> float:
    """Collect in logarithms. Returns log P(evidence), or that of the likeliest completion.

    Summing leaves ordinary numbers behind, scaled for each separator state, which is all that
    `distribute` and `trace` need. Maximizing leaves logarithms.
    """
    count, cliques = len(plan.cards), len(plan.up)
    entries, messages = slice_tables(plan, work)
    fill(work.entries[:entries], 0.0)
    fill(work.messages[:messages], 0.0)
    for v in range(count):
        increase_by(plan, work, v, tables.logs, observed_start(plan, work, v))
        if codes[v, row] != work.case[v]:
            start = _set_findings(plan, work, v, codes[v, row], 0.0, -np.inf)
            increase_by(plan, work, count + v, work.findings, start)
    total = 0.0
    for c in range(cliques - 1, -1, -1):
        message, width = work.slices[c, MESSAGE], work.slices[c, WIDTH]
        peaks, sums = work.update[message : message + width], work.messages[message:]
        fill(peaks, -np.inf)
        max_into(plan, work, 2 * count + c, work.update, message)
        if not maximize:
            leave_logs(plan, work, 2 * count + c, work.update, message)
            sum_into(plan, work, 2 * count + c, work.messages, message)
            for j in range(width):
                peaks[j] += math.log(sums[j])
        if width > 1:
            increase_by(plan, work, 2 * count + cliques + c, work.update, message)
        else:
            total += peaks[0]
    return total


@inline
def load_case(work: Work, codes: np.ndarray, row: int, whole: bool) -> None:
    """Say what slices the tables. If nothing does, the findings get multiplied in."""
    for v in range(len(work.case)):
        work.case[v] = -1 if whole else codes[v, row]


@subkernel
def distribute(plan: Plan, work: Work, mass: float) -> None:
    """After collecting, turn each clique's table into its posterior, times `mass`."""
    count, cliques = len(plan.cards), len(plan.up)
    for c in range(cliques):
        message, width = work.slices[c, MESSAGE], work.slices[c, WIDTH]
        new, old = work.update[message : message + width], work.messages[message:]
        fill(new, 0.0 if width > 1 else mass)
        if width > 1:
            sum_into(plan, work, 2 * count + cliques + c, work.update, message)
        for j in range(width):
            new[j] = new[j] / old[j] if old[j] > 0 else 0.0
        multiply_by(plan, work, 2 * count + c, work.update, message)


@inline
def _likeliest(work: Work, start: int, inner: int, outer: int) -> int:
    best, peak = 0, -np.inf
    for block in range(outer):
        for i in range(inner):
            entry = work.entries[start + work.outer[block] + work.inner[i]]
            if entry > peak:
                best, peak = block * inner + i, entry
    return best


@inline
def _drawn(work: Work, start: int, inner: int, outer: int, left: float) -> int:
    """The entry at which the running sum passes `left`."""
    chosen = 0
    for block in range(outer):
        for i in range(inner):
            entry = work.entries[start + work.outer[block] + work.inner[i]]
            if entry > 0 and left >= 0:
                chosen, left = block * inner + i, left - entry
    return chosen


@subkernel
def trace(plan: Plan, work: Work, keys: np.ndarray, out: np.ndarray, row: int) -> None:
    """After collecting, fill the blanks of `out[:, row]` from the roots down.

    They are drawn from the posterior, with one of `keys` for each clique; with no keys, they get
    the likeliest states.
    """
    for c in range(len(plan.up)):
        first, start, message = plan.first_member[c], work.slices[c, TABLE], work.slices[c, MESSAGE]
        free = work.free[first : first + work.slices[c, FREE]]
        inner, outer, stride, packed = 1, 1, 1, 1
        for place in free:
            v = plan.members[first + place]
            if out[v, row] < 0:
                inner, outer = add_axis(work, inner, outer, plan.cards[v], stride)
            else:  # it is in the separator
                start += out[v, row] * stride
                message += out[v, row] * packed
                packed *= plan.cards[v]
            stride *= plan.cards[v]
        if len(keys):
            share = uniform_at(keys[c], row) * work.messages[message]
            chosen = _drawn(work, start, inner, outer, share)
        else:
            chosen = _likeliest(work, start, inner, outer)
        for v in plan.members[first : plan.first_member[c + 1]]:
            if out[v, row] < 0:
                out[v, row] = chosen % plan.cards[v]
                chosen //= plan.cards[v]
