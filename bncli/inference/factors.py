"""Propagation in which each block is a table that changes from case to case.

The table of a block's first member is over the block's discrete parents. For each case, it gets
the density of the block's numbers, scaled to a peak of 1, and the discrete kernels do the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from bncli.inference.plan import Plan, Tables
from bncli.inference.potentials import Work, observed_start, sum_into
from bncli.inference.sliced import Results, complete, propagate
from bncli.native.arrays import Codes, Float1, Int1, Int2, Keys
from bncli.native.kernels import inline, kernel


class Factors(NamedTuple):
    """The entries of all blocks, end to end, for the rows from `start`."""

    start: int
    holders: Int1  # each block's first member
    first: Int2  # [block, row]: where its entries begin; and the last row's end
    cells: Int1  # each entry's place in the tables
    logs: Float1
    weights: Float1  # gets each entry's posterior, unless empty


@inline
def _load(factors: Factors, tables: Tables, row: int) -> float:
    """Put one row's densities into the tables. Returns the logarithm of their scale."""
    scale = 0.0
    for block in range(len(factors.holders)):
        start, stop, peak = factors.first[block, row], factors.first[block, row + 1], -np.inf
        for entry in range(start, stop):
            peak = max(peak, factors.logs[entry])
        peak = peak if peak > -np.inf else 0.0
        for entry in range(start, stop):
            cell, log = factors.cells[entry], factors.logs[entry] - peak
            tables.logs[cell], tables.cells[cell] = log, math.exp(log)
        scale += peak
    return scale


@inline
def _write_weights(plan: Plan, work: Work, factors: Factors, sums: np.ndarray, row: int) -> None:
    for block in range(len(factors.holders)):
        start, stop = factors.first[block, row], factors.first[block, row + 1]
        for entry in range(start, stop):
            sums[factors.cells[entry]] = 0.0
        holder = factors.holders[block]
        sum_into(plan, work, holder, sums, observed_start(plan, work, holder))
        for entry in range(start, stop):
            factors.weights[entry] = sums[factors.cells[entry]]


@kernel
def propagate_factors(
    plan: Plan,
    tables: Tables,
    work: Work,
    codes: Codes,
    factors: Factors,
    whole: bool,
    results: Results,
) -> None:
    """Overwrites the blocks' cells of `tables`. Weights need marginals or counts in `results`."""
    for row in range(factors.first.shape[1] - 1):
        scale, at = _load(factors, tables, row), factors.start + row
        propagate(plan, tables, work, codes, at, at + 1, whole, results)
        if len(factors.weights) and results.logs[at] > -np.inf:
            _write_weights(plan, work, factors, tables.cells, row)
        results.logs[at] += scale


@kernel
def complete_factors(
    plan: Plan, tables: Tables, work: Work, codes: Codes, factors: Factors, keys: Keys, out: Codes
) -> None:
    for row in range(factors.first.shape[1] - 1):
        _load(factors, tables, row)
        complete(plan, tables, work, codes, factors.start + row, factors.start + row + 1, keys, out)
