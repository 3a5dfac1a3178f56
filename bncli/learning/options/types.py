"""What declares an option, and the types of value that an option may take.

A type is a function that returns the checked value. It takes text too, which is all that a
command line or a config holds. Its refusal reads on from the option's name: "must be ...".
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bncli.errors import InputError

OptionType = Callable[[Any], Any]

_MOST = 2**62  # kernels count in 64 bits
_BYTES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
_TRUE, _FALSE = ("true", "t", "yes", "y", "on", "1"), ("false", "f", "no", "n", "off", "0")


@dataclass(frozen=True)
class Option:
    """A boolean default makes the flag a switch: `--name`, or `--no-name` if it is on."""

    default: Any
    type: OptionType
    metavar: str | None
    help: str
    default_help: str | None = None  # where `default` alone does not tell it
    searches: tuple[str, ...] | None = None  # those that honour it; None for all
    scores: tuple[str, ...] | None = None  # likewise
    fitting: bool = False  # it also applies to a given structure, where no search runs
    with_target: bool = False  # the learner for a target honours it
    with_time: bool = False  # the learner for a series honours it
    frontier: bool | str = False  # whether `frontier` takes it, or its own help there

    @property
    def takes_list(self) -> bool:
        return isinstance(self.default, tuple)


def option(default: Any, type: OptionType, metavar: str | None, help: str, **rest: Any) -> Any:
    """A dataclass field that carries its `Option`."""
    return field(default=default, metadata={"option": Option(default, type, metavar, help, **rest)})


def _refusal(expected: str, value: Any) -> InputError:
    return InputError(f"must be {expected}, not {value!r:.80}")


def whole(least: int, most: float = _MOST) -> OptionType:
    def check(value: Any) -> int:
        number = _as_whole(value)
        if number is None:
            raise _refusal("a whole number", value)
        if not least <= number <= most:
            raise _refusal(f"at least {least:,}" if number < least else f"at most {most:,}", value)
        return number

    return check


def count(most: int) -> OptionType:
    """For an option that might be taken for a switch, where True would silently mean 1."""

    def check(value: Any) -> int:
        if isinstance(value, bool):
            raise _refusal("a whole number", value)
        return whole(1, most)(value)

    return check


def _as_whole(value: Any) -> int | None:
    try:
        if isinstance(value, str):  # through a float, a long seed would lose digits
            digits, _, fraction = value.strip().partition(".")
            return None if fraction.strip("0") else int(digits)
        return int(value) if int(value) == value else None
    except (TypeError, ValueError, OverflowError):
        return None


def byte_count(value: Any) -> int:
    """A number of bytes, or text such as 32kB (32,000) or 32KiB (32,768)."""
    text = re.sub(r",(?=\d{3}(?!\d))", "", str(value).strip().lower())  # as bncli prints them
    found = re.fullmatch(r"(\d{1,19}(?:\.\d+)?) *([kmg]i?|)(?:b|bytes)?", text)
    if not found:
        raise _refusal("a size such as 32kB, 32KiB, 1.5MB or 32000", value)
    return whole(1)(int(round(float(found[1]) * _BYTES[found[2]], 3)))


def real(interval: str) -> OptionType:
    """A finite number in an interval that is written as in "(0, 1]"."""
    low, high = map(float, interval[1:-1].split(","))
    excluded = {end for end, sign in ((low, interval[0]), (high, interval[-1])) if sign in "()"}
    expected = f"above {low:g}" if interval == f"({low:g}, inf)" else f"in {interval}"

    def check(value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            raise _refusal("a number", value) from None
        if not math.isfinite(number):
            raise _refusal("a finite number", value)
        if not low <= number <= high or number in excluded:
            raise _refusal(expected, value)
        return number

    return check


def switch(value: Any) -> bool:
    word = str(int(value) if value in (0, 1) else value).lower()
    if word not in _TRUE + _FALSE:
        raise _refusal("true or false", value)
    return word in _TRUE


def name(value: Any) -> str:
    if not isinstance(value, str):
        raise _refusal("a name", value)
    return str(value)


def names(value: Any) -> tuple[str, ...]:
    """One name, or several."""
    return tuple(map(name, value if _is_list(value) else [value]))


def duration(value: Any) -> str:
    """Checked against the table's times, which may also be a count of rows."""
    return str(value)


def name_lists(value: Any) -> tuple[tuple[str, ...], ...]:
    return _rows(value, "a list of lists of names")


def arcs(value: Any) -> tuple[tuple[str, ...], ...]:
    return _rows(value, "a list of [parent, child] pairs of names", width=2)


def _rows(value: Any, expected: str, width: int | None = None) -> tuple[tuple[str, ...], ...]:
    if not _is_list(value):
        raise _refusal(expected, value)
    rows = []
    for row in value:
        names = tuple(row) if _is_list(row) else (None,)
        if width not in (None, len(names)) or not all(isinstance(each, str) for each in names):
            raise InputError(f"must be {expected}, but holds {row!r:.80}")
        rows.append(tuple(map(str, names)))
    return tuple(rows)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
