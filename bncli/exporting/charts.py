"""Lines over rows, as SVG paths in a unit square. Their text is left to the page around them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

_COLUMNS = 600  # a longer line keeps the least and the greatest value of each
_NARROWEST = 0.002  # of a shaded stretch, so that one row of a million shows
_LOWEST_SCORE, _HIGHEST_SCORE = 0.1, 1e4
_LARGEST = 1e300  # so that the difference of two values is finite


class Chart(NamedTuple):
    lines: dict[str, str]  # by their class in the style sheet
    shade: str
    ticks: list[tuple[float, str]]  # from the top
    times: list[str]  # of the first row, the middle one and the last


def score_chart(times: np.ndarray, score: np.ndarray) -> Chart:
    """On a logarithmic scale, with the threshold at 1."""
    logs = np.log10(score.clip(_LOWEST_SCORE, _HIGHEST_SCORE))
    low, high = round(math.log10(_LOWEST_SCORE)), math.ceil(np.nanmax(logs, initial=1))
    ticks = {power: f"{10**power:,}" for power in range(low, high + 1)}
    lines = {"threshold": np.zeros(len(score)), "score": logs}
    return _chart(times, score > 1, lines, low, high, ticks)


def values_chart(times: np.ndarray, alarms: np.ndarray, lines: Mapping[str, np.ndarray]) -> Chart:
    """At least one value of the `lines` must be a number."""
    lines = {name: values.clip(-_LARGEST, _LARGEST) for name, values in lines.items()}
    low, high = (float(extreme([*lines.values()])) for extreme in (np.nanmin, np.nanmax))
    margin = max((high - low) / 20, 1e-9 * abs(high)) if high > low else abs(high) / 20 or 1
    low, high = low - margin, high + margin
    step = _round_step((high - low) / 5)
    values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    return _chart(times, alarms, lines, low, high, {x: f"{x:.12g}" for x in values.tolist()})


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _chart(
    times: np.ndarray,
    alarms: np.ndarray,
    lines: Mapping[str, np.ndarray],
    low: float,
    high: float,
    ticks: Mapping[int, str] | Mapping[float, str],
) -> Chart:
    count = len(times)
    starts = np.unique(np.linspace(0, count, _COLUMNS, endpoint=False).astype(int))
    bounds = np.append(starts, count) / count
    middles = (bounds[:-1] + bounds[1:]) / 2
    return Chart(
        {name: _path(middles, (high - y) / (high - low), starts) for name, y in lines.items()},
        _shade(bounds.tolist(), np.logical_or.reduceat(alarms, starts)),
        [((high - value) / (high - low), text) for value, text in ticks.items()],
        [times[row] for row in sorted({0, count // 2, count - 1})],
    )


def _path(xs: np.ndarray, ys: np.ndarray, starts: np.ndarray) -> str:
    """A blank breaks the line. Each piece begins with a dot, so that a lone value shows."""
    steps, broken = [], True
    extremes = (pick.reduceat(ys, starts).tolist() for pick in (np.fmin, np.fmax))
    for x, top, bottom in zip(xs.tolist(), *extremes, strict=True):
        if not math.isnan(top):
            steps.append(f"M{x:.4f},{top:.3f}h0" if broken else f"L{x:.4f},{top:.3f}")
            steps.append(f"V{bottom:.3f}" * (bottom > top))
        broken = math.isnan(top)
    return "".join(steps)


def _shade(bounds: Sequence[float], marked: np.ndarray) -> str:
    changes = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    stretches = [(bounds[first], bounds[stop]) for first, stop in changes.reshape(-1, 2)]
    return "".join(f"M{a:.4f},0V1H{max(b, a + _NARROWEST):.4f}V0z" for a, b in stretches)
