"""The most probable effects of each table, by preconditioned conjugate gradients."""

from typing import NamedTuple

import numpy as np

from bncli.learning.fit.loglinear.basis import Basis
from bncli.learning.fit.loglinear.objective import (
    CHANGE,
    DIRECTION,
    GRADIENT,
    LOGITS,
    SCALED,
    TOTAL,
    Family,
    curvature_along,
    dot,
    prior_product,
    set_curvature,
    set_gradient,
    softmax,
    to_logits,
)
from bncli.native.arrays import Float1, Float2, Int1
from bncli.native.intrinsics import accumulate
from bncli.native.kernels import inline, kernel, subkernel

SHARED, OWN = range(2)
_SUFFICIENT, _MOST_HALVINGS = 1e-4, 30
_index = np.uint64


class Model(NamedTuple):
    basis: Basis
    states: int  # of the hidden variable
    first_parent: Int1
    parents: Int1
    first_cell: Int1  # the hidden variable aside
    first_effect: Int1
    effects: Float1  # as distances from their priors' means
    means: Float1
    variances: Float1  # of the posterior
    precisions: Float2  # [SHARED or OWN, effect]
    squares: Float2  # likewise: the sum of the squared parts
    freedom: Float2  # and how many of those the data determine, after MacKay


@subkernel
def _precondition(family: Family, work: np.ndarray) -> None:
    """Newton's step for each effect alone, exact in its shared and own parts together."""
    variance, gradient, scaled = family.variances, work[GRADIENT], work[SCALED]
    count, states = len(family.own_precision), family.states
    for e in range(count):
        shared, precision, explained = count * states + e, family.own_precision[e], 0.0
        for k in range(states):
            at = _index(e * states + k)
            explained = accumulate(explained, (1 - precision * variance[at]) * gradient[at])
        scaled[shared] = step = (gradient[shared] - explained) * variance[shared]
        for k in range(states):
            at = _index(e * states + k)
            scaled[at] = variance[at] * gradient[at] - (1 - precision * variance[at]) * step


@inline
def _move(x: np.ndarray, direction: np.ndarray, length: int, step: float) -> None:
    for i in range(length):
        x[i] += step * direction[i]


@subkernel
def _line_search(
    basis: Basis, family: Family, work: np.ndarray, loss: float, slope: float
) -> float:
    """Take Newton's step along `DIRECTION`, halved until it gains. Returns the new loss."""
    direction, effects = work[DIRECTION], family.effects
    to_logits(basis, family, direction, work[CHANGE])
    cross = prior_product(family, direction, effects)
    square = prior_product(family, direction, direction)
    step, taken, new = -slope / (curvature_along(family, work) + square), 0.0, loss
    for attempt in range(_MOST_HALVINGS + 1):
        step *= attempt < _MOST_HALVINGS
        _move(work[LOGITS], work[CHANGE], len(family.table), step - taken)
        taken, new = step, softmax(family, work)
        if new - loss + step * (cross + step * square / 2) <= _SUFFICIENT * step * slope:
            break
        step /= 2
    _move(effects, direction, len(effects), taken)
    return new


@subkernel
def _start(model: Model, family: Family, work: np.ndarray) -> float:
    """Set the logits, the table and the counts' totals. Returns the loss."""
    basis, logits, total, slab = model.basis, work[LOGITS], work[TOTAL], family.slab
    for i in range(len(family.effects)):
        work[CHANGE, i] = family.effects[i] + family.means[i]
    to_logits(basis, family, work[CHANGE], logits)
    for i in range(slab):
        total[i] = 0.0
    for state in range(basis.cards[family.child]):
        base = basis.log_frequency[basis.first_state[family.child] + state]
        for i in range(slab):
            logits[_index(state * slab + i)] += base
            total[i] += family.counts[_index(state * slab + i)]
    return softmax(family, work)


@inline
def _descend(model: Model, family: Family, work: np.ndarray, steps: int, tolerance: float) -> None:
    gradient, scaled, direction = work[GRADIENT], work[SCALED], work[DIRECTION]
    length, loss, last = len(family.effects), _start(model, family, work), np.inf
    set_curvature(model.basis, family, work)
    for i in range(length):
        direction[i] = scaled[i] = 0.0
    for _ in range(steps):
        set_gradient(model.basis, family, work)
        overlap = dot(gradient, scaled, length)
        _precondition(family, work)
        norm = dot(gradient, scaled, length)
        if not norm > tolerance:
            return
        momentum, last = max((norm - overlap) / last, 0.0), norm  # Polak and Ribière's
        if momentum * dot(gradient, direction, length) > norm / 2:
            momentum = 0.0  # it would hardly lead downhill
        for i in range(length):
            direction[i] = momentum * direction[i] - scaled[i]
        loss = _line_search(model.basis, family, work, loss, dot(gradient, direction, length))


@inline
def _report(model: Model, family: Family, first: int) -> None:
    variance = family.variances
    count, states, effects = len(family.own_precision), family.states, family.effects
    for e in range(count):
        shared, precision, square, freedom = count * states + e, family.own_precision[e], 0.0, 0.0
        for k in range(states):
            at = _index(e * states + k)
            determined = 1 - precision * variance[at]
            square = accumulate(square, effects[at] * effects[at])
            freedom = accumulate(
                freedom, determined * (1 - determined * precision * variance[shared])
            )
        model.squares[OWN, first + e], model.freedom[OWN, first + e] = square, freedom
        model.squares[SHARED, first + e] = effects[shared] * effects[shared]
        model.freedom[SHARED, first + e] = 1 - family.shared_precision[e] * variance[shared]


@kernel
def solve(
    model: Model,
    counts: Float1,
    tables: Float1,
    work: Float2,
    first: int,
    last: int,
    steps: int,
    tolerance: float,
) -> None:
    """Improve the effects of these variables by up to so many steps, and set their tables."""
    states = model.states
    for v in range(first, last):
        start, stop = model.first_cell[v] * states, model.first_cell[v + 1] * states
        low, high = model.first_effect[v], model.first_effect[v + 1]
        family = Family(
            v,
            model.basis.bins[v] if model.basis.cards[v] > 2 else 0,
            model.parents[model.first_parent[v] : model.first_parent[v + 1]],
            (stop - start) // model.basis.cards[v],
            stop - start - (high - low) * states,
            states,
            model.effects[low * (states + 1) : high * (states + 1)],
            model.means[low * (states + 1) : high * (states + 1)],
            model.variances[low * (states + 1) : high * (states + 1)],
            model.precisions[SHARED, low:high],
            model.precisions[OWN, low:high],
            counts[start:stop],
            tables[start:stop],
        )
        _descend(model, family, work, steps, tolerance)
        _report(model, family, low)
