"""Setting rows aside to test on."""

from dataclasses import replace

import numpy as np

from bncli.errors import InputError
from bncli.inference.propagator import log_probabilities
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.spelling import spelled

TEST_SHARE = 0.2


def held_out_rows(rows: int, seed: int) -> np.ndarray:
    """A mask of a random fifth of the rows."""
    return np.random.default_rng(seed).permutation(rows) < int(TEST_SHARE * rows)


def split_copies(data: Dataset, held: np.ndarray, seed: int) -> tuple[Dataset, Dataset]:
    """Training and test data. A row of weight 3 is three rows, which may go separate ways."""
    if data.weights is None:
        parts = data.take_rows(~held), data.take_rows(held)
    else:
        further = np.ceil(data.weights - 1).clip(0, 2**62)  # copies after the one that `held` sends
        drawn = np.random.default_rng([seed, 1]).binomial(further.astype(np.int64), TEST_SHARE)
        tested = drawn + held * (data.weights - further)
        parts = _weighted(data, data.weights - tested), _weighted(data, tested)
    if not all(part.total_weight > 0 for part in parts):
        raise InputError(
            f"there are too few rows to hold a fifth of them out; give {spelled('test')}"
        )
    return parts


def _weighted(data: Dataset, weights: np.ndarray) -> Dataset:
    return replace(data, weights=weights).take_rows(weights > 0)


def held_out_ll(network: Network, data: Dataset) -> float:
    """The mean log-probability of a case's observed cells, in nats."""
    logs = log_probabilities(network, data.codes)
    weights = data.row_weights()
    return float((logs[weights > 0] * weights[weights > 0]).sum() / data.total_weight)
