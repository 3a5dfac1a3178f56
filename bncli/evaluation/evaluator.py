"""Scoring a network on one batch of rows after another."""

import math
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from bncli.errors import InputError
from bncli.evaluation.target_scores import TargetScores, target_scores
from bncli.inference.propagator import Propagator, batches, log_probabilities
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.sampling import blanked
from bncli.progress import note
from bncli.spelling import spelled

if TYPE_CHECKING:
    from bncli.inference.filtering.filter import Filter


def check_hiding(hide: Any, seed: Any) -> None:
    if not (isinstance(hide, Real) and 0 <= float(hide) <= 1):
        raise InputError(f"{spelled('hide')} must be a share from 0 to 1, not {hide!r}")
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise InputError(f"{spelled('seed')} must be a whole number of at least 0, not {seed!r}")


class Evaluator:
    """The log-likelihood, and the scores of a `target`.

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
        self._scores: TargetScores | None = None
        if self._propagator and target is not None:
            self._scores = target_scores(self._propagator, target)
        self.rows = self._impossible = self._first_impossible = self._unlabelled = 0
        self._weight = self._ll = 0.0

    def add(self, data: Dataset, sort: bool = True) -> None:
        """Rows over the network's variables. In a series those of weight 0 are still the past of
        others, and unless the rows may be sorted, an earlier time begins anew."""
        if self._network.series:
            return self._add_series(self._withheld(data), sort)
        for rows in batches(data):
            part = self._withheld(data.take_rows(rows))
            self._add_likelihood(part, log_probabilities(self._network, part.codes, part.numbers))
            if self._target is not None:
                self._add_predictions(part, self._target)
            self.rows += part.rows

    def _add_series(self, data: Dataset, sort: bool) -> None:
        self._add_likelihood(data, self._filters[0].posteriors(data, sort).log_evidence)
        if self._scores:
            rows = self._scored_rows(data)
            found = self._filters[1].posteriors(data, sort, rows)
            self._scores.add(found, data.take_rows(rows))
        self.rows += data.rows

    @cached_property
    def _filters(self) -> "list[Filter]":
        """One for the whole of each row, and one without its target."""
        from bncli.inference.filtering.filter import Filter  # other models need none of its kernels

        filters = [Filter(self._network)]
        if self._scores and self._target is not None:
            filters.append(Filter(self._network, [self._target], self._scores.wanted))
        return filters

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
        if not self._scores or not (self._scores.rows or target_needed):
            return result
        return result | self._target_result(self._scores)

    def _withheld(self, data: Dataset) -> Dataset:
        if not self._hide:
            return data
        codes = data.codes.copy()
        drawn = self._random.random((data.rows, len(self._inputs))).T
        codes[self._inputs] = np.where(drawn < self._hide, MISSING, codes[self._inputs])
        return blanked(data, codes)

    def _add_likelihood(self, data: Dataset, logs: np.ndarray) -> None:
        weights = data.row_weights()
        logs = np.where(weights > 0, logs, 0.0)
        impossible = np.flatnonzero(logs == -math.inf)
        if len(impossible) and not self._impossible:
            self._first_impossible = self.rows + int(impossible[0]) + 1
        self._impossible += len(impossible)
        self._ll += float(weights @ logs)
        self._weight += float(weights.sum())

    def _scored_rows(self, data: Dataset) -> np.ndarray:
        assert self._scores
        labelled = self._scores.answered(data)
        self._unlabelled += int((~labelled).sum())
        return np.flatnonzero(labelled & (data.row_weights() > 0))

    def _add_predictions(self, data: Dataset, target: int) -> None:
        assert self._scores and self._propagator
        rows = self._scored_rows(data)
        for start in range(0, len(rows), step := self._propagator.batch_rows):
            part = data.take_rows(rows[start : start + step])
            evidence = part.codes.copy()
            evidence[target] = MISSING
            wanted = self._scores.wanted
            self._scores.add(self._propagator.posteriors(evidence, part.numbers, wanted), part)

    def _target_result(self, scores: TargetScores) -> dict[str, Any]:
        name = scores.variable.name
        if not scores.rows:
            kind = "number" if scores.wanted else "value"
            raise InputError(f"no row has a {kind} of the target {name!r} to score")
        if self._unlabelled:
            note(f"{name!r} is scored without the {self._unlabelled:,} rows that lack it")
        return {"target": name, **scores.result()}
