"""The trade-off between fit and junction tree size: the best network found at each budget."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bncli.evaluation.evaluator import Evaluator
from bncli.evaluation.likelihood import held_out_ll
from bncli.inference.propagator import Propagator, batches, with_hidden_blank
from bncli.learning.budgets.sweep import Pipeline, Sweep
from bncli.learning.deadline import Deadline
from bncli.learning.options.declarations import DEFAULT_LARGEST_BUDGET, Options
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.sampling import WITHHELD_SHARE, hide
from bncli.native.clock import timed
from bncli.native.intrinsics import LANES
from bncli.progress import Progress, muted, note, silent
from bncli.spelling import spelled

_GROWTH = 1.5  # from one budget to the next
_PATIENCE = 4  # the sweep ends when a budget this many times larger has bought nothing
_NOTHING = 0.002  # as a share of all that has been gained over the cheapest network
_USUAL_BUDGETS, _LAST_SHARES = 10, 4  # how a time limit is shared out
_TIMED_CASES, _TIMED_SECONDS = 4096, 0.2


class Point(NamedTuple):
    budget: int
    network: Network
    size: int
    test_ll: float
    loss: tuple[str, float] | None = None  # of the target, if any: `log_loss` or `rmse`

    @property
    def fit(self) -> float:
        """What the frontier raises."""
        return -self.loss[1] if self.loss else self.test_ll


class Frontier(NamedTuple):
    """Points of rising size and fit. `microseconds` is each one's time to answer a case."""

    points: list[Point]
    microseconds: list[float]
    knee: int  # a position in `points`
    interrupted: bool


def find_frontier(
    learn: Pipeline, train: Dataset, test: Dataset, options: Options, progress: Progress = silent
) -> Frontier:
    """`options.max_size` is the largest budget. Ctrl-C keeps the points found until then."""
    points: list[Point] = []
    deadline = Deadline(options.time_limit)
    with deadline.interruptible(lambda: points):
        _sweep(learn, train, test, options, deadline, progress, points)
    kept = undominated(points)
    cases = _timing_cases(test, options.seed)
    times = [_microseconds(point.network, cases) for point in kept]
    return Frontier(kept, times, knee_of(kept), deadline.interrupted)


def _sweep(
    learn: Pipeline,
    train: Dataset,
    test: Dataset,
    options: Options,
    deadline: Deadline,
    progress: Progress,
    points: list[Point],
) -> None:
    """Add a point for each budget, until more size buys nothing."""
    status = ""
    sweep = Sweep(learn, train, options, lambda *_: progress(len(points), None, status))
    complete = _complete_size(train)
    largest = int(min(options.max_size or DEFAULT_LARGEST_BUDGET, complete))
    # Until three variables fit in a clique, a flat curve may only mean that arcs are too dear.
    triple = min(math.prod(sorted(train.cards)[-3:]), options.max_family_size)
    ladder = budgets(sum(train.cards), largest)
    while ladder:
        status = f"budget {ladder[0]:,}" + (_standing(points[-1]) if points else "")
        progress(len(points), None, status)
        shares = min(len(ladder), max(_USUAL_BUDGETS - len(points), _LAST_SHARES))
        with muted():  # that a small budget buys little is plain from the frontier
            network, budget = sweep.learn(ladder[0], deadline.share(1 / shares).aside())
        points.append(_point(budget, network, test))
        ladder = budgets(budget, largest)[1:]
        if deadline.interrupted or (
            budget >= points[0].budget + triple and has_levelled_off(points)
        ):
            return
        if ladder and deadline.passed():
            note(f"time ran out at a budget of {budget:,}; a larger tree may fit better")
            return
    if budget < complete:
        larger = f"a larger {spelled('max_size')}"
        note(f"stopped at the largest budget, {budget:,}; {larger} may fit better")


def _complete_size(data: Dataset) -> float:
    """No tree is larger than one clique of all variables, beside those that are constant."""
    continuous = any(variable.continuous for variable in data.variables)
    return math.inf if continuous else math.prod(data.cards) + data.cards.count(1)


def _point(budget: int, network: Network, test: Dataset) -> Point:
    point = Point(budget, network, network.jt_size, held_out_ll(network, test))
    if network.target is None:
        return point
    evaluator = Evaluator(network, network.names.index(network.target))
    with muted():
        evaluator.add(test)
        result = evaluator.result()
    key = "rmse" if "rmse" in result else "log_loss"
    return point._replace(loss=(key, result[key]))


def _standing(point: Point) -> str:
    if point.loss is None:
        return f", test LL {point.test_ll:,.3f}"
    return f", loss {point.loss[1]:.4g}"


def budgets(smallest: int, largest: int) -> list[int]:
    """A geometric ladder from one to the other, with two significant digits between them."""
    ladder = [smallest]
    while ladder[-1] < largest:
        ladder.append(min(largest, int(float(f"{math.ceil(ladder[-1] * _GROWTH):.2g}"))))
    return ladder


def has_levelled_off(points: Sequence[Point]) -> bool:
    """Whether the best fit was as good as reached at a far smaller budget than the last."""
    best = max(point.fit for point in points)
    enough = best - _NOTHING * (best - points[0].fit)
    reached = next(point.budget for point in points if point.fit >= enough)
    return points[-1].budget >= _PATIENCE * reached


def undominated(points: Sequence[Point]) -> list[Point]:
    """By rising size, the points that fit better than every smaller one."""
    kept: list[Point] = []
    for point in sorted(points, key=lambda point: (point.size, -point.fit)):
        if not kept or point.fit > kept[-1].fit + 1e-9:
            kept.append(point)
    return kept


def knee_of(points: Sequence[Point]) -> int:
    """The point farthest above the line between the two ends, with size on a log scale.

    A curve that never rises above that line has not begun to flatten, and its knee is its end.
    """
    x, y = np.log([float(point.size) for point in points]), [point.fit for point in points]
    height = y - np.interp(x, x[[0, -1]], [y[0], y[-1]])
    return int(height.argmax()) if height.max() > 1e-9 else len(points) - 1


def _timing_cases(test: Dataset, seed: int) -> Dataset:
    """The test rows, repeated if they are few, with cells hidden as in the benchmarks."""
    rows = np.arange(_TIMED_CASES) % test.rows
    cases = replace(test.take_rows(rows), weights=None)
    return hide(cases.take_rows(next(batches(cases))), WITHHELD_SHARE, seed)


def _microseconds(network: Network, cases: Dataset) -> float:
    """The time for all marginals of a case in a batch: the least of three tries."""
    propagator = Propagator(network)

    def seconds_per_case(count: int) -> float:
        codes = np.ascontiguousarray(with_hidden_blank(network, cases.codes[:, :count]))
        numbers = cases.take_rows(slice(count)).numbers
        return timed(partial(propagator.marginals, codes, numbers))[1] / codes.shape[1]

    seconds_per_case(LANES)  # the first batch also compiles the network
    count = max(LANES, int(_TIMED_SECONDS / seconds_per_case(LANES)))
    return 1e6 * min(seconds_per_case(count) for _ in range(3))
