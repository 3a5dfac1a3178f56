"""A dynamic network as an ordinary one, over several rows."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError, TooLarge
from bncli.limits import MAX_VARIABLES
from bncli.model.network import Network, check_network
from bncli.model.series import Lagged, Series
from bncli.model.variable import Variable

WIDE = 1e100  # the variance of a number in the past, whose density is then the same everywhere


class Window(NamedTuple):
    """Some rows, one after the other, and then a root for each arc from the rows before them."""

    network: Network
    past: tuple[Lagged, ...]  # what each root stands for; a lag of 1 is the last row before


def series_of(network: Network) -> Series:
    if network.series is None:
        raise InputError("this model knows no time; it was learned without a time column")
    return network.series


def stages(network: Network) -> dict[int, Series]:
    """What a row follows, by the fewest rows that must stand before it. They rise from 0."""
    series = series_of(network)
    own = tuple(tuple(Lagged(u, 0) for u in family) for family in network.parents)
    later = {max(each.lags, 1): each for each in (*series.shorter, series)}
    return {0: Series(own, network.tables)} | later


def stage_at(network: Network, age: int) -> Series:
    """What a row follows that has so many before it."""
    return next(each for least, each in reversed(stages(network).items()) if least <= age)


def unroll(network: Network, rows: int) -> Network:
    """The first rows of a model with time. Variable X is `X_0` in the first, `X_1` in the next."""
    check_network(network)
    if not isinstance(rows, Integral) or rows < 1:
        raise InputError(f"a network is unrolled over 1 row or more, not {rows!r}")
    unrolled = window(network, int(rows), 0).network
    hidden = tuple(f"{name}_{t}" for t in range(rows) for name in network.hidden)
    return replace(unrolled, name=network.name, hidden=hidden)


def window(network: Network, rows: int, age: int) -> Window:
    """The rows after `age` others. Each arc from those has a root of its own, so that the past
    joins no cliques and no blocks. Only numbers share their labels, or a block would multiply them.
    """
    count, variables = len(network.names), _repeated(network.variables, rows)
    roots: dict[tuple[Lagged, int | None], int] = {}
    parents: list[tuple[int, ...]] = []
    tables: list[np.ndarray] = []
    for t in range(rows):
        stage = stage_at(network, age + t)
        tables += stage.tables
        for child, family in zip(network.variables, stage.parents, strict=True):
            sources = []
            for u, lag in family:
                if lag <= t:
                    sources.append((t - lag) * count + u)
                    continue
                shared = child.continuous and not network.variables[u].continuous
                root = Lagged(u, lag - t), None if shared else len(parents)
                sources.append(roots.setdefault(root, len(variables) + len(roots)))
            parents.append(tuple(sources))
    past = tuple(cell for cell, _ in roots)
    variables += [replace(network.variables[u], name=f"past {k}") for k, (u, _) in enumerate(past)]
    tables += [_root(network.variables[u]) for u, _ in past]
    return Window(Network(tuple(variables), (*parents, *[()] * len(past)), tuple(tables)), past)


def without_numbers(window: Window) -> Window:
    """The same labels, but numbers that have no parents, and so say nothing of them."""
    variables, parents, tables = (
        window.network.variables,
        list(window.network.parents),
        list(window.network.tables),
    )
    for v in window.network.continuous:
        parents[v], tables[v] = (), _root(variables[v])
    return Window(Network(variables, tuple(parents), tuple(tables)), window.past)


def _repeated(variables: Sequence[Variable], rows: int) -> list[Variable]:
    if rows * len(variables) > MAX_VARIABLES:
        raise TooLarge(
            f"{rows:,} rows of {len(variables):,} variables are {rows * len(variables):,}; "
            f"the limit is {MAX_VARIABLES:,}"
        )
    return [replace(each, name=f"{each.name}_{t}") for t in range(rows) for each in variables]


def _root(variable: Variable) -> np.ndarray:
    return (
        np.array([0.0, WIDE]) if variable.continuous else np.full(variable.card, 1 / variable.card)
    )
