"""`bncli convert`."""

from contextlib import nullcontext

import click

from bncli.cli.optimize_option import optimize_option, optimized
from bncli.files import protecting_inputs
from bncli.progress import note


@click.command("convert")
@click.argument("model")
@click.argument("output")
@click.option(
    "--encoding",
    metavar="NAME",
    help="The text encoding of MODEL, such as cp1252. [default: UTF-8]",
)
@click.option(
    "--unroll",
    "rows",
    type=int,
    metavar="N",
    help="Make a model with a time an ordinary network of N rows, with X_0, X_1, ... for X.",
)
@optimize_option
def command(
    model: str, output: str, encoding: str | None, rows: int | None, seconds: float | None
) -> None:
    """Save a model in another format, or with a smaller junction tree.

    The extension chooses the format. bncli reads and writes .json (its own), .bif, .net (Hugin)
    and .xml or .bifxml (XMLBIF), and reads .xdsl (GeNIe), .dsc and .uai. Any of them may end in
    .gz.

    \b
    Example:
      bncli convert alarm alarm.net
      bncli convert hut hut.json --optimize 2
      bncli convert plant.json three.json --unroll 3
    """
    from bncli.formats.networks import check_output, read_network, write_network
    from bncli.model.network import count_text
    from bncli.model.unrolling import unroll

    check_output(output)
    # In a scope of its own, so that --optimize may save its tree in the model's own file.
    with protecting_inputs() if seconds is not None and rows is None else nullcontext():
        network = read_network(model, encoding)
    if rows is not None:
        network = unroll(network, rows)
    if seconds is not None:
        given, network = network, optimized(network, seconds)
        before, after = count_text(given.jt_size), count_text(network.jt_size)
        note(f"the junction tree had {before} entries, and now has {after}")
    write_network(network, output)
