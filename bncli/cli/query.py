"""`bncli query`."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from bncli.cli.answers import answer_lines
from bncli.cli.console import json_option, print_json
from bncli.cli.evidence import (
    do_option,
    evidence_option,
    findings_of,
    intervened,
    likelihood_option,
    likelihoods_of,
)
from bncli.errors import InputError
from bncli.progress import note

if TYPE_CHECKING:
    from bncli.api.engine import Answer
    from bncli.api.numbers import Number
    from bncli.model.network import Network

_MOST_UNASKED = 2e7  # entries propagated for intervals of variables that nobody named
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@click.command("query")
@click.argument("model")
@evidence_option
@likelihood_option
@do_option
@click.option(
    "-t",
    "--target",
    "targets",
    metavar="VAR",
    multiple=True,
    help="Show this variable, not all of them. Repeatable.",
)
@click.option(
    "--above",
    metavar="VAR=NUMBER",
    multiple=True,
    help="Also give the probability that a measurement exceeds this. Repeatable.",
)
@click.option("--joint", is_flag=True, help="Also give the joint posterior of the targets.")
@click.option(
    "--map",
    "find_map",
    is_flag=True,
    help="Also find the likeliest joint state of the targets, with the rest summed out.",
)
@click.option("--mpe", is_flag=True, help="Also find the likeliest joint state of all variables.")
@json_option
def command(
    model: str,
    evidence: tuple[str, ...],
    likelihood: tuple[tuple[str, float], ...],
    do: tuple[str, ...],
    targets: tuple[str, ...],
    above: tuple[str, ...],
    joint: bool,
    find_map: bool,
    mpe: bool,
    as_json: bool,
) -> None:
    """Give exact posteriors for one case: probabilities, and numbers with their spread.

    \b
    Examples:
      bncli query asia -e smoke=yes -e xray=yes -t lung --mpe
      bncli query asia --likelihood xray=yes 0.8 --likelihood xray=no 0.2 -t lung
      bncli query asia --do smoke=no -t lung -t bronc --joint
      bncli query titanic.json -e Pclass=3 -e Fare=7.25 -t Age --above Age=40
    """
    if (joint or find_map) and not targets:
        raise click.UsageError(f"Name the variables for --{'joint' if joint else 'map'} with -t.")

    from bncli.api.engine import Engine
    from bncli.api.numbers import treated_as_number
    from bncli.formats.networks import read_network

    network = read_network(model)
    findings = findings_of(evidence, network.names)
    weights = likelihoods_of(likelihood, network.names)
    settings = findings_of(do, network.names, "--do")
    network = intervened(network, settings, findings, weights)
    engine = Engine(network)
    answer = engine.query(findings, targets or None, mpe=mpe, likelihoods=weights)
    result: dict[str, Any] = {"marginals": answer.marginals, "log_evidence": answer.log_evidence}
    if mpe:
        result["mpe"] = answer.mpe
    if answer.numbers:
        result["numbers"] = {name: _summary(number) for name, number in answer.numbers.items()}
    if thresholds := findings_of(above, network.names, "--above", "NUMBER"):
        asked = engine.query(findings, list(thresholds), likelihoods=weights)
        result["above"] = {name: _above(network, asked, name, x) for name, x in thresholds.items()}
    if _intervals_wanted(network, targets):
        result["intervals"] = engine.intervals(findings, targets or None, likelihoods=weights)
    if joint:
        result["joint"] = list(engine.joint(targets, findings, likelihoods=weights).items())
    if find_map:
        result["map"] = engine.map(targets, findings, likelihoods=weights)
    if as_json:
        print_json(result)
        return
    marks = dict.fromkeys(findings, " (observed)") | dict.fromkeys(settings, " (set)")
    marks |= dict.fromkeys(weights, " (weighted)")
    states = _states_shown(network, targets)
    density = any(treated_as_number(v) for v in network.variables if v.name in findings)
    click.echo("\n".join(answer_lines(result, states, marks, thresholds, density)))


def _summary(number: "Number") -> dict[str, Any]:
    quantiles = dict(zip(map(str, _QUANTILES), number.quantile(_QUANTILES).tolist(), strict=True))
    return {"mean": number.mean, "sd": number.sd, "quantiles": quantiles}


def _above(network: "Network", answer: "Answer", name: str, text: str) -> float:
    from bncli.tables.columns.labels import number_of

    variable = network.variables[network.names.index(name)]
    if variable.measurement is None:
        why = (
            "has states, not numbers" if variable.edges is None else "has only bins; learn it again"
        )
        raise InputError(f"--above: in this model, {name!r} {why}")
    if math.isnan(x := number_of(text.strip())):
        raise InputError(f"--above: {text!r} is not a plain number, such as 1234.5")
    number = answer.numbers.get(name)  # None if it is certainly a word
    return 0.0 if number is None else number.share * max(1 - number.cdf(x), 0.0)


def _intervals_wanted(network: "Network", targets: Sequence[str]) -> bool:
    if network.experience is None or network.continuous:
        return False
    if targets or sum(network.cards) * (network.jt_size + network.cpt_size) <= _MOST_UNASKED:
        return True
    note("in a model this large, only the variables named with -t get intervals")
    return False


def _states_shown(network: "Network", targets: Sequence[str]) -> dict[str, Sequence[str]]:
    """The bins that bncli chose are only its way to hold a number, but words are states."""
    from bncli.api.numbers import treated_as_number

    variables = dict(zip(network.names, network.variables, strict=True))
    chosen = [variables[name] for name in targets] or [
        network.variables[v] for v in network.visible
    ]
    return {
        v.name: v.states[len(v.edges or ()) + 1 :] if treated_as_number(v) else v.states
        for v in chosen
    }
