"""Drawing cases from a network."""

import pandas as pd

from bncli.api.arguments import check_count
from bncli.api.evidence import Evidence, EvidenceReader
from bncli.model.network import Network, check_network
from bncli.model.sampling import forward_sample, hide
from bncli.tables.frames import decode


def sample(
    network: Network,
    rows: int,
    *,
    seed: int = 0,
    missing: float = 0.0,
    evidence: Evidence | None = None,
) -> pd.DataFrame:
    """Independent cases, as a DataFrame of categoricals.

    With `evidence` they are drawn from the posterior, exactly. Each cell is blank with probability
    `missing`. Hidden variables get no column. The same seed gives the same cases.

    >>> import bncli
    >>> cases = bncli.sample(bncli.read_network("asia"), 10_000, seed=0)
    >>> cases.shape, float(round((cases["smoke"] == "yes").mean(), 1))
    ((10000, 8), 0.5)
    """
    check_network(network)
    check_count("rows", rows)
    check_count("seed", seed)
    data = forward_sample(_given(network, evidence), int(rows), int(seed))
    if network.hidden:
        data = data.take_variables(list(network.visible))
    return decode(hide(data, missing, int(seed)) if missing else data)


def _given(network: Network, evidence: Evidence | None) -> Network:
    reader = EvidenceReader(network)
    if not (findings := reader.findings(evidence)).variables:
        return network
    from bncli.inference.posterior import posterior_network  # plain sampling needs no inference

    if (posterior := posterior_network(network, findings)) is None:
        raise reader.impossible(findings)
    return posterior
