"""Tables that are given row by row, each under the states of the parents, as in BIF and DSC."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError, located, suggestion
from bncli.formats.draft import numbers, row_name, shape_of
from bncli.model.variable import Variable


class Row(NamedTuple):
    labels: Sequence[str] | None  # None for the default, which stands for every row not given
    values: str
    place: str


def table_of_rows(
    rows: Sequence[Row], family: Sequence[Variable], labels: Sequence[Sequence[str]]
) -> np.ndarray:
    """The table, if each row is given once. `labels` are what each parent's states are called."""
    *cards, width = shape_of(family)
    given = _by_position(rows, family, labels)
    default = given.pop(None, None)
    if default is None and len(given) < math.prod(cards):
        absent = next(row for row in range(len(given) + 1) if row not in given)
        raise InputError(f"{row_name(family, absent)} is missing")
    table = np.full((math.prod(cards), width), 0.0 if default is None else default)
    for row, values in given.items():
        table[row] = values
    return table


def values_of(text: str) -> np.ndarray:
    return numbers(text.replace(",", " ").split())


def refuse_function(function: str | None) -> None:
    """The rows of a noisy-MAX and the like can look just like probabilities."""
    if function:
        raise InputError(f"it holds the parameters of the function {function!r}, not probabilities")


def _by_position(
    rows: Sequence[Row], family: Sequence[Variable], labels: Sequence[Sequence[str]]
) -> dict[int | None, np.ndarray]:
    """Each row's numbers, by its position in the table. The default is under None."""
    *parents, child = family
    codes = [{label: code for code, label in enumerate(names)} for names in labels]
    given: dict[int | None, np.ndarray] = {}
    for row in rows:
        with located(row.place):
            at = None if row.labels is None else _position(row.labels, parents, codes)
            if at in given:
                name = "the default" if at is None else row_name(family, at)
                raise InputError(f"{name} is given twice")
            values = given[at] = values_of(row.values)
            if len(values) != len(child.states):
                raise InputError(f"the row has {len(values)} numbers, not {len(child.states)}")
    return given


def _position(
    labels: Sequence[str], parents: Sequence[Variable], codes: Sequence[Mapping[str, int]]
) -> int:
    if len(labels) != len(parents):
        raise InputError(f"the row has {len(labels)} labels for {len(parents)} parents")
    row = 0
    for label, parent, code in zip(labels, parents, codes, strict=True):
        if label not in code:
            raise InputError(
                f"{parent.name!r} has no state {label[:80]!r}; {suggestion(label, code)}"
            )
        row = row * len(code) + code[label]
    return row
