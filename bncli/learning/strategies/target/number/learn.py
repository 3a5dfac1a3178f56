"""Choosing among a few hybrid networks on held-out rows, and calibrating the intervals."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from bncli.learning.problem import Problem
from bncli.learning.strategies.target.holdout import discounted, folds_of, labelled
from bncli.learning.strategies.target.number.calibration import (
    calibration,
    twins_shape,
    with_twins,
)
from bncli.learning.strategies.target.number.makers import MAKERS, regression
from bncli.learning.strategies.target.number.selection import Selection
from bncli.learning.strategies.target.number.trials import Fit, squared_errors
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.progress import note, silent
from bncli.spelling import spelled

_ENOUGH_HELD_OUT = 2000  # rows
_IMPORTANCE = np.array([1.0, 0.3])  # of the error given all inputs, and with some hidden
_ROOMY, _WORTH_A_HINT = 10**6, 0.85  # a budget, and the share of the error that it must get to


def learn_number(problem: Problem, target: int) -> Network:
    """A regression on all rows comes first, so that a time limit or Ctrl-C still leaves a model."""
    deadline, name = problem.deadline, problem.options.target
    quiet = replace(problem, data=discounted(problem.data), progress=silent)
    network = regression(quiet.until(deadline.share(0.3)), target)
    chosen: dict[str, Any] = {"model": "regression"} | dict.fromkeys(
        ("rmse", "prior_rmse", "coverage")
    )
    with deadline.interruptible():
        trials = _Trials(problem.until(deadline.share(0.7)), target)
        if best := trials.best():
            found = calibration(trials.fits[best], target, deadline.share(0.2))
            problem.progress(1, 1, "all rows")
            if best != "regression":
                final = MAKERS[best](quiet.until(last := deadline.share(0.8)), target)
                cut = last.timed_out or last.interrupted  # then a fold's is the one that was tried
                network = trials.fits[best][0][0] if cut or not final else final
            if found.factor > 1 and _may_have_twins(problem, network):
                found = with_twins(found, trials.fits[best], target, deadline.share(0.8).aside())
            network = found.apply(network)
            errors = {"rmse": found.rmse, "prior_rmse": trials.rmse("prior")}
            chosen = {"model": best, **errors, "coverage": found.coverage}
            if not deadline.passed():
                _hint_at_budget(quiet, target, trials.rmse(best) / trials.rmse("regression"))
    if chosen["rmse"] is None:
        note(f"the predictions of {name!r} were not checked on held-out rows")
    elif chosen["model"] == "prior":
        note(f"nothing predicted {name!r}, so the model answers its prior")
    chosen["hidden"] = math.prod(network.cards[len(problem.data.cards) :])
    chosen["inputs"] = (
        len(problem.data.cards) - 1 if network.hidden else len(network.parents[target])
    )
    return replace(network, learned={"target": chosen})


class _Trials:
    """Each kind of network, without each fold. One that lags clearly is not tried again."""

    def __init__(self, problem: Problem, target: int) -> None:
        self._problem, self._target = problem, target
        numbers = labelled(problem.data, target).numbers[target]
        self._unit = float(np.ptp(numbers)) or 1.0  # keeps the squares of any number finite
        self.fits: dict[str, list[Fit]] = {kind: [] for kind in MAKERS}
        self._errors: dict[str, list[np.ndarray]] = {kind: [] for kind in MAKERS}
        self._weights = np.zeros(0)
        folds = folds_of(problem, target, _ENOUGH_HELD_OUT)
        for done, (train, test) in enumerate(folds):
            problem.progress(done, len(folds) + 1, f"fold {done + 1} of {len(folds)}")
            if not self._try(discounted(train), discounted(test), max(len(folds) - done - 2, 1)):
                break

    def _try(self, train: Dataset, test: Dataset, parts: int) -> bool:
        """A fold counts only if the time allowed all kinds, each within its share."""
        deadline, found = self._problem.deadline, {}
        for kind in self._contenders():
            if not deadline.allows():
                return False
            fold = replace(self._problem, data=train, progress=silent)
            if network := MAKERS[kind](fold.until(deadline.share(0.5 / parts)), self._target):
                found[kind] = network, squared_errors((network, test), self._target, self._unit)
        self.fits = {kind: [*self.fits[kind], (found[kind][0], test)] for kind in found}
        self._errors = {kind: [*self._errors[kind], found[kind][1]] for kind in found}
        self._weights = np.r_[self._weights, test.row_weights()]
        return True

    def _contenders(self) -> list[str]:
        # The rows of a stretch are alike, so a lag on one of them is less sure than it seems.
        if not (best := self.best()) or _by_stretches(self._problem):
            return list(self.fits)
        return [k for k in self.fits if k in ("prior", "regression") or self._lag(k, best) <= 2]

    def best(self) -> str | None:
        """The prior, unless another leads it by more than a standard error."""
        if not len(self._weights):
            return None
        best = min(self.fits, key=lambda kind: _IMPORTANCE @ np.log(self._means(kind)))
        return best if self._lag("prior", best) > 1 else "prior"

    def rmse(self, kind: str) -> float:
        """Given all inputs."""
        return math.sqrt(self._means(kind)[0]) * self._unit

    def _means(self, kind: str) -> np.ndarray:
        return np.average(np.hstack(self._errors[kind]), 1, self._weights) + 1e-30

    def _lag(self, kind: str, best: str) -> float:
        """In standard errors."""
        more = np.hstack(self._errors[kind]) - np.hstack(self._errors[best])
        more = _IMPORTANCE / (self._means(best) + self._means(kind)) @ more
        mean = np.average(more, weights=self._weights)
        variance = np.average((more - mean) ** 2, weights=self._weights) / self._weights.sum()
        return float(mean / math.sqrt(variance + 1e-30))


def _by_stretches(problem: Problem) -> bool:
    return problem.valid is None and problem.splits.order.alike


def _may_have_twins(problem: Problem, network: Network) -> bool:
    may = _by_stretches(problem) and bool(network.hidden)
    return may and twins_shape(network).fits(problem.constraints)


def _hint_at_budget(problem: Problem, target: int, share: float) -> None:
    """`share` is the chosen network's error, as a share of the regression's."""
    roomy = replace(problem, constraints=replace(problem.constraints, max_size=_ROOMY))
    (_, score), (shape, better) = (
        Selection(each, target).target_alone() for each in (problem, roomy)
    )
    if math.exp(min(score - better, 0)) < _WORTH_A_HINT * share:
        size = 10 ** math.ceil(math.log10(shape.size + problem.constraints.constants))
        note(f"more inputs would help, if they fitted: try {spelled('max_size', size)}")
