"""How much of each of a predictor's components to keep, judged on rows that it has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bncli.learning.strategies.target.cliques import Factors
from bncli.learning.strategies.target.descent import minimise
from bncli.learning.strategies.target.logistic import log_softmax
from bncli.learning.strategies.target.predictor import Predictor
from bncli.model.dataset import MISSING, Dataset

USUAL_SHARES = np.array([0.7, 0.6, 0.1, 0.1])  # of the predictor's `COMPONENTS`
_SPREAD = 0.5  # the standard deviation of the shares' prior


class HeldOut(NamedTuple):
    """A predictor's logits for unseen rows. A row with blanks is there as several completions."""

    components: np.ndarray  # [completion, class, component]
    log_prior: np.ndarray
    rows: np.ndarray  # the row of each completion
    answers: np.ndarray  # by row
    weights: np.ndarray  # by row

    def loss(self, shares: np.ndarray) -> tuple[float, np.ndarray]:
        """The total log-loss of this blend, and its gradient."""
        p = np.exp(log_softmax(self.log_prior + self.components @ shares))
        true = np.arange(len(p)), self.answers[self.rows]
        given = p[true] + 1e-300
        sums = np.bincount(self.rows, given)
        slopes = np.einsum("rc,rck->rk", p, self.components) - self.components[true]
        loss = -self.weights @ np.log(sums / np.bincount(self.rows))
        return float(loss), ((self.weights / sums)[self.rows] * given) @ slopes


def held_out(predictor: Predictor, data: Dataset, target: int) -> HeldOut:
    """`data` holds rows that all have the target."""
    inputs = data.codes.copy()
    inputs[target] = MISSING
    completed, rows = predictor.completed(replace(data, codes=inputs))
    logits = [_logits(factors, completed, target) for factors in predictor.components()]
    log_prior = predictor.logistic.log_prior
    return HeldOut(np.stack(logits, -1), log_prior, rows, data.codes[target], data.row_weights())


def _logits(factors: Factors, data: Dataset, target: int) -> np.ndarray:
    total = np.zeros((data.rows, data.cards[target]))
    for scope, table in factors:
        inputs = tuple(data.codes[v] for v in scope if v != target)
        total += np.moveaxis(table, scope.index(target), -1)[inputs]
    return total


def best_shares(folds: Sequence[HeldOut], checkpoint: Callable[[], None]) -> np.ndarray:
    """The shares, none below zero, of the least held-out loss. A weak prior holds them back."""

    def objective(roots: np.ndarray) -> tuple[float, np.ndarray]:
        checkpoint()
        losses, gradients = zip(*(fold.loss(roots**2) for fold in folds), strict=True)
        away = (roots**2 - USUAL_SHARES) / _SPREAD
        return sum(losses) + away @ away / 2, 2 * roots * (sum(gradients) + away / _SPREAD)

    curvature = np.full(len(USUAL_SHARES), sum(fold.weights.sum() for fold in folds))
    return minimise(objective, np.sqrt(USUAL_SHARES), curvature, 100, 1e-3) ** 2


def blended(predictor: Predictor, shares: np.ndarray, target: int) -> Factors:
    """The target's logits."""
    parts = zip(shares, predictor.components(), strict=True)
    scaled = [(scope, share * table) for share, factors in parts for scope, table in factors]
    return [((target,), predictor.logistic.log_prior), *scaled]
