"""Conditioning a block on one case's numbers, by arc reversal (Shachter and Kenley, 1989).

Each *unknown*, a member without a number, has an equation: a constant, plus slopes on earlier
unknowns, plus noise of some variance. A finding is folded into them from the last to the first.
Variances are only added and scaled, so exact sums cost no digits, as they would in a Cholesky
factor of the precision. Every step runs over several configurations of the discrete parents side
by side, which is what lets the compiler use vectors.
"""

import math
from typing import NamedTuple

import numpy as np

from bncli.native.arrays import Float1, Float2, Int1
from bncli.native.kernels import inline, subkernel

VARIANCE, CONSTANT, SLOPES = range(3)  # the rows of an equation


class BlockPlan(NamedTuple):
    first_parent: Int1  # where each member begins in `parents`
    parents: Int1  # the continuous ones, as places among the members
    coefficients: Float2  # [each member's intercept, slopes and variance; configuration]
    log_variances: Float1  # summed over the members, for each configuration


class Equations(NamedTuple):
    """One thread's working memory. The last axes are configurations."""

    terms: Float2  # the unknowns' equations end to end, and then a finding's
    unknown: Int1  # each member's number among the unknowns, or -1
    squares: Float1  # of the findings' standardised errors
    kept: Float1
    gain: Float1


def new_equations(members: int, width: int) -> Equations:
    terms = np.empty(((members + 1) * (members + 4) // 2, width))
    return Equations(terms, np.empty(members, np.int64), *np.empty((3, width)))


@inline
def equation(unknown: int) -> int:
    """Where an unknown's equation begins in `terms`."""
    return unknown * (unknown + 3) // 2


@inline
def _assign(out: np.ndarray, values: np.ndarray, width: int) -> None:
    for i in range(width):
        out[i] = values[i]


@inline
def _is_zero(values: np.ndarray, width: int) -> bool:
    for i in range(width):  # noqa: SIM110
        if values[i] != 0:
            return False
    return True


@inline
def _load(
    plan: BlockPlan, work: Equations, z: np.ndarray, member: int, at: int, first: int, width: int
) -> int:
    """Write a member's equation at `at`, on zero slopes. Returns the last unknown in it, or -1."""
    start, stop, last = plan.first_parent[member], plan.first_parent[member + 1], -1
    own, constant = plan.coefficients[start + 2 * member :], work.terms[at + CONSTANT]
    _assign(constant, own[0, first:], width)
    _assign(work.terms[at + VARIANCE], own[1 + stop - start, first:], width)
    for j in range(stop - start):
        parent, slope = plan.parents[start + j], own[1 + j, first:]
        if work.unknown[parent] < 0:
            number = z[parent]
            for i in range(width):
                constant[i] += slope[i] * number
        else:
            _assign(work.terms[at + SLOPES + work.unknown[parent]], slope, width)
            last = max(last, work.unknown[parent])
    return last


@inline
def _reverse(work: Equations, unknown: int, finding: int, width: int) -> None:
    """Take an unknown out of the finding's equation, and condition it on that finding."""
    at, slope = equation(unknown), work.terms[finding + SLOPES + unknown]
    variance, noise = work.terms[at + VARIANCE], work.terms[finding + VARIANCE]
    kept, gain = work.kept, work.gain
    for i in range(width):
        total = noise[i] + slope[i] * slope[i] * variance[i]
        kept[i], gain[i] = noise[i] / total, slope[i] * variance[i] / total
        noise[i], variance[i] = total, variance[i] * kept[i]
    for term in range(CONSTANT, SLOPES + unknown):
        own, other = work.terms[at + term], work.terms[finding + term]
        for i in range(width):
            own[i], other[i] = kept[i] * own[i] - gain[i] * other[i], other[i] + slope[i] * own[i]


@subkernel
def condition(plan: BlockPlan, work: Equations, z: np.ndarray, first: int, width: int) -> int:
    """Fold in the numbers `z`, for `width` configurations from `first`. Returns the unknowns."""
    unknowns, squares = 0, work.squares
    for i in range(width):
        squares[i] = 0.0
    for member in range(len(z)):
        at = equation(unknowns)
        for k in range(unknowns):
            slope = work.terms[at + SLOPES + k]
            for i in range(width):
                slope[i] = 0.0
        last = _load(plan, work, z, member, at, first, width)
        if math.isnan(z[member]):
            work.unknown[member] = unknowns
            unknowns += 1
            continue
        work.unknown[member] = -1
        error, noise, number = work.terms[at + CONSTANT], work.terms[at + VARIANCE], z[member]
        for i in range(width):
            error[i] -= number
        for k in range(last, -1, -1):
            if not _is_zero(work.terms[at + SLOPES + k], width):
                _reverse(work, k, at, width)
        for i in range(width):
            squares[i] += error[i] * error[i] / noise[i]
    return unknowns


@subkernel
def solve(work: Equations, unknowns: int, width: int) -> None:
    """After `condition`, make each constant a mean, and each slope one on an unknown's noise."""
    for j in range(unknowns):
        for k in range(j):
            slope = work.terms[equation(j) + SLOPES + k]
            if not _is_zero(slope, width):
                for term in range(CONSTANT, SLOPES + k):
                    own, other = work.terms[equation(j) + term], work.terms[equation(k) + term]
                    for i in range(width):
                        own[i] += slope[i] * other[i]


@inline
def covariance(work: Equations, j: int, k: int, out: np.ndarray, width: int) -> None:
    """After `solve`, that of the unknowns j and k, where k is at most j."""
    _assign(out, work.terms[equation(k) + VARIANCE], width)
    if k < j:
        slope = work.terms[equation(j) + SLOPES + k]
        for i in range(width):
            out[i] *= slope[i]
    for noise in range(k):
        left = work.terms[equation(j) + SLOPES + noise]
        right = work.terms[equation(k) + SLOPES + noise]
        variance = work.terms[equation(noise) + VARIANCE]
        for i in range(width):
            out[i] += left[i] * right[i] * variance[i]
