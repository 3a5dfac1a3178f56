"""Choosing the states of a column: its labels, or bins, or neither if it is no variable."""

import math
import re
import shlex
from collections.abc import Sequence
from itertools import compress

import numpy as np

from bncli.errors import InputError, listing
from bncli.limits import MAX_STATES
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.tables.bins import bin_labels, quantile_edges
from bncli.tables.column import Column
from bncli.tables.labels import number_of, numbers_of

MANY_VALUES = 32  # days of the month are still states
_ID_SHARE = 0.9  # an ID has at least this many distinct values per filled cell
_MOST_EXPLAINED = 5

_TIME = re.compile(r"\d{1,4}[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{1,4}([T ,].*)?|\d\d?:\d\d:\d\d.*")
_GROUPED_NUMBER = re.compile(r"[-+−]?\d+([., \xa0\u202f]\d+)*")
_STARTS_AS_NUMBER = re.compile(r"[-+−($€£ ]*[.,]?\d.*")


class Unsuitable(Exception):
    """A column that cannot be a variable as it stands. `binnable` if --bins would mend that."""

    def __init__(self, name: str, reason: str, binnable: bool = False) -> None:
        self.name, self.reason, self.binnable = name, reason, binnable


def choose_states(column: Column, bins: int | None, weights: np.ndarray | None) -> Variable:
    """The variable for a column of distinct labels. `weights` count the rows towards bin edges."""
    labels = column.values
    if len(labels) <= min(MANY_VALUES, bins or MANY_VALUES):
        return _as_labelled(column)
    counts = column.counts()
    used = list(compress(labels, counts.tolist()))
    many = len(used) > MANY_VALUES
    unique = many and len(used) >= _ID_SHARE * counts.sum()
    numbers = numbers_of(labels)
    seen = numbers[(counts > 0) & ~np.isnan(numbers)]
    whole = bool((seen % 1 == 0).all())
    if many and _mostly(_TIME, used):
        raise Unsuitable(column.name, f"holds timestamps, such as {used[0]!r}")
    if 2 * len(seen) >= len(used) or (many and _mostly(_GROUPED_NUMBER, used)):
        if bins and (many or (not whole and len(seen) > bins)):
            if unique and whole and len(seen) == len(used):
                note(
                    f"{column.name!r} looks like an ID; {ignore_flags([column.name])} leaves it out"
                )
            return _binned(column, numbers, bins, weights)
        if many and not (unique and whole and len(seen) == len(used)):
            raise Unsuitable(column.name, f"holds {len(used):,} different numbers", binnable=True)
    if unique:
        reason = f"looks like an ID, with {len(used):,} different values in {counts.sum():,} rows"
        raise Unsuitable(column.name, reason)
    if len(labels) > MAX_STATES:
        raise Unsuitable(column.name, f"has {len(labels):,} labels; the limit is {MAX_STATES:,}")
    if many and _mostly(_STARTS_AS_NUMBER, used):
        note(
            f"{column.name!r} has {len(used):,} states, since labels such as {used[-1]!r} "
            "are not plain numbers and cannot be binned"
        )
    return _as_labelled(column)


def _mostly(pattern: re.Pattern[str], labels: Sequence[str]) -> bool:
    sample = labels[:: 1 + len(labels) // 200]
    return 2 * sum(pattern.fullmatch(label) is not None for label in sample) > len(sample)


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
                "declare both with --states"
            )
            break
    return Variable(column.name, tuple(column.values))


def _binned(column: Column, numbers: np.ndarray, bins: int, weights: np.ndarray | None) -> Variable:
    is_word = np.isnan(numbers)
    words = [column.values[position] for position in np.flatnonzero(is_word)]
    for word in filter(_STARTS_AS_NUMBER.match, words):
        row = column.first_row(column.values.index(word))
        raise InputError(f"row {row}, column {column.name!r}: {not_a_number(word)}")
    edges = quantile_edges(numbers[~is_word], column.counts(weights)[~is_word], bins)
    return Variable(column.name, (*bin_labels(edges), *words), edges)


def not_a_number(label: str) -> str:
    """Why a label among numbers is refused, and what would settle it."""
    if _GROUPED_NUMBER.fullmatch(label):
        return (
            f"{label!r} is not a plain number; say which mark is the decimal one, "
            "with --decimal , or --decimal ."
        )
    return f"{label!r} is not a plain number; correct it, or call it missing with --na-values"


def ignore_flags(names: Sequence[str]) -> str:
    return " ".join(f"--ignore {shlex.quote(name)}" for name in names)


def refusal(problems: Sequence[Unsuitable]) -> InputError:
    """One message for all unsuitable columns, which ends with the flags that settle them."""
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
    flags = f"{ignore_flags([p.name for p in others])} {'--bins 5' if numeric else ''}".strip()
    return InputError(
        f"{'; '.join(causes)}. If such values really are states, declare them with --states. "
        f"Otherwise add: {flags}"
    )
