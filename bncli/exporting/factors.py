"""Probability tables in the form that exported code multiplies."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from bncli.exporting.precision import Precision
from bncli.model.network import Network


class Factor(NamedTuple):
    """`cells ** power` over `scope`, whose first variable runs fastest."""

    scope: tuple[int, ...]
    cells: np.ndarray
    power: int = 1

    @property
    def bits(self) -> float:
        """How far below 1 a positive entry can be."""
        return -self.power * math.log2(self.cells[self.cells > 0].min(initial=1.0))


def factor_of(network: Network, v: int, rank: Mapping[int, int]) -> Factor:
    """The table of v, in the order of `rank`, which lists the variables of two or more states."""
    family = [u for u in (*network.parents[v], v) if u in rank]
    scope = sorted(family, key=rank.__getitem__)
    cells = network.tables[v].squeeze().transpose([family.index(u) for u in reversed(scope)])
    return Factor(tuple(scope), cells)


def clique_factors(factors: Iterable[Factor], precision: Precision) -> list[Factor]:
    """The same product, with fewer cells, none of which lies between 0 and `precision.tiny`."""
    kept: list[Factor] = []
    for factor in sorted(factors, key=lambda each: -len(each.scope)):
        for k, wider in enumerate(kept):
            if set(factor.scope) <= set(wider.scope) and factor.bits + wider.bits < precision.bits:
                absent = [axis for axis, u in enumerate(wider.scope[::-1]) if u not in factor.scope]
                kept[k] = Factor(wider.scope, wider.cells * np.expand_dims(factor.cells, absent))
                break
        else:
            kept.append(factor)
    return [_in_range(factor, precision) for factor in kept]


def _in_range(factor: Factor, precision: Precision) -> Factor:
    """A table with too small a cell is stored as a root of itself."""
    power = 1 + int(factor.bits / precision.bits)
    return factor if power == 1 else Factor(factor.scope, factor.cells ** (1 / power), power)
