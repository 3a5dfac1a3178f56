"""What one block says of many cases: densities, posteriors, draws and expected moments."""

import math
from typing import NamedTuple

import numpy as np

from bncli.inference.arc_reversal import (
    CONSTANT,
    SLOPES,
    VARIANCE,
    BlockPlan,
    Equations,
    condition,
    covariance,
    equation,
    solve,
)
from bncli.native.arrays import Codes, Float1, Float2, Int1
from bncli.native.kernels import inline, kernel

_LOG_2_PI = math.log(2 * math.pi)


class BlockCases(NamedTuple):
    """An *entry* is a row with one configuration of the discrete parents that its codes allow."""

    z: Float2  # [row, member]: warped numbers, or NaN
    first: Int1  # where each row's entries begin, and the last one's end
    configurations: Int1  # of each entry


class Conditioned(NamedTuple):
    """Each entry's log-density, and the Gaussians of some members where they have no number."""

    logs: Float1  # of the warped numbers
    members: Int1  # as places in the block
    means: Float2  # [one of those members, entry]
    variances: Float2


@kernel
def list_configurations(cards: Int1, codes: Codes, cases: BlockCases) -> None:
    """From the codes of the discrete parents. The last of them runs fastest."""
    for row in range(len(cases.z)):
        out, count, stride = cases.configurations[cases.first[row] :], 1, 1
        out[0] = 0
        for parent in range(len(cards) - 1, -1, -1):
            if codes[parent, row] < 0:
                for i in range(count * (cards[parent] - 1)):
                    out[count + i] = out[i] + stride
                count *= cards[parent]
            else:
                for i in range(count):
                    out[i] += codes[parent, row] * stride
            stride *= cards[parent]


@inline
def _condition_run(
    plan: BlockPlan, work: Equations, cases: BlockCases, row: int, entry: int
) -> tuple[int, int]:
    """Condition a row's entries while their configurations are neighbours. Returns their number,
    and that of the unknowns."""
    first, width = cases.configurations[entry], 1
    most = min(len(work.squares), cases.first[row + 1] - entry)
    while width < most and cases.configurations[entry + width] == first + width:
        width += 1
    return width, condition(plan, work, cases.z[row], first, width)


@inline
def _log_product(work: Equations, unknowns: int, i: int) -> float:
    """Of the unknowns' variances, with one logarithm unless the product would leave the doubles."""
    logs, product = 0.0, 1.0
    for k in range(unknowns):
        variance = work.terms[equation(k) + VARIANCE, i]
        if 1e-300 < product * variance < 1e300:
            product *= variance
        else:
            logs += math.log(variance)
    return logs + math.log(product) if unknowns else 0.0


@inline
def _write_logs(
    plan: BlockPlan, work: Equations, unknowns: int, first: int, out: np.ndarray
) -> None:
    """Numbers that are too far out to square get minus infinity."""
    findings = len(work.unknown) - unknowns
    for i in range(len(out)):
        # Reversing an arc keeps the product of all variances.
        total = plan.log_variances[first + i] + work.squares[i] - _log_product(work, unknowns, i)
        total = total + findings * _LOG_2_PI if findings else 0.0
        out[i] = -total / 2 if math.isfinite(total) else -np.inf


@kernel
def condition_entries(
    plan: BlockPlan, work: Equations, cases: BlockCases, out: Conditioned
) -> None:
    for row in range(len(cases.z)):
        entry, wanted = cases.first[row], False
        for member in out.members:
            wanted |= math.isnan(cases.z[row, member])
        while entry < cases.first[row + 1]:
            width, unknowns = _condition_run(plan, work, cases, row, entry)
            first = cases.configurations[entry]
            _write_logs(plan, work, unknowns, first, out.logs[entry : entry + width])
            if wanted:
                solve(work, unknowns, width)
            for place in range(len(out.members)):
                j = work.unknown[out.members[place]]
                if j >= 0:
                    covariance(work, j, j, out.variances[place, entry:], width)
                    for i in range(width):
                        out.means[place, entry + i] = work.terms[equation(j) + CONSTANT, i]
            entry += width


@kernel
def draw(plan: BlockPlan, work: Equations, cases: BlockCases, normals: Float2) -> None:
    """Fill the blanks of `cases.z`, whose rows have one entry each."""
    for row in range(len(cases.z)):
        _condition_run(plan, work, cases, row, row)
        for member in range(cases.z.shape[1]):
            j = work.unknown[member]
            if j >= 0:
                own = work.terms[equation(j) :, 0]
                own[CONSTANT] += math.sqrt(own[VARIANCE]) * normals[row, member]
                for k in range(j):
                    own[CONSTANT] += own[SLOPES + k] * work.terms[equation(k) + CONSTANT, 0]
                cases.z[row, member] = own[CONSTANT]


@inline
def _centred_means(
    work: Equations, z: np.ndarray, centres: np.ndarray, out: np.ndarray, width: int
) -> None:
    for member in range(len(z)):
        j, mean = work.unknown[member], out[1 + member]
        for i in range(width):
            mean[i] = z[member] if j < 0 else work.terms[equation(j) + CONSTANT, i]
            mean[i] -= centres[member]


@inline
def _add_products(
    work: Equations, means: np.ndarray, weights: np.ndarray, out: np.ndarray, first: int
) -> None:
    width, pair, spread = len(weights), 0, work.gain
    for a in range(len(means)):
        for b in range(a + 1):
            left, right, total = means[a], means[b], out[pair, first:]
            for i in range(width):
                total[i] += weights[i] * left[i] * right[i] if weights[i] else 0.0
            if b > 0 and min(work.unknown[a - 1], work.unknown[b - 1]) >= 0:
                covariance(work, work.unknown[a - 1], work.unknown[b - 1], spread, width)
                for i in range(width):
                    total[i] += weights[i] * spread[i]
            pair += 1


@kernel
def add_moments(
    plan: BlockPlan,
    work: Equations,
    cases: BlockCases,
    weights: Float1,
    centres: Float1,
    means: Float2,
    out: Float2,
) -> None:
    """Add each entry's E[y y'], for y = (1, z - centres), to `out[lower triangle, configuration]`.

    `means` is working memory for y, and comes full of ones.
    """
    for row in range(len(cases.z)):
        entry = cases.first[row]
        while entry < cases.first[row + 1]:
            width, unknowns = _condition_run(plan, work, cases, row, entry)
            solve(work, unknowns, width)
            _centred_means(work, cases.z[row], centres, means, width)
            first = cases.configurations[entry]
            _add_products(work, means, weights[entry : entry + width], out, first)
            entry += width
