"""The rules by which a file's cells become labels and numbers, and the notes that they give."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from bncli.errors import listing
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.column import Column, counts_text
from bncli.tables.columns.labels import label_of, number_of, numbers_of, tidy
from bncli.tables.columns.notation import plain_number
from bncli.tables.formulas import unguard
from bncli.tables.layout.keywords import MISSING_BY_DEFAULT, Layout
from bncli.tables.readers.measurements import labelled, measured
from bncli.tables.readers.source import Cells, Source

# Often "no value", but each is also an answer to some question.
_MAYBE_MISSING = frozenset(["*", ".", "N/A", "n/a", "NULL", "null", "Null", "<NA>", "#DIV/0!"])
_NINES = [-float(f"{'9' * whole}.{'9' * part}") for whole in range(2, 10) for part in range(5)]


class Cleaner:
    """Cleans the columns of one file. The states of `variables` are left as they are."""

    def __init__(self, source: Source, layout: Layout, variables: Sequence[Variable]) -> None:
        self._decimal, self._guarded = source.decimal, source.guarded
        self._known = dict(source.declared) | {variable.name: variable for variable in variables}
        self._states = {name: set(variable.states) for name, variable in self._known.items()}
        given = layout.get("na_values")
        self._markers = MISSING_BY_DEFAULT if given is None else {tidy(str(m)) for m in given}
        self._given = given is not None
        self._values = {n: marker for marker in self._markers for n in self._numbers([marker])}
        self._suspects = _MAYBE_MISSING if given is None else frozenset()
        self._kept: dict[str, set[str]] = {}  # the suspects that each column has
        self._found: set[str] = set()
        self._missing: Counter[str] = Counter()

    @property
    def markers(self) -> list[str]:
        """What `na_values` must list, for the cells that were read as missing to stay so."""
        return sorted(self._found)

    def tidied(self, cells: Cells, as_text: bool) -> Column:
        """The cells without the differences that nobody can see. Empty ones are missing."""
        if as_text:
            column = labelled(cells, self._decimal)
        else:  # a repeated header is found by its text
            column = measured(cells, self._decimal, self._numbers([cells.name]))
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
        if column.name not in self._states and (kept := self._suspects.intersection(column.values)):
            self._kept[column.name] = set(kept)
        for marker in self._markers.intersection(column.values).difference(states):
            labels[column.values.index(marker)] = None
            self._found.add(marker)
        filled = int(column.filled().sum()) if None in labels else None
        column = column.relabel(labels)
        if filled is not None:
            self._missing[column.name] += filled - int(column.filled().sum())
        return self._without_numbers(column if column.numbers is None else column.as_numbers())

    def _without_numbers(self, column: Column) -> Column:
        """Blank the numbers that mean missing, however they are spelt."""
        numbers = numbers_of(column.values) if column.numbers is None else column.numbers
        markers = self._values if self._given else self._sentinels(column.name, numbers)
        if not markers:
            return column
        states = numbers_of(list(self._states.get(column.name, ())))
        hits = np.isin(numbers, np.setdiff1d(list(markers), states))
        self._found.update(markers[number] for number in np.unique(numbers[hits]).tolist())
        if column.numbers is not None:
            self._missing[column.name] += int(hits.sum())
            return column._replace(numbers=np.where(hits, np.nan, numbers))
        self._missing[column.name] += int(column.counts()[hits].sum())
        return column.relabel(
            [None if hit else v for v, hit in zip(column.values, hits, strict=True)]
        )

    def _sentinels(self, name: str, numbers: np.ndarray) -> dict[float, str]:
        """Negative nines, far below the other numbers or those that the model was learned from."""
        negative = numbers[numbers < -9]
        nines = sorted({*negative[np.isin(negative, _NINES)].tolist()}) if len(negative) else []
        if not nines:
            return {}
        rest = numbers[~np.isnan(numbers) & ~np.isin(numbers, nines)]
        low, high = (rest.min(), rest.max()) if len(rest) else (0, 0)
        known = self._known[name].measurement if name in self._known else None
        if known and known.low is not None and known.high is not None:
            low, high = known.low, known.high
        return {n: label_of(n) for n in nines if low >= 0 or low - n > (high - low) / 2}

    def note_missing(self, path: Path) -> None:
        if self._given and (unmatched := sorted(self._markers - self._found - {""})):
            note(f"{path}: {spelled('na_values')} names {listing(unmatched)}, which no cell holds")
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
