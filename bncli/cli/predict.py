"""`bncli predict`."""

from pathlib import Path
from typing import Any

import click

from bncli.cli.console import progress_bar
from bncli.cli.data_options import data_options, unknown_option
from bncli.files import check_writable


@click.command("predict")
@click.argument("model")
@click.argument("data")
@click.option(
    "-t",
    "--target",
    "targets",
    multiple=True,
    metavar="VAR",
    help="Predict this. [default: the model's own target, if any]",
)
@click.option("--fill", is_flag=True, help="Give the table itself, with its blanks filled.")
@click.option(
    "--interval",
    type=float,
    default=0.9,
    show_default=True,
    metavar="SHARE",
    help="The probability between a number's T_low and T_high.",
)
@click.option(
    "--ahead", type=int, metavar="H", help="Forecast so many rows, with a model that has a time."
)
@click.option("--keep", multiple=True, metavar="COL", help="Copy this column to the result.")
@unknown_option
@click.option("-o", "--output", metavar="FILE", help="CSV, TSV or Parquet. [default: print CSV]")
@data_options
def command(model: str, data: str, output: str | None, layout: Any, **settings: Any) -> None:
    """Predict targets for each row of a table, or fill its blanks.

    For each target T the result has T_predicted, given all that the row says of the variables
    that are not targets. For labels it also has P(T=state), and for a number T_low and T_high.

    With --fill, or no target at all, the result is the table itself, with the most probable labels
    and the expected numbers in its blanks. DATA may be -, to answer standard input line by line.

    A model with a time also uses the rows before, and with --ahead forecasts those after the last.

    \b
    Examples:
      bncli predict model.json new.csv -t diagnosis --keep id -o predictions.csv
      bncli predict model.json gaps.csv --fill -o filled.csv
      bncli predict plant.json today.csv --ahead 12 -t pressure
    """
    from bncli.api.prediction import predict_batches
    from bncli.api.predictor import Request
    from bncli.formats.networks import read_network
    from bncli.tables.readers.source import format_of
    from bncli.tables.writer import write_batches

    if output is not None:
        check_writable(output)
    network = read_network(model)
    request = Request(**settings, keep_text=output is None or format_of(Path(output)) != "parquet")
    with progress_bar("Predicting", "rows") as progress:
        batches = predict_batches(network, data, layout, request, progress)
        write_batches(batches, output)
