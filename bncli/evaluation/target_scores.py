"""How well a target is predicted, as classes or as a number, gathered batch by batch."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from bncli.evaluation.metrics import (
    LEAST_PROBABILITY,
    NUMBER_METRICS,
    confusion,
    metrics,
    number_errors,
    number_metrics,
)
from bncli.inference.propagator import Posteriors, Propagator
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.progress import note


class TargetScores(ABC):
    """`wanted` is what to ask `Propagator.posteriors` for. A row without one gets the prior."""

    def __init__(self, propagator: Propagator, target: int) -> None:
        network, self._target = propagator.network, target
        self.variable = network.variables[target]
        self.wanted = [target] if self.variable.measurement else []
        nothing = np.full((len(network.names), 1), MISSING, CODE)
        self._prior = propagator.posteriors(nothing, {}, self.wanted)
        self.rows = self._unanswered = 0

    @abstractmethod
    def answered(self, data: Dataset) -> np.ndarray:
        """A mask of the rows that can be scored."""

    @abstractmethod
    def add(self, posteriors: Posteriors, data: Dataset) -> None:
        """Such rows, and their posteriors without the target."""

    @abstractmethod
    def result(self) -> dict[str, Any]: ...

    def _note_unanswered(self) -> None:
        if rows := self._unanswered:
            note(f"{rows:,} rows whose inputs are impossible were answered with the prior")


def target_scores(propagator: Propagator, target: int) -> TargetScores:
    measured = propagator.network.variables[target].measurement
    return (_NumberScores if measured else _ClassScores)(propagator, target)


class _ClassScores(TargetScores):
    """Keeps each row's posterior, which the AUC needs."""

    def __init__(self, propagator: Propagator, target: int) -> None:
        super().__init__(propagator, target)
        first = sum(propagator.network.cards[:target])
        self._states = slice(first, first + self.variable.card)
        self._batches: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def answered(self, data: Dataset) -> np.ndarray:
        return data.codes[self._target] != MISSING

    def add(self, posteriors: Posteriors, data: Dataset) -> None:
        own, prior = (each.marginals[:, self._states] for each in (posteriors, self._prior))
        self._unanswered += int((lacking := np.isnan(own[:, :1])).sum())
        answers = data.codes[self._target].copy()
        self._batches.append((np.where(lacking, prior, own), answers, data.row_weights()))
        self.rows += data.rows

    def result(self) -> dict[str, Any]:
        posteriors, answers, weights = map(np.concatenate, zip(*self._batches, strict=True))
        self._note_unanswered()
        if ruled_out := int((posteriors[np.arange(len(answers)), answers] == 0).sum()):
            note(
                f"in {ruled_out:,} rows the true state has probability zero; "
                f"the log-loss takes that as {LEAST_PROBABILITY:.0e}"
            )
        prior = np.broadcast_to(self._prior.marginals[:, self._states], posteriors.shape)
        counts = confusion(posteriors, answers, weights)
        return {
            "states": list(self.variable.states),
            **metrics(posteriors, answers, weights),
            "confusion": (counts if (counts % 1).any() else counts.astype(np.int64)).tolist(),
            "prior": metrics(prior, answers, weights),
        }


class _NumberScores(TargetScores):
    def __init__(self, propagator: Propagator, target: int) -> None:
        super().__init__(propagator, target)
        self._sums, self._weight = np.zeros((2, len(NUMBER_METRICS))), 0.0

    def answered(self, data: Dataset) -> np.ndarray:
        return ~np.isnan(data.numbers[self._target])

    def add(self, posteriors: Posteriors, data: Dataset) -> None:
        v, measurement = self._target, self.variable.measurement
        assert measurement
        own, prior = (
            number_errors(each.numbers[v], measurement, data.numbers[v])
            for each in (posteriors, self._prior)
        )
        self._unanswered += int((lacking := np.isnan(own[0])).sum())
        self._sums += np.array([np.where(lacking, prior, own), prior]) @ data.row_weights()
        self._weight += data.total_weight
        self.rows += data.rows

    def result(self) -> dict[str, Any]:
        self._note_unanswered()
        own, prior = map(number_metrics, self._sums / self._weight)
        return {**own, "prior": prior}
