"""The text of one cell: decimal commas, and the guard against spreadsheet formulas."""

import re
from collections.abc import Collection

from bncli.tables.labels import is_number

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SPACES = " \xa0\u202f"


def _written_with(decimal: str, groups: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}([{groups}][0-9]{{3}})+"
    return re.compile(rf"[-+−]?({whole})([{decimal}][0-9]+)?([eE][-+]?[0-9]+)?")


_NUMBER_WITH = {",": _written_with(",", "." + _SPACES), ".": _written_with(".", "," + _SPACES)}
_TO_PLAIN = {",": str.maketrans(",", ".", "." + _SPACES), ".": str.maketrans("", "", "," + _SPACES)}


def decimal_mark(cells: Collection[str]) -> str | None:
    """A comma if some cell is a number only with that decimal mark, and none only with a point."""
    readings = {
        tuple(mark for mark, number in _NUMBER_WITH.items() if number.fullmatch(cell))
        for cell in cells
    }
    return "," if (",",) in readings and (".",) not in readings else None


def plain_number(cell: str, decimal: str) -> str:
    """A number with a decimal point and no thousands marks. Other text stays as it is."""
    return cell.translate(_TO_PLAIN[decimal]) if _NUMBER_WITH[decimal].fullmatch(cell) else cell


def _is_formula(text: str) -> bool:
    # Looking past apostrophes guards text that seems guarded already, so `unguard` is exact.
    text = text.lstrip("'")
    return text.startswith(_FORMULA_STARTS) and not is_number(text)


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{text}" if _is_formula(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell) else cell
