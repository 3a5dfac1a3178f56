"""Probabilities as commands print them."""

from collections.abc import Iterator, Sequence

_BAR = 20


def probability(p: float) -> str:
    """Six characters wide, and never zero for what is only nearly so."""
    return f"{p:6.0e}" if 0 < p < 1e-4 else f"{p:.4f}"


def bar(p: float, mark: str = "#") -> str:
    return mark * round(p * _BAR)


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Indented lines, in which each column is as wide as its widest cell."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
