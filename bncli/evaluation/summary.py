"""The results of several folds, as one."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, variance
from typing import Any

import numpy as np

from bncli.evaluation.metrics import METRICS, NUMBER_METRICS

_BOUNDS = {
    "ll": (-math.inf, math.inf),
    "accuracy": (0.0, 1.0),
    "log_loss": (0.0, math.inf),
    "auc": (0.0, 1.0),
    "brier": (0.0, 2.0),
    "rmse": (0.0, math.inf),
    "mae": (0.0, math.inf),
    "crps": (0.0, math.inf),
    "coverage": (0.0, 1.0),
}


def summary(folds: Sequence[Mapping[str, Any]], rows: int) -> dict[str, Any]:
    """The keys of one fold, with means for its scores; their `intervals`; and each fold's own."""
    metrics = [key for key in (*METRICS, *NUMBER_METRICS) if key in folds[0]]
    scores = ["ll", *metrics]
    result = {**folds[0], "rows": rows, "impossible": sum(fold["impossible"] for fold in folds)}
    result |= {key: _mean(_values(folds, key)) for key in scores}
    if "target" in result:
        priors = [fold["prior"] for fold in folds]
        result["prior"] = {key: _mean(_values(priors, key)) for key in metrics}
    if "confusion" in result:
        result["confusion"] = np.sum([fold["confusion"] for fold in folds], 0).tolist()
    return result | {
        "intervals": {key: _interval(_values(folds, key), _BOUNDS[key]) for key in scores},
        "folds": [{key: fold[key] for key in ("rows", *scores)} for fold in folds],
    }


def _values(folds: Sequence[Mapping[str, Any]], key: str) -> list[float]:
    return [fold[key] for fold in folds if fold[key] is not None]


def _mean(values: list[float]) -> float | None:
    return fmean(values) if values else None


def _interval(values: list[float], bounds: tuple[float, float]) -> list[float] | None:
    """Student's 95% interval, widened because the folds share most of their training rows."""
    from scipy.special import stdtrit  # slow to import

    if (count := len(values)) < 2 or not all(map(math.isfinite, values)):
        return None
    error = math.sqrt(variance(values) * (1 / count + 1 / (count - 1)))
    margin = float(stdtrit(count - 1, 0.975)) * error
    return [max(fmean(values) - margin, bounds[0]), min(fmean(values) + margin, bounds[1])]
