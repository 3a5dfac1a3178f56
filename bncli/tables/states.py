"""Choosing the states of a column: its labels, or bins, or neither if it is no variable."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from bncli.errors import InputError, listing
from bncli.limits import MAX_STATES
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.spelling import spelled, spelled_together, style
from bncli.tables.bins import Binning, bin_labels
from bncli.tables.column import MANY_VALUES, Column
from bncli.tables.labels import number_of, numbers_of

_ID_SHARE = 0.9  # an ID has at least this many distinct values per filled cell
_CLOSE_SHARE = 0.7  # of the steps between nearly consecutive numbers, so many are 1 or 2
_MOST_EXPLAINED = 5
_FIRST_ROWS = 1000

_TIME = re.compile(r"\d{1,4}[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{1,4}([T ,].*)?|\d\d?:\d\d:\d\d.*")
_ID_NAME = re.compile(r"(^|[\W_])[Ii][Dd]$|[a-z]I[Dd]$")
_GROUPED_NUMBER = re.compile(r"[-+−]?\d+([., \xa0\u202f]\d+)*")
_STARTS_AS_NUMBER = re.compile(r"[-+−($€£ ]*[.,]?\d.*")


@dataclass
class Unsuitable(Exception):
    """A column that cannot be a variable as it stands, and what besides leaving it out helps."""

    name: str
    reason: str
    declarable: bool
    binnable: bool = False


class _Census:
    """What the filled cells of a column hold."""

    def __init__(self, column: Column) -> None:
        self.name = column.name
        counts, spelt = column.counts(), numbers_of(column.values)
        unspelt = column.distinct_numbers()
        self.labels = list(compress(column.values, counts.tolist()))
        self.numbers = np.append(unspelt, spelt[(counts > 0) & ~np.isnan(spelt)])
        self.distinct = len(self.labels) + len(unspelt)
        self.filled = int(column.filled().sum())
        self.many = self.distinct > MANY_VALUES
        self.whole = bool((self.numbers == np.floor(self.numbers)).all())
        self.unique = self.many and self.distinct >= _ID_SHARE * self.filled
        self.timestamps = self.mostly(_TIME)
        self.numeric = not self.timestamps and (
            2 * len(self.numbers) >= self.distinct or self.mostly(_GROUPED_NUMBER)
        )

    def mostly(self, pattern: re.Pattern[str]) -> bool:
        """Whether the values are many, and most of them are labels of this form."""
        if not self.many or 2 * len(self.labels) <= self.distinct:
            return False
        sample = self.labels[:: 1 + len(self.labels) // 200]
        return 2 * sum(pattern.fullmatch(label) is not None for label in sample) > len(sample)

    @property
    def is_id(self) -> bool:
        """All different, and either text, or nearly consecutive, or called an ID."""
        if not (self.unique and self.numeric):
            return self.unique
        if not self.whole or len(self.numbers) < self.distinct:
            return False
        if self.distinct == self.filled and _ID_NAME.search(self.name):
            return True
        return bool((np.diff(np.sort(self.numbers)) <= 2).mean() >= _CLOSE_SHARE)


def choose_states(column: Column, binning: Binning | None, weights: np.ndarray | None) -> Variable:
    """The variable for a column of distinct labels. `weights` count the rows towards bin edges."""
    if column.unreadable:
        raise Unsuitable(column.name, f"holds {column.unreadable}, not labels", declarable=False)
    if binning and binning.scope == "always":
        return _binned_by_hand(column.as_numbers(), binning, weights)
    few = min(MANY_VALUES, binning.bins) if binning else MANY_VALUES
    if column.numbers is None and len(column.values) <= few:
        return _as_labelled(column)
    if binning and _are_measurements(column):
        return _binned(column, binning, weights)
    census = _Census(column)
    cut = binning and census.numeric and (census.many or _few_are_cut(census, binning))
    if binning and cut and not _are_numbered_categories(column):
        if census.is_id:
            hint = spelled("ignore", [column.name])
            note(f"{column.name!r} looks like an ID; {hint} leaves it out")
        return _binned(column.as_numbers(), binning, weights)
    if (problem := _problem(column, census)) is not None:
        if not (column.declared and problem.declarable):
            raise problem
        if census.unique or census.timestamps or not census.whole:
            note(f"column {column.name!r} {problem.reason}, but its categories are taken as states")
    if not census.numeric and census.mostly(_STARTS_AS_NUMBER):
        note(
            f"{column.name!r} has {census.distinct:,} states, since labels such as "
            f"{census.labels[-1]!r} are not plain numbers and cannot be binned"
        )
    return _as_labelled(column.as_labels())


def _are_measurements(column: Column) -> bool:
    """Whether the first rows show many fractions. That saves the census, which sorts all rows."""
    if column.values or column.declared:
        return False
    first = column.take(slice(_FIRST_ROWS)).distinct_numbers()
    return len(first) > MANY_VALUES and bool((first != np.floor(first)).any())


def _few_are_cut(census: _Census, binning: Binning) -> bool:
    if len(census.numbers) <= binning.bins:
        return False
    if binning.scope == "fractions":
        return not census.whole
    return not any(map(_is_code, census.labels))


def _is_code(label: str) -> bool:
    """Whether a label only looks like a number, as `007` and `3+` do."""
    if math.isnan(number_of(label)):
        return _STARTS_AS_NUMBER.match(label) is not None
    return re.match(r"0\d", label) is not None


def _are_numbered_categories(column: Column) -> bool:
    """Whether the column's declared categories are just numbered, from 0 or from 1."""
    if not column.declared:
        return False
    start = 0 if "0" in column.values else 1
    return set(column.values) == set(map(str, range(start, start + len(column.values))))


