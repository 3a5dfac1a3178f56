"""The joint distributions that can be made of one predictor.

Given all inputs, the target should have the blend's logits; given one or none, the data's rates.
A small tree may not hold both, so the candidates go different lengths towards the first.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bncli.learning.deadline import Deadline
from bncli.learning.strategies.target.blend import blended
from bncli.learning.strategies.target.cliques import Cliques, Factors, Joint
from bncli.learning.strategies.target.evidence import counts_of
from bncli.learning.strategies.target.predictor import Predictor
from bncli.learning.strategies.target.rates import Holder, rates_of
from bncli.model.dataset import MISSING
from bncli.model.network import Network

_SWEEPS = 8  # for the inputs' marginals, and at most three times as many for the rates
_MOMENTUM = 0.75


class Recipe(NamedTuple):
    trust: float = 1.0  # in the blend's logits, as against the generative tables
    rounds: int = 0  # of bending the inputs' dependence until it explains the logits
    held: bool = True  # whether single findings are held to the data's rates
    naive: bool = False


NAIVE, UNBENT, LOOSE = Recipe(0.0, naive=True), Recipe(), Recipe(rounds=6, held=False)
CAUTIOUS = Recipe(0.3)  # for when there is no time to choose
RECIPES = NAIVE, Recipe(0.0), Recipe(0.1), CAUTIOUS, UNBENT, Recipe(1.0, 6), Recipe(1.0, 24), LOOSE


class Joints:
    """Once the deadline has passed, each step does the least that gives the right prior."""

    def __init__(self, predictor: Predictor, shares: np.ndarray, deadline: Deadline) -> None:
        self._predictor, self._shares, self._deadline = predictor, shares, deadline
        self._cliques = Cliques(graph := predictor.graph)
        self._target, self._arcs = graph.target, graph.arcs()
        self._prior = np.exp(predictor.logistic.log_prior)
        self._generative = [np.log(table.clip(1e-100)) for table in predictor.generative()]
        marginals = self._cliques.marginals(self._generative)
        self._states = [m.reshape(-1, m.shape[-1]).sum(0) for m in marginals]
        self._counts = {v: self._pair_counts(v) for v in graph.inputs()}
        self._rates = {v: rates_of(counts, self._states[v]) for v, counts in self._counts.items()}

    def network(self, recipe: Recipe) -> Network:
        hold = Holder(self._cliques, self._prior, self._rates if recipe.held else {})
        joint = self._bent(self._start(recipe), hold, recipe.rounds)
        tables = self._cliques.tables(hold(joint, 3 * _SWEEPS, self._deadline), self._arcs)
        order, variables = self._cliques.graph.order[::-1], self._predictor.data.variables
        return Network(variables, self._arcs, tuple(tables), order=tuple(order))

    def _start(self, recipe: Recipe) -> Joint:
        if recipe.naive:
            return self._cliques.product(self._naive_factors())
        if not recipe.trust:
            return self._generative
        return self._between(self._generative, self._discriminative, recipe.trust)

    @cached_property
    def _discriminative(self) -> Joint:
        """The blend's logits, with the inputs as the generative tables have them."""
        joint = self._cliques.product(blended(self._predictor, self._shares, self._target))
        for _ in range(_SWEEPS):
            joint = self._cliques.with_inputs_of(joint, self._generative, 1)
            if not self._deadline.allows():
                break
        return joint

    def _bent(self, joint: Joint, hold: Holder, rounds: int) -> Joint:
        """Alternating projections, on the joints with the rates and on those with the logits."""
        last = joint
        for done in range(rounds):
            if not self._deadline.allows():
                break
            held = hold(joint, 1 if done else _SWEEPS, self._deadline)
            new = self._cliques.with_inputs_of(joint, held, 1)
            joint, last = self._between(last, new, 1 + _MOMENTUM), new
        return joint

    def _between(self, first: Joint, second: Joint, share: float) -> Joint:
        logs = [a + share * (b - a) for a, b in zip(first, second, strict=True)]
        return self._cliques.product([], logs)

    def _naive_factors(self) -> Factors:
        factors: Factors = [((self._target,), np.log(self._prior))]
        for v, shares in enumerate(self._states):
            if v in self._counts:
                counts = self._counts[v] + 1
                factors.append(((v, self._target), np.log(counts / counts.sum(0))))
            elif v != self._target:
                factors.append(((v,), np.log(shares)))
        return factors

    def _pair_counts(self, v: int) -> np.ndarray:
        """With blanks drawn, but worth only the rows that have the input."""
        rows = self._predictor.labelled
        counts = counts_of(self._predictor.logistic.data, (v, self._target))
        return counts * (rows.row_weights() @ (rows.codes[v] != MISSING)) / max(counts.sum(), 1e-12)
