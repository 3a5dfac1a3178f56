"""Fitting a predictor, and then the same again without each fold, to see how far to trust it."""

from collections.abc import Iterator

import numpy as np

from bncli.learning.folds import fold_weights, weighted
from bncli.learning.problem import Problem
from bncli.learning.target.blend import HeldOut, held_out
from bncli.learning.target.predictor import Predictor
from bncli.model.dataset import MISSING, Dataset

_FOLDS = 5
_ENOUGH_HELD_OUT = 10_000  # rows, after which further folds would tell nothing new


class _OutOfTime(Exception):
    pass


class Validated:
    """The fit to all rows comes first, so that a time limit or Ctrl-C still leaves a model."""

    def __init__(self, problem: Problem, target: int, valid: Dataset | None) -> None:
        self._problem, self._target = problem, target
        self.predictor = self._predictor(problem.data)
        self.folds: list[HeldOut] = []
        self.interrupted = self.timed_out = False
        self._fits = 2 if valid else 1 + self._fold_count()
        self._done = 0
        try:
            self._fit(self.predictor)
            if valid:
                self._hold_out(self.predictor, valid)
            for train, test in () if valid else self._splits():
                self._fit(predictor := self._predictor(train))
                self._hold_out(predictor, test)
        except KeyboardInterrupt:
            self.interrupted = True
        except _OutOfTime:
            self.timed_out = True

    def _predictor(self, data: Dataset) -> Predictor:
        return Predictor(data, self._target, self._problem.constraints, self._problem.options.seed)

    def _fit(self, predictor: Predictor) -> None:
        predictor.fit(self._checkpoint)
        self._done += 1

    def _checkpoint(self) -> None:
        stage = f"fold {self._done} of {self._fits - 1}" if self._done else "all rows"
        self._problem.progress(self._done, self._fits, stage)
        if self._problem.out_of_time():
            raise _OutOfTime

    def _hold_out(self, predictor: Predictor, rows: Dataset) -> None:
        rows = rows.take_rows(rows.codes[self._target] != MISSING)
        if rows.rows:
            self.folds.append(held_out(predictor, rows, self._target))

    def _fold_count(self) -> int:
        labelled = int((self._problem.data.codes[self._target] != MISSING).sum())
        return min(_FOLDS, int(np.ceil(_ENOUGH_HELD_OUT * _FOLDS / labelled)))

    def _splits(self) -> Iterator[tuple[Dataset, Dataset]]:
        data, seed = self._problem.data, self._problem.options.seed
        shares = fold_weights(data.codes[self._target], data.weights, _FOLDS, seed)
        for _, held in zip(range(self._fold_count()), shares, strict=False):
            yield weighted(data, data.row_weights() - held), weighted(data, held)
