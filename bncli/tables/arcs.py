"""A table of arcs, with the columns `from` and `to`, as R's bnlearn writes them."""

import re

from bncli.errors import InputError, listing, located
from bncli.files import PathLike
from bncli.model.arcs import Arcs
from bncli.model.dataset import MISSING
from bncli.progress import muted
from bncli.tables.files import read_table
from bncli.tables.table import Table


def read_arcs(path: PathLike) -> Arcs:
    """The reader's notes and hints are dropped: the options that they name apply to data alone."""
    try:
        with muted():
            table = read_table(path, {"na_values": ()}, as_text=lambda name: True)  # NA is a name
    except InputError as error:
        cause = re.split(r"[;.] ", str(error).removeprefix(str(path)))[0]
        form = "arcs go in a UTF-8 CSV file whose first line is from,to"
        raise type(error)(f"{path}{cause}; {form}") from None
    with located(str(path)):
        return arcs_in(table)


def arcs_in(table: Table) -> Arcs:
    """Any other column, such as R's row numbers, is passed over."""
    columns = {name.casefold(): column for name, column in table.columns.items()}
    if not {"from", "to"} <= columns.keys():
        raise InputError(
            f"a list of arcs needs the columns 'from' and 'to', but has {listing(table.names)}"
        )
    ends = []
    for column in (columns["from"].readable(), columns["to"].readable()):
        if (blank := column.codes == MISSING).any():
            raise InputError(f"row {blank.argmax() + 1}: {column.name!r} is blank")
        ends.append(column.spread(column.labels(), "", object).tolist())
    return tuple(zip(*ends, strict=True))
