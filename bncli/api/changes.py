"""How the numbers of two networks differ."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bncli.errors import listing
from bncli.inference.divergence import divergence
from bncli.model.alignment import aligned, alike
from bncli.model.network import Network
from bncli.progress import note

_MOST_ROWS = 10
_ROUNDING = 1e-9


class ChangedRow(NamedTuple):
    variable: str
    parents: dict[str, str]
    first: dict[str, float]
    second: dict[str, float]


def changes(first: Network, second: Network) -> dict[str, Any]:
    """Those fields of a `Comparison` that can be had for these two."""
    shown = [second.variables[v] for v in second.visible]
    own = {first.names[v]: first.variables[v] for v in first.visible}
    if unlike := own.keys() ^ {variable.name for variable in shown}:
        note(f"numbers are not compared, as only one model hides {listing(sorted(unlike))}")
        return {}
    if names := [variable.name for variable in shown if not alike(variable, own[variable.name])]:
        note(f"numbers are not compared, as the states differ for {listing(names)}")
        return {}
    first, second = aligned(first, shown), aligned(second, shown)
    nats, error = divergence(second, first)
    rows = sorted(_changed_rows(first, second), key=lambda pair: -pair[0])[:_MOST_ROWS]
    return {
        "divergence": nats,
        "divergence_error": error,
        "changed_rows": tuple(r for _, r in rows),
    }


def _changed_rows(first: Network, second: Network) -> Iterator[tuple[float, ChangedRow]]:
    """With the probability that moved in each. Tables must have the same parents, all visible."""
    for v in first.visible:
        family, other, child = first.parents[v], second.parents[v], first.variables[v]
        if (
            child.continuous
            or set(family) != set(other)
            or max(family, default=0) >= len(first.visible)
        ):
            continue
        tables = first.tables[v], second.tables[v].transpose(*map(other.index, family), -1)
        moved = abs(tables[0] - tables[1]).sum(-1).ravel() / 2
        for row in np.argsort(-moved, kind="stable")[:_MOST_ROWS]:
            if moved[row] > _ROUNDING:
                codes = np.unravel_index(row, tables[0].shape[:-1])
                given = {
                    first.names[u]: first.variables[u].states[k]
                    for u, k in zip(family, codes, strict=True)
                }
                both = (dict(zip(child.states, t[codes].tolist(), strict=True)) for t in tables)
                yield moved[row], ChangedRow(child.name, given, *both)
