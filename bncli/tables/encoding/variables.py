"""Choosing the variable for a column: of labels, continuous or binned, or none at all."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bncli.errors import InputError, listing
from bncli.limits import MAX_STATES
from bncli.model.dataset import MISSING
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.column import MANY_VALUES, Column
from bncli.tables.columns.kinds import Census, Kind
from bncli.tables.columns.labels import STARTS_AS_NUMBER, label_of, number_of
from bncli.tables.columns.notation import with_plain_numbers
from bncli.tables.columns.readings import Readings
from bncli.tables.encoding.bins import Binning, edges_at
from bncli.tables.encoding.lookup import LARGEST, not_a_number, remedy
from bncli.tables.encoding.measurements import binned_variable, continuous_variable

_LEFT_OUT = {Kind.DATES: "timestamps", Kind.ID: "IDs", Kind.COUNTER: "IDs"}
_FEWEST_BATCHES = 5  # fewer labels that each come once are rather modes, which will come again


@dataclass
class Chooser:
    """Chooses for one table's columns, and keeps what it decided for the notes.

    `weights` count the rows towards edges and ranges. Bins with a `density` score numbers. In a
    table with `times`, a word among numbers is a blank. `measured` and `tallied` are as for
    `Census`, and `markers` as for `Table`.
    """

    weights: np.ndarray | None
    density: bool
    times: np.ndarray | None
    measured: bool
    tallied: bool
    markers: Sequence[str] | None
    left_out: dict[str, str] = field(default_factory=dict)  # what each such column holds
    _notes: dict[str, list[str]] = field(default_factory=dict)  # the columns that each is about
    _words: dict[str, None] = field(default_factory=dict)
    _far: dict[str, list[str]] = field(default_factory=dict)  # the columns of each far value

    def choose(self, column: Column, binning: Binning | None) -> tuple[Variable, Column] | None:
        """The variable, and the column as it is to be looked up. Without `binning`, labels."""
        column = column.relabel([label or None for label in column.labels()])
        if column.unreadable or not (column.values or column.numbers is not None):
            self.left_out[column.name] = column.unreadable or "no values"
            return None
        if binning and binning.by_hand:
            return self._of_numbers(with_plain_numbers(column), binning)
        if column.declared and (binning is None or _just_count(column.values)):
            return self._of_labels(column)
        assert binning
        if column.numbers is None and len(column.values) <= 2 and not (self.measured or self.timed):
            return self._of_labels(column)  # wide tables of two labels are spared the census
        census = Census(column, self.measured, self.weights, self.tallied)
        if census.has_words and census.distinct > MANY_VALUES:
            census = Census(with_plain_numbers(column), self.measured, self.weights, self.tallied)
        kind = census.kind
        if kind in (Kind.LABELS, Kind.CODES) and self._never_return(census):
            kind = Kind.MEASUREMENT if census.numeric and not census.are_codes() else Kind.ID
        if kind is Kind.COUNTER and binning.counters:
            self._add("these look like IDs, but are taken as numbers", column.name)
            kind = Kind.MEASUREMENT
        if kind is Kind.MEASUREMENT or (kind is Kind.LABELS and _are_enough(census, binning)):
            return self._of_numbers(census.column, binning)
        if kind in _LEFT_OUT and not column.declared:
            self.left_out[column.name] = _LEFT_OUT[kind]
            return None
        if kind is Kind.CODES:
            self._add("taken as codes, with a state for each", column.name)
        elif census.distinct > MANY_VALUES and census.mostly(STARTS_AS_NUMBER):
            self._add("taken as labels, not being plain numbers", column.name)
        elif len(census.numbers) > 2 and census.numeric and census.has_words and self.timed:
            self._add("taken as labels, with the words among their numbers", column.name)
        elif len(census.numbers) > 2 and census.numeric:
            self._words |= dict.fromkeys(w for w in census.labels if math.isnan(number_of(w)))
        return self._of_labels(column.as_labels())

    @property
    def timed(self) -> bool:
        return self.times is not None

    def _never_return(self, census: Census) -> bool:
        """Whether a log's first labels are all gone by its end, as those of batches are. Later
        rows will then bring only new ones."""
        if self.times is None or census.column.declared or census.distinct < _FEWEST_BATCHES:
            return False
        codes, (early, late) = census.column.as_labels().codes, self._first_and_last_third
        first, last = (set(np.unique(codes[rows]).tolist()) - {MISSING} for rows in (early, late))
        return len(first) > 1 and len(last) > 1 and not first & last

    @cached_property
    def _first_and_last_third(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.times is not None
        early, late = np.nanquantile(self.times, [1 / 3, 2 / 3])
        return self.times <= early, self.times >= late

    @property
    def left_out_times(self) -> bool:
        return _LEFT_OUT[Kind.DATES] in self.left_out.values()

    def _add(self, text: str, name: str) -> None:
        self._notes.setdefault(text, []).append(name)

    def _of_labels(self, column: Column) -> tuple[Variable, Column] | None:
        if len(column.values) > MAX_STATES:
            self.left_out[column.name] = f"more labels than the limit of {MAX_STATES:,}"
            return None
        _note_look_alikes(column)
        return Variable(column.name, tuple(column.values)), column

    def _of_numbers(self, column: Column, binning: Binning) -> tuple[Variable, Column]:
        column = column.as_numbers()
        assert column.numbers is not None
        readings = Readings(column.numbers, self.weights)
        if binning.by_hand and np.isnan(column.numbers).all():
            raise InputError(f"{spelled('edges')}: column {column.name!r} holds no numbers to cut")
        self._check(column)
        self._words |= dict.fromkeys(column.values)
        if self.timed:
            column = column.relabel([None] * len(column.values))
        far = [
            label_of(readings.values[k]) for k in readings.far if readings.values[k] not in (0, 1)
        ]
        if far and not binning.by_hand:
            self._note_far(column.name, far)
        levels = binning.levels and readings.are_levels
        if binning.spike is None or not len(readings.seen):
            self._add("cut into bins", column.name)
        elif levels or far or column.values or readings.spikes(binning.spike):
            self._add("cut into bins, for spikes or words among their numbers", column.name)
        else:
            self._add("modelled as numbers", column.name)
            return continuous_variable(column.name, readings), column
        edges = (
            edges_at(readings, range(len(readings.values) - 1), ())
            if levels
            else binning.edges(readings)
        )
        return binned_variable(column.name, readings, edges, column.values, self.density), column

    def _check(self, column: Column) -> None:
        for word in filter(STARTS_AS_NUMBER.match, column.values):
            row = column.first_row(column.values.index(word))
            cause = not_a_number(word, self.markers)
            raise InputError(f"row {row}, column {column.name!r}: {cause}")
        assert column.numbers is not None
        if (huge := np.abs(column.numbers) > LARGEST).any():
            label = label_of(column.numbers[huge.argmax()])
            raise InputError(
                f"row {huge.argmax() + 1}, column {column.name!r}: {label} is too large for a "
                f"measurement (the limit is {LARGEST:g}); {remedy(label, self.markers)}"
            )

    def _note_far(self, name: str, labels: list[str]) -> None:
        self._add(
            f"{' and '.join(labels)} repeats far from all other values, and is kept apart", name
        )
        for label in labels:
            self._far.setdefault(label, []).append(name)

    def note(self, columns: Sequence[Column]) -> None:
        for what, names in _by_value(self.left_out).items():
            note(f"left out, holding {what}: {listing(names)}")
        for text, names in self._notes.items():
            note(f"{text}: {listing(names)}")
        if self._words:
            fate = "are taken as blanks" if self.timed else "became states of their own"
            note(f"words among the numbers {fate}: {listing(self._words)}")
        # The flag applies to all columns, so it is no remedy for a value that another one holds.
        far = [
            label
            for label, names in self._far.items()
            if not any(_holds(column, label) for column in columns if column.name not in names)
        ]
        if self.markers is not None and (odd := [*far, *([] if self.timed else self._words)]):
            hint = spelled("na_values", [*self.markers, *odd])
            note(f"if {listing(odd)} means missing, add: {hint}")


def _holds(column: Column, label: str) -> bool:
    return bool(np.any(column.as_numbers().numbers == number_of(label)))


def _by_value(mapping: Mapping[str, str]) -> dict[str, list[str]]:
    keys: dict[str, list[str]] = {}
    for key, value in mapping.items():
        keys.setdefault(value, []).append(key)
    return keys


def _are_enough(census: Census, binning: Binning) -> bool:
    """Whether a few numbers are too many to be states."""
    most = binning.most_whole if census.whole else binning.most_fractions
    return len(census.numbers) > most and census.numeric


def _just_count(labels: Sequence[str]) -> bool:
    """Whether categories are only numbered, from 0 or from 1."""
    start = 0 if "0" in labels else 1
    return set(labels) == set(map(str, range(start, start + len(labels))))


def _note_look_alikes(column: Column) -> None:
    first_spelling: dict[str | float, int] = {}
    for position, label in enumerate(column.values):
        number = number_of(label)
        key = " ".join(label.split()).casefold() if math.isnan(number) else number
        if (first := first_spelling.setdefault(key, position)) != position:
            note(
                f"column {column.name!r}: {column.values[first]!r} (row {column.first_row(first)}) "
                f"and {label!r} (row {column.first_row(position)}) differ only in case or "
                "spelling, and stay separate states; correct the data if they are one, or "
                f"declare both with {spelled('states')}"
            )
            return
