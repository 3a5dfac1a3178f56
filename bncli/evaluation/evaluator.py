"""Scoring a network on one batch of rows after another."""

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from bncli.errors import InputError
from bncli.evaluation.metrics import LEAST_PROBABILITY, confusion, metrics
from bncli.inference.propagator import Propagator, batches, log_probabilities
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.network import Network
from bncli.progress import note
from bncli.spelling import spelled


def check_hiding(hide: Any, seed: Any) -> None:
    if not (isinstance(hide, Real) and 0 <= float(hide) <= 1):
        raise InputError(f"{spelled('hide')} must be a share from 0 to 1, not {hide!r}")
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise InputError(f"{spelled('seed')} must be a whole number of at least 0, not {seed!r}")


class Evaluator:
    """Keeps a few sums, and with a `target` its posterior in each row, which the AUC needs.

    Each cell but the target's is withheld with probability `hide`. Which ones depends on the seed,
    the row's number and the variable's place among those that are not hidden.
    """

    def __init__(
        self, network: Network, target: int | None = None, hide: float = 0.0, seed: int = 0
    ) -> None:
        self._network, self._target, self._hide = network, target, hide
        self._random = np.random.default_rng(seed)
        self._inputs = [v for v in network.visible if v != target]
        self._propagator = None if target is None else Propagator(network)
        self._predictions: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self.rows = self._impossible = self._first_impossible = self._unlabelled = 0
        self._weight = self._ll = 0.0

    def add(self, data: Dataset) -> None:
        """Rows over the network's variables."""
        for rows in batches(data):
            part = self._withheld(data.take_rows(rows))
            self._add_likelihood(part)
            if self._target is not None:
                self._add_predictions(part, self._target)
            self.rows += part.rows

    def result(self, target_needed: bool = True) -> dict[str, Any]:
        """If no row has the target, that is refused, or else only the likelihood is given."""
        if not self._weight > 0:
            raise InputError("there are no rows to evaluate")
        if self._impossible:
            note(
                f"the model gives probability zero to {self._impossible:,} of {self.rows:,} rows, "
                f"first to row {self._first_impossible}, so the log-likelihood is minus infinity"
            )
        result = {"rows": self.rows, "ll": self._ll / self._weight, "impossible": self._impossible}
        if self._target is None or not (self._predictions or target_needed):
            return result
        return result | self._target_result(self._target)

    def _withheld(self, data: Dataset) -> Dataset:
        if not self._hide:
            return data
        codes = data.codes.copy()
        drawn = self._random.random((data.rows, len(self._inputs))).T
        codes[self._inputs] = np.where(drawn < self._hide, MISSING, codes[self._inputs])
        return replace(data, codes=codes)

    def _add_likelihood(self, data: Dataset) -> None:
        weights = data.row_weights()
        logs = np.where(weights > 0, log_probabilities(self._network, data.codes), 0.0)
        impossible = np.flatnonzero(logs == -math.inf)
        if len(impossible) and not self._impossible:
            self._first_impossible = self.rows + int(impossible[0]) + 1
        self._impossible += len(impossible)
        self._ll += float(weights @ logs)
        self._weight += float(weights.sum())

    def _add_predictions(self, data: Dataset, target: int) -> None:
        self._unlabelled += int((data.codes[target] == MISSING).sum())
        data = data.take_rows((data.codes[target] != MISSING) & (data.row_weights() > 0))
        if data.rows:
            posteriors = self._posteriors(data.codes, target)
            self._predictions.append((posteriors, data.codes[target].copy(), data.row_weights()))

    def _posteriors(self, codes: np.ndarray, target: int) -> np.ndarray:
        assert self._propagator is not None
        evidence, cards = codes.copy(), self._network.cards
        evidence[target] = MISSING
        first = sum(cards[:target])
        return self._propagator.marginals(evidence)[0][:, first : first + cards[target]].copy()

    def _target_result(self, target: int) -> dict[str, Any]:
        variable = self._network.variables[target]
        if not self._predictions:
            raise InputError(f"no row has a value of the target {variable.name!r} to score")
        if self._unlabelled:
            note(f"{variable.name!r} is scored without the {self._unlabelled:,} rows that lack it")
        posteriors, answers, weights = map(np.concatenate, zip(*self._predictions, strict=True))
        prior = self._posteriors(np.full((len(self._network.names), 1), MISSING, CODE), target)
        _settle_zeros(posteriors, answers, prior)
        counts = confusion(posteriors, answers, weights)
        return {
            "target": variable.name,
            "states": list(variable.states),
            **metrics(posteriors, answers, weights),
            "confusion": (counts if (counts % 1).any() else counts.astype(np.int64)).tolist(),
            "prior": metrics(np.broadcast_to(prior, posteriors.shape), answers, weights),
        }


def _settle_zeros(posteriors: np.ndarray, answers: np.ndarray, prior: np.ndarray) -> None:
    """Give the prior to rows without a posterior, and say where a score is a convention."""
    if (unanswered := np.isnan(posteriors[:, 0])).any():
        posteriors[unanswered] = prior
        note(f"{unanswered.sum():,} rows whose inputs are impossible were answered with the prior")
    if ruled_out := int((posteriors[np.arange(len(answers)), answers] == 0).sum()):
        note(
            f"in {ruled_out:,} rows the true state has probability zero; "
            f"the log-loss takes that as {LEAST_PROBABILITY:.0e}"
        )
