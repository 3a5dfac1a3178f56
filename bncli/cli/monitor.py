"""`bncli monitor`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bncli.cli.console import progress_bar
from bncli.cli.data_options import data_options
from bncli.errors import InputError
from bncli.files import check_writable, write_text

if TYPE_CHECKING:
    from bncli.api.watching import Judged
    from bncli.cli.episodes import Listing


@click.command("monitor")
@click.argument("model")
@click.argument("data")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="CSV, TSV or Parquet, or an .html page. [default: print CSV; on a terminal, episodes]",
)
@click.option("--keep", multiple=True, metavar="COL", help="Copy this column to the result.")
@click.option("--normal", metavar="DATA", help="Take the threshold from these normal rows.")
@click.option(
    "--false-alarms",
    type=float,
    default=0.01,
    show_default=True,
    metavar="SHARE",
    help="The most normal rows that may raise an alarm.",
)
@data_options
def command(
    model: str,
    data: str,
    output: str | None,
    keep: tuple[str, ...],
    normal: str | None,
    false_alarms: float,
    layout: Any,
) -> None:
    """Watch rows for faults, and name the sensors to blame.

    Each row gets its surprise, a score that is 1 at the threshold, an alarm, three variables to
    blame, and the first one's observed and expected value. DATA may be -, to answer standard input
    line by line. A model without a time finds odd rows in any table.

    \b
    Examples:
      bncli learn normal.csv --time timestamp -o plant.json
      tail -f -n +1 live.csv | bncli monitor plant.json -
      bncli monitor plant.json today.csv -o today.html
    """
    from bncli.api.watching import judge_for, judged_batches, whole_groups
    from bncli.cli.episodes import Listing
    from bncli.exporting.monitor_page import monitor_page
    from bncli.formats.networks import read_network
    from bncli.tables.writer import write_batches

    if output is not None:
        check_writable(output)
    as_page = Path(output or "").suffix.lower() == ".html"
    if as_page and keep:
        raise InputError("--keep copies columns to a table, not to a page; write a .csv instead")
    network = read_network(model)
    batches = judged_batches(judge_for(network, normal, false_alarms, layout), data, layout, keep)
    if output is None and not sys.stdout.isatty():
        return write_batches((batch.frame for batch in batches), None)
    listing = Listing(network, live=data == "-")
    batches = _listed(batches, listing)
    if output is None:
        for _ in batches:
            pass
    elif as_page:
        source = "standard input" if data == "-" else Path(data).name
        write_text(output, monitor_page(network, whole_groups(batches), source))
    else:
        write_batches((batch.frame for batch in batches), output)
    listing.finish()


def _listed(batches: "Iterator[Judged]", listing: "Listing") -> "Iterator[Judged]":
    """A stream has no end but Ctrl-C, which must not lose what was seen."""
    if listing.live:
        with suppress(KeyboardInterrupt):
            for batch in batches:
                listing.add(batch.watched())
                yield batch
        return
    with progress_bar("Watching", "rows") as progress:
        for batch in batches:
            listing.add(batch.watched())
            progress(listing.rows, None, "")
            yield batch
