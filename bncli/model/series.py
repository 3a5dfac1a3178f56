"""What makes a network dynamic: how a row follows from earlier ones, and what is usual in that."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError
from bncli.graph.dag import Dag, find_cycle
from bncli.limits import MAX_ROWS
from bncli.model.clock import MONTH, Clock
from bncli.model.variable import Variable

MAX_LAG = 1_000
SIGNS = ("spike", "fast shift", "slow shift", "noise")  # of a fault, in each variable's errors
RATES = (1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5)  # of false alarms, at which limits are kept
FALSE_ALARMS = 0.01


class Lagged(NamedTuple):
    """A parent: a variable, so many rows before its child."""

    variable: int
    lag: int


Family = tuple[Lagged, ...]


@dataclass(frozen=True)
class Timeline:
    """Times are usually `step` apart, in the clock's units, and have `rows_per_time`. More than
    `gap` apart, rows are not neighbours. Without a clock, each row follows the one above it.
    If the times follow the calendar, a step is so many `months`."""

    clock: Clock | None = None
    group: str | None = None
    step: float = 1.0
    gap: float = 1.5
    rows_per_time: int = 1
    months: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.step <= self.gap < np.inf:
            raise InputError("the step must be above 0, and the gap no shorter")
        if not 1 <= self.rows_per_time <= MAX_ROWS:
            raise InputError(f"a time has 1 to {MAX_ROWS:,} rows")
        if self.months and not abs(self.step / MONTH / self.months - 1) < 0.1:
            raise InputError("the step must be about as long as its months")
        if (clock := self.clock) and not (len(clock.columns) in (1, 2) and (clock.every or 1) > 0):
            raise InputError("the clock needs one or two columns, and any `every` above 0")

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that tell the time."""
        return self.clock.columns if self.clock else ()

    def times_after(self, latest: float, steps: np.ndarray) -> np.ndarray:
        if not (self.clock and self.months) or np.isnan(latest):
            return latest + self.step * steps
        now = np.datetime64(round(latest), "s")
        month, day = now.astype("M8[M]"), now.astype("M8[D]")
        months = month + self.months * steps
        ends = (months + 1).astype("M8[D]") - 1
        days = np.minimum(months.astype("M8[D]") + (day - month), ends)
        is_end = (day + 1).astype("M8[M]") > month
        return ((ends if is_end else days) + (now - day)).astype(np.int64).astype(float)


@dataclass(frozen=True, eq=False)
class Calibration:
    """What the monitor knows of normal rows that were not fitted."""

    usual: np.ndarray  # [variable]: the mean, or the commonest state
    variances: np.ndarray  # [variable]: about that mean
    frozen: np.ndarray  # [variable]: so many repeats of a number are a fault; 0 for never
    scales: np.ndarray  # [sign, variable]: the size of each sign in normal work
    limits: np.ndarray  # [rate, 2 * signs]: for each sign's sum over variables, then its largest

    @classmethod
    def neutral(cls, count: int) -> "Calibration":
        usual, variances, frozen = np.zeros((3, count))
        scales, limits = np.ones((len(SIGNS), count)), np.ones((len(RATES), 2 * len(SIGNS)))
        return cls(usual, variances, frozen, scales, limits)

    def limits_at(self, false_alarms: float) -> np.ndarray:
        return np.array([np.interp(np.log(false_alarms), np.log(RATES), x) for x in self.limits.T])

    def check(self, count: int) -> None:
        shapes = [(count,)] * 3 + [(len(SIGNS), count), (len(RATES), 2 * len(SIGNS))]
        for (name, values), shape in zip(vars(self).items(), shapes, strict=True):
            if values.shape != shape or not np.isfinite(values).all():
                raise InputError(f"the monitor's {name} must be finite numbers, of shape {shape}")
        if min(self.scales.min(), self.limits.min()) <= 0 or self.variances.min() < 0:
            raise InputError("the monitor's scales and limits must be above 0")


@dataclass(frozen=True, eq=False)
class Series:
    """The distribution of a row given those before it. `tables` are laid out as a network's.

    A row with fewer rows before it than the lags need follows the last of the `shorter` series
    that it has enough for, or else the network's own tables, as the first row does.
    """

    parents: tuple[Family, ...]
    tables: tuple[np.ndarray, ...]
    timeline: Timeline = Timeline()
    calibration: Calibration | None = None
    shorter: tuple["Series", ...] = ()

    @property
    def lags(self) -> int:
        return max((lag for family in self.parents for _, lag in family), default=0)

    @property
    def same_row(self) -> Dag:
        return tuple(tuple(u for u, lag in family if lag == 0) for family in self.parents)

    def lagged(self, names: Sequence[str]) -> list[tuple[str, int, str]]:
        """(parent, lag, child), for the arcs from earlier rows."""
        families = zip(names, self.parents, strict=True)
        return [(names[u], lag, child) for child, family in families for u, lag in family if lag]

    def check(self, variables: Sequence[Variable]) -> None:
        """Refuse a graph that these variables cannot have. The network checks the tables."""
        if not len(self.parents) == len(self.tables) == len(variables):
            raise InputError("a series needs parents and a table for each variable")
        for child, family in zip(variables, self.parents, strict=True):
            known = all(0 <= u < len(variables) and 0 <= lag <= MAX_LAG for u, lag in family)
            if not known or len(set(family)) < len(family):
                raise InputError(
                    f"the parents of {child.name!r} must be distinct, with lags of 0 to {MAX_LAG:,}"
                )
            if not child.continuous and any(variables[u].continuous for u, _ in family):
                raise InputError(f"{child.name!r} is discrete, so its parents must be")
            if child.measurement and child.measurement.warp:
                raise InputError(f"{child.name!r} has a warp, which a series cannot have")
        if cycle := find_cycle(self.same_row):
            path = " -> ".join(variables[v].name for v in cycle)
            raise InputError(f"the arcs within a row form a cycle: {path}")
        if not all(a.lags < b.lags for a, b in pairwise((*self.shorter, self))):
            raise InputError(
                "the shorter series must have ever more lags, and fewer than the whole"
            )
        if self.calibration:
            self.calibration.check(len(variables))
            for variable, state in zip(variables, self.calibration.usual, strict=True):
                if not (variable.continuous or state in range(variable.card)):
                    raise InputError(f"the usual state of {variable.name!r} does not exist")

    def with_constants(self, places: Sequence[int], count: int) -> "Series":
        """Over `count` variables: its own at `places`, and the others of one state."""
        parents: list[Family] = [()] * count
        tables = [np.ones(1)] * count
        for v, family, table in zip(places, self.parents, self.tables, strict=True):
            parents[v], tables[v] = tuple(Lagged(places[u], lag) for u, lag in family), table

        def widened(values: np.ndarray, other: float) -> np.ndarray:
            wide = np.full((*values.shape[:-1], count), other)
            wide[..., list(places)] = values
            return wide

        if known := self.calibration:
            by_variable = (widened(x, 0.0) for x in (known.usual, known.variances, known.frozen))
            usual, variances, frozen = by_variable
            known = Calibration(usual, variances, frozen, widened(known.scales, 1.0), known.limits)
        shorter = tuple(each.with_constants(places, count) for each in self.shorter)
        return Series(tuple(parents), tuple(tables), self.timeline, known, shorter)
