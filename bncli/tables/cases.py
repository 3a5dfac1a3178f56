"""Encoding cases for a model that exists: its variables say what each cell may mean."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bncli.errors import InputError
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.column import counts_text
from bncli.tables.labels import tidy
from bncli.tables.lookup import Lookup
from bncli.tables.table import Table, as_table, text_for

if TYPE_CHECKING:
    import pandas as pd


class CaseEncoder:
    """Encodes one batch of cases after another for given variables, matching columns by name.

    `unknown` says what a label is that is no state: an "error", or "missing". None is an error
    too, for callers that offer no such choice.
    """

    def __init__(self, variables: Sequence[Variable], unknown: str | None = None) -> None:
        if unknown not in (None, "error", "missing"):
            raise InputError(f"unknown must be 'error' or 'missing', not {unknown!r}")
        self._variables = tuple(variables)
        self._lookups = {v.name: (i, Lookup(v)) for i, v in enumerate(variables)}
        self._as_text = text_for(variables)
        self._strict = unknown != "missing"
        self._remedy = ""
        if unknown == "error":
            self._remedy = f" ({spelled('unknown', 'missing')} treats such cells as unobserved)"
        self._rows = 0
        self._unknown: Counter[str] = Counter()

    def encode(self, cases: "Table | pd.DataFrame", hidden: Collection[str] = ()) -> Dataset:
        """Variables that are `hidden`, or have no column, are missing in every row."""
        wanted = self._lookups.keys() - set(hidden)
        table = as_table(cases, wanted.__contains__, self._as_text)
        self._check_spelling(table.names)
        codes = np.full((len(self._variables), table.rows), MISSING, CODE)
        for name, column in table.columns.items():
            if name not in wanted:
                continue
            v, lookup = self._lookups[name]
            if self._strict:
                codes[v] = lookup.known_codes(column, self._rows, self._remedy)
            else:
                codes[v], unknown = lookup.codes(column)
                self._unknown[name] += len(unknown)
        self._rows += table.rows
        return Dataset(self._variables, codes)

    def _check_spelling(self, names: list[str]) -> None:
        """A column that only just misses its variable would be lost as evidence."""
        absent = {tidy(name).casefold(): name for name in self._lookups.keys() - set(names)}
        for name in names if absent else ():
            if name not in self._lookups and (meant := absent.get(tidy(name).casefold())):
                raise InputError(f"column {name!r} is spelt {meant!r} in the model; rename it")

    def note_unknown(self) -> None:
        if counts := +self._unknown:
            note(f"values that are no state were taken as unobserved: {counts_text(counts)}")


def encode_cases(
    cases: "Table | pd.DataFrame", variables: Sequence[Variable], unknown: str = "error"
) -> Dataset:
    """Cases for a model's variables. With `unknown="missing"`, a strange label is unobserved."""
    encoder = CaseEncoder(variables, unknown)
    data = encoder.encode(cases)
    encoder.note_unknown()
    return data
