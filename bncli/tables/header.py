"""The header of a delimited file: its names, and whether it is one."""

import re
from pathlib import Path

from bncli.errors import InputError
from bncli.model.variable import first_repeated
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.cells import unguard
from bncli.tables.labels import is_number, tidy
from bncli.tables.layout import DEFAULT_NA_VALUES
from bncli.tables.records import Record


def check_is_header(path: Path, first: Record, rest: list[Record], title: Record | None) -> None:
    """Refuse a first row most of whose cells are fractions, or recur further down their column.

    Below a `title`, which may be a header that lacks names, whole numbers count too.
    """
    cells = [cell.strip() for cell in first.cells[: first.extent]]
    below = [r.cells for r in rest[:200] if len(r.cells) >= len(cells) and r.cells != first.cells]

    def is_value(position: int, cell: str) -> bool:
        number = is_number(cell.replace(",", ".")) and (title is not None or not cell.isdigit())
        return number or any(row[position].strip() == cell for row in below)

    numbered = cells == [str(i) for i in range(len(cells))] and len(cells) > 2  # as pandas does
    if numbered or 2 * sum(map(is_value, range(len(cells)), cells)) <= len(cells):
        return
    short = title and (
        f"If line {title.line} is the header, it needs {len(cells)} names, "
        f"or another {spelled('delimiter')}. "
    )
    raise InputError(
        f"{path}, line {first.line}: this looks like data, not like column names. If they are "
        f"names, say {spelled('skip_rows', first.line - 1)}. {short or ''}"
        f"Otherwise add: {spelled('header', False)}"
    )


def note_second_header(path: Path, body: list[Record]) -> None:
    """A row of units, or of further names, has words above every column of numbers."""
    rows = [record for record in body[:20] if record.extent]
    if len(rows) < 5:
        return
    tops = [
        top.strip()
        for top, *below in zip(*(record.cells for record in rows), strict=False)
        if all(is_number(cell.strip().replace(",", ".")) for cell in below)
    ]
    words = [top for top in tops if top not in DEFAULT_NA_VALUES and re.match(r"\D+\d?$", top)]
    if len(words) == len(tops) > 1 and not any(map(is_number, words)):
        note(
            f"{path}, line {rows[0].line} is read as data, but has words such as {words[0]!r} "
            "above the numbers; remove it if it gives units, or if it gives the names say "
            f"{spelled('skip_rows', rows[0].line - 1)}"
        )


def column_names(path: Path, header: Record, rest: list[Record]) -> list[str | None]:
    names: list[str | None] = []
    for position, cell in enumerate(header.cells):
        name = unguard(tidy(cell))
        if not name and any("".join(r.cells[position : position + 1]).strip() for r in rest):
            name = f"V{position + 1}"
            note(f"{path}: column {position + 1} has no name, so it is called {name!r}")
        names.append(name or None)
    if (repeated := first_repeated(filter(None, names))) is not None:
        first, second, *_ = (i + 1 for i, name in enumerate(names) if name == repeated)
        raise InputError(
            f"{path}, line {header.line}: columns {first} and {second} are both named "
            f"{repeated!r}; rename one, or number the columns with {spelled('header', False)} "
            f"(and pass over a line of names with {spelled('skip_rows', header.line)})"
        )
    return names
