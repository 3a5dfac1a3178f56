"""From a posterior to the state that is predicted."""

import numpy as np

from bncli.model.dataset import MISSING

# Two junction trees round differently, and must still predict the same state.
TIE = 1e-9


def likeliest_states(posteriors: np.ndarray) -> np.ndarray:
    """The likeliest state along the last axis: the earliest of those within `TIE` of the best.

    Impossible evidence, whose posterior is NaN, gives `MISSING`.
    """
    best = posteriors >= posteriors.max(-1, keepdims=True) - TIE
    return np.where(best.any(-1), best.argmax(-1), MISSING)
