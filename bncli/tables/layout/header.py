"""The header of a delimited file: its names, and whether it is one."""

from pathlib import Path

from bncli.errors import InputError
from bncli.model.variable import first_repeated
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.labels import is_number, tidy
from bncli.tables.formulas import unguard
from bncli.tables.layout.records import Record


def check_is_header(path: Path, first: Record, rest: list[Record], title: Record | None) -> None:
    """Refuse a first row most of whose cells are fractions, or recur further down their column.

    Below a `title`, which may be a header that lacks names, whole numbers count too.
    """
    cells = [cell.strip() for cell in first.cells[: first.extent]]
    below = [r.cells for r in rest[:200] if len(r.cells) >= len(cells) and r.cells != first.cells]
    columns = list(zip(*below, strict=False)) or [()] * len(cells)

    def is_value(position: int, cell: str) -> bool:
        number = is_number(cell.replace(",", ".")) and (title is not None or not cell.isdigit())
        return number or cell in map(str.strip, columns[position])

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


def lacks_row_names_heading(header: Record, rest: list[Record], delimiter: str | None) -> bool:
    """Whether the header is one cell short because each row starts with its name, as R writes.

    A header may also just have lost a name, so the first cells must look like row names.
    """
    names = header.extent
    if any(len(record.cells) <= names and record.extent for record in rest):
        return False
    rows = [record for record in rest if record.extent]
    if not (rows and delimiter and max(row.extent for row in rows) == names + 1):
        return False
    firsts = [row.cells[0].strip() for row in rows]
    if len({"", *firsts}) <= len(rows):
        return False
    numbered = firsts == [str(number + 1) for number in range(len(rows))]
    if header.quoted and all(row.quoted for row in rows):
        return names > 1 or all(map(str.isdecimal, firsts))
    if delimiter in " \t" and names > 1:  # but not a title above a header and numbered rows
        return len({first.isdecimal() for first in firsts}) == 1
    return numbered and len(rows) > 2 and names > 1


def note_unnamed(path: Path, position: int, name: str) -> None:
    note(f"{path}: column {position + 1} has no name, so it is called {name!r}")


def column_names(path: Path, header: Record, rest: list[Record]) -> list[str | None]:
    """Nothing is said yet of a first column without a name, which may hold row names."""
    names: list[str | None] = []
    for position, cell in enumerate(header.cells):
        name = unguard(tidy(cell))
        if not name and any("".join(r.cells[position : position + 1]).strip() for r in rest):
            name = f"V{position + 1}"
            if position:
                note_unnamed(path, position, name)
            elif name in map(tidy, header.cells):  # R's own names for columns are V1, V2, ...
                name = "row.names"
        names.append(name or None)
    if (repeated := first_repeated(filter(None, names))) is not None:
        first, second, *_ = (i + 1 for i, name in enumerate(names) if name == repeated)
        raise InputError(
            f"{path}, line {header.line}: columns {first} and {second} are both named "
            f"{repeated!r}; rename one, or number the columns with {spelled('header', False)} "
            f"(and pass over a line of names with {spelled('skip_rows', header.line)})"
        )
    return names
