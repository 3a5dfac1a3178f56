"""The same network, with its variables and states in another order."""

from collections.abc import Sequence

import numpy as np

from bncli.model.experience import Experience
from bncli.model.network import Network
from bncli.model.variable import Variable


def alike(a: Variable, b: Variable) -> bool:
    """Whether the two have the same states, in any order, and the same bins."""
    return set(a.states) == set(b.states) and (
        a.edges is None or b.edges is None or (a.edges, a.states) == (b.edges, b.states)
    )


def aligned(network: Network, variables: Sequence[Variable]) -> Network:
    """Its namesakes of `variables`, which must be alike, come first and have their states' order.

    A table's parents keep their order.
    """
    positions = {name: v for v, name in enumerate(network.names)}
    models = {positions[variable.name]: variable for variable in variables}
    old = [*models, *(v for v in positions.values() if v not in models)]
    new = {v: place for place, v in enumerate(old)}
    changed = {
        v: model for v, model in models.items() if model.states != network.variables[v].states
    }

    def rearranged(array: np.ndarray, axes: Sequence[int]) -> np.ndarray:
        for axis, u in enumerate(u for u in axes if not network.variables[u].continuous):
            if u in changed:
                codes = {state: code for code, state in enumerate(network.variables[u].states)}
                array = array.take([codes[state] for state in changed[u].states], axis)
        return array

    if (experience := network.experience) is not None:
        totals = tuple(rearranged(experience.totals[v], network.parents[v]) for v in old)
        experience = Experience(totals, experience.rows, experience.pseudo_count)
    return Network(
        tuple(changed.get(v, network.variables[v]) for v in old),
        tuple(tuple(new[u] for u in network.parents[v]) for v in old),
        tuple(rearranged(network.tables[v], (*network.parents[v], v)) for v in old),
        network.name,
        network.order and tuple(new[v] for v in network.order),
        hidden=network.hidden,
        target=network.target,
        experience=experience,
    )
