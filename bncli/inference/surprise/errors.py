"""Each reading against what its parents foretell.

A row has a float for each variable: its number or its state, NaN for a blank, and `STRANGE` for
a label that the model has never seen.
"""

import math

import numpy as np

from bncli.inference.surprise.plan import LARGEST, SLOW_ROWS, Plan, State
from bncli.inference.surprise.work import Linear, Terms, Work
from bncli.native.intrinsics import accumulate, fused
from bncli.native.kernels import inline

STRANGE = -2.0
LEAST_PROBABILITY = 1e-12
FARTHEST_GUESS = 1e3  # deviations from the mean; the guesses for a dead sensor must not diverge

ONE = np.uint32(1)
_LOG_TWO_PI = math.log(2 * math.pi)


@inline
def linearise(plan: Plan, terms: Terms, state: State, linear: Linear, work: Work) -> None:
    """Judge the labels, and find each number's slopes and variance. The row is in `values`."""
    linear.constant[0] = 0.0
    for v in terms.labels:
        row, judged = _table_row(plan, terms, state, v)
        linear.constant[0] += _judge_label(plan, state, work, v, row)
        linear.weights[v] = linear.dampings[v] = 1.0 if judged and state.doubts[v] == 0 else 0.0
        work.errors[v] *= linear.weights[v]
    for v in terms.numbers:
        row, judged = _table_row(plan, terms, state, v)
        own, doubt = plan.cells[row + plan.widths[v] - 1], 0.0
        linear.intercepts[v] = plan.cells[row]
        for term in range(terms.first[v], terms.first[v + 1]):
            if plan.cards[terms.parents[term]] == 0:
                linear.slopes[term] = plan.cells[row + plan.offsets[term]]
                doubt += linear.slopes[term] ** 2 * state.doubts[terms.places[term]]
        variance, blank = own + doubt, math.isnan(state.values[v])
        state.doubts[v] = min(variance, max(plan.variances[v], own)) if blank else 0.0
        linear.precisions[v] = 0.0 if blank else 1 / math.sqrt(variance)
        linear.weights[v] = linear.precisions[v] if judged else 0.0
        # A wrong guess for a blank parent lasts, so it must not add up as independent errors do.
        linear.dampings[v] = 1 / math.sqrt(1 + SLOW_ROWS * doubt / variance)
        linear.constant[0] += 0.0 if blank else (math.log(variance) + _LOG_TWO_PI) / 2


@inline
def _table_row(plan: Plan, terms: Terms, state: State, v: int) -> tuple[int, bool]:
    """Where it starts in `cells`, and whether the labels that choose it were read, and all lags."""
    row, judged = plan.first_cell[v], True
    for term in range(terms.first[v], terms.first[v + 1]):
        if plan.lags[term] > state.age[0]:
            judged = False
        if plan.cards[terms.parents[term]]:
            row += int(state.values[terms.places[term]]) * plan.offsets[term]
            if state.doubts[terms.places[term]] > 0:
                judged = False
    return row, judged


@inline
def _judge_label(plan: Plan, state: State, work: Work, v: int, row: int) -> float:
    """Its surprise. Its error is that less the entropy, which is 0 on average."""
    reading, entropy, likeliest = state.values[v], 0.0, 0
    for code in range(plan.cards[v]):
        p = max(plan.cells[row + code], LEAST_PROBABILITY)
        entropy -= p * math.log(p)
        if plan.cells[row + code] > plan.cells[row + likeliest]:
            likeliest = code
    work.expected[v], work.stuck[v] = likeliest, reading == STRANGE
    if not reading >= 0:
        state.values[v], state.doubts[v] = likeliest, 1.0
        return -math.log(LEAST_PROBABILITY) if work.stuck[v] else 0.0
    surprise = -math.log(max(plan.cells[row + int(reading)], LEAST_PROBABILITY))
    state.doubts[v], work.errors[v] = 0.0, surprise - entropy
    return surprise


@inline
def foretell(plan: Plan, terms: Terms, state: State, linear: Linear, work: Work) -> None:
    """Each number's mean, which stands in for a blank."""
    for v in terms.numbers:
        mean, term = linear.intercepts[v], terms.first[v]
        while term < terms.first[v + 1]:
            mean = fused(linear.slopes[term], state.values[terms.places[term]], mean)
            term += ONE
        work.expected[v] = mean
        if linear.precisions[v] == 0:
            reach = FARTHEST_GUESS * math.sqrt(plan.variances[v])
            state.values[v] = min(max(mean, plan.usual[v] - reach), plan.usual[v] + reach)


@inline
def judge_numbers(plan: Plan, state: State, linear: Linear, work: Work) -> float:
    """The row's surprise."""
    count, squares = len(plan.cards), 0.0
    for v in range(count):
        error = (state.values[v] - work.expected[v]) * linear.precisions[v]
        error = min(max(error, -LARGEST), LARGEST)
        squares = accumulate(squares, error * error)
        judged = error if linear.weights[v] > 0 else 0.0
        work.errors[v] = work.errors[v] if plan.cards[v] else judged
    for v in range(count):
        read = linear.precisions[v] > 0
        repeats = state.repeats[v] + 1 if state.values[v] == state.last[v] else 0.0
        state.repeats[v] = repeats if read else state.repeats[v]
        state.last[v] = state.values[v] if read else state.last[v]
    return linear.constant[0] + squares / 2
