"""The posteriors of many cases, as a DataFrame."""

import numpy as np
import pandas as pd

from bncli.inference.propagator import Propagator
from bncli.model.dataset import Dataset

_MOMENTS = ("mean", "sd")  # the columns of a continuous variable


class MarginalFrames:
    def __init__(self, propagator: Propagator) -> None:
        self._propagator, network = propagator, propagator.network
        self._continuous = [v for v in network.continuous if v in network.visible]
        headings = [network.variables[v].states or _MOMENTS for v in network.visible]
        # Levels in the model's order count as sorted, which spares pandas' warning on lookup.
        states, levels = pd.Index([h for some in headings for h in some], dtype=str).factorize()
        codes = [np.repeat(np.arange(len(headings)), list(map(len, headings))), states]
        names = [network.names[v] for v in network.visible]
        self._columns = pd.MultiIndex([names, levels], codes, names=["variable", "state"])

    def of(self, data: Dataset, index: pd.Index) -> pd.DataFrame:
        network = self._propagator.network
        values, _, numbers = self._propagator.posteriors(data.codes, data.numbers, self._continuous)
        if network.hidden or network.continuous:
            parts = np.split(values, np.cumsum(network.cards)[:-1], 1)
            for v, number in numbers.items():
                parts[v] = np.column_stack([number.mean, number.sd])
            values = np.hstack([parts[v] for v in network.visible])
        return pd.DataFrame(values, index, self._columns.copy(), copy=False)
