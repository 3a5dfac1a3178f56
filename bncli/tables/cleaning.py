"""The rules by which a file's cells become labels and numbers, and the notes that they give."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np

from bncli.errors import listing
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.cells import plain_number, unguard
from bncli.tables.column import Column, counts_text
from bncli.tables.labels import number_of, tidy
from bncli.tables.layout import DEFAULT_NA_VALUES, Layout
from bncli.tables.measurements import labelled, measured
from bncli.tables.source import Cells, Source


class Cleaner:
    """Cleans the columns of one file. The states of `variables` are left as they are."""

    def __init__(self, source: Source, layout: Layout, variables: Iterable[Variable]) -> None:
        self._decimal, self._guarded = source.decimal, source.guarded
        self._states: Mapping[str, Collection[str]] = {v.name: set(v.states) for v in variables}
        self._markers = {tidy(str(marker)) for marker in layout.get("na_values", DEFAULT_NA_VALUES)}
        self._found: set[str] = set()
        self._missing: Counter[str] = Counter()

    def tidied(self, cells: Cells, as_text: bool) -> Column:
        """The cells without the differences that nobody can see. Empty ones are missing."""
        if as_text:
            column = labelled(cells, self._decimal)
        else:  # a marker such as -999, and a repeated header, are found by their text
            column = measured(cells, self._decimal, self._numbers([*self._markers, cells.name]))
        labels = map(tidy, column.values)
        unguarded = map(unguard, labels) if self._guarded else labels
        return column.relabel([label or None for label in unguarded])

    def _numbers(self, labels: Iterable[str]) -> list[float]:
        spellings = {text for label in labels for text in (label, self._plain(label))}
        return [number for number in map(number_of, spellings) if not math.isnan(number)]

    def _plain(self, label: str) -> str:
        return plain_number(label, self._decimal) if self._decimal else label

    def interpreted(self, column: Column) -> Column:
        """Apply the missing-value markers and the decimal mark."""
        states = self._states.get(column.name, ())
        labels: list[str | None] = list(column.values)
        if self._decimal:
            labels = [label if label in states else self._plain(label) for label in column.values]
        for marker in self._markers.intersection(column.values).difference(states):
            position = column.values.index(marker)
            labels[position] = None
            self._found.add(marker)
            self._missing[column.name] += int(np.count_nonzero(column.codes == position))
        column = column.relabel(labels)
        return column if column.numbers is None else column.as_numbers()

    def note_missing(self, path: Path) -> None:
        if counts := +self._missing:
            note(
                f"{path}: {listing(sorted(self._found))} read as missing: "
                f"{counts_text(counts)} ({spelled('na_values')} replaces that list)"
            )
