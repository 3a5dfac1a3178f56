"""The most probable effects of each table, by preconditioned conjugate gradients.

Each effect has a part of its own in each hidden state, and a part that all states share. A vector
over a family holds all own parts, hidden state fastest, and then the shared ones.
"""

from typing import NamedTuple

import numpy as np

from bncli.learning.fit.loglinear.basis import Basis, gather, spread, sum_bins
from bncli.native.arrays import Float1, Float2, Int1
from bncli.native.elementary import exp, log
from bncli.native.intrinsics import accumulate
from bncli.native.kernels import inline, kernel, subkernel

SHARED, OWN = range(2)
_LOGITS, _CHANGE, _GRADIENT, _SCALED, _DIRECTION, _TOTAL, _PEAK, _SUM = range(8)
WORK_ROWS = 8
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


class _Family(NamedTuple):
    child: int
    bins: int
    parents: np.ndarray
    slab: int  # cells for each state of the child
    skipped: int  # cells before the first that has effects
    states: int
    effects: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    shared_precision: np.ndarray
    own_precision: np.ndarray
    counts: np.ndarray
    table: np.ndarray


@inline
def _dot(left: np.ndarray, right: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total = accumulate(total, left[i] * right[i])
    return total


@subkernel
def _prior_product(family: _Family, left: np.ndarray, right: np.ndarray) -> float:
    """The inner product of two vectors of effects, weighted by the prior's precisions."""
    count, states, total = len(family.own_precision), family.states, 0.0
    for e in range(count):
        own, shared = 0.0, _index(count * states + e)
        for k in range(states):
            own = accumulate(own, left[_index(e * states + k)] * right[_index(e * states + k)])
        total += family.own_precision[e] * own
        total += family.shared_precision[e] * left[shared] * right[shared]
    return total


@subkernel
def _to_logits(basis: Basis, family: _Family, effects: np.ndarray, logits: np.ndarray) -> None:
    count, states, free = len(family.own_precision), family.states, logits[family.skipped :]
    for i in range(family.skipped):
        logits[i] = 0.0
    for e in range(count):
        shared = effects[count * states + e]
        for k in range(states):
            free[_index(e * states + k)] = effects[_index(e * states + k)] + shared
    spread(basis, family.parents, free[: count * states], family.slab)
    sum_bins(free, family.bins, family.slab, True)


@subkernel
def _softmax(family: _Family, work: np.ndarray) -> float:
    """Set the table from the logits, and return minus the log-likelihood of the counts."""
    logits, peak, sums, table, slab = (
        work[_LOGITS],
        work[_PEAK],
        work[_SUM],
        family.table,
        family.slab,
    )
    for i in range(slab):
        peak[i], sums[i] = -np.inf, 0.0
    for start in range(0, len(table), slab):
        for i in range(slab):
            peak[i] = max(peak[i], logits[_index(start + i)])
    for start in range(0, len(table), slab):
        for i in range(slab):
            table[_index(start + i)] = mass = exp(logits[_index(start + i)] - peak[i])
            sums[i] += mass
    for i in range(slab):
        peak[i] += log(sums[i])
        sums[i] = 1 / sums[i]
    for start in range(0, len(table), slab):
        for i in range(slab):
            table[_index(start + i)] *= sums[i]
    return _dot(work[_TOTAL], peak, slab) - _dot(family.counts, logits, len(table))


@subkernel
def _set_gradient(basis: Basis, family: _Family, work: np.ndarray) -> None:
    gradient, total, slab, skipped = work[_GRADIENT], work[_TOTAL], family.slab, family.skipped
    count, states, effects = len(family.own_precision), family.states, family.effects
    for start in range(skipped, len(family.table), slab):
        for i in range(slab):
            cell = _index(start + i)
            gradient[_index(start - skipped + i)] = (
                total[i] * family.table[cell] - family.counts[cell]
            )
    sum_bins(gradient, family.bins, slab, False)
    gather(basis, family.parents, gradient[: count * states], slab, False)
    for e in range(count):
        shared, precision = 0.0, family.own_precision[e]
        for k in range(states):
            at = _index(e * states + k)
            shared = accumulate(shared, gradient[at])
            gradient[at] += precision * effects[at]
        at = _index(count * states + e)
        gradient[at] = shared + family.shared_precision[e] * effects[at]


@subkernel
def _set_curvature(basis: Basis, family: _Family, work: np.ndarray) -> None:
    """Leaves each part's posterior variance given the others; for a shared part, the own ones
    are integrated out, since the two are strongly correlated."""
    curvature, slab, table = family.variances, family.slab, family.table[family.skipped :]
    count, states = len(family.own_precision), family.states
    for i in range(len(table)):
        curvature[i] = table[i]
    sum_bins(curvature, family.bins, slab, False)
    for start in range(0, len(table), slab):
        for i in range(slab):
            p = curvature[_index(start + i)]
            curvature[_index(start + i)] = work[_TOTAL, i] * p * max(1 - p, 0.0)
    gather(basis, family.parents, curvature[: len(table)], slab, True)
    for e in range(count):
        determined, precision = 0.0, family.own_precision[e]
        for k in range(states):
            at = _index(e * states + k)
            variance = 1 / (curvature[at] + precision)
            determined = accumulate(determined, curvature[at] * variance)
            curvature[at] = variance
        curvature[count * states + e] = 1 / (family.shared_precision[e] + precision * determined)


@subkernel
def _precondition(family: _Family, work: np.ndarray) -> None:
    """Newton's step for each effect alone, exact in its shared and own parts together."""
    variance, gradient, scaled = family.variances, work[_GRADIENT], work[_SCALED]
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


@subkernel
def _curvature_along(family: _Family, work: np.ndarray) -> float:
    """The second derivative of minus the log-likelihood, as the logits move by `_CHANGE`."""
    change, mean, total, slab = work[_CHANGE], work[_SUM], work[_TOTAL], family.slab
    curvature = 0.0
    for i in range(slab):
        mean[i] = 0.0
    for start in range(family.skipped, len(family.table), slab):
        for i in range(slab):
            moved = family.table[_index(start + i)] * change[_index(start + i)]
            mean[i] += moved
            curvature = accumulate(curvature, total[i] * moved * change[_index(start + i)])
    for i in range(slab):
        curvature = accumulate(curvature, -total[i] * mean[i] * mean[i])
    return max(curvature, 0.0)


@inline
def _move(x: np.ndarray, direction: np.ndarray, length: int, step: float) -> None:
    for i in range(length):
        x[i] += step * direction[i]


@subkernel
def _line_search(
    basis: Basis, family: _Family, work: np.ndarray, loss: float, slope: float
) -> float:
    """Take Newton's step along `_DIRECTION`, halved until it gains. Returns the new loss."""
    direction, effects = work[_DIRECTION], family.effects
    _to_logits(basis, family, direction, work[_CHANGE])
    cross = _prior_product(family, direction, effects)
    square = _prior_product(family, direction, direction)
    step, taken, new = -slope / (_curvature_along(family, work) + square), 0.0, loss
    for attempt in range(_MOST_HALVINGS + 1):
        step *= attempt < _MOST_HALVINGS
        _move(work[_LOGITS], work[_CHANGE], len(family.table), step - taken)
        taken, new = step, _softmax(family, work)
        if new - loss + step * (cross + step * square / 2) <= _SUFFICIENT * step * slope:
            break
        step /= 2
    _move(effects, direction, len(effects), taken)
    return new


@subkernel
def _start(model: Model, family: _Family, work: np.ndarray) -> float:
    """Set the logits, the table and the counts' totals. Returns the loss."""
    basis, logits, total, slab = model.basis, work[_LOGITS], work[_TOTAL], family.slab
    for i in range(len(family.effects)):
        work[_CHANGE, i] = family.effects[i] + family.means[i]
    _to_logits(basis, family, work[_CHANGE], logits)
    for i in range(slab):
        total[i] = 0.0
    for state in range(basis.cards[family.child]):
        base = basis.log_frequency[basis.first_state[family.child] + state]
        for i in range(slab):
            logits[_index(state * slab + i)] += base
            total[i] += family.counts[_index(state * slab + i)]
    return _softmax(family, work)


@inline
def _descend(model: Model, family: _Family, work: np.ndarray, steps: int, tolerance: float) -> None:
    gradient, scaled, direction = work[_GRADIENT], work[_SCALED], work[_DIRECTION]
    length, loss, last = len(family.effects), _start(model, family, work), np.inf
    _set_curvature(model.basis, family, work)
    for i in range(length):
        direction[i] = scaled[i] = 0.0
    for _ in range(steps):
        _set_gradient(model.basis, family, work)
        overlap = _dot(gradient, scaled, length)
        _precondition(family, work)
        norm = _dot(gradient, scaled, length)
        if not norm > tolerance:
            return
        momentum, last = max((norm - overlap) / last, 0.0), norm  # Polak and Ribière's
        if momentum * _dot(gradient, direction, length) > norm / 2:
            momentum = 0.0  # it would hardly lead downhill
        for i in range(length):
            direction[i] = momentum * direction[i] - scaled[i]
        loss = _line_search(model.basis, family, work, loss, _dot(gradient, direction, length))


@inline
def _report(model: Model, family: _Family, first: int) -> None:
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
        family = _Family(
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
