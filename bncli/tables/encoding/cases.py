"""Encoding cases for a model that exists: its variables say what each cell may mean."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bncli.errors import InputError
from bncli.model.clock import Clock
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.column import Column, counts_text
from bncli.tables.columns.labels import STARTS_AS_NUMBER, tidy
from bncli.tables.encoding.lookup import Found, Lookup
from bncli.tables.encoding.rows import Groups
from bncli.tables.table import Table, as_table, is_numeric, text_for

if TYPE_CHECKING:
    import pandas as pd

    from bncli.tables.times.reading import TimeReader


class CaseEncoder:
    """Encodes one batch of cases after another for given variables, matching columns by name.

    `unknown` says what a label is that is no state: an "error", or "missing". None is an error
    too, for callers that offer no such choice. With a model's `clock` and `group`, the cases have
    times and groups. `times.labels` and `groups.labels` lead back to their text.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        unknown: str | None = None,
        clock: Clock | None = None,
        group: str | None = None,
    ) -> None:
        if unknown not in (None, "error", "missing"):
            raise InputError(f"unknown must be 'error' or 'missing', not {unknown!r}")
        self._variables, self._clock, self._group = tuple(variables), clock, group
        self._lookups = {v.name: (i, Lookup(v)) for i, v in enumerate(variables)}
        self._as_text = text_for(variables)
        self._strict = unknown != "missing"
        self._remedy = ""
        if unknown == "error":
            self._remedy = f" ({spelled('unknown', 'missing')} treats such cells as unobserved)"
        self._rows = 0
        self._unknown: Counter[str] = Counter()
        self._strange: Counter[str] = Counter()  # those of them that are `unseen`
        self.groups = Groups()
        self.unseen = np.zeros((len(variables), 0), bool)  # the last batch's new labels, [v, row]

    @cached_property
    def times(self) -> "TimeReader":
        from bncli.tables.times.reading import TimeReader  # loads pandas

        assert self._clock
        return TimeReader(self._clock, self._strict)

    def encode(self, cases: "Table | pd.DataFrame", hidden: Collection[str] = ()) -> Dataset:
        """Variables that are `hidden`, or have no column, are missing in every row."""
        wanted = self._lookups.keys() - set(hidden)
        roles = {self._group, *(self._clock.columns if self._clock else ())}
        table = as_table(cases, (wanted | roles).__contains__, self._as_text)
        self._check_spelling(table.names)
        codes = np.full((len(self._variables), table.rows), MISSING, CODE)
        self.unseen = np.zeros(codes.shape, bool)
        numbers = {}
        for name, column in table.columns.items():
            if name in wanted:
                v, lookup = self._lookups[name]
                found = self._found(lookup, column, table)
                codes[v], numbers[v] = found.codes, found.numbers
                self.unseen[v, found.unknown] = ~_are_words_among_numbers(lookup, found)
                self._strange[name] += int(self.unseen[v, found.unknown].sum())
        measured = {
            v: np.full(table.rows, np.nan) if (given := numbers.get(v)) is None else given
            for v, variable in enumerate(self._variables)
            if variable.measurement
        }
        self._rows += table.rows
        groups = None
        if (
            self._group is not None and self._group in table.columns
        ):  # without it, the rows are one series
            groups = self.groups.read(table.columns[self._group])
        times = self.times.read(table, groups) if self._clock else None
        return Dataset(self._variables, codes, None, measured, groups, times, self._clock)

    def _found(self, lookup: Lookup, column: Column, table: Table) -> Found:
        found = lookup.find(column)
        if (
            self._strict
            and len(found.unknown)
            and not (table.live or self._are_outages(lookup, found))
        ):
            raise InputError(
                lookup.first_complaint(found, table.markers, self._rows) + self._remedy
            )
        if table.live and len(found.unknown) and not self._unknown[column.name]:
            cause = lookup.first_complaint(found, None, self._rows)
            note(f"{table.place}, {cause}; such cells are taken as unobserved")
        self._unknown[column.name] += len(found.unknown)
        return found

    def _are_outages(self, lookup: Lookup, found: Found) -> bool:
        """In a log, words such as Bad Input among numbers are blanks, as they are in training."""
        misspelt = any(map(STARTS_AS_NUMBER.match, found.column.labels()))
        return bool(self._clock and not misspelt and _are_words_among_numbers(lookup, found).all())

    def _check_spelling(self, names: list[str]) -> None:
        """A column that only just misses its variable would be lost as evidence."""
        absent = {tidy(name).casefold(): name for name in self._lookups.keys() - set(names)}
        for name in names if absent else ():
            if name not in self._lookups and (meant := absent.get(tidy(name).casefold())):
                raise InputError(f"column {name!r} is spelt {meant!r} in the model; rename it")

    def note_unknown(self, labels: bool = True) -> None:
        """Without `labels`, of the words among numbers alone."""
        if counts := self._unknown - (Counter() if labels else self._strange):
            note(f"values that are no state were taken as unobserved: {counts_text(counts)}")


def _are_words_among_numbers(lookup: Lookup, found: Found) -> np.ndarray:
    """For each unknown cell, whether it tells of a reading that failed, not of a new state."""
    if not len(found.unknown) or is_numeric(lookup.variable):
        return np.ones(len(found.unknown), bool)
    cells = found.column.take(found.unknown)
    return cells.spread(list(map(lookup.is_failed_reading, cells.values)), False, bool)


def encode_cases(
    cases: "Table | pd.DataFrame", variables: Sequence[Variable], unknown: str = "error"
) -> Dataset:
    """Cases for a model's variables. With `unknown="missing"`, a strange label is unobserved."""
    encoder = CaseEncoder(variables, unknown)
    data = encoder.encode(cases)
    encoder.note_unknown()
    return data
