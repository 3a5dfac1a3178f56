"""The rules by which a file's cells become labels and numbers, and the notes that they give."""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bncli.errors import listing
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.cells import plain_number, unguard
from bncli.tables.column import Column, counts_text
from bncli.tables.labels import number_of, tidy
from bncli.tables.layout import MISSING_BY_DEFAULT, Layout
from bncli.tables.measurements import labelled, measured
from bncli.tables.source import Cells, Source, States

# Often "no value", but each is also an answer to some question.
_MAYBE_MISSING = frozenset(["*", ".", "N/A", "n/a", "NULL", "null", "Null", "<NA>", "#DIV/0!"])


class Cleaner:
    """Cleans the columns of one file. Labels among the known `states` are left as they are."""

    def __init__(self, source: Source, layout: Layout, states: States) -> None:
        self._decimal, self._guarded = source.decimal, source.guarded
        self._states = {name: v.states for name, v in source.declared.items()} | dict(states)
        given = layout.get("na_values")
        self._markers = MISSING_BY_DEFAULT if given is None else {tidy(str(m)) for m in given}
        self._reserved = self._numbers(self._markers)
        self._suspects = _MAYBE_MISSING if given is None else frozenset()
        self._kept: dict[str, set[str]] = {}  # the suspects that each column has
        self._found: set[str] = set()
        self._missing: Counter[str] = Counter()

    def tidied(self, cells: Cells, as_text: bool) -> Column:
        """The cells without the differences that nobody can see. Empty ones are missing."""
        if as_text:
            column = labelled(cells, self._decimal)
        else:  # a marker such as -999, and a repeated header, are found by their text
            column = measured(cells, self._decimal, self._reserved + self._numbers([cells.name]))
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
        if column.name not in self._states and (kept := self._suspects.intersection(column.values)):
            self._kept[column.name] = set(kept)
        column = column.relabel(labels)
        return column if column.numbers is None else column.as_numbers()

    def note_missing(self, path: Path) -> None:
        if counts := +self._missing:
            note(
                f"{path}: {listing(sorted(self._found))} read as missing: "
                f"{counts_text(counts)} ({spelled('na_values')} replaces that list)"
            )
        if labels := sorted({label for kept in self._kept.values() for label in kept}):
            hint = spelled("na_values", labels + sorted(self._found))
            note(
                f"{path}: {listing(labels)} taken as states of {listing(self._kept)}; "
                f"if that means missing, add: {hint}"
            )
