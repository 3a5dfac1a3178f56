"""The learner for a target, as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from bncli.api.learning import Edges, States, checked_options
from bncli.api.training import declared_states, training_data
from bncli.errors import InputError
from bncli.inference.decisions import likeliest_states
from bncli.inference.propagator import Propagator, batches
from bncli.learning.learn import learn
from bncli.learning.settings import settings_among
from bncli.progress import muted
from bncli.tables.cases import encode_cases
from bncli.tables.labels import label_of

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import validation
    from sklearn.utils.multiclass import check_classification_targets
except ImportError as error:
    raise ImportError("bncli.Classifier needs scikit-learn: pip install scikit-learn") from error


class Classifier(ClassifierMixin, BaseEstimator):
    """`bncli.learn(target=...)` for scikit-learn. The parameters are keywords of `learn`.

    `X` is a DataFrame or an array, of text and numbers, in which None and NaN are unobserved; so
    by default is a label that training never met. A sample weight counts rows. After `fit`,
    `network_` is the `Network`. Its variables are named as the columns are, or x0, x1, ...; and its
    target as `y` is, or else "target".

    >>> import bncli
    >>> X = bncli.sample(bncli.read_network("asia"), 1000, seed=0)
    >>> y = X.pop("bronc") == "yes"
    >>> classifier = bncli.Classifier(max_size=100).fit(X, y)
    >>> classifier.classes_.tolist(), classifier.score(X, y) > 0.8
    ([False, True], True)
    """

    def __init__(
        self,
        *,
        max_size: int | None = None,
        bins: int | str = "auto",
        edges: Edges | None = None,
        states: States | None = None,
        ignore: Sequence[str] = (),
        require: Sequence[tuple[str, str]] = (),
        forbid: Sequence[tuple[str, str]] = (),
        tiers: Sequence[Sequence[str]] = (),
        max_parents: int | None = None,
        max_family_size: int | None = None,
        time_limit: float | None = None,
        seed: int = 0,
        unknown: str = "missing",
    ) -> None:
        self.max_size, self.time_limit, self.seed = max_size, time_limit, seed
        self.bins, self.edges, self.states, self.ignore = bins, edges, states, ignore
        self.require, self.forbid, self.tiers = require, forbid, tiers
        self.max_parents, self.max_family_size = max_parents, max_family_size
        self.unknown = unknown

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the network. Returns the classifier itself."""
        name = getattr(y, "name", None)
        y = validation.validate_data(self, y=y)
        frame = self._frame(X, reset=True)
        validation.check_consistent_length(frame, y)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        target = _unused(name if isinstance(name, str) and name else "target", frame)
        labels = [label_of(value) or '""' for value in classes.tolist()]
        frame[target] = pd.Categorical.from_codes(codes, labels)
        columns = {key: getattr(self, key) for key in ("bins", "edges", "ignore")}
        columns["states"] = {**declared_states(self.states), target: labels}
        if sample_weight is not None:
            columns["weights"] = _unused("weight", frame)
            frame[columns["weights"]] = _weights(sample_weight, len(frame))
        options = checked_options(settings_among(self.get_params()) | {"target": target})
        with muted():  # a search over parameters would repeat which columns were cut
            data = training_data(frame, {}, options=options, **columns)
        learned = learn(data, options)
        if learned.interrupted:
            raise KeyboardInterrupt  # or a search over parameters would go on
        self.classes_, self.network_ = classes, learned.network
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """`[row, class]`, in the order of `classes_`: exact, given whichever inputs a row has."""
        validation.check_is_fitted(self)
        network = self.network_
        cases = encode_cases(self._frame(X, reset=False), network.variables, self.unknown)
        propagator, first = Propagator(network), -len(self.classes_)  # the target is last
        parts = (propagator.marginals(cases.codes[:, rows])[0] for rows in batches(cases))
        return np.concatenate([part[:, first:].copy() for part in parts])

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = likeliest_states(self.predict_proba(X))
        return self.classes_[likeliest]

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """The inputs under their variables' names, each column in its own type."""
        if not isinstance(X, pd.DataFrame) or X.empty:
            mixed = isinstance(X, list | tuple)  # numpy would make text of numbers and NaN alike
            cells = np.array(X, object) if mixed else X
            cells = validation.check_array(cells, dtype=None, ensure_all_finite=False)
        else:
            cells = X
        validation.validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{k}" for k in range(cells.shape[1])])
        return pd.DataFrame(cells).infer_objects().set_axis(names, axis=1).reset_index(drop=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _unused(name: str, frame: pd.DataFrame) -> str:
    while name in frame:
        name += "_"
    return name


def _weights(given: Any, rows: int) -> np.ndarray:
    weights = np.asarray(given, float)
    if weights.shape not in ((), (rows,)):
        raise InputError(f"sample_weight must have the shape ({rows},), not {weights.shape}")
    if not weights.any():
        raise InputError("every sample weight is zero")
    return np.broadcast_to(weights, rows)
