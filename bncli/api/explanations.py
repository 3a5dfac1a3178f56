"""Why a posterior is what it is, and what to observe next."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bncli.api import sensitivities
from bncli.api.arguments import check_count
from bncli.api.evidence import Evidence, EvidenceReader
from bncli.api.notation import conditional, split_setting
from bncli.api.numbers import treated_as_number
from bncli.errors import InputError
from bncli.files import PathLike
from bncli.inference.attribution import answers, shapley_values
from bncli.inference.decisions import TIE, likeliest_states
from bncli.inference.derivatives import Cells, Sensitivity
from bncli.inference.information import mutual_information
from bncli.inference.propagator import Propagator
from bncli.model.dataset import MISSING
from bncli.model.network import Network, check_network
from bncli.progress import Progress, silent
from bncli.spelling import spelled


def explain(
    network: Network,
    target: str | None = None,
    evidence: Evidence | None = None,
    *,
    sensitivity: bool = False,
    output: PathLike | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, Any]:
    """How much each finding moved the target, and which other variable would tell most.

    `target` is a variable, by default the model's own, or "variable=state". `state` is that state
    or else the `likeliest`, and `prior` and `posterior` are its probabilities. The `contributions`
    of the findings are Shapley values, which add up to the difference. Beyond 14 findings they are
    sampled, and have `standard_errors`; otherwise that is None. `next` gives each unobserved
    variable's mutual information with the target, in bits. The largest come first. For a
    measurement, `state` is None, and what is explained is its mean.

    `sensitivity` adds the posterior's derivatives by the model's parameters, and the
    `smallest_change` of one that makes another state likeliest. `output` is a file for their plot.

    >>> import bncli
    >>> asia, findings = bncli.read_network("asia"), {"smoke": "yes", "xray": "yes"}
    >>> why = bncli.explain(asia, "lung", findings)
    >>> why["state"], round(why["prior"], 3), round(why["posterior"], 3)
    ('yes', 0.055, 0.646)
    >>> {name: round(value, 3) for name, value in why["contributions"].items()}
    {'xray': 0.49, 'smoke': 0.101}
    >>> list(why["next"])[0]
    'either'
    >>> bncli.explain(asia, "lung=no", findings, sensitivity=True)["sensitivity"][0][:4]
    ['xray', 'yes', {'either': 'no'}, 0.05]
    """
    check_network(network)
    check_count("seed", seed)
    _check_output(output, sensitivity)
    reader = EvidenceReader(network)
    (v, state), findings = _target(network, reader, target), reader.findings(evidence)
    names, variable = network.names, network.variables[v]
    if findings.codes[v] != MISSING:
        raise InputError(
            f"the target {names[v]!r} is among the findings: there is nothing to explain"
        )
    by_mean = state is None and treated_as_number(variable)
    if by_mean and sensitivity:
        raise InputError(
            f"{spelled('sensitivity', True)} is for the probability of a state, and {names[v]!r} "
            "is a number; name a target that has states"
        )
    propagator = Propagator(network)
    marginals, logs = propagator.marginals(*findings.case)
    if logs[0] == -math.inf:
        raise reader.impossible(findings)
    marginal = marginals[0, sum(network.cards[:v]) :][: network.cards[v]]
    likeliest = int(likeliest_states(marginal))
    state = likeliest if state is None and not by_mean else state

    found = [names[u] for u in findings.variables]
    none_and_all = np.tile([False, True], (len(found), 1))
    prior, posterior = answers(propagator, findings, v, state, none_and_all).tolist()
    values, errors = shapley_values(network, findings, v, state, int(seed), progress)
    if not np.isfinite([posterior, *values]).all():
        raise InputError(f"given these findings, {names[v]!r} is no number; name one of its states")
    bits = zip(names, mutual_information(propagator, findings, v).tolist(), strict=True)
    unobservable = {names[v], *found, *network.hidden}
    why = {
        "target": names[v],
        "state": None if state is None else variable.states[state],
        "likeliest": None if state is None else variable.states[likeliest],
        "prior": prior,
        "posterior": posterior,
        "contributions": _largest_first(zip(found, values.tolist(), strict=True)),
        "standard_errors": None
        if errors is None
        else dict(zip(found, errors.tolist(), strict=True)),
        "next": _largest_first(pair for pair in bits if pair[0] not in unobservable),
    }
    if sensitivity and state is not None:
        analysis = Sensitivity(propagator, Cells(network), findings, v)
        why["sensitivity"] = sensitivities.largest_derivatives(network, analysis, state)
        why["smallest_change"] = sensitivities.smallest_change(network, analysis, v, likeliest)
        if output is not None:
            given = {name: (evidence or {})[name] for name in found}
            question = conditional(names[v], variable.states[state], given)
            sensitivities.plot(network, analysis, state, question, posterior, output)
    return why


def _check_output(output: PathLike | None, sensitivity: bool) -> None:
    if output is None:
        return
    if not sensitivity:
        raise InputError(
            f"{spelled('output')} is the plot of {spelled('sensitivity', True)}; add that"
        )
    sensitivities.check_plot(output)


def _target(network: Network, reader: EvidenceReader, target: str | None) -> tuple[int, int | None]:
    """The variable, and the state if one is named."""
    if (target := network.target if target is None else target) is None:
        raise InputError(f"this model has no target of its own; name one with {spelled('target')}")
    if not isinstance(target, str):
        raise InputError(f"the target is the name of one variable, not {target!r}")
    name, state = (target, "") if target in network.names else split_setting(target, network.names)
    v = reader.position(name)
    if state and network.variables[v].continuous:
        raise InputError(f"{name!r} is continuous, and has no states; name it alone for its mean")
    return v, int(reader.findings({name: state}).codes[v]) if state else None


def _largest_first(named: Iterable[tuple[str, float]]) -> dict[str, float]:
    """By size, whatever the sign. Ties keep the model's order."""
    return dict(sorted(named, key=lambda pair: -round(abs(pair[1]) / TIE)))
