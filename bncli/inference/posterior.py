"""The posterior as a whole: as one table over some variables, or as a network over all."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bncli.graph.dag import weight
from bncli.inference.elimination import Elimination
from bncli.inference.findings import Findings
from bncli.inference.propagator import Propagator
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.number_sampling import rounded
from bncli.native.rng import Seed

# A kernel propagates this many entries while elimination's Python deals with one variable.
_ENTRIES_PER_VARIABLE = 3000


def joint_posterior(
    propagator: Propagator, targets: Sequence[int], findings: Findings
) -> np.ndarray | None:
    """P(targets | findings), with an axis for each target. None if the findings are impossible."""
    cards = propagator.network.cards
    free = [v for v in targets if findings.codes[v] == MISSING and cards[v] > 1]
    if weight(free, cards) * propagator.tree.size <= _ENTRIES_PER_VARIABLE * len(cards):
        logs = _state_by_state(propagator, free, findings)
    else:
        logs = Elimination(propagator.network, findings, kept=free).run()[0]
    if (peak := logs.max()) == -np.inf:
        return None
    joint = np.zeros([cards[v] for v in targets])
    place = tuple(slice(None) if v in free else max(findings.codes[v], 0) for v in targets)
    joint[place] = np.exp(logs - peak)
    return joint / joint.sum()


def _state_by_state(propagator: Propagator, free: list[int], findings: Findings) -> np.ndarray:
    """log P(joint state, findings), up to a constant, with each joint state as one case."""
    shape = [propagator.network.cards[v] for v in free]
    codes, numbers = findings.repeated(math.prod(shape))
    codes[free] = np.indices(shape).reshape(len(free), codes.shape[1])
    weighted = propagator.weighted(findings.log_likelihoods)[0]
    return weighted.log_evidence(codes, numbers).reshape(shape)


def posterior_sample(network: Network, findings: Findings, rows: int, seed: Seed) -> Dataset | None:
    """As `forward_sample`, given the findings. None if they are impossible."""
    from bncli.model.sampling import forward_sample  # its kernel is no part of a query

    if (posterior := posterior_network(network, findings)) is None:
        return None
    data, given = forward_sample(posterior, rows, seed), findings.repeated(rows)[1]
    numbers = dict(data.numbers)
    for block in network.blocks:
        if not given.keys().isdisjoint(block.members):
            from bncli.inference.gaussians import Gaussians  # a discrete model compiles none of it

            numbers |= Gaussians(network, block).draw(data.codes, given, seed)
    return replace(data, numbers={**rounded(replace(data, numbers=numbers)).numbers, **given})


def posterior_network(network: Network, findings: Findings) -> Network | None:
    """A network whose distribution is P(discrete variables | findings), or None if there is none.

    Each bucket gives its variable's table, given those eliminated later. Forward sampling from the
    result therefore rejects nothing, however unlikely the findings.
    """
    elimination = Elimination(network, findings)
    log_evidence, buckets = elimination.run(keep_sums=True)
    if log_evidence == -np.inf:
        return None
    parents, tables = list(network.parents), list(network.tables)
    for v, code in elimination.fixed.items():
        if not network.variables[v].continuous:
            parents[v], tables[v] = (), certain(code, network.cards[v])
    for bucket in buckets:
        v, *later = bucket.product.scope
        table = np.exp(np.moveaxis(bucket.relative(), 0, -1))
        table[bucket.message == -np.inf] = 1  # rows that are never reached
        parents[v], tables[v] = tuple(later), table / table.sum(-1, keepdims=True)
    return Network(network.variables, tuple(parents), tuple(tables), hidden=network.hidden)


def certain(code: int, states: int) -> np.ndarray:
    """The table of a variable without parents that is always in this state."""
    return (np.arange(states) == code).astype(float)
