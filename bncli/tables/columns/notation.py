"""Numbers as people write them: with decimal commas, thousands marks, currencies and units."""

import re
from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple

from bncli.tables.columns.column import Column
from bncli.tables.columns.labels import STARTS_AS_NUMBER, label_of

_TRIED = 200  # labels, before a column is taken to hold no amounts
_LONGEST = 60  # characters of an amount
_SPACES = " \xa0\u202f'’"
_SCALES = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9}
_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹₩]|USD|EUR|GBP|CHF|kr\.?|zł")
_AMOUNT = re.compile(
    rf"(?P<sign>[-+−(]?)\s*+(?P<before>{_CURRENCY.pattern})?\s*+(?P<inner>[-−(]?)\s*+"
    rf"(?P<digits>[0-9]([0-9.,{_SPACES}]*[0-9])?|-)(?P<scale>{'|'.join(_SCALES)})?(?P<minus>-?)\s*+"
    rf"(?P<after>{_CURRENCY.pattern}|%|°[CF]?|(?<=\s)[a-zA-Zµ][a-zA-Z/²³]{{0,5}})?\s*+(?P<end>\)?)"
)
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")


def _written_with(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}([{group}{_SPACES}][0-9]{{3}})+"
    return re.compile(rf"[-+−]?({whole})([{decimal}][0-9]+)?([eE][-+]?[0-9]+)?")


_NUMBER_WITH = {",": _written_with(",", "."), ".": _written_with(".", ",")}
_TO_PLAIN = {",": str.maketrans(",", ".", "." + _SPACES), ".": str.maketrans("", "", "," + _SPACES)}


class _Amount(NamedTuple):
    negative: bool
    digits: str
    scale: int  # a power of ten
    unit: str

    def plain(self, decimal: str) -> str | None:
        if not _NUMBER_WITH[decimal].fullmatch(self.digits):
            return None
        number = Decimal(self.digits.translate(_TO_PLAIN[decimal])).scaleb(self.scale)
        return label_of(-number if self.negative else number)


def _amount(cell: str) -> _Amount | None:
    found = _AMOUNT.fullmatch(cell) if len(cell) <= _LONGEST else None
    if not found or (found["before"] and found["after"]):
        return None
    signs = found["sign"] + found["inner"] + found["minus"]
    unit = found["before"] or found["after"] or ""
    if len(signs) > 1 or (signs == "(") != bool(found["end"]):
        return None
    if found["digits"] == "-":  # as accountants write zero
        return _Amount(False, "0", 0, unit) if _CURRENCY.fullmatch(unit) and not signs else None
    return _Amount(signs not in ("", "+"), found["digits"], _SCALES.get(found["scale"], 0), unit)


def is_amount(cell: str) -> bool:
    return _amount(cell) is not None


def decimal_marks(cells: Collection[str]) -> set[str]:
    """The marks without which some cell is no number."""
    readings = ([m for m, number in _NUMBER_WITH.items() if number.fullmatch(c)] for c in cells)
    return {marks[0] for marks in readings if len(marks) == 1}


def plain_number(cell: str, decimal: str) -> str:
    """A number with a decimal point and no thousands marks. Other text stays as it is.

    But an amount such as $1,234 is respelt, so that it can be read in this way alone.
    """
    if _NUMBER_WITH[decimal].fullmatch(cell):
        return cell.translate(_TO_PLAIN[decimal])
    if (amount := _amount(cell)) and _EITHER_WAY.fullmatch(digits := amount.digits):
        return cell.replace(
            digits, f"{digits}0" if decimal in digits else digits[:-4] + digits[-3:]
        )
    return cell


def with_plain_numbers(column: Column, decimal: str | None = None) -> Column:
    """The column with amounts like `$1,200` as plain numbers, if they are all written one way.

    Otherwise it stays as it is. `decimal` is the mark to assume where the cells do not show it.
    """
    labels = column.labels()
    if not any(map(_amount, labels[:_TRIED])):
        return column
    amounts = [(label, _amount(label)) for label in labels]
    if any(STARTS_AS_NUMBER.fullmatch(label) for label, amount in amounts if not amount):
        return column
    found, bare = [amount for _, amount in amounts if amount], column.distinct_numbers()
    units = {amount.unit for amount in found if amount.digits != "0"}
    units |= {""} if bare.any() else set()
    price = any(map(_CURRENCY.fullmatch, units))
    mark = _mark(found, units, "." if len(bare) or price else decimal)
    # A price may lack its sign, but 0.12 may or may not be 12%.
    if len(units - {""} if price else units) > 1 or not mark or (mark == "," and (bare % 1).any()):
        return column
    plain = [amount.plain(mark) if amount else label for label, amount in amounts]
    return column if None in plain else column.relabel(plain)


def _mark(amounts: list[_Amount], units: set[str], assumed: str | None) -> str | None:
    """None if the cells contradict each other, or if 1,234 could be either."""
    digits = {amount.digits for amount in amounts}
    if marks := decimal_marks(digits):
        return marks.pop() if len(marks) == 1 else None
    if all(map(_EITHER_WAY.fullmatch, digits)):
        return assumed if any("," in each for each in digits) else "."
    # Three decimals would stand in every cell, so these are thousands.
    return "," if units & {"€", "EUR"} and any("." in each for each in digits) else "."
