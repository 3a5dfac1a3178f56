"""Why a posterior is what it is, and what to observe next."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bncli.api.arguments import check_count
from bncli.api.evidence import Evidence, EvidenceReader
from bncli.errors import InputError
from bncli.inference.attribution import mutual_information, shapley_values
from bncli.inference.decisions import TIE, likeliest_states
from bncli.inference.propagator import Propagator
from bncli.model.dataset import MISSING
from bncli.model.network import Network, check_network
from bncli.progress import Progress, silent


def explain(
    network: Network,
    target: str,
    evidence: Evidence | None = None,
    *,
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, Any]:
    """How much each finding moved the target, and which other variable would tell most.

    `state` is the target's likeliest, and `prior` and `posterior` are its probabilities. The
    `contributions` of the findings are Shapley values, which add up to the difference. Beyond 14
    findings they are sampled, and have `standard_errors`; otherwise that is None. `next` gives
    each unobserved variable's mutual information with the target, in bits. The largest come first.

    >>> import bncli
    >>> why = bncli.explain(bncli.read_network("asia"), "lung", {"smoke": "yes", "xray": "yes"})
    >>> why["state"], round(why["prior"], 3), round(why["posterior"], 3)
    ('yes', 0.055, 0.646)
    >>> {name: round(value, 3) for name, value in why["contributions"].items()}
    {'xray': 0.49, 'smoke': 0.101}
    >>> list(why["next"])[0]
    'either'
    """
    check_network(network)
    check_count("seed", seed)
    if not isinstance(target, str):
        raise InputError(f"the target is the name of one variable, not {target!r}")
    reader = EvidenceReader(network)
    v, findings = reader.position(target), reader.findings(evidence)
    case, names = findings.codes, network.names
    if case[v] != MISSING:
        raise InputError(
            f"the target {target!r} is among the findings: there is nothing to explain"
        )
    propagator = Propagator(network)
    marginals, logs = propagator.marginals(np.column_stack([np.full_like(case, MISSING), case]))
    if logs[1] == -math.inf:
        raise reader.impossible(findings)
    prior, posterior = marginals[:, sum(network.cards[:v]) :][:, : network.cards[v]]
    state = int(likeliest_states(posterior))

    values, errors = shapley_values(network, case, v, state, int(seed), progress)
    found = [names[u] for u in findings.variables]
    bits = mutual_information(propagator, case, v)
    unobservable = {target, *found, *network.hidden}
    return {
        "target": target,
        "state": network.variables[v].states[state],
        "prior": float(prior[state]),
        "posterior": float(posterior[state]),
        "contributions": _largest_first(zip(found, values.tolist(), strict=True)),
        "standard_errors": None
        if errors is None
        else dict(zip(found, errors.tolist(), strict=True)),
        "next": _largest_first(
            pair for pair in zip(names, bits.tolist(), strict=True) if pair[0] not in unobservable
        ),
    }


def _largest_first(named: Iterable[tuple[str, float]]) -> dict[str, float]:
    """By size, whatever the sign. Ties keep the model's order."""
    return dict(sorted(named, key=lambda pair: -round(abs(pair[1]) / TIE)))
