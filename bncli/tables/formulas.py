"""The guard against cells that a spreadsheet would run as formulas."""

from bncli.tables.columns.labels import is_number

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _is_formula(text: str) -> bool:
    # Looking past apostrophes guards text that seems guarded already, so `unguard` is exact.
    text = text.lstrip("'")
    return text.startswith(_FORMULA_STARTS) and not is_number(text)


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{text}" if _is_formula(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell) else cell