def _problem(column: Column, census: _Census) -> Unsuitable | None:
    name, count = column.name, census.distinct
    states = max(count, len(column.values))
    declarable = states <= MAX_STATES
    if census.timestamps:
        return Unsuitable(name, f"holds timestamps, such as {census.labels[0]!r}", declarable)
    if census.is_id:
        reason = f"looks like an ID, with {count:,} different values in {census.filled:,} rows"
        return Unsuitable(name, reason, declarable)
    if census.numeric and census.many:
        return Unsuitable(name, f"holds {count:,} different numbers", declarable, binnable=True)
    if not declarable:
        return Unsuitable(name, f"has {states:,} labels; the limit is {MAX_STATES:,}", False)
    return None


def _as_labelled(column: Column) -> Variable:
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
            break
    return Variable(column.name, tuple(column.values))


def _binned(column: Column, binning: Binning, weights: np.ndarray | None) -> Variable:
    assert column.numbers is not None
    for word in filter(_STARTS_AS_NUMBER.match, column.values):
        row = column.first_row(column.values.index(word))
        raise InputError(f"row {row}, column {column.name!r}: {not_a_number(word)}")
    edges = binning.edges(column.name, column.numbers, weights)
    return Variable(column.name, (*bin_labels(edges), *column.values), edges)


def _binned_by_hand(column: Column, binning: Binning, weights: np.ndarray | None) -> Variable:
    if not len(column.distinct_numbers()):
        raise InputError(f"{spelled('edges')}: column {column.name!r} holds no numbers to cut")
    return _binned(column, binning, weights)


def not_a_number(label: str) -> str:
    """Why a label among numbers is refused, and what would settle it."""
    if _GROUPED_NUMBER.fullmatch(label):
        return (
            f"{label!r} is not a plain number; say which mark is the decimal one, "
            f"with {spelled('decimal', ',')} or {spelled('decimal', '.')}"
        )
    return (
        f"{label!r} is not a plain number; correct it, "
        f"or call it missing with {spelled('na_values')}"
    )


def refusal(problems: Sequence[Unsuitable], ignored: Sequence[str], alone: bool) -> InputError:
    """One message for all unsuitable columns, which ends with the options that settle them.

    They are `alone` if no other column would be left to learn from.
    """
    numeric = [problem for problem in problems if problem.binnable]
    others = [problem for problem in problems if not problem.binnable]
    causes = [f"column {p.name!r} {p.reason}" for p in others[:_MOST_EXPLAINED]]
    if len(others) > _MOST_EXPLAINED:
        causes.append(f"{len(others) - _MOST_EXPLAINED:,} more columns are like these")
    if len(numeric) == 1:
        causes.append(f"column {numeric[0].name!r} {numeric[0].reason}")
    elif numeric:
        names = listing(problem.name for problem in numeric)
        causes.append(f"columns {names} each hold more than {MANY_VALUES} different numbers")
    kept = [] if style() == "command" else ignored  # flags add up, but a list is given anew
    options: dict[str, object] = {"ignore": [*kept, *(p.name for p in others)]} if others else {}
    hint = spelled_together(options | ({"bins": 5} if numeric else {}))
    declarable = all(problem.declarable for problem in problems)
    parts = ["; ".join(causes)]
    if declarable:
        parts.append(f"If such values really are states, declare them with {spelled('states')}")
    if alone and not numeric:
        parts.append("There is no other column to learn from")
    else:
        parts.append(f"{'Otherwise' if declarable else 'To go on,'} add: {hint}")
    return InputError(". ".join(parts))
