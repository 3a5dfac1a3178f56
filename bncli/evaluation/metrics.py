"""The scores of predicted classes, defined as scikit-learn defines them, and of numbers.

For classes, `probabilities` is `[row, class]`, `answers` holds each row's true class, and a row
counts as often as its entry of `weights` says.
"""

from typing import Any

import numpy as np

from bncli.inference.decisions import likeliest_states
from bncli.inference.numbers import NumberPosterior
from bncli.model.measurement import Measurement

METRICS = ("accuracy", "log_loss", "auc", "brier")
NUMBER_METRICS = ("rmse", "mae", "crps", "coverage")
_COVERED = 0.9  # the interval whose coverage is counted
LEAST_PROBABILITY = float(np.finfo(float).eps)  # keeps the log-loss of a certain error finite
_TIE_DIGITS = 12  # equal probabilities may round differently, and must still tie in the AUC


def metrics(probabilities: np.ndarray, answers: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """The values of `METRICS`. The AUC is None unless two classes occur."""
    classes = probabilities.shape[1]
    given = probabilities[np.arange(len(answers)), answers]
    squared_errors = (probabilities**2).sum(1) - 2 * given + 1
    per_row = {
        "accuracy": likeliest_states(probabilities) == answers,
        "log_loss": -np.log(given.clip(LEAST_PROBABILITY, 1)) + 0.0,
        "brier": squared_errors.clip(0) / (2 if classes == 2 else 1),
    }
    means = {name: float(np.average(values, weights=weights)) for name, values in per_row.items()}
    return {name: means.get(name) for name in METRICS} | {
        "auc": _mean_auc(probabilities, answers, weights)
    }


def confusion(probabilities: np.ndarray, answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`[true class, predicted class]`."""
    classes = probabilities.shape[1]
    cells = answers.astype(np.intp) * classes + likeliest_states(probabilities)
    return np.bincount(cells, weights, classes**2).reshape(classes, classes)


def _mean_auc(probabilities: np.ndarray, answers: np.ndarray, weights: np.ndarray) -> float | None:
    """Each class that occurs against the rest, averaged over those classes."""
    present = np.flatnonzero(np.bincount(answers, weights))
    if len(present) < 2:
        return None
    return float(np.mean([_auc(probabilities[:, c], answers == c, weights) for c in present]))


def _auc(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> float:
    """How often a positive row outscores a negative one. A tie counts half."""
    rank = np.unique(_significant(scores), return_inverse=True)[1]
    positives, negatives = (np.bincount(rank, weights * kind) for kind in (positive, ~positive))
    beaten = np.cumsum(negatives) - negatives / 2
    return float(positives @ beaten / (positives.sum() * negatives.sum()))


def _significant(scores: np.ndarray) -> np.ndarray:
    fractions, exponents = np.frexp(scores)
    return np.ldexp(fractions.round(_TIE_DIGITS), exponents)


def number_errors(
    posterior: NumberPosterior, measurement: Measurement, answers: np.ndarray
) -> np.ndarray:
    """`[metric, row]`, for `number_metrics`. The posterior is each row's, or one for all rows."""
    mean, low, high = posterior.prediction(_COVERED, measurement)
    errors, covered = abs(mean - answers), (low <= answers) & (answers <= high)
    return np.array([errors**2, errors, posterior.crps(answers), covered])


def number_metrics(mean_errors: np.ndarray) -> dict[str, float]:
    """The values of `NUMBER_METRICS`, from `number_errors` averaged over the rows."""
    squared, *rest = mean_errors.tolist()
    return dict(zip(NUMBER_METRICS, [squared**0.5, *rest], strict=True))
