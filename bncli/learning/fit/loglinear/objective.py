"""The log posterior of one family's effects, and its derivatives.

Each effect has a part of its own in each hidden state, and a part that all states share. A vector
over a family holds all own parts, hidden state fastest, and then the shared ones.
"""

from typing import NamedTuple

import numpy as np

from bncli.learning.fit.loglinear.basis import Basis, gather, spread, sum_bins
from bncli.native.elementary import exp, log
from bncli.native.intrinsics import accumulate
from bncli.native.kernels import inline, subkernel

# The rows of a thread's working memory.
LOGITS, CHANGE, GRADIENT, SCALED, DIRECTION, TOTAL, PEAK, SUM = range(8)
WORK_ROWS = 8
_index = np.uint64


class Family(NamedTuple):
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
def dot(left: np.ndarray, right: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total = accumulate(total, left[i] * right[i])
    return total


@subkernel
def prior_product(family: Family, left: np.ndarray, right: np.ndarray) -> float:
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
def to_logits(basis: Basis, family: Family, effects: np.ndarray, logits: np.ndarray) -> None:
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
def softmax(family: Family, work: np.ndarray) -> float:
    """Set the table from the logits, and return minus the log-likelihood of the counts."""
    logits, peak, sums, table, slab = (
        work[LOGITS],
        work[PEAK],
        work[SUM],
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
    return dot(work[TOTAL], peak, slab) - dot(family.counts, logits, len(table))


@subkernel
def set_gradient(basis: Basis, family: Family, work: np.ndarray) -> None:
    gradient, total, slab, skipped = work[GRADIENT], work[TOTAL], family.slab, family.skipped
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
def set_curvature(basis: Basis, family: Family, work: np.ndarray) -> None:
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
            curvature[_index(start + i)] = work[TOTAL, i] * p * max(1 - p, 0.0)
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
def curvature_along(family: Family, work: np.ndarray) -> float:
    """The second derivative of minus the log-likelihood, as the logits move by `CHANGE`."""
    change, mean, total, slab = work[CHANGE], work[SUM], work[TOTAL], family.slab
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
