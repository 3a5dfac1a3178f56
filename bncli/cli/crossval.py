"""`bncli crossval`."""

from typing import Any

import click

from bncli.cli.console import json_option, progress_bar
from bncli.cli.data_options import data_options
from bncli.cli.learn_options import column_options, learn_options, structure_option
from bncli.cli.scores import hide_option, show_scores


@click.command("crossval")
@click.argument("source", metavar="DATA")
@click.option("--folds", type=int, default=5, show_default=True, metavar="K", help="How many.")
@hide_option
@learn_options
@structure_option
@column_options
@data_options
@json_option
def command(
    source: str,
    settings: dict[str, Any],
    columns: dict[str, Any],
    layout: Any,
    as_json: bool,
    **rest: Any,
) -> None:
    """Estimate how well `learn`, with these flags, does on new rows.

    Learns without each fold in turn, states and bins included, and evaluates on that fold. With
    --target or --class, that column is scored, and copies of a row, groups and
    neighbours that are alike stay in one fold.

    \b
    Examples:
      bncli crossval loans.csv --target default
      bncli crossval loans.csv --target default --hide 0.4
      bncli crossval patients.csv --max-size 1000 --folds 10
    """
    from bncli.api.crossvalidation import crossval

    with progress_bar("Cross-validating", "folds") as progress:
        result = crossval(source, progress=progress, **rest, **settings, **columns, **layout)
    show_scores(result, as_json)
