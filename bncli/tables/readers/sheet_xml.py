"""What openpyxl does not tell of a sheet that it streams: merged cells, and unworked formulas."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openpyxl.xml.functions import iterparse

from bncli.tables.layout.records import Record

_WORTH_PARSING = re.compile(rb"[<:](f[ >/]|mergeCell )")
_NOT_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')


class Merged(NamedTuple):
    """Columns and lines are counted from 1, and the last ones are included."""

    left: int
    top: int
    right: int
    bottom: int


class Extras(NamedTuple):
    merged: list[Merged]
    unworked: list[tuple[int, str]]  # the line and the address of formulas without a result


def extras_of(path: Path, sheet: Any) -> Extras:
    """Programs that write formulas store no result, or a zero and a request to calculate."""
    merged, empty, zero, worked = [], [], [], False
    with zipfile.ZipFile(path) as archive:
        if not _WORTH_PARSING.search(archive.read(sheet._worksheet_path)):
            return Extras([], [])
        books = [name for name in archive.namelist() if name.endswith("/workbook.xml")]
        asks = any(_NOT_CALCULATED.search(archive.read(name)) for name in books)
        for _, element in iterparse(archive.open(sheet._worksheet_path)):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                merged.append(Merged(*range_boundaries(element.get("ref"))))
            elif tag == "c" and element.find("{*}f") is not None:
                address, result = element.get("r", "A1"), element.findtext("{*}v")
                if not result and element.get("t") not in ("str", "inlineStr"):
                    empty.append(address)
                elif result == "0":
                    zero.append(address)
                else:
                    worked = True
            elif tag == "row":
                element.clear()
    unworked = empty + (zero if asks and not worked else [])
    return Extras(merged, [(coordinate_to_tuple(address)[0], address) for address in unworked])


def unmerged(records: Iterable[Record], merged: list[Merged]) -> Iterator[Record]:
    """Records of full width, in which every cell of a merged range has the range's value."""
    starting: dict[int, list[Merged]] = {}
    for block in merged:
        starting.setdefault(block.top, []).append(block)
    running: list[tuple[Merged, str]] = []
    for record in records:
        cells = list(record.cells)
        running = [(block, text) for block, text in running if block.bottom >= record.line]
        running += [(b, "".join(cells[b.left - 1 : b.left])) for b in starting.get(record.line, ())]
        for block, text in running:
            span = slice(block.left - 1, block.right)
            cells[span] = [text] * len(cells[span])
        yield record._replace(cells=cells)
