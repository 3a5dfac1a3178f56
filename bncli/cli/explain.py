"""`bncli explain`."""

from collections.abc import Iterator, Mapping
from typing import Any

import click

from bncli.cli.console import json_option, print_json, progress_bar
from bncli.cli.evidence import evidence_option, findings_of
from bncli.cli.probabilities import bar, probability
from bncli.errors import shown

_MOST_PROPOSED = 5
_LEAST_BITS = 0.00005  # less would be shown as zero


@click.command("explain")
@click.argument("model")
@click.option("-t", "--target", required=True, metavar="VAR", help="The variable to explain.")
@evidence_option
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="S",
    help="Fixes the sampling that more than 14 findings need. [default: 0]",
)
@json_option
def command(model: str, target: str, evidence: tuple[str, ...], seed: int, as_json: bool) -> None:
    """Say how much each finding moved a target, and what to observe next.

    \b
    Example:
      bncli explain asia -t lung -e smoke=yes -e xray=yes -e dysp=no
    """
    from bncli.api.explanations import explain
    from bncli.formats.networks import read_network

    network = read_network(model)
    findings = findings_of(evidence, network.names)
    with progress_bar("Explaining", "cases") as progress:
        why = explain(network, target, findings, seed=seed, progress=progress)
    if as_json:
        print_json(why)
    else:
        click.echo("\n".join([*_change(why), *_contributions(why, findings), *_proposals(why)]))


def _change(why: Mapping[str, Any]) -> Iterator[str]:
    yield f"{shown(why['target'])} = {shown(why['state'])} is likeliest"
    yield f"  prior      {probability(why['prior'])}"
    yield f"  posterior  {probability(why['posterior'])}"


def _contributions(why: Mapping[str, Any], findings: Mapping[str, str]) -> Iterator[str]:
    if not findings:
        return
    errors = why["standard_errors"]
    kind = "sampled Shapley values, with standard errors" if errors else "Shapley values"
    yield f"\nWhat each finding added ({kind})"
    labels = {name: f"{shown(name)} = {shown(state)}" for name, state in findings.items()}
    width = max(map(len, labels.values()))
    for name, value in why["contributions"].items():
        number = f"{round(value, 4) + 0.0:+.4f}" + (f" ± {errors[name]:.4f}" if errors else "")
        line = f"  {labels[name]:<{width}}  {number}  {bar(abs(value), '+' if value > 0 else '-')}"
        yield line.rstrip()


def _proposals(why: Mapping[str, Any]) -> Iterator[str]:
    telling = [(shown(name), bits) for name, bits in why["next"].items() if bits >= _LEAST_BITS]
    if not telling:
        yield "\nNo one further finding would tell more."
        return
    yield "\nWhat would tell most next (bits)"
    width = max(len(name) for name, _ in telling[:_MOST_PROPOSED])
    yield from (f"  {name:<{width}}  {bits:.4f}" for name, bits in telling[:_MOST_PROPOSED])
