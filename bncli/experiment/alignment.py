"""Matching a network to the variables of an experiment's data, which lack its hidden ones."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from bncli.errors import InputError, listing
from bncli.graph.dag import Dag
from bncli.inference.propagator import with_hidden_blank
from bncli.model.arcs import dag_over, visible_arcs
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.variable import Variable


def aligned(
    network: Network,
    variables: Sequence[Variable],
    both: str,
    remedy: str,
    hidden: Collection[str] = (),
) -> Network:
    """The network with these variables first, and their states in this order.

    Its other variables must be hidden, or among `hidden`. For a refusal, `both` names the two
    sides, and `remedy` says what to do about states that differ.
    """
    names = [variable.name for variable in variables]
    further = [name for name in network.names if name not in names]
    odd = (set(names) - set(network.names)) | (set(further) - {*network.hidden, *hidden})
    if odd:
        raise InputError(f"{both} do not both have {listing(sorted(odd))}")
    source = [network.names.index(name) for name in (*names, *further)]
    target = {old: new for new, old in enumerate(source)}
    variables = [*variables, *(network.variables[old] for old in source[len(names) :])]
    states = {}
    for old, variable in zip(source, variables, strict=True):
        theirs = network.variables[old].states
        if odd := set(theirs) ^ set(variable.states):
            raise InputError(
                f"{both} do not both give {variable.name!r} the states {listing(sorted(odd))}; "
                + remedy
            )
        states[old] = [theirs.index(state) for state in variable.states]
    families = [(*network.parents[v], v) for v in source]
    return Network(
        tuple(variables),
        tuple(tuple(target[u] for u in family[:-1]) for family in families),
        tuple(network.tables[f[-1]][np.ix_(*(states[u] for u in f))] for f in families),
        network.name,
        network.order and tuple(target[old] for old in network.order),
        network.learned,
        tuple(further),
        network.target,
    )


def with_hidden(data: Dataset, network: Network) -> Dataset:
    """Cases of the network's visible variables, with a blank column for each hidden one."""
    return replace(data, variables=network.variables, codes=with_hidden_blank(network, data.codes))


def visible_marginals(marginals: np.ndarray, network: Network) -> np.ndarray:
    """A propagator's marginals without those of the hidden variables, in the same layout."""
    if not network.hidden:
        return marginals
    visible = np.repeat([name not in network.hidden for name in network.names], network.cards)
    return marginals.T[visible].T


def visible_parents(network: Network) -> Dag:
    names = [network.names[v] for v in network.visible]
    return dag_over(names, visible_arcs(network.arcs, network.hidden))
