"""Drawing cases from a network."""

import pandas as pd

from bncli.api.arguments import check_count
from bncli.api.evidence import Evidence, EvidenceReader, Likelihoods
from bncli.model.dataset import Dataset
from bncli.model.network import Network, check_network
from bncli.model.sampling import forward_sample, hide
from bncli.progress import note
from bncli.tables.frames import decode


def sample(
    network: Network,
    rows: int,
    *,
    seed: int = 0,
    missing: float = 0.0,
    evidence: Evidence | None = None,
    likelihoods: Likelihoods | None = None,
) -> pd.DataFrame:
    """Independent cases, as a DataFrame of categoricals, and of numbers in their own precision.

    With `evidence` or `likelihoods`, as in `Engine.query`, they are drawn from the posterior,
    exactly. Each cell is blank with probability `missing`. Hidden variables get no column. The
    same seed gives the same cases. A model with a time gives one series, unless there are findings.

    >>> import bncli
    >>> cases = bncli.sample(bncli.read_network("asia"), 10_000, seed=0)
    >>> cases.shape, float(round((cases["smoke"] == "yes").mean(), 1))
    ((10000, 8), 0.5)
    """
    check_network(network)
    check_count("rows", rows)
    check_count("seed", seed)
    data = _cases(network, int(rows), int(seed), evidence, likelihoods)
    if network.hidden:
        data = data.take_variables(list(network.visible))
    frame = decode(hide(data, missing, int(seed)) if missing else data, bin_names=False)
    if data.times is None:
        return frame
    from bncli.api.series import time_columns

    return pd.concat([pd.DataFrame(time_columns(network, data.times), frame.index), frame], axis=1)


def _cases(
    network: Network,
    rows: int,
    seed: int,
    evidence: Evidence | None,
    likelihoods: Likelihoods | None,
) -> Dataset:
    """Each way of drawing is imported when it is used, as each has kernels of its own."""
    reader = EvidenceReader(network)
    if (findings := reader.findings(evidence, likelihoods)).variables:
        from bncli.inference.posterior import posterior_sample

        if network.series:
            note("given findings, these are separate rows without a past, and not a series")
        if (data := posterior_sample(network, findings, rows, seed)) is None:
            raise reader.impossible(findings)
        return data
    if network.series:
        from bncli.inference.filtering.simulation import simulate

        return simulate(network, rows, seed)
    return forward_sample(network, rows, seed)
