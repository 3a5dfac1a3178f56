"""Setting variables from outside, as against observing them."""

from dataclasses import replace

from bncli.api.evidence import Evidence, EvidenceReader
from bncli.inference.posterior import certain
from bncli.model.network import Network, check_network
from bncli.progress import note


def intervene(network: Network, settings: Evidence) -> Network:
    """A copy in which each of these variables has lost its parents and is certain of its state.

    This is Pearl's do-operator. Its answers mean something only if the arcs are causes, which a
    network learned from data does not promise.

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
    parents, tables = list(network.parents), list(network.tables)
    for v in findings.variables:
        parents[v], tables[v] = (), certain(findings.codes[v], network.cards[v])
    return replace(network, parents=tuple(parents), tables=tuple(tables), learned={})
