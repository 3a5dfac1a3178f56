"""The Kullback-Leibler divergence between two networks over the same variables and states."""

import math
from typing import NamedTuple

import numpy as np

from bncli.graph.dag import weight
from bncli.inference.findings import Findings
from bncli.inference.posterior import joint_posterior
from bncli.inference.propagator import Propagator, log_probabilities
from bncli.model.dataset import CODE, MISSING
from bncli.model.network import Network, junction_tree
from bncli.model.sampling import forward_sample

_MOST_EXACT = 3e8  # entries propagated
_MOST_ENTRIES = 1e7  # of the tree
_SAMPLED_ROWS = 20_000


class Divergence(NamedTuple):
    nats: float  # infinite if the model rules out what the truth allows
    standard_error: float | None = None  # None if it is exact


def divergence(truth: Network, model: Network) -> Divergence:
    """E log(truth / model) under the truth.

    The visible variables come first in both, in one order, as do their states. A binned variable
    counts by its bins.
    """
    if truth.hidden or model.hidden or truth.blocks:
        return _sampled(truth, model)
    others = [v for v, own in enumerate(truth.parents) if set(own) != set(model.parents[v])]
    cases = 1 + sum(weight((*model.parents[v], v), truth.cards) for v in others)
    size = junction_tree(truth).size
    if size > _MOST_ENTRIES or cases * size > _MOST_EXACT:
        return _sampled(truth, model)
    return Divergence(_exact(truth, model))


def family_joints(propagator: Propagator) -> list[np.ndarray]:
    """P(parents, variable) for each variable, in the shape of its table."""
    tables = propagator.network.tables
    cells = propagator.family_posteriors(np.full((len(tables), 1), MISSING, CODE))
    parts = np.split(cells, np.cumsum([table.size for table in tables])[:-1])
    return [part.reshape(table.shape) for part, table in zip(parts, tables, strict=True)]


def _exact(truth: Network, model: Network) -> float:
    """Each network's log-probability is a sum over its own families."""
    propagator, nothing = Propagator(truth), Findings(np.full(len(truth.names), MISSING, CODE))
    total = 0.0
    for v, own in enumerate(family_joints(propagator)):
        family, other = [*truth.parents[v], v], [*model.parents[v], v]
        if set(family) == set(other):
            joint = own.transpose([family.index(u) for u in other])
        else:
            joint = np.asarray(joint_posterior(propagator, other, nothing))
        total += _expected_log(own, truth.tables[v]) - _expected_log(joint, model.tables[v])
    return total if total > 1e-12 else 0.0  # less is rounding


def _expected_log(joint: np.ndarray, table: np.ndarray) -> float:
    with np.errstate(divide="ignore"):
        return float(joint[joint > 0] @ np.log(table[joint > 0]))


def _sampled(truth: Network, model: Network) -> Divergence:
    data = forward_sample(truth, _SAMPLED_ROWS, 0).take_variables(list(truth.visible))
    numbers = {v: x for v, x in data.numbers.items() if data.variables[v].continuous}
    ratios = log_probabilities(truth, data.codes, numbers)
    ratios -= log_probabilities(model, data.codes, numbers)
    if not np.isfinite(ratios).all():
        return Divergence(math.inf)
    return Divergence(max(float(ratios.mean()), 0.0), float(ratios.std()) / math.sqrt(data.rows))
