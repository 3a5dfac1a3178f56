"""Setting variables from outside, as against observing them."""

from dataclasses import replace

import numpy as np

from bncli.api.evidence import Evidence, EvidenceReader
from bncli.api.numbers import NO_VARIANCE, treated_as_number
from bncli.inference.posterior import certain
from bncli.model.measurement import Measurement
from bncli.model.network import Network, check_network
from bncli.model.variable import Variable
from bncli.progress import note

_CERTAIN = np.array(1e18)  # the experience of a variable that is set


def intervene(network: Network, settings: Evidence) -> Network:
    """A copy in which each of these variables has lost its parents and is certain of its value.

    This is Pearl's do-operator. Its answers mean something only if the arcs are causes, which a
    network learned from data does not promise. Of a model with a time, one row is left.

    >>> import bncli
    >>> asia = bncli.read_network("asia")
    >>> seen = bncli.Engine(asia).query({"lung": "yes"})
    >>> forced = bncli.Engine(bncli.intervene(asia, {"lung": "yes"})).query()
    >>> [round(answer.marginals["smoke"]["yes"], 2) for answer in (seen, forced)]
    [0.91, 0.5]
    """
    check_network(network)
    findings = EvidenceReader(network).findings(settings)
    if not findings.variables:
        return network
    note(
        "an intervention means something only if the arcs are causes, "
        "which a learned network does not promise"
    )
    if network.series:
        note("an intervention leaves one row without a past, and not a series")
    network = replace(network, learned={}, series=None)
    for v in findings.variables:
        code = int(findings.codes[v])
        if v in findings.numbers and treated_as_number(network.variables[v]):
            network = _set_to_number(network, v, code, findings.numbers[v])
        else:
            network = _set_to_state(network, v, code)
    return network


def _set_to_state(network: Network, v: int, code: int) -> Network:
    parents, tables = list(network.parents), list(network.tables)
    parents[v], tables[v] = (), certain(code, network.cards[v])
    if (known := network.experience) is not None:
        known = replace(known, totals=(*known.totals[:v], _CERTAIN, *known.totals[v + 1 :]))
    return replace(network, parents=tuple(parents), tables=tuple(tables), experience=known)


def _set_to_number(network: Network, v: int, code: int, x: float) -> Network:
    """The number goes into the children's tables, and the variable is left as a constant."""
    variables, parents, tables = (
        list(network.variables),
        list(network.parents),
        list(network.tables),
    )
    for child, family in enumerate(network.parents):
        if v in family:
            parents[child] = tuple(u for u in family if u != v)
            tables[child] = _table_given(network, child, v, code, x)
    exact = Measurement(resolution=float(x.is_integer()), low=x, high=x)
    variables[v] = Variable(network.names[v], (), measurement=exact)
    parents[v], tables[v] = (), np.array([x, NO_VARIANCE])
    return replace(
        network,
        variables=tuple(variables),
        parents=tuple(parents),
        tables=tuple(tables),
        experience=None,
    )


def _table_given(network: Network, child: int, v: int, code: int, x: float) -> np.ndarray:
    parent, table = network.variables[v], network.tables[child]
    alike = [
        u for u in network.parents[child] if network.variables[u].continuous == parent.continuous
    ]
    if not parent.continuous:
        return table.take(code, alike.index(v))
    assert parent.measurement
    slope = 1 + alike.index(v)
    given = np.delete(table, slope, -1)
    given[..., 0] += table[..., slope] * parent.measurement.warped(np.array(x))
    return given
