"""A table in memory, whether it came from a file or from a DataFrame."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from bncli.errors import InputError, listing, located, suggestion
from bncli.model.variable import Variable
from bncli.spelling import spelled
from bncli.tables.columns.column import Column, joined

if TYPE_CHECKING:
    import pandas as pd

# Says, by a column's name, whether its numbers must keep their spelling.
AsText = Callable[[str], bool]


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Column]
    rows: int
    place: str = ""  # the file's path, for messages
    left_out: Sequence[str] = ()  # names that the source has, but that are not among `columns`
    declared: Mapping[str, Variable] = field(default_factory=dict)  # by the file itself
    row_names: Column | None = None  # which are left out
    markers: Sequence[str] | None = None  # a file's labels for missing, which hints must keep
    date_order: str | None = None  # as the user says that dates are written
    live: bool = False  # its rows come from a stream, which no faulty cell may stop

    @property
    def names(self) -> list[str]:
        return [*self.columns, *self.left_out]

    def column(self, name: str, option: str) -> Column:
        """The column that an option names."""
        if name not in self.columns:
            hint = (
                "it is left out" if name in self.left_out else suggestion(str(name), self.columns)
            )
            raise InputError(f"{spelled(option)}: there is no column {name!r}; {hint}")
        return self.columns[name]


def is_numeric(variable: Variable) -> bool:
    return variable.continuous or variable.edges is not None


def text_for(variables: Iterable[Variable]) -> AsText:
    """Given states are matched by their text, but numbers by value."""
    return {variable.name for variable in variables if not is_numeric(variable)}.__contains__


def as_table(data: "Table | pd.DataFrame", wanted: Callable[[str], bool], as_text: AsText) -> Table:
    """A table as it is, or the `wanted` columns of a DataFrame."""
    if isinstance(data, Table):
        return data
    from bncli.tables.frames import columns_of  # loads pandas

    columns, left_out = columns_of(data, wanted, as_text)
    return Table(columns, len(data), left_out=left_out)


def stacked(tables: Sequence[Table]) -> Table:
    """The rows of each table in turn. The first has the columns, which are matched by name."""
    first, *others = tables
    for table in others:
        if absent := [name for name in first.columns if name not in table.columns]:
            with located(table.place):
                raise InputError(f"the held-out data lack the columns {listing(absent)}")
    if not others:
        return first
    columns = {name: _common([table.columns[name] for table in tables]) for name in first.columns}
    place = f"{first.place or 'the data'}, with the held-out rows after its {first.rows:,}"
    declared = {
        name: variable
        for name, variable in first.declared.items()
        if name in columns and set(columns[name].values) <= set(variable.states)
    }
    rows = sum(table.rows for table in tables)
    return replace(first, columns=columns, rows=rows, place=place, declared=declared)


def _common(parts: list[Column]) -> Column:
    column = joined(parts)
    if column.ordered and all(len(part.values) == len(column.values) for part in parts):
        return column  # the same categories everywhere keep their order
    if column.numbers is not None:
        column = column.as_numbers()
    return column.without_unused().in_order()
