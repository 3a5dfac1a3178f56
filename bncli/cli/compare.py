"""`bncli compare`."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from bncli.api.notation import conditional
from bncli.cli.console import json_option, print_json
from bncli.cli.probabilities import aligned, probability
from bncli.errors import shown

if TYPE_CHECKING:
    from bncli.api.comparison import Comparison


@click.command("compare")
@click.argument("first")
@click.argument("second")
@click.option(
    "-o", "--output", metavar="PICTURE", help="Draw the difference: .svg, .png, .pdf or .dot."
)
@json_option
def command(first: str, second: str, output: str | None, as_json: bool) -> None:
    """Say how two models differ, in their arcs and in their numbers.

    FIRST and SECOND are model files, bundled names, or CSV files of arcs with the columns from
    and to. They are compared by their essential graphs, so the direction of an arc counts only
    where data could show it. Precision, recall and divergence take SECOND for the truth.

    \b
    Examples:
      bncli compare learned.json asia
      bncli compare learned.json arcs.csv -o difference.svg
    """
    from bncli.api.comparison import compare_titled
    from bncli.learning.options.structure import load_structure

    structures = [load_structure(first), load_structure(second)]
    result = compare_titled(structures, (first, second), output)
    if as_json:
        infinite = result.divergence == math.inf  # for which JSON has no number
        print_json(asdict(result) | ({"divergence": "inf"} if infinite else {}))
        return
    click.echo(f"Equivalent: {'yes' if result.equivalent else 'no'}")
    click.echo(f"Inclusion neighbours: {_neighbours(result, first, second)}")
    click.echo(f"Structural Hamming distance: {result.shd}")
    click.echo(f"Skeleton: precision {_share(result.precision)}, recall {_share(result.recall)}")
    if result.divergence is not None:
        click.echo(f"Divergence: {_divergence(result, first, second)}")
    if result.differences:
        click.echo("\n" + _differences(result, first, second))
    if result.changed_rows:
        click.echo("\n".join(_changed_rows(result, first, second)))


def _divergence(result: "Comparison", first: str, second: str) -> str:
    if result.divergence == math.inf:
        return f"infinite, as {first} rules out cases that {second} allows"
    error = "" if result.divergence_error is None else f" ± {result.divergence_error:.2g} (sampled)"
    return f"{result.divergence:.4g}{error} nats per case"


def _changed_rows(result: "Comparison", first: str, second: str) -> Iterator[str]:
    yield "\nRows of tables that differ most, each by its most changed state"
    lines = [["", first, second]]
    for variable, parents, one, other in result.changed_rows:
        state = max(one, key=lambda state: round(abs(one[state] - other[state]), 12))
        lines.append(
            [conditional(variable, state, parents), *map(probability, (one[state], other[state]))]
        )
    yield from aligned(lines)


def _share(value: float | None) -> str:
    return "undefined (no edges)" if value is None else f"{value:.3f}"


def _neighbours(result: "Comparison", first: str, second: str) -> str:
    if result.statement is None:
        return "no"
    a, b, given = result.statement
    condition = f" given {', '.join(map(shown, given))}" if given else ""
    sparser = first if result.sparser == "first" else second
    return f"yes; only in {sparser} is {shown(a)} independent of {shown(b)}{condition}"


def _differences(result: "Comparison", first: str, second: str) -> str:
    rows = [(first, second)]
    rows += [(_edge(a, b, one), _edge(a, b, other)) for a, b, one, other in result.differences]
    width = max(len(left) for left, _ in rows)
    return "\n".join(f"{left:{width}}   {right}" for left, right in rows)


def _edge(a: str, b: str, mark: str | None) -> str:
    if mark is None:
        return "(none)"
    a, b = shown(a), shown(b)
    return f"{b} -> {a}" if mark == "<-" else f"{a} {mark} {b}"
