"""The figures: each plots one measure against another, with a panel for each experiment."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from bncli.report import measures as m
from bncli.report.document import Figure
from bncli.report.estimates import Estimate, geometric_mean_of
from bncli.report.measures import Measure
from bncli.report.plotting import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    Panel,
    draw_panels,
    label_axis,
    shortened,
)
from bncli.report.study import Run, Study

_SCORE_STYLES = {"jtc": (BLUE, "o"), "bic": (ORANGE, "s")}
# The colour, marker and line of each of the user's own learners; any more are in the tables.
_OWN_STYLES = (
    ("#000000", "X", "-."),
    ("#e69f00", "P", "--"),
    ("#56b4e9", "v", (0, (5, 1))),
    ("#882255", "<", (0, (3, 1, 1, 1, 1, 1))),
    ("#999933", ">", (0, (8, 3))),
    ("#332288", "h", (0, (2, 2))),
)
MOST_LEARNERS_DRAWN = 30


class Curve(NamedTuple):
    label: str
    runs: Iterable[Run]
    color: str
    marker: str
    published: bool = False


def _sweeps(study: Study) -> list[Curve]:
    return [
        Curve(score.upper(), sweep.values(), *_SCORE_STYLES[score])
        for score, sweep in study.sweeps.items()
    ]


def _with_published(study: Study) -> list[Curve]:
    theirs = _sweeps(study.published) if study.published else []
    return _sweeps(study) + [c._replace(label=f"{c.label}, 2008", published=True) for c in theirs]


def _with_budgets(study: Study) -> list[Curve]:
    budgets = Curve("Budget search", study.budgeted, GREEN, "D")
    best_fits = Curve("Best fit", study.best_fits, PURPLE, "^")
    return [*_sweeps(study), budgets, best_fits] if study.budgeted or study.best_fits else []


def _compilations(study: Study) -> list[Curve]:
    pairs = [pair for pair in study.recompiled if pair[0] in study.sweeps["jtc"].values()]
    pairs.sort(key=lambda pair: pair[0].setting.lam or 0)
    return [
        Curve("Incremental", [incremental for incremental, _ in pairs], BLUE, "o"),
        Curve("Full compilation", [full for _, full in pairs], PURPLE, "^"),
    ]


class Plot(NamedTuple):
    slug: str
    title: str
    x: Measure
    y: Measure
    caption: str = ""
    curves: Callable[[Study], list[Curve]] = _sweeps
    gold: bool = True
    own: bool = True


_UNTIMED = "A network too large to query has no point."
_BY_LAMBDA = "Lines join the networks in order of λ."
PUBLISHED_PLOTS = (
    Plot("7.1", "Figure 7.1: Log-likelihood by λ", m.LAMBDA, m.LL),
    Plot(
        "7.2",
        "Figures 7.2 and A.2: Junction tree size by λ",
        m.LAMBDA,
        m.TREE_SIZE,
        curves=_with_published,
    ),
    Plot("7.3", "Figure 7.3: CPT size by λ", m.LAMBDA, m.CPT_SIZE, curves=_with_published),
    Plot("7.4", "Figure 7.4: Learning time by λ", m.LAMBDA, m.LEARN_TIME, gold=False),
    Plot("7.5", "Figure 7.5: Inference time by λ", m.LAMBDA, m.INFERENCE, _UNTIMED),
    Plot("7.6", "Figure 7.6: KL divergence by λ", m.LAMBDA, m.KL, "", _with_published, gold=False),
    Plot("A.1", "Figure A.1: Inference time by tree size", m.TREE_SIZE, m.INFERENCE, _UNTIMED),
    Plot(
        "A.3",
        "Figures A.3 and A.6: KL divergence by inference time",
        m.INFERENCE,
        m.KL,
        f"Lower left is better. {_BY_LAMBDA}",
        gold=False,
    ),
    Plot("A.4", "Figure A.4: Log-likelihood by CPT size", m.CPT_SIZE, m.LL, _BY_LAMBDA),
    Plot("A.5", "Figure A.5: Junction tree size by BIC", m.BIC, m.TREE_SIZE, _BY_LAMBDA),
)
SIZE_PLOTS = (
    Plot("fit", "Fit by tree size", m.TREE_SIZE, m.TEST_LL, f"Upper left is better. {_BY_LAMBDA}"),
    Plot(
        "kl",
        "KL divergence by tree size",
        m.TREE_SIZE,
        m.KL,
        f"Lower left is better. {_BY_LAMBDA}",
        gold=False,
    ),
)
INCREMENTAL_PLOT = Plot(
    "incremental",
    "Learning time of JTC, incremental and full",
    m.LAMBDA,
    m.LEARN_TIME,
    curves=_compilations,
    gold=False,
    own=False,
)
BUDGET_PLOT = Plot(
    "budgets",
    "Fit by tree size, with budget search",
    m.BEST_TREE,
    m.TEST_LL,
    "Upper left is better.",
    _with_budgets,
)


def draw_plot(plot: Plot, studies: Sequence[Study]) -> Figure | None:
    """None if no experiment has a point to show."""
    own = dict.fromkeys(run.setting.label for study in studies for run in study.own if plot.own)
    styles = dict(zip(own, _OWN_STYLES, strict=False))  # alike in every panel
    panels = [
        Panel(study.title, partial(_draw_study, plot, study, styles=styles))
        for study in studies
        if any(_points(plot, curve.runs) for curve in plot.curves(study) if not curve.published)
    ]
    if not panels:
        return None
    return Figure(f"figure-{plot.slug}", plot.title, plot.caption, draw_panels(panels))


def _position(run: Run, measure: Measure) -> Estimate | None:
    mean = geometric_mean_of(run.values(measure)) if measure.log else run.mean(measure)
    return mean if mean and all(map(math.isfinite, mean)) else None


def _points(plot: Plot, runs: Iterable[Run]) -> list[tuple[Estimate, Estimate]]:
    points = [(_position(run, plot.x), _position(run, plot.y)) for run in runs]
    return [(x, y) for x, y in points if x and y]


def _draw_study(plot: Plot, study: Study, axes: Axes, styles: dict[str, Any] | None = None) -> None:
    if plot.gold and study.gold and (level := _position(study.gold, plot.y)):
        if plot.x == m.LAMBDA:
            axes.axhline(level.mean, color=GREY, linestyle=":", label="Gold")
        elif place := _position(study.gold, plot.x):
            axes.plot(
                place.mean, level.mean, "*", color=GREY, markersize=10, zorder=3, label="Gold"
            )
    for curve in plot.curves(study):
        if points := _points(plot, curve.runs):
            _draw_curve(axes, curve, points, banded=plot.x == m.LAMBDA)
    for run in study.own:
        if styles and run.setting.label in styles:
            _draw_own(axes, plot, run, *styles[run.setting.label])
    label_axis(axes.xaxis, plot.x)
    label_axis(axes.yaxis, plot.y)


def _draw_own(axes: Axes, plot: Plot, run: Run, color: str, marker: str, dashes: Any) -> None:
    """A learner without a λ is a level across the plots by λ, and a point in the others."""
    label = shortened(run.setting.label, 22)
    label = label.lstrip("_")  # or the legend would leave it out
    if plot.x != m.LAMBDA:
        if points := _points(plot, [run]):
            _draw_curve(axes, Curve(label, [run], color, marker), points, banded=False)
    elif level := _position(run, plot.y):
        axes.axhline(level.mean, color=color, linestyle=dashes, linewidth=1.2, label=label)


def _draw_curve(
    axes: Axes, curve: Curve, points: list[tuple[Estimate, Estimate]], banded: bool
) -> None:
    (x, x_low, x_high, _), (y, y_low, y_high, counts) = (
        zip(*estimates, strict=True) for estimates in zip(*points, strict=True)
    )
    style: dict[str, Any] = {"color": curve.color, "marker": curve.marker, "label": curve.label}
    if curve.published:
        style |= {"linestyle": "--", "linewidth": 0.9, "markerfacecolor": "white", "zorder": 1.9}
    if any(run.setting.own for run in curve.runs):
        style |= {"linestyle": "none", "markersize": 7, "zorder": 3.5}
    axes.plot(x, y, **style)
    if max(counts) == 1:
        return
    if banded and len(points) > 1:
        axes.fill_between(x, y_low, y_high, color=curve.color, alpha=0.2, linewidth=0)
    else:
        axes.vlines(x, y_low, y_high, color=curve.color, alpha=0.5, linewidth=1)
        axes.hlines(y, x_low, x_high, color=curve.color, alpha=0.5, linewidth=1)


def draw_learners(study: Study) -> Figure | None:
    """A dot for each learner on fit, distance from gold, tree size and time."""
    runs = study.other_learners
    measures = [
        (title, measure)
        for title, measure in (
            ("Fit", m.TEST_LL),
            ("Distance from gold", m.SHD),
            ("Tree size", m.BEST_TREE),
            ("Time", m.LEARN_TIME),
        )
        if any(_position(run, measure) for run in runs)
    ]
    if not measures or not 1 < len(runs) <= MOST_LEARNERS_DRAWN:
        return None
    labels = [shortened(run.setting.label, 30) for run in runs]
    panels = [Panel(title, partial(_draw_dots, study, labels, what)) for title, what in measures]
    picture = draw_panels(panels, 0.3 + 0.075 * max(map(len, labels)), 1.2 + 0.2 * len(runs))
    return Figure(f"figure-learners-{study.name}", f"Learners on {study.title}", "", picture)


def _draw_dots(study: Study, labels: list[str], measure: Measure, axes: Axes) -> None:
    for row, run in enumerate(study.other_learners):
        if place := _position(run, measure):
            axes.plot([place.low, place.high], [row, row], color=BLUE, alpha=0.5)
            axes.plot(place.mean, row, "o", color=BLUE, label=f"On {shortened(study.title, 24)}")
    if study.gold and measure != m.SHD and (level := _position(study.gold, measure)):
        axes.axvline(level.mean, color=GREY, linestyle=":", label="Gold")
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    label_axis(axes.xaxis, measure)
