"""The posterior of a measurement, for each of many cases."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from bncli.model.bin_densities import BinDensities
from bncli.model.measurement import Measurement

# The ranked probability score is integrated between these quantiles, at this many points each.
_LEVELS = (1e-7, 1e-3, 0.03, 0.15, 0.3, 0.5, 0.7, 0.85, 0.97, 1 - 1e-3, 1 - 1e-7)
_POINTS = 6


class NumberPosterior(ABC):
    """Results are by row, in the data's units. Arguments are one number, or one for each row; the
    posterior of a single row takes any array.

    Where the variable may also be a word, they are given that it is a number, which has the
    probability `share`. A number that is `known` is a point. Impossible rows get NaN.
    """

    def __init__(self, known: np.ndarray, share: np.ndarray) -> None:
        self.known, self.share = known, share

    @cached_property
    def mean(self) -> np.ndarray:
        return np.where(np.isnan(self.known), self._moments[0], self.known)

    @cached_property
    def sd(self) -> np.ndarray:
        return np.where(np.isnan(self.known), self._moments[1], 0.0)

    def quantile(self, p: np.ndarray | float) -> np.ndarray:
        return self._at(p, self._quantile, lambda known, _: known)

    def prediction(
        self, interval: float, measurement: Measurement, crossed: np.ndarray | bool = False
    ) -> np.ndarray:
        """The mean, and the low and high ends of the central `interval`, in the column's sign."""
        ends = [self.quantile((1 + side * interval) / 2) for side in (-1, 1)]
        return measurement.signed(np.array([self.mean, *ends]), crossed)

    def cdf(self, x: np.ndarray | float) -> np.ndarray:
        """P(number <= x)."""
        return self._at(x, self._cdf, np.less_equal).clip(0, 1)

    def pdf(self, x: np.ndarray | float) -> np.ndarray:
        return self._at(x, self._pdf, lambda known, x: np.where(known == x, np.inf, 0))

    def crps(self, x: np.ndarray | float) -> np.ndarray:
        """The continuous ranked probability score of each row's true number, by quadrature."""
        cuts = np.array([self.quantile(level) for level in _LEVELS])
        within = np.clip(x, cuts[0], cuts[-1])
        # The score is the integral of (1 - F)², plus that of 2F - 1 up to the number.
        squares, slopes = self._integrals(cuts[:-1], cuts[1:])
        last = np.where(cuts <= within, cuts, cuts[0]).max(0)
        passed = (slopes * (cuts[1:] <= within)).sum(0) + self._integrals(last, within)[1]
        return abs(x - within) + (squares.sum(0) + passed).clip(0)

    def _integrals(self, starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nodes, weights = np.polynomial.legendre.leggauss(_POINTS)
        half = (stops - starts) / 2
        cdf = self.cdf(starts + np.multiply.outer(1 + nodes, half))
        return half * np.tensordot(weights, (1 - cdf) ** 2, 1), half * np.tensordot(
            weights, 2 * cdf - 1, 1
        )

    def _at(
        self,
        values: np.ndarray | float,
        of_blank: Callable[[np.ndarray, np.ndarray], np.ndarray],
        of_known: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> np.ndarray:
        rows, values = np.broadcast_arrays(np.arange(len(self.known)), np.asarray(values, float))
        out = np.where(np.isnan(self.known)[rows], np.nan, of_known(self.known[rows], values))
        blank = (np.isnan(self.known) & (self.share > 0))[rows] & ~np.isnan(values)
        out[blank] = of_blank(rows[blank], values[blank])
        return out

    @property
    @abstractmethod
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and deviation of each row that is not known."""

    @abstractmethod
    def _quantile(self, rows: np.ndarray, p: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _cdf(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _pdf(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray: ...


class Binned(NumberPosterior):
    """From `marginals[row, state]`: the bins, and then any words."""

    def __init__(self, densities: BinDensities, marginals: np.ndarray, known: np.ndarray) -> None:
        bins = marginals[:, : len(densities.means)]
        super().__init__(known, bins.sum(1).clip(max=1))
        with np.errstate(invalid="ignore"):
            self._densities, self._p = densities, bins / self.share[:, None]
        self._up_to = self._p.cumsum(1)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        means, variances = self._densities.means, self._densities.variances
        mean = self._p @ means
        return mean, np.sqrt((self._p * (variances + (means - mean[:, None]) ** 2)).sum(1))

    def _quantile(self, rows: np.ndarray, p: np.ndarray) -> np.ndarray:
        reached = p.clip(1e-300, self._up_to[rows, -1])
        bins = (self._up_to[rows] < reached[:, None]).sum(1)
        within = 1 - (self._up_to[rows, bins] - reached) / self._p[rows, bins]
        return self._densities.draw(bins, within.clip(0, 1))

    def _cdf(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        bins = np.searchsorted(self._densities.edges, x)
        above = (bins + 1 - self._densities.rank(x)).clip(0, 1)
        return self._up_to[rows, bins] - self._p[rows, bins] * above

    def _pdf(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        bins = np.searchsorted(self._densities.edges, x)
        return self._p[rows, bins] * np.exp(self._densities.log_density(x))
