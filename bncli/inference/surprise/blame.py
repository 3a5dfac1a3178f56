"""Which variable is to blame.

A faulty sensor also spoils the errors of its children. So each is asked how much of all the
errors it alone would explain: by single wrong readings, each followed through its lags, and by an
offset that lasts. Either is a regression of the errors on the variable's effects on them.
"""

import math

from bncli.inference.surprise.errors import ONE
from bncli.inference.surprise.plan import CLIP, FAST, FAST_ROWS, SLOW, SLOW_ROWS, Plan, State
from bncli.inference.surprise.work import Linear, Terms, Work
from bncli.native.kernels import inline

# A lasting offset may cancel among the lags, and what rounding leaves of it must explain nothing.
CANCELLED = 1e-4
# A blame must be so many times another to rank above it, so that rounding decides nothing. Sensors
# that copy each other explain almost alike, so it must be no larger.
TIED = 1 + 1e-9

_STUCK = 1e200  # more than errors can explain
_TINY = 1e-300  # in place of 0, under a 0


@inline
def square_effects(terms: Terms, linear: Linear, work: Work) -> None:
    count = len(linear.weights)
    for place in range(len(linear.squares)):
        linear.squares[place] = 0.0
    for v in range(count):
        linear.lasting[0, v] = linear.lasting[1, v] = _TINY
    for child in range(count):
        own = range(terms.first[child], terms.first[child + 1])
        _add_effect(terms, linear, work, child, child, child, 1.0)
        for term in own:
            u, place = terms.parents[term], terms.places[term]
            _add_effect(terms, linear, work, child, u, place, -linear.slopes[term])
        for term in own:
            _add_total(terms, linear, work, child, terms.parents[term])
        _add_total(terms, linear, work, child, child)
    for v in range(count):
        linear.lasting[0, v] = FAST_ROWS / linear.lasting[0, v]
        linear.lasting[1, v] = SLOW_ROWS / linear.lasting[1, v]


@inline
def _add_effect(
    terms: Terms, linear: Linear, work: Work, child: int, u: int, place: int, slope: float
) -> None:
    effect = linear.weights[child] * slope
    work.totals[u] += effect
    linear.squares[place] += terms.trust[0, child] * effect**2
    for k in range(2):
        linear.lasting[k, u] += terms.trust[k + 1, child] * CANCELLED * effect**2


@inline
def _add_total(terms: Terms, linear: Linear, work: Work, child: int, u: int) -> None:
    for k in range(2):
        linear.lasting[k, u] += terms.trust[k + 1, child] * work.totals[u] ** 2
    work.totals[u] = 0.0


@inline
def multiply_effects(terms: Terms, state: State, linear: Linear, work: Work) -> None:
    """By the errors, and by their running means."""
    count = len(linear.weights)
    for v in range(count):
        state.products[v] = state.squares[v] = work.products[0, v] = work.products[1, v] = 0.0
    for place in range(len(state.squares)):
        state.squares[place] += linear.squares[place]
    for child in range(count):
        weight, term = linear.weights[child], terms.first[child]
        error = weight * terms.trust[0, child] * work.errors[child]
        fast = weight * terms.trust[1, child] * state.fast[child]
        slow = weight * terms.trust[2, child] * state.slow[child]
        state.products[child] += error
        work.products[0, child] += fast
        work.products[1, child] += slow
        while term < terms.first[child + 1]:
            slope, u = linear.slopes[term], terms.parents[term]
            state.products[terms.places[term]] -= slope * error
            work.products[0, u] -= slope * fast
            work.products[1, u] -= slope * slow
            term += ONE


@inline
def weigh_blames(
    plan: Plan, terms: Terms, state: State, linear: Linear, work: Work, alarm: bool
) -> None:
    count, depth = len(plan.cards), len(state.values) // len(plan.cards)
    kept = 1 - (SLOW if alarm else FAST)  # an alarm's cause is remembered as long as it sounds
    for v in range(count):
        state.guilt[v] = kept * state.guilt[v] - state.counted[v]
        state.counted[v] = 0.0
    for lag in range(depth):
        revised = 1.0 if lag < depth - 1 else 0.0
        for v in range(count):
            place = abs(lag * count) + v
            explained = state.products[place] ** 2 / (state.squares[place] + _TINY)
            state.guilt[v] += explained
            state.counted[v] += revised * explained
    for v in range(count):
        work.blames[v] = (
            state.guilt[v]
            + work.products[0, v] ** 2 * linear.lasting[0, v]
            + work.products[1, v] ** 2 * linear.lasting[1, v]
        )
    for v in range(count):  # of sensors that explain alike, suspect one far from its usual range
        distance = abs(state.values[v] - plan.usual[v]) * terms.rarity[v]
        work.blames[v] *= max(distance / CLIP, 1.0) if state.doubts[v] == 0 else 0.0


@inline
def correct_expected(plan: Plan, state: State, work: Work) -> None:
    """By what each number's children in its row say."""
    for v in range(len(plan.cards)):
        corrected = state.values[v] - state.products[v] / (state.squares[v] + _TINY)
        known = (plan.cards[v] == 0) & (state.squares[v] > 0)
        work.expected[v] = corrected if known else work.expected[v]


@inline
def rank(work: Work) -> None:
    """Stuck variables, then those with some blame; -1 where there are no more."""
    last, least = len(work.ranks) - 1, math.inf
    for place in range(last + 1):  # the last row's are mostly still ahead, and rule out the rest
        least = min(least, 0.99 * _to_beat(work, place))
        work.ranks[place] = -1
    least = max(least, 0.0)
    for v in range(len(work.blames)):
        if work.stuck[v]:
            work.blames[v] = _STUCK * (1 + max(work.blames[v], 0.0))
        if work.blames[v] > least and work.blames[v] > _to_beat(work, last):
            place = last
            while place and work.blames[v] > _to_beat(work, place - 1):
                work.ranks[place] = work.ranks[place - 1]
                place -= 1
            work.ranks[place] = v


@inline
def _to_beat(work: Work, place: int) -> float:
    return TIED * work.blames[work.ranks[place]] if work.ranks[place] >= 0 else 0.0
