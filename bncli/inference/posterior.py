"""The posterior as a whole: as one table over some variables, or as a network over all."""

import math
from collections.abc import Sequence

import numpy as np

from bncli.graph.dag import weight
from bncli.inference.elimination import Elimination
from bncli.inference.findings import Findings
from bncli.inference.propagator import Propagator
from bncli.model.dataset import MISSING
from bncli.model.network import Network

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
    codes = findings.codes[:, None].repeat(math.prod(shape), 1)
    codes[free] = np.indices(shape).reshape(len(free), codes.shape[1])
    return propagator.weighted(findings.log_likelihoods)[0].log_evidence(codes).reshape(shape)


def posterior_network(network: Network, findings: Findings) -> Network | None:
    """A network whose distribution is P(all variables | findings), or None if there is none.

    Each bucket gives its variable's table, given those eliminated later. Forward sampling from the
    result therefore rejects nothing, however unlikely the findings.
    """
    elimination = Elimination(network, findings)
    log_evidence, buckets = elimination.run(keep_sums=True)
    if log_evidence == -np.inf:
        return None
    parents, tables = list(network.parents), list(network.tables)
    for v, code in elimination.fixed.items():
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
