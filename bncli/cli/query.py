"""`bncli query`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from bncli.cli.console import json_option, print_json
from bncli.cli.evidence import (
    do_option,
    evidence_option,
    findings_of,
    intervened,
    likelihood_option,
    likelihoods_of,
)
from bncli.cli.probabilities import aligned, bar, probability
from bncli.errors import shown

_STATES_FOUND = {
    "map": "Likeliest joint state of the targets",
    "mpe": "Most probable explanation",
}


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
    joint: bool,
    find_map: bool,
    mpe: bool,
    as_json: bool,
) -> None:
    """Give exact posterior probabilities for one case.

    \b
    Examples:
      bncli query asia -e smoke=yes -e xray=yes -t lung --mpe
      bncli query asia --likelihood xray=yes 0.8 --likelihood xray=no 0.2 -t lung
      bncli query asia --do smoke=no -t lung -t bronc --joint
    """
    if (joint or find_map) and not targets:
        raise click.UsageError(f"Name the variables for --{'joint' if joint else 'map'} with -t.")

    from bncli.api.engine import Engine
    from bncli.formats.networks import read_network

    network = read_network(model)
    findings = findings_of(evidence, network.names)
    weights = likelihoods_of(likelihood, network.names)
    settings = findings_of(do, network.names, "--do")
    engine = Engine(intervened(network, settings, findings, weights))
    answer = engine.query(findings, targets or None, mpe=mpe, likelihoods=weights)
    result = {key: value for key, value in answer._asdict().items() if value is not None}
    if joint:
        result["joint"] = list(engine.joint(targets, findings, likelihoods=weights).items())
    if find_map:
        result["map"] = engine.map(targets, findings, likelihoods=weights)
    if as_json:
        print_json(result)
    else:
        marks = dict.fromkeys(findings, " (observed)") | dict.fromkeys(settings, " (set)")
        marks |= dict.fromkeys(weights, " (weighted)")
        click.echo("\n".join(_lines(result, marks)))


def _lines(result: Mapping[str, Any], marks: Mapping[str, str]) -> Iterator[str]:
    marginals = result["marginals"]
    width = max((len(shown(state)) for states in marginals.values() for state in states), default=0)
    for name, states in marginals.items():
        yield shown(name) + marks.get(name, "")
        for state, p in states.items():
            yield f"  {shown(state):<{width}}  {probability(p)}  {bar(p)}".rstrip()
    yield f"\nlog P(evidence) = {round(result['log_evidence'], 6) + 0.0:.6f}"
    if "joint" in result:
        yield from _joint(list(marginals), result["joint"])
    for key, title in _STATES_FOUND.items():
        if key in result:
            yield f"\n{title}"
            yield from (f"  {shown(name)} = {shown(state)}" for name, state in result[key].items())


def _joint(names: Sequence[str], joint: Sequence[tuple[Sequence[str], float]]) -> Iterator[str]:
    yield "\nJoint posterior"
    rows = [[*map(shown, states), probability(p), bar(p)] for states, p in joint]
    yield from aligned([[*map(shown, names), "", ""], *rows])
