"""The signs of a fault in each variable's errors, and the score that they give together."""

import math

from bncli.inference.surprise.plan import CLIP, FAST, FAST_ROWS, SLOW, SLOW_ROWS, Plan, State
from bncli.inference.surprise.work import Linear, Terms, Work
from bncli.native.intrinsics import accumulate
from bncli.native.kernels import inline

STRANGE_SCORE = 2.0


@inline
def add_up(terms: Terms, state: State, linear: Linear, work: Work) -> None:
    """Each sign is about 1 in normal work, as the square of a standard error is."""
    count = len(work.errors)
    for v in range(count):
        damped = min(max(work.errors[v], -CLIP), CLIP) * linear.dampings[v]
        square = damped * damped if linear.weights[v] > 0 else 1.0
        state.fast[v] += FAST * (damped - state.fast[v])
        state.slow[v] += SLOW * (damped - state.slow[v])
        state.spread[v] += SLOW * (square - state.spread[v])
    for v in range(count):
        work.signs[0, v] = work.errors[v] ** 2 * terms.trust[0, v]
    for v in range(count):
        work.signs[1, v] = FAST_ROWS * state.fast[v] ** 2 * terms.trust[1, v]
    for v in range(count):
        work.signs[2, v] = SLOW_ROWS * state.slow[v] ** 2 * terms.trust[2, v]
    for v in range(count):
        excess = math.sqrt(max(state.spread[v], 1.0)) - 1
        work.signs[3, v] = 2 * SLOW_ROWS * excess**2 * terms.trust[3, v]


@inline
def score_of(plan: Plan, state: State, work: Work) -> float:
    """The largest of all the tests, each over its limit. Above 1 is an alarm."""
    score, signs, count = 0.0, len(work.signs), len(plan.cards)
    for v in range(count):
        work.blames[v] = 0.0
    for k in range(signs):
        total, share = 0.0, 1 / plan.limits[signs + k]
        for v in range(count):
            total = accumulate(total, work.signs[k, v])
            work.blames[v] = max(work.blames[v], share * work.signs[k, v])
        score = max(score, total / plan.limits[k])
    for v in range(count):
        score = max(score, work.blames[v])
        if plan.cards[v] == 0:
            work.stuck[v] = state.doubts[v] == 0 and 0 < plan.frozen[v] < state.repeats[v]
        if work.stuck[v]:
            score = max(
                score, STRANGE_SCORE if plan.cards[v] else state.repeats[v] / plan.frozen[v]
            )
    return score
