"""Fitting probability tables to a given graph: one module for each estimator, and EM."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

Tables = Sequence[np.ndarray]  # of counts or probabilities, shaped as in a `Network`


class Estimate(NamedTuple):
    tables: Tables
    log_prior: float  # up to a constant


# Tables from counts. It may keep its last answer as a start for the next.
Estimator = Callable[[Tables], Estimate]
