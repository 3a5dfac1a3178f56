"""How `evaluate` and `crossval` show their results."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from bncli.cli.console import print_json
from bncli.errors import shown

hide_option = click.option(
    "--hide",
    type=float,
    default=0.0,
    metavar="SHARE",
    help="Withhold this share of the inputs, at random.",
)

_HEADINGS = {"accuracy": "Accuracy", "log_loss": "Log-loss", "auc": "AUC", "brier": "Brier score"}
_LONGEST_HEADING = 12  # longer labels are numbered, to keep the confusion matrix narrow


def show_scores(result: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(_finite(result))
    else:
        click.echo("\n".join(_lines(result)))


def _finite(value: Any) -> Any:
    """JSON has no infinity, so it becomes null."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _lines(result: Mapping[str, Any]) -> Iterator[str]:
    intervals = result.get("intervals", {})
    folds = f", in {len(result['folds'])} folds" if "folds" in result else ""
    yield f"Rows            {result['rows']:,}{folds}"
    span = f" (95% interval {_interval(intervals['ll'])})" if intervals.get("ll") else ""
    yield f"Log-likelihood  {result['ll']:,.4f} nats per row{span}"
    if "target" not in result:
        return
    yield f"Target          {shown(result['target'])}\n"
    table = [["", "Model", *(["95% interval"] if intervals else []), "Prior"]]
    for key, heading in _HEADINGS.items():
        interval = [_interval(intervals[key])] if intervals else []
        table.append([heading, _number(result[key]), *interval, _number(result["prior"][key])])
    yield from _aligned(table)
    yield ""
    yield from _aligned(_confusion(result["states"], result["confusion"]))


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.4f}"


def _interval(ends: Sequence[float] | None) -> str:
    return " to ".join(map(_number, ends)) if ends else "-"


def _confusion(states: Sequence[str], counts: Sequence[Sequence[float]]) -> list[list[str]]:
    labels = headings = [shown(state) for state in states]
    if max(map(len, labels)) > _LONGEST_HEADING:
        headings = [f"({place})" for place in range(1, len(labels) + 1)]
        labels = [f"{number} {label}" for number, label in zip(headings, labels, strict=True)]
    cells = [[f"{count:,.1f}".removesuffix(".0") for count in row] for row in counts]
    rows = [[label, *row] for label, row in zip(labels, cells, strict=True)]
    return [["True \\ predicted", *headings], *rows]


def _aligned(table: list[list[str]]) -> Iterator[str]:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    for label, *cells in table:
        yield "  ".join([label.ljust(first), *map(str.rjust, cells, widths)])
