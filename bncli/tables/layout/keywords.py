"""What a user can say about a table's file. Flags, keywords and config keys all come from here.

`bncli --help` imports this module, so it must stay light.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import Annotated, Any, NamedTuple, TypedDict, get_args, get_type_hints

from bncli.errors import InputError
from bncli.spelling import spelled

States = Mapping[str, Collection[str]]  # the labels that some columns are known to take

_DEFAULT_NA_VALUES = ("?", "NA", "NaN", "#N/A", "#NULL!")
MISSING_BY_DEFAULT = frozenset(
    [*_DEFAULT_NA_VALUES, "-nan", *map("".join, product("nN", "aA", "nN"))]
)


class Help(NamedTuple):
    metavar: str
    text: str
    default: str = ""


class Layout(TypedDict, total=False):
    """How a file is to be read. What is absent, or None, is left to bncli."""

    delimiter: Annotated[
        str | None, Help("CHAR", "Between cells, or 'tab' or 'space'.", "detected")
    ]
    quote: Annotated[str | None, Help("CHAR", "Around cells, or 'none'.", '"')]
    decimal: Annotated[str | None, Help(".|,", "The decimal mark.", "detected")]
    encoding: Annotated[str | None, Help("NAME", "Such as cp1252 or utf-16.", "UTF-8")]
    sheet: Annotated[str | None, Help("NAME", "The sheet of a workbook.", "the only one")]
    skip_rows: Annotated[int | None, Help("N", "Lines above the header.", "detected")]
    header_rows: Annotated[int | None, Help("N", "Rows of header; the first has the names.", "1")]
    header: Annotated[bool | None, Help("", "The first row is data; columns are V1, V2, ...")]
    na_values: Annotated[
        Sequence[str] | None,
        Help("A,B", "Labels that mean missing, as blanks always do.", ",".join(_DEFAULT_NA_VALUES)),
    ]
    dates: Annotated[str | None, Help("dmy|mdy|ymd", "How 01/02/03 is read.", "detected")]
    long: Annotated[
        tuple[str, str] | None,
        Help("TAG VALUE", "Each line holds one reading: make a column of each tag's values."),
    ]


def layout_keys() -> Iterator[tuple[str, Any, Help]]:
    """Each key of `Layout`, with the type of its values and its help."""
    for key, annotation in get_type_hints(Layout, include_extras=True).items():
        optional, help_ = get_args(annotation)
        yield key, get_args(optional)[0], help_


def checked_layout(given: Layout) -> Layout:
    """The same layout with one spelling for each value, and without the values that are None."""
    layout: Any = {key: value for key, value in given.items() if value is not None}
    for key, word, sign in _WORDS_FOR_SIGNS:
        if layout.get(key) == word:
            layout[key] = sign
    if isinstance(layout.get("na_values"), str):
        layout["na_values"] = layout["na_values"].split(",")
    for key, (is_valid, wanted) in _RULES.items():
        if key in layout and not is_valid(layout[key]):
            raise InputError(f"{spelled(key)} takes {wanted}, not {layout[key]!r}")
    if layout.get("delimiter") == layout.get("quote", '"'):
        raise InputError(f"{spelled('delimiter')} and {spelled('quote')} must differ")
    if "header" in layout:
        layout["header"] = bool(layout["header"])
    if layout.get("header_rows") == 0:
        layout["header"] = False
    elif "header_rows" in layout and layout.get("header") is False:
        rows = spelled("header_rows", layout["header_rows"])
        raise InputError(f"give {rows} or {spelled('header', False)}, not both")
    return layout


def _is_encoding(name: Any) -> bool:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError, TypeError):
        return False
    return True


def _is_count(value: Any) -> bool:
    return hasattr(value, "__index__") and 0 <= value < 2**31


_WORDS_FOR_SIGNS = [
    ("delimiter", "tab", "\t"),
    ("delimiter", r"\t", "\t"),
    ("delimiter", "space", " "),
    ("quote", "none", ""),
]
_RULES = {
    "quote": (
        lambda sign: re.fullmatch(r"[^\w\s,;|\0]?", str(sign)),
        "one quotation mark, or 'none'",
    ),
    "sheet": (lambda name: isinstance(name, str), "a sheet's name"),
    "dates": (lambda order: order in ("dmy", "mdy", "ymd"), "'dmy', 'mdy' or 'ymd'"),
    "long": (
        lambda names: isinstance(names, list | tuple) and len(set(names)) == len(names) == 2,
        "the names of two columns, the tags and the values",
    ),
    "header_rows": (_is_count, "a number of rows"),
    "delimiter": (
        lambda sign: re.fullmatch(r'[^\w"\r\n\0]', str(sign)),
        "one sign, 'tab' or 'space'",
    ),
    "decimal": (lambda mark: mark in (".", ","), "'.' or ','"),
    "encoding": (_is_encoding, "the name of a text encoding"),
    "skip_rows": (_is_count, "a number of lines"),
}
