"""Scaling the target's variances until the intervals cover their share of held-out rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bncli.learning.deadline import Deadline
from bncli.learning.strategies.target.number.shapes import Shape
from bncli.learning.strategies.target.number.trials import Fit, posteriors_of
from bncli.model.network import Network

COVERAGE = 0.9

_WIDENING, _MOST_WIDENINGS = 1.4, 16  # of the target's variances, or their narrowing
_MOST_LOSS = 1.05  # the factor by which that may raise the error
_TWINS_SHARE, _TWINS_REACH = 0.2, 2.0  # of the weight; the factor on the inputs' variances
_MOST_TWINS_LOSS = 1.1  # the factor by which twins may raise the stretches' interval score


class Calibration(NamedTuple):
    factor: float  # on the target's variances
    apply: Callable[[Network], Network]
    coverage: float
    rmse: float
    score: float  # Winkler's: the intervals' width, and a charge for how far rows lie outside


def calibration(fits: Sequence[Fit], target: int, deadline: Deadline) -> Calibration:
    return _search(fits, target, partial(_scaled, target), 1.0, deadline)


def with_twins(
    plain: Calibration, stretches: Sequence[Fit], target: int, deadline: Deadline
) -> Calibration:
    """New stretches need wider intervals than rows from among the training rows do.

    Twins spare the latter, unless they serve the stretches worse than the `plain` calibration.
    """
    found = _search(stretches, target, partial(_twinned, target), plain.factor, deadline)
    covers = abs(found.coverage - COVERAGE) <= max(abs(plain.coverage - COVERAGE), 0.01)
    sharp = found.score <= _MOST_TWINS_LOSS * plain.score and found.rmse <= _MOST_LOSS * plain.rmse
    return found if covers and sharp else plain


def twins_shape(network: Network) -> Shape:
    """The hidden variable is the last one, and the last parent of each other."""
    arcs = tuple(others[:-1] for others in network.parents[:-1])
    return Shape(network.variables[:-1], arcs, 2 * network.cards[-1])


def _scaled(target: int, factor: float, network: Network) -> Network:
    tables = [table.copy() for table in network.tables]
    tables[target][..., -1] *= factor
    return replace(network, tables=tuple(tables))


def _twinned(target: int, factor: float, network: Network) -> Network:
    """Each hidden state gets a light twin that reaches further, so that the twins take over where
    the inputs are unfamiliar. Only they get the `factor`."""
    *own, weights = network.tables
    twins = [table.copy() for table in own]
    for v in network.continuous:
        twins[v][..., -1] *= factor if v == target else _TWINS_REACH
    tables = [np.concatenate(pair, -2) for pair in zip(own, twins, strict=True)]
    tables.append(np.kron([1 - _TWINS_SHARE, _TWINS_SHARE], weights))
    return twins_shape(network).network(tables)


def _search(
    fits: Sequence[Fit],
    target: int,
    widened: Callable[[float, Network], Network],
    start: float,
    deadline: Deadline,
) -> Calibration:
    """The factor nearest to `start` that brings the coverage within half a standard error of its
    aim, or else nearest to it. Under a warp it moves the mean too, which may not suffer much."""
    weights = np.concatenate([rows.row_weights() for _, rows in fits])

    def under(factor: float) -> Calibration:
        wider = ((widened(factor, network), rows) for network, rows in fits)
        return Calibration(factor, partial(widened, factor), *_scores(wider, target, weights))

    tried, slack = [under(start)], math.sqrt(COVERAGE * (1 - COVERAGE) / weights.sum()) / 2
    direction, most = 1 if tried[0].coverage < COVERAGE else -1, _MOST_LOSS * tried[0].rmse
    while direction * (COVERAGE - (last := tried[-1]).coverage) > slack:
        if len(tried) > _MOST_WIDENINGS or last.rmse > most or not deadline.allows():
            break
        tried.append(new := under(last.factor * _WIDENING**direction))
        if direction * (COVERAGE - new.coverage) < 0:
            share = (COVERAGE - last.coverage) / (new.coverage - last.coverage)
            tried.append(under(last.factor + share * (new.factor - last.factor)))
            break
    return min(tried, key=lambda each: (each.rmse > most, abs(each.coverage - COVERAGE)))


def _scores(fits: Iterable[Fit], target: int, weights: np.ndarray) -> tuple[float, float, float]:
    """The coverage, the RMSE and the interval score."""
    tail, shares = (1 - COVERAGE) / 2, weights / weights.sum()
    errors, low, high = np.hstack(
        [
            np.array([p.mean, p.quantile(tail), p.quantile(1 - tail)]) - y
            for fit in fits
            for p, y in posteriors_of(fit, target, 0)
        ]
    )
    outside = np.maximum(low, -high).clip(0)
    score = float(shares @ (high - low + outside / tail))
    return float(shares @ (outside == 0)), math.hypot(*errors * np.sqrt(shares)), score
