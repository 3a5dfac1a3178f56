"""A dynamic network as flat arrays, and the fixed state in which the monitor steps through rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bncli.graph.dag import topological_order
from bncli.model.series import Calibration, Series
from bncli.model.variable import Variable
from bncli.native.arrays import Float1, Float2, Int1

FAST, SLOW = 0.2, 0.05  # the weight of the newest row in the running means
FAST_ROWS, SLOW_ROWS = (2 - FAST) / FAST, (2 - SLOW) / SLOW  # independent ones that each is worth
CLIP = 4.0  # deviations; a larger error enters the running means as this, so that they recover
LARGEST = 1e6  # deviations; no error counts for more, so that no square overflows


class Plan(NamedTuple):
    """Variable v has the terms `first_term[v]` to `first_term[v + 1]`, one for each parent."""

    order: Int1  # parents before children
    cards: Int1  # 0 for a continuous variable
    first_term: Int1
    parents: Int1  # [term]
    lags: Int1  # [term]
    offsets: Int1  # [term]: a discrete parent's stride in the table; a slope's place in its row
    first_cell: Int1
    widths: Int1  # of a row of each table
    cells: Float1
    usual: Float1
    variances: Float1
    frozen: Float1
    scales: Float2  # [sign, variable]
    limits: Float1  # [2 * signs]


class State(NamedTuple):
    """All that one series carries from row to row. `reset` makes it ready.

    What is kept by lag has a place `lag * variables + v`.
    """

    age: Int1  # one number: the rows since the series began, up to the longest lag
    values: Float1  # by lag: numbers or states; what was expected, for a blank
    doubts: Float1  # by lag: a blank's variance; 0 for what was read
    products: Float1  # by lag: the errors since, times the effects of that reading on them
    squares: Float1  # by lag: the squares of those effects
    fast: Float1  # running means of each variable's errors
    slow: Float1
    spread: Float1  # and of their squares
    last: Float1  # each number's last reading, or NaN
    repeats: Float1  # of it, with any blanks between
    guilt: Float1  # the running sum of what wrong readings of each variable would explain
    counted: Float1  # the part of that which later errors will revise


def plan_of(
    variables: Sequence[Variable], series: Series, known: Calibration, limits: np.ndarray
) -> Plan:
    terms: list[tuple[int, int, int]] = []
    for family, table in zip(series.parents, series.tables, strict=True):
        strides = (int(np.prod(table.shape[axis:])) for axis in range(1, table.ndim))
        places = iter(range(1, table.shape[-1]))
        terms += [
            (u, lag, next(places if variables[u].continuous else strides)) for u, lag in family
        ]
    parents, lags, offsets = np.array(terms, np.int64).reshape(-1, 3).T.copy()
    return Plan(
        np.array(topological_order(series.same_row)),
        np.array([len(variable.states) for variable in variables]),
        np.cumsum([0, *map(len, series.parents)]),
        parents,
        lags,
        offsets,
        np.cumsum([0, *(table.size for table in series.tables)]),
        np.array([table.shape[-1] for table in series.tables]),
        np.concatenate([table.ravel() for table in series.tables], dtype=float),
        np.array(known.usual, float),
        np.array(known.variances, float),
        np.array(known.frozen, float),
        np.array(known.scales, float, order="C"),
        np.array(limits, float),
    )


def bare_plan(variables: Sequence[Variable], series: Series) -> Plan:
    """For work that needs no calibration."""
    known = Calibration.neutral(len(variables))
    return plan_of(variables, series, known, known.limits[0])


def new_state(plan: Plan) -> State:
    count, depth = len(plan.cards), plan.lags.max(initial=1) + 1
    return State(np.zeros(1, np.int64), *np.zeros((4, depth * count)), *np.zeros((7, count)))
