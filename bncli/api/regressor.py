"""The learner for a numeric target, as a scikit-learn estimator."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd

from bncli.api.estimator import NetworkEstimator, RegressorMixin, validation
from bncli.errors import InputError
from bncli.inference.numbers import NumberPosterior
from bncli.tables.columns.readings import Readings
from bncli.tables.encoding.binnings import AUTO
from bncli.tables.encoding.lookup import LARGEST
from bncli.tables.encoding.measurements import continuous_variable


class Regressor(RegressorMixin, NetworkEstimator):
    """`bncli.learn(target=...)` for scikit-learn, where the target is a number.

    The parameters, `X` and `network_` are as for `Classifier`. Numeric columns stay numbers, unless
    `bins` or `edges` ask for bins.

    >>> import bncli
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(100, 2))
    >>> regressor = bncli.Regressor().fit(X, X @ [3, 1] + random.normal(size=100) / 10)
    >>> regressor.predict([[1, 1], [1, None]]).round().tolist()
    [4.0, 3.0]
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Weights are as for `learn`. Rows with one label in `groups` are held out together."""
        frame, target, y = self._table(X, y, y_numeric=True)
        bins = None if self.bins == AUTO else self.bins
        # Left to itself, `learn` takes a few whole numbers for classes, and a counter for an ID.
        numeric = [] if bins or self.edges else frame.select_dtypes("number").columns
        inputs = [name for name in numeric if frame[name].nunique() > 2]
        frame[target] = y.astype(float)
        fixed = {
            name: continuous_variable(name, _readings(frame[name])) for name in (*inputs, target)
        }
        self._learn(frame, fixed, bins, sample_weight, groups)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The mean of each row's posterior: exact, given whichever inputs it has."""
        return np.concatenate([part.mean for part in self._numbers(X)])

    def predict_interval(self, X: Any, interval: float = 0.9) -> np.ndarray:
        """`[row, (low, high)]`: the central interval that has this probability."""
        if not 0 < interval < 1:
            raise InputError(f"interval must lie between 0 and 1, not {interval!r}")
        low, high = (1 - interval) / 2, (1 + interval) / 2
        return np.vstack([np.c_[p.quantile(low), p.quantile(high)] for p in self._numbers(X)])

    def _numbers(self, X: Any) -> Iterator[NumberPosterior]:
        validation.check_is_fitted(self)
        target = self.network_.visible[-1]
        return (part.numbers[target] for part in self._posteriors(X, [target]))


def _readings(column: pd.Series) -> Readings:
    """A number that is too large is refused later, with its place."""
    numbers = column.to_numpy(float, na_value=np.nan)
    return Readings(np.where(abs(numbers) <= LARGEST, numbers, np.nan), None)
