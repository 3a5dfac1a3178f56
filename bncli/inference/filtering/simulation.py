"""Drawing the next rows of a series."""

import math
from typing import NamedTuple

import numpy as np

from bncli.inference.surprise.plan import Plan, bare_plan
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.number_sampling import random_for, rounded, within_bins
from bncli.model.sampling import check_rows as check_rows
from bncli.model.unrolling import series_of, stage_at
from bncli.native.arrays import Float3
from bncli.native.kernels import inline, kernel
from bncli.native.rng import Seed
from bncli.native.threads import split

_CELLS_PER_SLICE = 1 << 22
_FARTHEST = 1e100  # a series that explodes stays a number


class Paths(NamedTuple):
    """Each `[path, row, variable]`. A number's mean and variance are given its drawn parents."""

    values: Float3
    means: Float3
    variances: Float3


def simulate(network: Network, rows: int, seed: Seed) -> Dataset:
    """One series, from time 0. A longer one with the same seed begins with the shorter."""
    series, count = series_of(network), len(network.names)
    check_rows(rows, count)
    streams = [random_for(seed, v) for v in range(count)]
    past, values = np.zeros((1, series.lags + 1, count)), np.empty((rows, count))
    for age in range(min(opening := max(series.lags, 1), rows)):
        plan = bare_plan(network.variables, stage_at(network, age))
        values[age] = draw(plan, past, 1, streams).values[0, 0]
    plan = bare_plan(network.variables, series)
    for part in split(len(later := values[opening:]), 1 + values.size // _CELLS_PER_SLICE):
        later[part] = draw(plan, past, len(later[part]), streams).values[0]
    codes, numbers = np.where(plan.cards > 0, values, 0).T.astype(np.int16), {}
    for v, variable in enumerate(network.variables):
        if variable.continuous:
            numbers[v] = values[:, v].copy()
        elif variable.measurement:
            numbers[v] = within_bins(variable, codes[v], random_for(seed, count + v))
    timeline = series.timeline
    times = timeline.times_after(0.0, np.arange(rows) // timeline.rows_per_time)
    return rounded(Dataset(network.variables, codes, None, numbers, None, times, timeline.clock))


def draw(plan: Plan, past: np.ndarray, rows: int, streams: "list[np.random.Generator]") -> Paths:
    """So many rows for each `past[path, lag, variable]`, which moves on with them."""
    shape = len(past), rows
    chances = [
        random.random(shape) if card else random.standard_normal(shape)
        for random, card in zip(streams, plan.cards, strict=True)
    ]
    paths = Paths(*np.zeros((3, *shape, len(streams))))
    _draw(plan, past, np.stack(chances, -1), paths)
    return paths


@kernel
def _draw(plan: Plan, past: Float3, chances: Float3, paths: Paths) -> None:
    for path in range(len(past)):
        for t in range(chances.shape[1]):
            for v in plan.order:
                value = _draw_cell(plan, past, chances[path, t, v], paths, path, t, v)
                past[path, 0, v] = paths.values[path, t, v] = value
            for lag in range(past.shape[1] - 1, 0, -1):
                for v in range(past.shape[2]):
                    past[path, lag, v] = past[path, lag - 1, v]


@inline
def _draw_cell(
    plan: Plan, past: Float3, chance: float, paths: Paths, path: int, t: int, v: int
) -> float:
    row, terms = plan.first_cell[v], range(plan.first_term[v], plan.first_term[v + 1])
    for term in terms:
        if plan.cards[plan.parents[term]]:
            row += int(past[path, plan.lags[term], plan.parents[term]]) * plan.offsets[term]
    if plan.cards[v]:
        drawn = 0
        for code in range(plan.cards[v]):
            if chance >= 0 and plan.cells[row + code] > 0:
                drawn, chance = code, chance - plan.cells[row + code]
        return float(drawn)
    mean, variance = plan.cells[row], plan.cells[row + plan.widths[v] - 1]
    for term in terms:
        u = plan.parents[term]
        if plan.cards[u] == 0:
            mean += plan.cells[row + plan.offsets[term]] * past[path, plan.lags[term], u]
    paths.means[path, t, v], paths.variances[path, t, v] = mean, variance
    return min(max(mean + math.sqrt(variance) * chance, -_FARTHEST), _FARTHEST)
