"""What is known of one case."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np


class Findings(NamedTuple):
    """A state or `MISSING` for each variable, and for some a log weight for each state."""

    codes: np.ndarray
    log_likelihoods: Mapping[int, np.ndarray] = MappingProxyType({})

    @property
    def variables(self) -> list[int]:
        """Those of which something is known."""
        return [*np.flatnonzero(self.codes >= 0).tolist(), *self.log_likelihoods]
