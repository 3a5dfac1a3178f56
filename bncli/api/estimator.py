"""What the scikit-learn estimators share: their parameters, and the way to and from a network."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bncli.api.learning import checked_options
from bncli.api.training import Edges, States, declared_states, training_data
from bncli.errors import InputError
from bncli.inference.propagator import Posteriors, Propagator, batches
from bncli.learning.options.settings import settings_among
from bncli.learning.pipeline import learn
from bncli.model.variable import Variable
from bncli.progress import muted
from bncli.tables.encoding.cases import encode_cases

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import multiclass, validation
except ImportError as error:
    raise ImportError("bncli's estimators need scikit-learn: pip install scikit-learn") from error

__all__ = ["ClassifierMixin", "NetworkEstimator", "RegressorMixin", "multiclass", "validation"]


class NetworkEstimator(BaseEstimator):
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

    def _table(self, X: Any, y: Any, **checks: bool) -> tuple[pd.DataFrame, str, np.ndarray]:
        """The inputs, a name for the target that none of them has, and its values."""
        name = getattr(y, "name", None)
        y = validation.validate_data(self, y=y, **checks)
        frame = self._frame(X, reset=True)
        validation.check_consistent_length(frame, y)
        return frame, _unused(name if isinstance(name, str) and name else "target", frame), y

    def _learn(
        self,
        frame: pd.DataFrame,
        fixed: Mapping[str, Variable],
        bins: Any,
        weights: Any,
        groups: Any,
    ) -> None:
        """The last column is the target. The user's `states` go before the `fixed` variables."""
        target = frame.columns[-1]
        settings = settings_among(self.get_params()) | {"target": target}
        columns = {"bins": bins, "edges": self.edges, "ignore": self.ignore}
        columns["states"] = {**fixed, **declared_states(self.states), target: fixed[target]}
        if weights is not None:
            columns["weights"] = _unused("weight", frame)
            frame[columns["weights"]] = _weights(weights, len(frame))
        if groups is not None:
            validation.check_consistent_length(frame, groups)
            settings["group"] = _unused("group", frame)
            frame[settings["group"]] = validation.column_or_1d(groups)
        options = checked_options(settings)
        with muted():  # a search over parameters would repeat which columns were cut
            data = training_data(frame, {}, options=options, **columns)
        network = learn(data, options)
        if network.learned.get("interrupted"):
            raise KeyboardInterrupt  # or a search over parameters would go on
        self.network_ = network

    def _posteriors(self, X: Any, wanted: Sequence[int] = ()) -> Iterator[Posteriors]:
        """Of batches of rows. The target is the last of the variables that are not hidden."""
        network = self.network_
        cases = encode_cases(self._frame(X, reset=False), network.variables, self.unknown)
        propagator = Propagator(network)
        for rows in map(cases.take_rows, batches(cases)):
            yield propagator.posteriors(rows.codes, rows.numbers, wanted)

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
