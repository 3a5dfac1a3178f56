"""The monitor, row by row. Exported C and JavaScript give the same results."""

import math
from typing import NamedTuple

from bncli.inference.surprise.blame import (
    correct_expected,
    multiply_effects,
    rank,
    square_effects,
    weigh_blames,
)
from bncli.inference.surprise.errors import foretell, judge_numbers, linearise
from bncli.inference.surprise.plan import Plan, State
from bncli.inference.surprise.signs import add_up, score_of
from bncli.inference.surprise.work import Linear, Terms, Work
from bncli.native.arrays import Bool1, Float1, Float2, Float3, Int1, Int2
from bncli.native.kernels import inline, kernel

LARGEST_READING = 1e100  # so that no sum of products overflows


class Verdicts(NamedTuple):
    """For each row."""

    surprise: Float1  # in nats
    score: Float1  # above 1 is an alarm
    blamed: Int2  # [row, place]: variables, or -1
    expected: Float2  # [row, variable]: a number or a state


@kernel
def watch(
    plan: Plan,
    terms: Terms,
    state: State,
    linear: Linear,
    work: Work,
    readings: Float2,
    rows: Int1,
    starts: Bool1,
    found: Verdicts,
    signs: Float3,
) -> None:
    """Judge these `rows` in turn. A series begins wherever `starts` is set.

    `signs` is filled too, in the order of `rows`, unless it is empty.
    """
    depth = unsteady = len(state.values) // len(plan.cards)
    for t in range(len(rows)):
        if starts[t]:
            _reset(plan, state)
        if _take(terms, state, readings, rows[t]) or state.age[0] < depth - 1:
            unsteady = depth + 1  # until the change has passed through all the lags
        if unsteady:
            unsteady -= 1
            _shift(state.doubts, len(plan.cards))
            linearise(plan, terms, state, linear, work)
            square_effects(terms, linear, work)
        foretell(plan, terms, state, linear, work)
        found.surprise[rows[t]] = judge_numbers(plan, state, linear, work)
        add_up(terms, state, linear, work)
        found.score[rows[t]] = score = score_of(plan, state, work)
        multiply_effects(terms, state, linear, work)
        weigh_blames(plan, terms, state, linear, work, score > 1)
        correct_expected(plan, state, work)
        rank(work)
        state.age[0] = min(state.age[0] + 1, depth - 1)
        _record(work, found, rows[t], signs, t)


@inline
def _reset(plan: Plan, state: State) -> None:
    """The past becomes blank."""
    state.age[0], count = 0, len(plan.cards)
    for v in range(count):
        for place in range(v, len(state.values), count):
            state.values[place] = plan.usual[v]
            state.doubts[place] = 1.0 if plan.cards[v] else plan.variances[v]
            state.products[place] = state.squares[place] = 0.0
        state.fast[v] = state.slow[v] = state.repeats[v] = state.guilt[v] = state.counted[v] = 0.0
        state.spread[v], state.last[v] = 1.0, math.nan


@inline
def _take(terms: Terms, state: State, readings: Float2, row: int) -> bool:
    """Make it the present row. True if it has a blank, or a label that the last did not have."""
    count, changed = readings.shape[1], False
    for v in terms.labels:
        changed |= readings[row, v] != state.values[v]
    _shift(state.values, count)
    _shift(state.products, count)
    _shift(state.squares, count)
    for v in range(count):
        reading = readings[row, v]
        changed |= math.isnan(reading)
        reading = LARGEST_READING if reading > LARGEST_READING else reading
        state.values[v] = -LARGEST_READING if reading < -LARGEST_READING else reading
    return changed


@inline
def _shift(by_lag: Float1, count: int) -> None:
    for lag in range(len(by_lag) // count - 1, 0, -1):
        later, earlier = by_lag[(lag - 1) * count :], by_lag[lag * count :]
        for v in range(count):
            earlier[v] = later[v]


@inline
def _record(work: Work, found: Verdicts, row: int, signs: Float3, t: int) -> None:
    for place in range(len(work.ranks)):
        found.blamed[row, place] = work.ranks[place]
    for v in range(len(work.expected)):
        found.expected[row, v] = work.expected[v]
    for k in range(len(work.signs) if len(signs) else 0):
        for v in range(len(work.expected)):
            signs[t, k, v] = work.signs[k, v]
