"""The monitor's scales and limits, from stretches of normal rows that were not fitted."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri, stdtrit

from bncli.errors import InputError
from bncli.inference.surprise.plan import CLIP, FAST_ROWS, SLOW, SLOW_ROWS, new_state, plan_of
from bncli.inference.surprise.watcher import empty_verdicts, judge_run
from bncli.model.chronology import Run, ages_of
from bncli.model.series import FALSE_ALARMS, RATES, SIGNS, Calibration, Series
from bncli.model.variable import Variable

STRETCHES = 4
FEWEST_ROWS = 20

_MOST_CELLS = 4_000_000  # of the readings that are stepped through
# A level that walks at random lies, after as long again, 8 times as far from its old mean (in
# squares) as it did within the rows seen. One of the 8 is in the scale already.
_FURTHER_WANDERING = 7.0
# A sensor that was quiet in the other stretches must not blind the monitor to all the rest.
_MOST_SURPRISING = 3.0
# However much room a sensor gets, it sounds at 60% of the most that clipped errors can add up to.
_SURE = 0.6 * np.array(
    [np.inf, FAST_ROWS * CLIP**2, SLOW_ROWS * CLIP**2, 2 * SLOW_ROWS * (CLIP - 1) ** 2]
)
_LEAST_REACH = 0.6  # about that of the sum or the largest of a few normal squares


def calibrate(
    variables: Sequence[Variable],
    models: Sequence[Series],
    readings: np.ndarray,
    starts: np.ndarray,
) -> Calibration:
    """Of the `even_stretches`, the kth is judged by `models[k]`."""
    if (~starts).sum() < FEWEST_ROWS:
        raise InputError(
            f"only {(~starts).sum():,} rows follow another without a gap, "
            f"and at least {FEWEST_ROWS} are needed"
        )
    plain = _unscaled(variables, readings, starts)
    plans = [plan_of(variables, model, plain, plain.limits[0]) for model in models]
    state, signs = new_state(max(plans, key=lambda plan: plan.lags.max(initial=0))), []
    most = max(_MOST_CELLS // (len(variables) * len(models)), 1_000)
    broken = True
    for k, plan in enumerate(plans):
        whole = np.flatnonzero(even_stretches(len(starts)) == k)
        rows = whole[:most]
        found, fresh = np.empty((len(rows), len(SIGNS), len(variables))), starts[rows]
        fresh[:1] |= broken
        own = readings[rows]
        judge_run(plan, state, own, Run(0, np.arange(len(own)), fresh), empty_verdicts(own), found)
        signs.append(found[~fresh])
        broken = len(rows) < len(whole)
    signs = [found for found in signs if len(found)]
    spikes = np.concatenate(signs)[:, 0]
    # Of n normal errors the largest square is about 2 ln n. A sensor with heavier tails gets room.
    largest = spikes.max(0) / (2 * math.log(len(spikes)))
    least = _scales(signs, largest, 0.0) / _MOST_SURPRISING
    tests = [
        _tests(found / _scales(signs[:k] + signs[k + 1 :] or signs, largest, 0.0).clip(least))
        for k, found in enumerate(signs)
    ]
    known = replace(plain, limits=_limits(np.concatenate(tests)))
    seen = np.max([found.max(0) for found in signs], 0)
    room = np.maximum(_SURE[:, None], seen) / known.limits_at(FALSE_ALARMS)[len(SIGNS) :, None]
    return replace(known, scales=_scales(signs, largest, _FURTHER_WANDERING).clip(max=room.clip(1)))


def even_stretches(rows: int) -> np.ndarray:
    return np.arange(rows) * STRETCHES // max(rows, 1)


def _unscaled(
    variables: Sequence[Variable], readings: np.ndarray, starts: np.ndarray
) -> Calibration:
    usual, variances, frozen = np.zeros((3, len(variables)))
    for v, (variable, column) in enumerate(zip(variables, readings.T, strict=True)):
        known = column[column >= (-np.inf if variable.continuous else 0)]
        if not variable.continuous:
            usual[v] = np.bincount(known.astype(int), minlength=1).argmax()
        elif len(known):
            usual[v], variances[v], frozen[v] = known.mean(), known.var(), _frozen(column, starts)
    return replace(
        Calibration.neutral(len(variables)), usual=usual, variances=variances, frozen=frozen
    )


def _frozen(column: np.ndarray, starts: np.ndarray) -> float:
    """Three times as many repeats as were ever seen. If the most had a chance of one in n rows,
    these have one in n³."""
    read = ~np.isnan(column)
    steps = np.diff(column[read], prepend=np.nan)
    steps[np.diff(starts.cumsum()[read], prepend=0) > 0] = np.nan
    if not (abs(steps) > 0).any():
        return 0.0
    return 3.0 * (ages_of(steps != 0).max() + 1)


def _scales(signs: Sequence[np.ndarray], largest: np.ndarray, wandering: float) -> np.ndarray:
    """The mean of each sign. What a slow shift has beyond chance is normal drift, and may go on."""
    scales = np.maximum(sum(found.sum(0) for found in signs) / sum(map(len, signs)), 1.0)
    drift = wandering * (scales[2] - 1) / SLOW_ROWS
    scales[0] = np.maximum(largest, 1.0)
    scales[1:3] += np.outer([FAST_ROWS, SLOW_ROWS], drift)
    return scales


def _tests(signs: np.ndarray) -> np.ndarray:
    return np.hstack([signs.sum(2), signs.max(2)])


def _limits(tests: np.ndarray) -> np.ndarray:
    """Each test is measured, from its median to its 95th percentile, in cube roots, which make a
    chi-square nearly normal. All get one height on that measure: what the rows show, or Student's
    prediction limit if that is higher.

    Running means change slowly, so a few hundred rows are only a few independent looks at them,
    and their highest values alone would understate what is to come.
    """
    roots, rates = np.cbrt(tests), np.array(RATES)
    middle, high = np.quantile(roots, [0.5, 0.95], axis=0)
    reach = np.maximum(high - middle, _LEAST_REACH)
    seen = np.quantile(((roots - middle) / reach).max(1), 1 - rates)
    looks = max(len(tests) * SLOW, 5.0)
    student = stdtrit(looks - 1, 1 - rates / tests.shape[1]) * math.sqrt(1 + 1 / looks)
    return (middle + np.outer(np.maximum(seen, student / ndtri(0.95)), reach)) ** 3
