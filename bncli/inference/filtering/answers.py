"""Posteriors of rows, from the engine or the Kalman filter, put together in one table."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bncli.inference.bins import Bins
from bncli.inference.filtering.past import Past
from bncli.inference.findings import observed
from bncli.inference.mixtures import Components, Mixture, joined
from bncli.inference.numbers import NumberPosterior
from bncli.inference.propagator import Posteriors, Propagator
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.network import Network
from bncli.model.series import Lagged
from bncli.model.unrolling import WIDE, Window, without_numbers

MOST_ENTRIES = 2_000_000


class Answers(NamedTuple):
    """For some rows. The marginals are as the engine lays them out."""

    marginals: np.ndarray
    log_evidence: np.ndarray
    components: dict[int, Components]  # of the wanted continuous variables


class WindowEngine:
    """Exact inference on rows whose past numbers are known.

    If the numbers depend on too many labels, it is not `whole`, and answers only about the labels.
    """

    def __init__(self, window: Window, wanted: Sequence[int], count: int) -> None:
        """The model has `count` variables, of which `wanted` are continuous."""
        self.whole = sum(block.size for block in window.network.blocks) <= MOST_ENTRIES
        window = window if self.whole else without_numbers(window)
        self._network, self._past, self._count = window.network, window.past, count
        self._own = len(window.network.names) - len(window.past)
        self._wanted, self._propagator = wanted, Propagator(window.network)
        self.variables, self.lags = np.array(window.past, int).reshape(-1, 2).T
        self.batch_rows = self._propagator.batch_rows
        roots = window.network.variables[self._own :]
        self._log_prior = -sum(
            np.log(2 * np.pi * WIDE) / 2 if root.continuous else np.log(root.card) for root in roots
        )

    def given(self, past: Past, readings: np.ndarray) -> list[Answers]:
        """For one case. Blank numbers in the past are taken to be their means."""
        return self.answers(
            readings[None], past.values[None, self.lags, self.variables], past.beliefs
        )

    def answers(
        self,
        readings: np.ndarray,
        past: np.ndarray,
        beliefs: Mapping[Lagged, np.ndarray] | None = None,
    ) -> list[Answers]:
        """For each row of the window in turn, from `readings[case, variable]` of all its rows and
        `past[case, root]`. A root that is NaN has its distribution in `beliefs`."""
        cells, beliefs = np.hstack([readings, past]).T, beliefs or {}
        numbers = {v: np.ascontiguousarray(cells[v]) for v in self._network.continuous}
        codes = np.where(np.isnan(cells), MISSING, cells)
        codes[list(numbers)] = np.where(np.isnan(cells[list(numbers)]), MISSING, 0)
        logs = {
            self._own + root: np.log(beliefs[cell].clip(1e-300))
            for root, cell in enumerate(self._past if beliefs else ())
            if cell in beliefs
        }
        propagator, scale = self._propagator.weighted(logs)
        firsts = range(0, self._own, self._count)
        wanted = [first + v for first in firsts for v in self._wanted]
        found = propagator.posteriors(codes.astype(CODE), numbers, wanted)
        width = sum(self._network.cards[: self._count])
        return [
            Answers(
                found.marginals[:, row * width : (row + 1) * width],
                found.log_evidence + scale - self._log_prior,
                {v: _components(found.numbers[first + v]) for v in self._wanted},
            )
            for row, first in enumerate(firsts)
        ]


def _components(posterior: NumberPosterior) -> Components:
    assert isinstance(posterior, Mixture)
    return posterior.components.packed()


def equal_mixture(means: np.ndarray, variances: np.ndarray) -> Components:
    """Of one row."""
    weights = np.full(len(means), 1 / len(means))
    return Components(np.array([0]), np.array([len(means)]), weights, means, variances)


def assembled(
    network: Network,
    data: Dataset,
    parts: list[tuple[np.ndarray, Answers]],
    wanted: Sequence[int],
    asked: np.ndarray | slice = slice(None),
) -> Posteriors:
    """For the `asked` rows of `data`, from parts that each name the rows that they answer."""
    order, data = (
        np.concatenate([rows for rows, _ in parts]).argsort()[asked],
        data.take_rows(asked),
    )
    marginals = np.concatenate([part.marginals for _, part in parts])[order]
    logs = np.concatenate([part.log_evidence for _, part in parts])[order]
    bins = Bins(network)
    numbers: dict[int, NumberPosterior] = {}
    numbers |= bins.posteriors(marginals, data.codes, data.numbers, wanted)
    for v in parts[0][1].components:
        starts, stops, *columns = joined([part.components[v] for _, part in parts])
        measurement, known = network.variables[v].measurement, observed(data.codes, data.numbers, v)
        assert measurement
        numbers[v] = Mixture(Components(starts[order], stops[order], *columns), measurement, known)
    return Posteriors(marginals, bins.with_densities(logs, data.codes, data.numbers), numbers)
