"""Which columns to warp: to put on a monotone scale on which they are nearer to Gaussian."""

import math
from dataclasses import replace

import numpy as np

from bncli.learning.continuous.knots import Knots, fit_warp, with_tails
from bncli.learning.continuous.scales import Scales
from bncli.model.dataset import MISSING, Dataset
from bncli.model.measurement import Measurement
from bncli.scoring.moments import moments_of

_MOST_ROWS = 20_000  # on which warps are judged
_ROWS_PER_COLUMN = 4  # with fewer, each column is judged alone
_MOST_STATES = 50  # of a discrete variable whose effects are taken into account
_MOST_ROUNDS = 30
_SAFE = 1e100  # a variance can be stored only if the numbers spread between 1 / this and this


def with_warps(data: Dataset, only_needed: bool = False) -> Dataset:
    """The same rows, with a warp for each continuous variable that is the likelier for it.

    A warp breaks exact sums and linear networks, so it is judged given all the other columns.
    Numbers too large or small to square are always rescaled, even with `only_needed`.
    """
    warps, optional = {}, {}
    for v, column in data.numbers.items():
        measurement = data.variables[v].measurement
        if not data.variables[v].continuous or measurement is None or measurement.warp:
            continue
        known = data.codes[v] != MISSING
        numbers, weights = column[known], None if data.weights is None else data.weights[known]
        if not len(numbers) or (spread := numbers.max() / 2 - numbers.min() / 2) == 0:
            continue
        if not 1 / _SAFE < spread < _SAFE:
            warps[v] = fit_warp(numbers, weights)
        elif not only_needed and len(knots := fit_warp(numbers, weights)) > 2:
            optional[v] = knots
    data = _warped(data, warps)
    return _warped(data, {v: optional[v] for v in _worthwhile(data, optional)})


def unexplained(data: Dataset) -> dict[int, float]:
    """The share of each continuous variable's variance that the other columns leave."""
    sample = data.take_rows(slice(None, None, 1 + data.rows // _MOST_ROWS))
    continuous = [v for v, variable in enumerate(data.variables) if variable.continuous]
    precision = np.linalg.inv(_both_scales(sample, sample, [], continuous)[0])
    return dict(zip(continuous, (1 / precision.diagonal()).clip(max=1).tolist(), strict=True))


def _warped(data: Dataset, warps: dict[int, Knots]) -> Dataset:
    variables = list(data.variables)
    for v, knots in warps.items():
        measurement = variables[v].measurement or Measurement()
        knots = with_tails(knots, data.numbers[v][data.codes[v] != MISSING], measurement)
        variables[v] = replace(variables[v], measurement=replace(measurement, warp=knots))
    return replace(data, variables=tuple(variables)) if warps else data


def _worthwhile(data: Dataset, warps: dict[int, Knots]) -> list[int]:
    """Those of the warps under which one Gaussian of all the measurements has the best BIC."""
    if not warps:
        return []
    sample = data.take_rows(slice(None, None, 1 + data.rows // _MOST_ROWS))
    others = [v for v, each in enumerate(data.variables) if each.continuous and v not in warps]
    covariance, slopes = _both_scales(sample, _warped(sample, warps), list(warps), others)
    total, count = max(data.total_weight, 3.0), len(warps)
    prices = np.array([len(knots) - 2 for knots in warps.values()]) * math.log(total) / total

    def fit(warped: np.ndarray) -> tuple[float, np.ndarray]:
        """The score per row, and what changing each column's scale alone would add to it."""
        own, alternative = np.arange(count) + count * warped, np.arange(count) + count * ~warped
        used = np.r_[own, 2 * count + np.arange(len(others))]
        precision = np.linalg.inv(covariance[np.ix_(used, used)])
        betas, own_precision = precision @ covariance[used][:, alternative], precision.diagonal()
        rest = covariance.diagonal()[alternative] - (betas * covariance[used][:, alternative]).sum(
            0
        )
        ratios = (rest * own_precision[:count] + betas.diagonal() ** 2).clip(1e-300)
        gains = np.where(warped, -1, 1) * (slopes - prices) - np.log(ratios) / 2
        return (slopes - prices) @ warped + np.linalg.slogdet(precision)[1] / 2, gains

    def climb(warped: np.ndarray) -> tuple[float, list[int]]:
        for _ in range(_MOST_ROUNDS):
            score, gains = fit(warped)
            if gains.max() <= 1e-9:
                break
            all_at_once = warped ^ (gains > 0)
            better = fit(all_at_once)[0] > score + gains.max()
            warped = all_at_once if better else warped ^ (np.arange(count) == gains.argmax())
        return fit(warped)[0], [v for v, chosen in zip(warps, warped, strict=True) if chosen]

    return max(climb(np.zeros(count, bool)), climb(np.ones(count, bool)))[1]


def _both_scales(
    plain: Dataset, warped: Dataset, tried: list[int], others: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The covariance of `tried` as they are, of them warped and of `others`, less the effects of
    the discrete variables. And what each warp adds to the mean log-density."""
    before, after = Scales(plain), Scales(warped)
    numbers = [before.numbers(plain, v) for v in tried] + [after.numbers(plain, v) for v in tried]
    numbers += [before.numbers(plain, v) for v in others]
    floors = [scales.floors[v] for scales in (before, after) for v in tried]
    floors += [before.floors[v] for v in others]
    discrete = [v for v, card in enumerate(plain.cards) if 1 < card <= _MOST_STATES]
    width = len(numbers) + sum(plain.cards[v] for v in discrete)
    whole = plain.codes[tried + others].min(0) != MISSING
    # A blank taken for the mean would hide an exact sum, so whole rows are used if they suffice.
    rows = whole if whole.sum() >= _ROWS_PER_COLUMN * width else np.ones(plain.rows, bool)
    alone = rows.sum() < _ROWS_PER_COLUMN * width
    states = [plain.codes[v] == s for v in discrete if not alone for s in range(plain.cards[v])]
    weights, size = plain.row_weights() * rows, len(numbers)
    (moments,) = moments_of(np.nan_to_num([*states, *numbers]), weights / weights.sum())
    effects = np.linalg.lstsq(moments[:-size, :-size], moments[:-size, -size:], 1e-10)[0]
    covariance = moments[-size:, -size:] - moments[-size:, :-size] @ effects
    covariance = np.diag(covariance.diagonal()) if alone else covariance
    slopes = [weights @ (after.log_slopes(plain, v) - before.log_slopes(plain, v)) for v in tried]
    return covariance + np.diag(floors), np.array(slopes) / weights.sum()
