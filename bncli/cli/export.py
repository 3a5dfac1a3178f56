"""`bncli export`."""

from pathlib import Path

import click

from bncli.cli.console import json_option, print_json


@click.command("export")
@click.argument("model")
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="A .c (with its .h), .mjs or .html."
)
@click.option(
    "-t",
    "--target",
    "targets",
    metavar="VAR",
    multiple=True,
    help="Give the posterior of this variable, not of all. Repeatable.",
)
@click.option("--float", "single", is_flag=True, help="Make the C compute in float, not double.")
@click.option(
    "--false-alarms",
    type=float,
    metavar="SHARE",
    help="For a dynamic network: the share of normal rows that may raise an alarm, as in monitor.",
)
@json_option
def command(
    model: str,
    output: str,
    targets: tuple[str, ...],
    single: bool,
    false_alarms: float | None,
    as_json: bool,
) -> None:
    """Write a model as stand-alone C or JavaScript, or as a page to click through.

    \b
    Example:
      bncli export alarm -o alarm.c --float -t HYPOVOLEMIA
      bncli export asia -o asia.html
    """
    from bncli.api.exports import export
    from bncli.formats.networks import read_network

    made = export(
        read_network(model),
        output,
        targets=targets or None,
        float=single,
        false_alarms=false_alarms,
    )
    if as_json:
        print_json(made)
        return
    click.echo(f"Wrote {' and '.join(made['files'])}")
    if Path(output).suffix.lower() == ".c":
        click.echo(f"ROM  {made['rom_bytes']:,} bytes of constants, and the code")
        click.echo(f"RAM  {made['ram_bytes']:,} bytes of work space, and the query's arguments")
