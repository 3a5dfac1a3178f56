"""Matching a table's columns to a model's variables."""

from collections.abc import Collection

from bncli.errors import InputError, listing
from bncli.model.network import Network
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.layout.long import tag_and_value


def check_columns(network: Network, names: list[str], targets: Collection[str] = ()) -> None:
    """Refuse a table that says nothing of the model, and name the inputs that it lacks."""
    visible = [network.names[v] for v in network.visible]
    if not set(network.names).intersection(names):
        remedy = f"if the first row is data, add: {spelled('header', False)}"
        timeline = network.timeline
        if times := set(timeline.columns).intersection(names):
            pair = tag_and_value([name for name in names if name not in {*times, timeline.group}])
            remedy = f"if each line holds one reading, add: {spelled('long', pair)}"
        if {name.casefold() for name in names} & {name.casefold() for name in visible}:
            remedy = "capitals matter, so rename them"
        raise InputError(
            f"none of the columns ({listing(names)}) is a variable of the model "
            f"({listing(visible)}); {remedy}"
        )
    accounted = {*names, *targets}
    if absent := [name for name in visible if name not in accounted]:
        note(f"unobserved, having no column: {listing(absent)}")
