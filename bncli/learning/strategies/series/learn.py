"""The strategy for rows in time."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bncli.errors import InputError
from bncli.graph.atoms import search_size
from bncli.graph.optimize import best_tree
from bncli.inference.filtering.filter import Filter
from bncli.inference.surprise.calibration import FEWEST_ROWS, STRETCHES, calibrate
from bncli.inference.surprise.judge import Judge
from bncli.learning.continuous.scales import Scales
from bncli.learning.problem import Problem
from bncli.learning.strategies.series.design import Design
from bncli.learning.strategies.series.regression import Regression, family_of
from bncli.learning.strategies.series.rows import in_order
from bncli.learning.strategies.series.selection import Selector
from bncli.model.blocks import blocks_of, tree_parents
from bncli.model.chronology import ages_of, readings_of
from bncli.model.dataset import Dataset
from bncli.model.network import Network, table_shape
from bncli.model.series import FALSE_ALARMS, Family, Series, Timeline
from bncli.model.variable import Variable
from bncli.progress import note

DEFAULT_LAGS = 4

_LARGEST = 1_000_000  # without a budget, so that many labels cannot make a model unusable
_HALVINGS = 10  # of the range of penalties, to fill a budget


def learn_series(problem: Problem) -> Network:
    data, starts, timeline = in_order(problem.data, problem.options.group)
    problem, scales = replace(problem, data=data), Scales(data)
    standard = readings_of(scales.standardised(data))
    design = Design(data, standard, starts, _most_lags(problem, starts))
    lags = _chosen_lags(problem, design, scales)
    *held_out, series = _fitted(problem, design, scales, lags, timeline, True)
    if not series.lags:
        note("no variable depends on earlier rows, so the model forecasts nothing")
    known = calibrate(data.variables, held_out, readings_of(data), starts)
    first, *shorter = (
        _fitted(problem, Design(data, standard, starts, few), scales, few, timeline, False)[-1]
        for few in range(1 + (series.lags > 1))
    )
    tree = best_tree(tree_parents(data.variables, first.same_row), data.cards)
    series = replace(series, calibration=known, shorter=tuple(shorter))
    network = Network(data.variables, first.same_row, first.tables, order=tree.order, series=series)
    ll = float(data.row_weights() @ _log_densities(network, data))
    bic = ll - math.log(data.total_weight) / 2 * _parameters(data.variables, series)
    return replace(network, learned={"ll": ll, "bic": bic})


def _log_densities(network: Network, data: Dataset) -> np.ndarray:
    """As `evaluate` has them; but where it takes rows one by one, the monitor's quick estimate."""
    if data.complete and (exact := Filter(network)).batched:
        return exact.posteriors(data).log_evidence
    return -Judge(network, FALSE_ALARMS, None).verdicts(data, readings_of(data), True)[0].surprise


def _most_lags(problem: Problem, starts: np.ndarray) -> int:
    """No more than half of the rows that have a past can reach."""
    ages = ages_of(starts)[~starts]
    if len(ages) < FEWEST_ROWS:
        raise InputError(
            f"only {len(ages):,} rows follow another without a gap, "
            f"and at least {FEWEST_ROWS} are needed"
        )
    return min(problem.options.lags or DEFAULT_LAGS, int(np.median(ages)))


def _chosen_lags(problem: Problem, design: Design, scales: Scales) -> int:
    """Those that do best on the last stretch, when the parents are chosen on the others."""
    selector = Selector(problem, design, scales.floors, STRETCHES - 1)
    losses: dict[int, float] = {}
    tried = sorted({*range(1, min(design.lags, 4)), *np.geomspace(design.lags, 1, 4).round()})
    for done, lags in enumerate(map(int, tried)):
        if losses and not problem.deadline.allows():
            break
        problem.progress(done, len(tried) + 1, f"{lags} lags")
        regressions = map(selector.regression, selector.choices(lags))
        losses[lags] = sum(regression.loss(STRETCHES - 1) for regression in regressions)
    return min(losses, key=losses.__getitem__)


def _fitted(
    problem: Problem, design: Design, scales: Scales, lags: int, timeline: Timeline, anew: bool
) -> list[Series]:
    """Fitted without each stretch in turn, whose parents may be chosen `anew`; then to all rows."""
    whole = Selector(problem, design, scales.floors, None)
    lags, penalty = _within_budget(problem, design, whole, lags)
    final = list(map(whole.regression, whole.choices(lags, penalty)))
    models: dict[int | None, list[Regression]] = {}
    for without in (*range(STRETCHES), None):
        models[without] = final
        if anew and without is not None and problem.deadline.allows():
            selector = Selector(problem, design, scales.floors, without)
            models[without] = list(map(selector.regression, selector.choices(lags, penalty)))
    variances = np.zeros(len(final))
    for v in design.continuous:
        squares, rows = np.sum([models[k][v].squares(k) for k in range(STRETCHES)], 0)
        # A stretch with the only jump of a parent is foretold wildly, but not once it is fitted.
        variances[v] = min(squares / max(rows, 1e-300), design.plain_variance(v))
    return [
        Series(
            tuple(regression.family for regression in model),
            tuple(
                scales.in_units(v, [u for u, _ in r.family], r.table(without, variances[v]))
                for v, r in enumerate(model)
            ),
            timeline,
        )
        for without, model in models.items()
    ]


def _within_budget(
    problem: Problem, design: Design, selector: Selector, lags: int
) -> tuple[int, float]:
    """The lags, and about the least penalty at which the model fits."""
    budget = problem.constraints.max_size or _LARGEST

    def fits(penalty: float) -> bool:
        families = [family_of(design, choice) for choice in selector.choices(lags, penalty)]
        return size_of(design.variables, families) <= budget

    if fits(1.0):
        return lags, 1.0
    low, high = 1.0, 100 * problem.data.total_weight  # no parent is worth 100 nats a row
    if not fits(high):  # it still has the changes of what drifts
        return 0, high
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if fits(middle) else (middle, high)
    return lags, high


def size_of(variables: Sequence[Variable], families: Sequence[Family]) -> int:
    """The size of one row's network, and the cells that parents in the past add to its tables."""
    same_row = tuple(tuple(u for u, lag in family if not lag) for family in families)
    size = search_size(tree_parents(variables, same_row), [each.card for each in variables])
    for v, family in enumerate(families):
        size += math.prod(table_shape(variables, [u for u, _ in family], v))
        size -= math.prod(table_shape(variables, same_row[v], v))
    return size + sum(block.size for block in blocks_of(variables, same_row))


def _parameters(variables: Sequence[Variable], series: Series) -> int:
    return sum(
        table.size - (not variable.continuous) * table.size // table.shape[-1]
        for variable, table in zip(variables, series.tables, strict=True)
    )
