"""The learner for a target of classes, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd

from bncli.api.estimator import ClassifierMixin, NetworkEstimator, multiclass, validation
from bncli.inference.decisions import likeliest_states
from bncli.model.variable import Variable
from bncli.tables.columns.labels import label_of


class Classifier(ClassifierMixin, NetworkEstimator):
    """`bncli.learn(target=...)` for scikit-learn. The parameters are keywords of `learn`.

    `X` is a DataFrame or an array, of text and numbers, in which None and NaN are unobserved; so
    by default is a label that training never met. After `fit`,
    `network_` is the `Network`. Its variables are named as the columns are, or x0, x1, ...; and its
    target as `y` is, or else "target".

    >>> import bncli
    >>> X = bncli.sample(bncli.read_network("asia"), 1000, seed=0)
    >>> y = X.pop("bronc") == "yes"
    >>> classifier = bncli.Classifier(max_size=100).fit(X, y)
    >>> classifier.classes_.tolist(), classifier.score(X, y) > 0.8
    ([False, True], True)
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Weights are as for `learn`. Rows with one label in `groups` are held out together."""
        frame, target, y = self._table(X, y)
        multiclass.check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        labels = tuple(label_of(value) or '""' for value in classes.tolist())
        frame[target] = pd.Categorical.from_codes(codes, labels)
        self._learn(frame, {target: Variable(target, labels)}, self.bins, sample_weight, groups)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """`[row, class]`, in the order of `classes_`: exact, given whichever inputs a row has."""
        validation.check_is_fitted(self)
        first = -len(self.classes_)
        return np.concatenate([part.marginals[:, first:].copy() for part in self._posteriors(X)])

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = likeliest_states(self.predict_proba(X))
        return self.classes_[likeliest]
