"""What the monitor saw, as one HTML file: the score over time, the episodes, and their sensors."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bncli.exporting.charts import Chart, score_chart, values_chart
from bncli.exporting.rendering import render
from bncli.inference.surprise.episodes import Episode, Episodes, Watched
from bncli.inference.surprise.errors import STRANGE
from bncli.model.network import Network
from bncli.model.variable import Variable

_MOST_GROUPS, _MOST_LISTED, _MOST_DRAWN = 20, 200, 20
_MOST_LABELS = 5  # pairs of an observed and an expected one
_LEAST_CONTEXT = 30  # rows on each side of an episode
_MARK_WIDTH = 0.08  # of a chart on a phone


class Sensor(NamedTuple):
    """A variable that is blamed for an episode."""

    name: str
    share: float  # of the alarms, in which it came first
    time: str  # of the highest such alarm
    observed: str
    expected: str
    chart: Chart | None  # of a measurement
    labels: list[tuple[str, str, int]]  # of any other: observed, expected, and in how many alarms


class Listed(NamedTuple):
    number: int
    episode: Episode
    place: float  # of its first row among those of its group, from 0 to 1
    sensors: list[Sensor]
    drawn: bool


def monitor_page(network: Network, groups: Sequence[Watched], source: str) -> str:
    """`groups` are whole. Of many groups or episodes, those with the most alarms are shown."""
    in_time = network.series is not None
    found = [(episode, rows) for rows in groups for episode in _episodes_of(rows, in_time)]
    ranked = sorted(range(len(found)), key=lambda k: (-found[k][0].alarms, -found[k][0].peak))
    listed = [
        _listed(network, k + 1, *found[k], drawn=in_time and rank < _MOST_DRAWN)
        for rank, k in enumerate(ranked[:_MOST_LISTED])
    ]
    alarms = {rows.group: int((rows.score > 1).sum()) for rows in groups}
    charted = sorted(groups, key=lambda rows: -alarms[rows.group])[:_MOST_GROUPS]
    page = render(
        "monitor_page.html",
        source=source,
        in_time=in_time,
        rows=sum(len(rows.score) for rows in groups),
        alarms=alarms,
        episodes=len(found),
        listed=listed,
        marked=_marked(listed),
        scores={rows.group: score_chart(rows.times, rows.score) for rows in charted},
    )
    return page.encode(errors="replace").decode()  # a file's name need not be valid text


def _episodes_of(rows: Watched, joined: bool) -> list[Episode]:
    episodes = Episodes(joined)
    return [*episodes.add(rows), *episodes.finish()]


def _listed(network: Network, number: int, episode: Episode, rows: Watched, drawn: bool) -> Listed:
    sensors = [_sensor(network, v, episode, rows, drawn) for v in episode.most_blamed()]
    return Listed(number, episode, episode.first / len(rows.score), sensors, drawn)


def _marked(listed: list[Listed]) -> list[Listed]:
    """Those whose numbers stand above the score: the largest first, where there is room."""

    def left(each: Listed) -> float:
        return min(each.place, 1 - _MARK_WIDTH)

    marked: list[Listed] = []
    for each in (each for each in listed if each.drawn):
        beside = (other for other in marked if other.episode.group == each.episode.group)
        if all(abs(left(each) - left(other)) >= _MARK_WIDTH for other in beside):
            marked.append(each)
    return marked


def _sensor(network: Network, v: int, episode: Episode, rows: Watched, drawn: bool) -> Sensor:
    variable, span = network.variables[v], np.arange(episode.first, episode.last + 1)
    own = span[(rows.score[span] > 1) & (rows.blamed[span, 0] == v)]
    worst = own[rows.score[own].argmax()]

    def pair(row: int) -> tuple[str, str]:
        return _in_words(variable, rows.observed[row, v], rows.expected[row, v])

    chart, labels = None, []
    if drawn and variable.measurement:
        chart = _sensor_chart(network, v, episode, rows)
    elif drawn:
        labels = [(*both, n) for both, n in Counter(map(pair, own)).most_common(_MOST_LABELS)]
    share = len(own) / episode.alarms
    return Sensor(variable.name, share, rows.times[worst], *pair(worst), chart, labels)


def _sensor_chart(network: Network, v: int, episode: Episode, rows: Watched) -> Chart | None:
    """What is expected follows a lasting shift, so the mean of normal rows is drawn too."""
    context = max(_LEAST_CONTEXT, (episode.last - episode.first) // 4)
    window = slice(max(0, episode.first - context), episode.last + context + 1)
    observed, expected = rows.observed[window, v], rows.expected[window, v]
    lines = {"expected": expected, "observed": observed}
    if network.series and network.series.calibration and network.variables[v].continuous:
        lines["usual"] = np.full(len(observed), network.series.calibration.usual[v])
    if np.isnan(observed).all():
        return None
    return values_chart(rows.times[window], rows.score[window] > 1, lines)


def _in_words(variable: Variable, observed: float, expected: float) -> tuple[str, str]:
    """Numbers get the digits that tell them apart."""
    if not variable.measurement:
        return _label(variable, observed), _label(variable, expected)
    apart = abs(observed - expected) / max(abs(observed), abs(expected), 1e-300)
    digits = 2 - math.floor(math.log10(apart)) if 1e-10 < apart < 0.01 else 4
    return (
        "no number" if math.isnan(observed) else f"{observed:.12g}",
        "unknown" if math.isnan(expected) else f"{float(f'{expected:.{digits}g}'):.12g}",
    )


def _label(variable: Variable, code: float) -> str:
    if code == STRANGE:
        return "a label never seen"
    return "unknown" if math.isnan(code) else variable.states[int(code)]
