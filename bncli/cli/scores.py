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
_HEADINGS |= {"rmse": "RMSE", "mae": "MAE", "crps": "CRPS", "coverage": "In the 90% interval"}
_DECIMALS = ",.4f"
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
    for key, prior in result["prior"].items():
        form = _form(key, result[key])
        interval = [_interval(intervals[key], form)] if intervals else []
        table.append([_HEADINGS[key], _number(result[key], form), *interval, _number(prior, form)])
    yield from _aligned(table)
    if "confusion" in result:
        yield ""
        yield from _aligned(_confusion(result["states"], result["confusion"]))


def _form(key: str, value: float | None) -> str:
    """Errors are in the data's units, so they get four digits whatever their size."""
    if key == "coverage":
        return ".1%"
    if key not in ("rmse", "mae", "crps") or not value:
        return _DECIMALS
    return f",.{max(0, 3 - math.floor(math.log10(value)))}f" if 1e-5 < value < 1e12 else ".3e"


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _interval(ends: Sequence[float] | None, form: str = _DECIMALS) -> str:
    return " to ".join(_number(end, form) for end in ends) if ends else "-"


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
