"""Holding a joint to the data: the target's frequencies, and its rates given one finding."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bncli.learning.deadline import Deadline
from bncli.learning.strategies.target.cliques import Cliques, Joint, spread, summed_to
from bncli.learning.strategies.target.evidence import dependence

# Standard errors. The rates of an input that may be mere noise are followed less closely.
_NEAR, _FAR = 1.5, 2.5
_TOLERANCE = 1e-3  # of a rate
_CLIPS = 3  # since the rates of many classes must be scaled back to a sum of 1


class Rates(NamedTuple):
    """Of one input. Each array is `[state, class]`, or broadcasts to that."""

    shares: np.ndarray  # of the states
    low: np.ndarray
    high: np.ndarray

    def nearest(self, pair: np.ndarray) -> np.ndarray:
        """The marginal of input and target that is near `pair`, and within these bounds."""
        rates = pair / pair.sum(1, keepdims=True)
        for _ in range(_CLIPS):
            rates = rates.clip(self.low, self.high)
            rates /= rates.sum(1, keepdims=True)
        return self.shares * rates


def rates_of(counts: np.ndarray, shares: np.ndarray) -> Rates:
    """Wilson's intervals, which need no smoothing where a count is zero."""
    z = _NEAR if dependence(counts) > 0 else _FAR
    rows = counts.sum(1, keepdims=True)
    half = z * np.sqrt(counts * (1 - counts / rows.clip(1e-12)) + z * z / 4)
    low, high = ((counts + z * z / 2 + side) / (rows + z * z) for side in (-half, half))
    return Rates(shares[:, None], low, high)


class Holder:
    """Finds a factor over each pair (input, target), and keeps them to start the next call from."""

    def __init__(self, cliques: Cliques, prior: np.ndarray, rates: Mapping[int, Rates]) -> None:
        self._cliques, self._prior, self._rates = cliques, prior, rates
        self._target = cliques.graph.target
        self._factors = {(v, self._target): np.ones(each.low.shape) for v, each in rates.items()}
        self._intercept = np.ones(len(prior))
        self._error = 0.0

    def __call__(self, joint: Joint, sweeps: int, deadline: Deadline) -> Joint:
        """The prior is exact after any number of sweeps, and at least one is made."""
        factors = [*self._factors.items(), ((self._target,), self._intercept)]
        joint = self._cliques.product([(scope, np.log(f)) for scope, f in factors], joint)
        for _ in range(sweeps):
            self._error = 0.0
            joint = self._cliques.sweep(joint, self._scale)
            if self._error < _TOLERANCE or not deadline.allows():
                break
        return joint

    def _scale(self, v: int, marginal: np.ndarray) -> np.ndarray:
        family, target = self._cliques.families[v], self._target
        if target not in family:
            return marginal
        for u in self._rates.keys() & (family if v == target else (v,)):
            pair = summed_to(marginal, family, (u, target))
            free = pair / self._factors[u, target]  # so that a needless push is taken back
            wanted = self._rates[u].nearest(free)
            self._factors[u, target] = wanted / free
            self._error = max(self._error, (abs(wanted - pair) / self._rates[u].shares).max())
            marginal = marginal * spread(wanted / pair, (u, target), family)
        change = self._prior / summed_to(marginal, family, (target,))
        self._intercept *= change
        return marginal * spread(change, (target,), family)
