"""Fitting a predictor, and then the same again without each fold, to see how far to trust it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from bncli.evaluation.splits import FOLDS
from bncli.learning.problem import Problem
from bncli.learning.strategies.target.blend import USUAL_SHARES, HeldOut, best_shares, held_out
from bncli.learning.strategies.target.choice import Masked, Trial, together
from bncli.learning.strategies.target.holdout import discounted, folds_of, sample_of
from bncli.learning.strategies.target.joints import RECIPES, UNBENT, Joints, Recipe
from bncli.learning.strategies.target.predictor import Predictor
from bncli.model.dataset import Dataset

_ENOUGH_HELD_OUT = 10_000  # rows, after which more would tell nothing new
_LEAST_SPAN = 1.5
_NEGLIGIBLE = 0.003  # nats for each row
_FITTING, _TRYING = 0.65, 0.75  # the shares of the time left that these stages get


class _OutOfTime(Exception):
    pass


def validated(problem: Problem, target: int) -> "Validated":
    """Where rows are alike, the held-out ones say whether each is better counted as less."""
    if (span := problem.splits.order.span) < _LEAST_SPAN:
        return Validated(problem, target, 1.0, _FITTING)
    first = Validated(problem, target, span, _FITTING / 2)
    if not (first.finished and first.folds):
        return first
    second = Validated(problem, target, 1.0, _FITTING / 2)
    complete = len(second.folds) == len(first.folds)
    return min(first, second, key=lambda run: run.loss(run.shares)) if complete else first


class Validated:
    """The fit to all rows comes first, so that a time limit or Ctrl-C still leaves a model."""

    def __init__(self, problem: Problem, target: int, span: float, share_of_time: float) -> None:
        self._problem, self._target, self._span = problem, target, span
        self._seed = problem.options.seed
        self.predictor = self._predictor(problem.data)
        self.folds: list[HeldOut] = []
        self.trials: list[Trial] = []  # one for each of the first folds, or else of training rows
        self.shares, self.finished = USUAL_SHARES, False
        self._fits: list[tuple[Predictor, Dataset]] = []
        self._done, self._steps, self._stage = 0, 1 + 2 * FOLDS, "all rows"
        with self._within(share_of_time):
            self.predictor.fit(self._checkpoint)
            if self.predictor.graph.inputs():
                self._fit_folds()
            self.finished = True
        if self.folds:
            with self._within(1 - _TRYING):
                self.shares = best_shares(self.folds, self._checkpoint)

    def loss(self, shares: np.ndarray) -> float:
        """Of this blend, on all held-out rows together."""
        return sum(fold.loss(shares)[0] for fold in self.folds)

    def try_joints(self) -> None:
        """Without a fold, training rows still show which joints fail where inputs are hidden."""
        own = self.predictor, sample_of(self.predictor.labelled, _ENOUGH_HELD_OUT // 5, self._seed)
        with self._within(_TRYING):
            for predictor, rows in self._fits or [own]:
                self._next("joints")
                self.trials.append(self._trial(predictor, rows))

    def _fit_folds(self) -> None:
        folds = folds_of(self._problem, self._target, _ENOUGH_HELD_OUT)
        self._steps = 1 + 2 * len(folds)
        for train, test in folds:
            self._next(f"fold {self._done + 1} of {len(folds)}")
            predictor, test = self.predictor, discounted(test)
            if train is not self._problem.data:
                (predictor := self._predictor(train)).fit(self._checkpoint)
            self.folds.append(held_out(predictor, test, self._target))
            self._fits.append((predictor, test))

    def _predictor(self, data: Dataset) -> Predictor:
        constraints = self._problem.constraints
        return Predictor(discounted(data, self._span), self._target, constraints, self._seed)

    def _trial(self, predictor: Predictor, rows: Dataset) -> Trial:
        joints = Joints(predictor, self.shares, self._deadline)
        masked = Masked(rows, self._target, self._seed + self._done)
        losses: dict[Recipe, np.ndarray] = {}
        for recipe in together(self.trials).contenders() if self.trials else RECIPES:
            if recipe.rounds and not self.trials and self._nothing_to_gain(losses[UNBENT]):
                break
            network = joints.network(recipe)
            self._checkpoint()
            losses[recipe] = masked.losses(network)
        prior = -predictor.logistic.log_prior[rows.codes[self._target]]
        return Trial(losses, prior, rows.row_weights())

    def _nothing_to_gain(self, losses: np.ndarray) -> bool:
        """Whether a joint of the first fold predicts as well as the blend, given all inputs."""
        return any(
            fold.weights @ (losses[0] - _NEGLIGIBLE) < fold.loss(self.shares)[0]
            for fold in self.folds[:1]
        )

    @contextmanager
    def _within(self, share: float) -> Iterator[None]:
        self._deadline = self._problem.deadline.share(share)
        with self._deadline.interruptible(), suppress(_OutOfTime):
            yield

    def _next(self, stage: str) -> None:
        self._done, self._stage = self._done + 1, stage
        self._checkpoint()

    def _checkpoint(self) -> None:
        if not self._deadline.allows():
            raise _OutOfTime
        self._problem.progress(self._done, self._steps, self._stage)
