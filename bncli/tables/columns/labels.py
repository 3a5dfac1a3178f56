"""Labels are text. These functions say which are numbers, and what text a value has."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

_WORTH_ARROW = 200
_MOST_DIGITS = 100
_NUMBER = re.compile(r"[-+−]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
GROUPED_NUMBER = re.compile(r"[-+−]?\d+([., \xa0\u202f]\d+)*")
STARTS_AS_NUMBER = re.compile(r"[-+−($€£ ]*[.,]?\d.*")


def number_of(label: str) -> float:
    """The finite number that a label spells, or NaN."""
    number = float(label.replace("−", "-")) if _NUMBER.fullmatch(label) else math.nan
    return number if math.isfinite(number) else math.nan


def exact_number(label: str) -> float | int:
    """As `number_of`, but whole numbers that are too long for a float stay apart."""
    whole = label.isascii() and label.isdigit() and len(label) < _MOST_DIGITS
    return int(label) if whole else number_of(label)


def is_number(label: str) -> bool:
    return not math.isnan(number_of(label))


def label_of(value: Any) -> str:
    """A value as text. 1.0 is "1", since one blank turns a column of integers into floats."""
    if isinstance(value, float | np.floating):
        return str(value + 0).removesuffix(".0")  # adding 0 drops the sign of -0.0
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Decimal) and value.is_finite() and abs(value.adjusted()) < _MOST_DIGITS:
        text = f"{value:f}" if value else "0"
        return text.rstrip("0").removesuffix(".") if "." in text else text
    return str(value)


def tidy(label: str) -> str:
    """A label without the differences that nobody can see: outer spaces, and how é is composed."""
    label = label.strip()
    return label if label.isascii() else unicodedata.normalize("NFC", label)


def numbers_of(labels: Sequence[str]) -> np.ndarray:
    """`number_of` for each label. A column of measurements can have millions."""
    if len(labels) < _WORTH_ARROW:
        return np.array([number_of(label) for label in labels], float)
    from bncli.tables.columns.arrow import plain_numbers, text_array  # loads pyarrow

    numbers = plain_numbers(text_array(labels))
    rest = np.flatnonzero(np.isnan(numbers)).tolist()
    numbers[rest] = [number_of(labels[position]) for position in rest]
    return numbers


def label_order(labels: Sequence[str]) -> list[int]:
    """The positions of numbers by value, then of words: an order that rows have no say in."""
    numbers = numbers_of(labels)
    numbers[np.isnan(numbers)] = np.inf
    order = numbers.argsort()
    same = numbers[order[1:]] == numbers[order[:-1]]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    order[tied] = sorted(order[tied], key=lambda i: (numbers[i], labels[i]))
    return order.tolist()
