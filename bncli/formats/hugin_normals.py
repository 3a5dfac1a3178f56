"""The data of a continuous node in NET: `normal (1 + 2.5 * parent, variance)` for each row."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from bncli.errors import InputError
from bncli.formats.draft import numbers, row_name
from bncli.model.variable import Variable

_NORMAL = re.compile(r"normal\s*+\(([^(),]*+),([^(),]*+)\)", re.IGNORECASE)
_NUMBER, _NAME = r"(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", r"[^\W\d]\w*+"
_TERM = re.compile(
    rf"(?P<signs>[-+\s]*+)(?:(?P<number>{_NUMBER})(?:\s*+\*\s*+(?P<name>{_NAME}))?"
    rf"|(?P<first>{_NAME})(?:\s*+\*\s*+(?P<factor>[-+]?{_NUMBER}))?)\s*+(?=[-+]|$)"
)


def table_of(data: str, family: Sequence[Variable]) -> np.ndarray:
    """A row of intercept, slopes and variance for each joint state of the discrete parents."""
    *parents, child = family
    discrete = [parent for parent in parents if not parent.continuous]
    continuous = [parent.name for parent in parents if parent.continuous]
    if stray := re.search(r"[^\s()]+", _NORMAL.sub(" ", data)):
        raise InputError(f"expected 'normal (mean, variance)', but found {stray[0][:40]!r}")
    normals, needed = _NORMAL.findall(data), math.prod(parent.card for parent in discrete)
    if len(normals) != needed:
        raise InputError(f"it has {len(normals):,} normal distributions, but needs {needed:,}")
    means = np.array([_coefficients(mean, continuous) for mean, _ in normals])
    variances = numbers([variance.strip() for _, variance in normals])
    if (wrong := np.flatnonzero(~(variances > 0))).size:
        row, variance = row_name([*discrete, child], wrong[0]), variances[wrong[0]]
        raise InputError(f"{row} has the variance {variance:g}, and bncli needs one above 0")
    return np.column_stack([means, variances])


def _coefficients(mean: str, parents: list[str]) -> list[float]:
    sums: dict[str | None, float] = dict.fromkeys([None, *parents], 0.0)
    at = 0
    while at < len(mean) or not at:
        if not (term := _TERM.match(mean, at)):
            raise InputError(f"the mean {mean.strip()[:40]!r} is not a sum like '1 + 2 * parent'")
        if (name := term["name"] or term["first"]) not in sums:
            raise InputError(f"a mean uses {name[:40]!r}, which is not a continuous parent")
        sums[name] += (-1) ** term["signs"].count("-") * float(
            term["number"] or term["factor"] or 1
        )
        at = term.end()
    return list(sums.values())


def row_texts(table: np.ndarray, parents: Sequence[str]) -> Iterator[str]:
    """`parents` are the continuous ones."""
    for intercept, *slopes, variance in table.reshape(-1, table.shape[-1]).tolist():
        terms = (
            f" {'-' if slope < 0 else '+'} {abs(slope)!r} * {parent}"
            for slope, parent in zip(slopes, parents, strict=True)
        )
        yield f"normal ({intercept!r}{''.join(terms)}, {variance!r})"
