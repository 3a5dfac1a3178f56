"""What the numbers of binned variables add to inference, which otherwise sees only their bins."""

from collections.abc import Iterable

import numpy as np

from bncli.inference.findings import Numbers, observed
from bncli.inference.numbers import Binned
from bncli.model.bin_densities import BinDensities
from bncli.model.network import Network
from bncli.model.number_sampling import random_for, within_bins
from bncli.native.rng import Seed


class Bins:
    """The binned variables that have a measurement."""

    def __init__(self, network: Network) -> None:
        self._variables, self._cards = network.variables, network.cards
        self._measurements = {
            v: variable.measurement
            for v, variable in enumerate(network.variables)
            if variable.measurement and not variable.continuous
        }
        self.positions = list(self._measurements)
        self._made: dict[int, BinDensities] = {}

    def with_densities(self, logs: np.ndarray, codes: np.ndarray, numbers: Numbers) -> np.ndarray:
        """The log-probabilities of the rows' bins, plus the densities of their numbers in them."""
        for v in numbers:
            if v in self._measurements and self._measurements[v].density:
                x = observed(codes, numbers, v)
                logs = logs + np.where(np.isnan(x), 0, self._densities(v).log_density(x))
        return logs

    def posteriors(
        self, marginals: np.ndarray, codes: np.ndarray, numbers: Numbers, wanted: Iterable[int]
    ) -> dict[int, Binned]:
        starts, found = np.cumsum([0, *self._cards]), {}
        for v in self._measurements.keys() & wanted:
            own = marginals[:, starts[v] : starts[v + 1]]
            found[v] = Binned(self._densities(v), own, observed(codes, numbers, v))
        return found

    def drawn(self, codes: np.ndarray, numbers: Numbers, seed: Seed) -> dict[int, np.ndarray]:
        """The numbers, with a draw from the bin wherever there is none."""
        drawn = {}
        for v in self.positions:
            x = observed(codes, numbers, v)
            within = within_bins(self._variables[v], codes[v], random_for(seed, v))
            drawn[v] = np.where(np.isnan(x), within, x)
        return drawn

    def _densities(self, v: int) -> BinDensities:
        if v not in self._made:
            self._made[v] = BinDensities(self._variables[v])
        return self._made[v]
