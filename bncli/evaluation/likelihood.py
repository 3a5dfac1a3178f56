"""The likelihood of rows under a network."""

from bncli.inference.propagator import log_probabilities
from bncli.model.dataset import Dataset
from bncli.model.network import Network


def held_out_ll(network: Network, data: Dataset) -> float:
    """The mean log-probability of a case's observed cells, in nats."""
    logs, weights = log_probabilities(network, data.codes, data.numbers), data.row_weights()
    return float(logs[weights > 0] @ weights[weights > 0] / data.total_weight)
