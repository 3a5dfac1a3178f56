"""`bncli frontier`."""

from pathlib import Path
from typing import Any

import click

from bncli.cli.console import progress_bar
from bncli.cli.data_options import data_options
from bncli.cli.learn_options import column_options, frontier_options

_FITS = {"log_loss": ("Log-loss", 4), "rmse": ("RMSE", 4), "test_ll": ("Test LL", 3)}


@click.command("frontier")
@click.argument("source", metavar="DATA")
@click.option("--test", metavar="DATA", help="Rows to test on. [default: a fifth of DATA]")
@click.option(
    "-o", "--output", metavar="FOLDER", required=True, help="For the models, table and plot."
)
@frontier_options
@column_options
@data_options
def command(
    source: str,
    test: str | None,
    output: str,
    settings: dict[str, Any],
    columns: Any,
    layout: Any,
) -> int:
    """Show what each junction tree size buys in fit.

    Learns the best network within rising budgets, from the cheapest network until more size buys
    nothing. Keeps those that fit the test rows better than every smaller one, and marks the knee.

    \b
    Examples:
      bncli frontier patients.csv -o frontier
      bncli frontier patients.csv --target diagnosis -o frontier
      bncli frontier train.csv --test test.csv --time-limit 60 -o frontier
    """
    from bncli.api.frontiers import model_file, sweep_table

    with progress_bar("Sweeping", "budgets") as progress:
        table, interrupted = sweep_table(source, test, output, layout, columns, settings, progress)
    key = next(key for key in _FITS if key in table)
    heading, digits = _FITS[key]
    click.echo(f"{'Tree size':>11}{'Arcs':>7}{heading:>12}{'µs/case':>11}  Model")
    for row in table.itertuples():
        fit = f"{getattr(row, key):>12,.{digits}f}"
        figures = f"{row.jt_size:>11,}{row.arcs:>7,}{fit}{row.us_per_case:>11,.2f}"
        mark = "  <- knee" if row.knee else ""
        click.echo(f"{figures}  {Path(output) / model_file(row.jt_size)}{mark}")
    click.echo(f"Table and plot: {Path(output) / 'frontier.csv'}, {Path(output) / 'frontier.png'}")
    return 130 if interrupted else 0
