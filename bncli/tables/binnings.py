"""Which `Binning` each column of a table gets, from the options `bins` and `edges`."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from bncli.errors import InputError
from bncli.limits import MAX_STATES
from bncli.spelling import spelled
from bncli.tables.auto_bins import auto_edges
from bncli.tables.bins import Binning, by_quantiles
from bncli.tables.column import MANY_VALUES, Column
from bncli.tables.labels import label_of, number_of

AUTO = "auto"
_TARGET_BINS = 5  # of a target that is a measurement


class Binnings:
    """`budget` is the most entries of a junction tree, which automatic bins must leave room in."""

    def __init__(
        self, bins: Any, edges: Mapping[str, Any] | None, target: str | None, budget: int | None
    ) -> None:
        self._target, self._budget = target, budget
        self.by_hand = {str(name): _by_hand(str(name), cuts) for name, cuts in _items(edges)}
        self._auto = (isinstance(bins, str) and bins == AUTO) or (bins is None and bool(target))
        self._common: Binning | None = None
        if not self._auto:
            self._common = bins if isinstance(bins, Binning | None) else by_quantiles(bins)

    def of(self, column: Column, classes: np.ndarray | None, columns: int) -> Binning | None:
        """`classes` are the target's codes. `columns` is how many share the budget."""
        if column.name in self.by_hand or not self._auto:
            return self.by_hand.get(column.name, self._common)
        if column.name == self._target:
            return by_quantiles(_TARGET_BINS)
        width = 1 if classes is None else max(int(classes.max()) + 1, 1)
        most = MAX_STATES if self._budget is None else max(self._budget // (columns * width), 2)
        edges = partial(auto_edges, classes=classes, most_bins=most)
        binning = Binning(2, lambda name, numbers, weights: edges(numbers, weights), "numbers")
        # A few numbers that their source declares to be categories are meant as labels.
        return binning._replace(bins=MANY_VALUES) if column.declared else binning


def _items(edges: Any) -> Iterable[tuple[Any, Any]]:
    if not isinstance(edges, Mapping | None):
        raise InputError(
            f"{spelled('edges')} must give each name its cuts or its number of bins, "
            "as in `age: [18, 40, 65]` or `income: 8`"
        )
    return (edges or {}).items()


def _by_hand(name: str, given: Any) -> Binning:
    place = f"{spelled('edges')}, column {name!r}"
    if isinstance(given, str | Integral):
        count = number_of(str(given))
        if not (2 <= count <= MAX_STATES and count.is_integer()):
            raise InputError(
                f"{place}: give a list of cuts, as in [18, 40, 65], or a number of bins from 2 to "
                f"{MAX_STATES:,}, not {given!r}"
            )
        return by_quantiles(int(count))._replace(scope="always")
    listed = isinstance(given, Iterable) and not isinstance(given, Mapping)
    cuts = tuple(number_of(label_of(cut)) for cut in given) if listed else ()
    if not (cuts and all(a < b for a, b in pairwise([-math.inf, *cuts, math.inf]))):
        raise InputError(
            f"{place}: the cuts must be rising numbers, as in [18, 40, 65], not {given!r:.80}"
        )
    return Binning(len(cuts) + 1, lambda name, numbers, weights: cuts, "always")
