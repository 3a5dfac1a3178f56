"""`bncli learn`."""

from typing import Any

import click

from bncli import bundled
from bncli.cli.bench import is_config, run_configs
from bncli.cli.console import json_option, print_json, progress_bar
from bncli.cli.data_options import data_options
from bncli.cli.learn_options import column_options, learn_options, structure_option
from bncli.cli.learned import figures, summary
from bncli.errors import InputError


@click.command("learn")
@click.argument("source", metavar="DATA|CONFIG")
@click.option("-o", "--output", metavar="MODEL", help="The model file; for a CONFIG, the folder.")
@learn_options
@click.option(
    "--valid",
    metavar="DATA",
    help="Rows on which --best-fit or --target chooses. [default: rows held out, then taken back]",
)
@structure_option
@column_options
@data_options
@json_option
def command(
    source: str,
    output: str | None,
    settings: dict[str, Any],
    valid: str | None,
    structure: str | None,
    columns: Any,
    layout: Any,
    as_json: bool,
) -> int:
    """Learn a network from a table, or the networks of an experiment.

    DATA is delimited text, perhaps gzipped, Parquet, ARFF or a workbook. Measurements stay numbers,
    and rows with blanks are used too. The extension of MODEL chooses its format: .json, which holds
    everything, .bif, .net or .xml.

    \b
    Examples:
      bncli learn patients.csv -o model.json
      bncli learn patients.csv --best-fit -o model.json
      bncli learn sensors.csv --time timestamp -o model.json
      bncli learn loans.csv --target default -o model.json
      bncli learn configs/asia.yaml -o results
    """
    if is_config(str(bundled.locate(source, "configs"))):
        if settings or valid or structure or columns or layout or as_json:
            raise InputError(f"{source} is a config, which holds its own settings; give only -o")
        return run_configs([source], "learn", output)
    if output is None:
        raise click.UsageError("Say where to save the model, as in -o model.json.")

    from bncli.api.learning import learn_table
    from bncli.formats.networks import write_network

    with progress_bar("Learning") as progress:
        network, seconds = learn_table(
            source, layout, columns, settings, structure, progress, valid, output
        )
    write_network(network, output)
    if as_json:
        print_json(figures(network, seconds))
    else:
        click.echo(summary(network, seconds, output))
    return 130 if network.learned.get("interrupted") else 0
