"""`bncli evaluate`."""

from typing import Any

import click

from bncli.cli.console import json_option, progress_bar
from bncli.cli.data_options import data_options, unknown_option
from bncli.cli.scores import hide_option, show_scores


@click.command("evaluate")
@click.argument("model")
@click.argument("data")
@click.option(
    "-t", "--target", metavar="VAR", help="Score this. [default: the model's own target, if any]"
)
@hide_option
@click.option("--seed", type=int, default=0, metavar="S", help="Fixes which inputs are withheld.")
@click.option("--weights", metavar="COL", help="The column of row weights.")
@unknown_option
@data_options
@json_option
def command(model: str, data: str, layout: Any, as_json: bool, **settings: Any) -> None:
    """Score a model on a table: its log-likelihood, and how well it predicts a target.

    The log-likelihood is that of each row's observed cells. A target is predicted from the rest of
    its row, and scored beside always answering its prior: labels by accuracy and log-loss, a
    number by its errors and by how often its interval holds it.

    \b
    Examples:
      bncli evaluate model.json test.csv
      bncli evaluate model.json test.csv -t diagnosis --hide 0.4
    """
    from bncli.api.evaluation import evaluate
    from bncli.formats.networks import read_network

    network = read_network(model)
    with progress_bar("Evaluating", "rows") as progress:
        result = evaluate(network, data, progress=progress, **settings, **layout)
    show_scores(result, as_json)
