"""`bncli explain`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import click

from bncli.api.notation import conditional, number_text
from bncli.cli.console import json_option, print_json, progress_bar
from bncli.cli.evidence import evidence_option, findings_of
from bncli.cli.probabilities import aligned, bar, probability
from bncli.errors import shown

if TYPE_CHECKING:
    from bncli.model.network import Network

_MOST_PROPOSED = 5
_MOST_PARAMETERS = 8
_LEAST_BITS = 0.00005  # less would be shown as zero


@click.command("explain")
@click.argument("model")
@click.option(
    "-t",
    "--target",
    metavar="VAR[=STATE]",
    help="What to explain. [default: the model's target, in its likeliest state]",
)
@evidence_option
@click.option("--sensitivity", is_flag=True, help="Also list the parameters that move it most.")
@click.option("-o", "--output", metavar="PLOT", help="Draw those parameters: .svg, .png or .pdf.")
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="S",
    help="Fixes the sampling that more than 14 findings need. [default: 0]",
)
@json_option
def command(
    model: str,
    target: str | None,
    evidence: tuple[str, ...],
    sensitivity: bool,
    output: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Say how much each finding moved a target, and what to observe next.

    \b
    Examples:
      bncli explain asia -t lung -e smoke=yes -e xray=yes -e dysp=no
      bncli explain asia -t tub=yes -e xray=yes --sensitivity -o tornado.svg
    """
    from bncli.api.explanations import explain
    from bncli.formats.networks import read_network

    network = read_network(model)
    findings = findings_of(evidence, network.names)
    with progress_bar("Explaining", "cases") as progress:
        why = explain(
            network,
            target,
            findings,
            sensitivity=sensitivity,
            output=output,
            seed=seed,
            progress=progress,
        )
    if as_json:
        print_json(why)
    else:
        click.echo("\n".join([*_change(why), *_contributions(why, findings), *_proposals(why)]))
        if sensitivity:
            click.echo("\n".join([*_parameters(why, network), *_smallest_change(why)]))


def _change(why: Mapping[str, Any]) -> Iterator[str]:
    target, state, likeliest = shown(why["target"]), why["state"], why["likeliest"]
    if state is None:
        yield f"The mean of {target}"
    else:
        rank = "is likeliest" if state == likeliest else f"(likeliest is {shown(likeliest)})"
        yield f"{target} = {shown(state)} {rank}"
    for key in ("prior", "posterior"):
        text = number_text(why[key], _scale(why)) if state is None else probability(why[key])
        yield f"  {key:<9}  {text}"


def _scale(why: Mapping[str, Any]) -> float:
    """The contribution that fills a bar."""
    if why["state"] is not None:
        return 1.0
    return sum(map(abs, why["contributions"].values())) or abs(why["prior"]) or 1.0


def _contributions(why: Mapping[str, Any], findings: Mapping[str, str]) -> Iterator[str]:
    if not findings:
        return
    errors, scale = why["standard_errors"], _scale(why)
    kind = "sampled Shapley values, with standard errors" if errors else "Shapley values"
    yield f"\nWhat each finding added ({kind})"

    def size(value: float) -> str:
        return number_text(abs(value), scale) if why["state"] is None else f"{abs(value):.4f}"

    rows = []
    for name, value in why["contributions"].items():
        sign = "-" if value < 0 and float(size(value)) else "+"
        number = sign + size(value) + (f" ± {size(errors[name])}" if errors else "")
        rows.append(
            [f"{shown(name)} = {shown(findings[name])}", number, bar(abs(value) / scale, sign)]
        )
    yield from aligned(rows)


def _proposals(why: Mapping[str, Any]) -> Iterator[str]:
    telling = [(shown(name), bits) for name, bits in why["next"].items() if bits >= _LEAST_BITS]
    if not telling:
        yield "\nNo one further finding would tell more."
        return
    yield "\nWhat would tell most next (bits)"
    width = max(len(name) for name, _ in telling[:_MOST_PROPOSED])
    yield from (f"  {name:<{width}}  {bits:.4f}" for name, bits in telling[:_MOST_PROPOSED])


def _parameters(why: Mapping[str, Any], network: "Network") -> Iterator[str]:
    from bncli.api.sensitivities import is_mirror

    rows = [
        [conditional(variable, state, parents), probability(value), f"{derivative:+.4g}"]
        for variable, state, parents, value, derivative in why["sensitivity"]
        if not is_mirror(network, variable, state)
    ]
    if not rows:
        yield "\nNo parameter moves this answer."
        return
    yield "\nThe parameters that move the posterior most"
    yield from aligned([["", "value", "derivative"], *rows[:_MOST_PARAMETERS]])


def _smallest_change(why: Mapping[str, Any]) -> Iterator[str]:
    if (change := why["smallest_change"]) is None:
        yield "\nNo change of one parameter would make another state likeliest."
        return
    parameter = conditional(change["variable"], change["state"], change["parents"])
    outcome = f"{shown(why['target'])} = {shown(change['likeliest'])}"
    yield f"\nThe smallest change that makes {outcome} likeliest"
    yield f"  {parameter} from {change['value']:.4g} to beyond {change['threshold']:.4g}"
