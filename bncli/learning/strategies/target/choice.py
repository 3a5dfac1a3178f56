"""Choosing among joints by their log-loss on held-out rows, with some of the inputs hidden."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bncli.inference.propagator import Propagator, batches
from bncli.learning.strategies.target.joints import LOOSE, NAIVE, RECIPES, Recipe
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network

HIDDEN = 0.0, 0.4, 0.8  # the shares of the inputs that are hidden

_LEAST_CASES = 400  # fewer rows are hidden in several ways each
_ROWS_FOR_ALL = 15  # held-out rows that are too few to rule any recipe out
_PENALTY = 20.0  # on what a joint loses to the prior or naive Bayes, beyond one standard error
_LEAST_KEPT = 0.5  # of the gain over the prior, for holding the rates to be worth its cost


class Masked:
    """Held-out rows, which all have the target, under each share of `HIDDEN`."""

    def __init__(self, rows: Dataset, target: int, seed: int) -> None:
        self._target, self._answers = target, rows.codes[target]
        random, self._cases = np.random.default_rng(seed), []
        for share in HIDDEN:
            codes = np.tile(rows.codes, -(-_LEAST_CASES // rows.rows) if share else 1)
            codes[random.random(codes.shape, np.float32) < share] = codes[target] = MISSING
            self._cases.append(Dataset(rows.variables, codes))

    def losses(self, network: Network) -> np.ndarray:
        """`[share hidden, row]`."""
        propagator, first = Propagator(network), sum(network.cards[: self._target])
        losses = []
        for cases in self._cases:
            true, p = first + np.resize(self._answers, cases.rows).astype(int), np.empty(cases.rows)
            for rows in batches(cases):
                marginals = propagator.marginals(cases.codes[:, rows])[0]
                p[rows] = marginals[np.arange(len(marginals)), true[rows]]
            losses.append(-np.log(p.clip(2.0**-52)).reshape(-1, len(self._answers)).mean(0))
        return np.array(losses)


class Trial(NamedTuple):
    """The losses of held-out rows, which are along the last axis."""

    recipes: Mapping[Recipe, np.ndarray]
    prior: np.ndarray
    weights: np.ndarray

    def mean(self, losses: np.ndarray) -> np.ndarray:
        return np.average(losses, -1, self.weights)

    def best(self) -> Recipe:
        return self.contenders(_LEAST_KEPT)[0]

    def contenders(self, least_kept: float = 0.75) -> list[Recipe]:
        """The recipes worth trying on further rows, best first: fewer, the more have been seen."""
        gains = {recipe: self._gain(losses) for recipe, losses in self.recipes.items()}
        loose = gains.pop(LOOSE, -math.inf)
        count = max(math.ceil(len(RECIPES) * math.sqrt(_ROWS_FOR_ALL / self.weights.sum())), 2)
        held = sorted(gains, key=gains.__getitem__, reverse=True)[:count]
        needs_loose = gains[held[0]] < min(loose, least_kept * loose)
        return list(dict.fromkeys([LOOSE] * needs_loose + held + [NAIVE]))

    def _gain(self, losses: np.ndarray) -> float:
        excess = sum(self._excess(losses - rival) for rival in (self.prior, self.recipes[NAIVE]))
        return float(self.mean(self.prior - losses).sum() - _PENALTY * excess)

    def _excess(self, differences: np.ndarray) -> float:
        means = self.mean(differences)
        errors = np.sqrt(self.mean((differences - means[:, None]) ** 2) / self.weights.sum())
        return float((means - errors).clip(0).sum())


def together(trials: Sequence[Trial]) -> Trial:
    recipes, priors, weights = zip(*trials, strict=True)
    losses = {recipe: np.hstack([each[recipe] for each in recipes]) for recipe in recipes[-1]}
    return Trial(losses, np.hstack(priors), np.hstack(weights))
