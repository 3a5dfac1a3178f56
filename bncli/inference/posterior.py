"""The posterior as a whole: as one table over some variables, or as a network over all."""

from collections.abc import Sequence

import numpy as np

from bncli.inference.elimination import Elimination
from bncli.inference.findings import Findings
from bncli.model.network import Network


def joint_posterior(
    network: Network, targets: Sequence[int], findings: Findings
) -> np.ndarray | None:
    """P(targets | findings), with an axis for each target. None if the findings are impossible."""
    elimination = Elimination(network, findings, kept=targets)
    logs, _ = elimination.run()
    if (peak := logs.max()) == -np.inf:
        return None
    joint = np.zeros([network.cards[v] for v in targets])
    joint[tuple(elimination.fixed.get(v, slice(None)) for v in targets)] = np.exp(logs - peak)
    return joint / joint.sum()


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
