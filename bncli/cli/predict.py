"""`bncli predict`."""

from pathlib import Path
from typing import Any

import click

from bncli.cli.console import progress_bar
from bncli.cli.data_options import data_options, unknown_option
from bncli.errors import InputError
from bncli.files import check_writable


@click.command("predict")
@click.argument("model")
@click.argument("data")
@click.option("-t", "--target", "targets", multiple=True, metavar="VAR", help="Predict this.")
@click.option("--keep", multiple=True, metavar="COL", help="Copy this column to the result.")
@unknown_option
@click.option("-o", "--output", metavar="FILE", help="CSV, TSV or Parquet. [default: print CSV]")
@data_options
def command(
    model: str,
    data: str,
    targets: tuple[str, ...],
    keep: tuple[str, ...],
    unknown: str,
    output: str | None,
    layout: Any,
) -> None:
    """Predict targets for each row of a table, or fill its blanks.

    For each target T the result has T_predicted and P(T=state), given all that the row says of
    the variables that are not targets. Without a target it is the table itself, with its blanks
    filled by the most probable explanation.

    \b
    Examples:
      bncli predict model.json new.csv -t diagnosis --keep id -o predictions.csv
      bncli predict model.json gaps.csv -o filled.csv
    """
    from bncli.api.prediction import predict_batches
    from bncli.formats.networks import read_network
    from bncli.tables.writer import write_batches

    if output is not None:
        check_writable(output)
        if Path(output).resolve() in (Path(data).resolve(), Path(model).resolve()):
            raise InputError(f"{output}: the result would replace an input; choose another file")
    network = read_network(model)
    with progress_bar("Predicting", "rows") as progress:
        batches = predict_batches(network, data, layout, targets, keep, unknown, progress)
        write_batches(batches, output)
