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
from bncli.tables.columns.column import MANY_VALUES, Column
from bncli.tables.columns.labels import label_of, number_of
from bncli.tables.encoding.auto_bins import SPIKE_SHARE, auto_edges
from bncli.tables.encoding.bins import Binning, by_quantiles

AUTO = "auto"
_FEW_FRACTIONS = 5  # a target with more different ones is a measurement
_MODES = 8  # in a log, more different whole numbers are readings
_NO_SPIKE = math.inf


class Binnings:
    """`budget` is the most entries of a junction tree, which automatic bins must leave room in.

    Measurements may stay `continuous` unless `bins` or `edges` ask for a discrete network. The
    rows of a log are `timed`.
    """

    def __init__(
        self,
        bins: Any,
        edges: Mapping[str, Any] | None,
        target: str | None,
        budget: int | None,
        continuous: bool = False,
        timed: bool = False,
    ) -> None:
        self._target, self._budget, self._timed = target, budget, timed
        self.by_hand = {str(name): _by_hand(str(name), cuts) for name, cuts in _items(edges)}
        self.asked = bins is not None or bool(self.by_hand)
        self._continuous = continuous and bins is None and not (self.by_hand and target is None)
        self._auto = isinstance(bins, str) and bins == AUTO
        self._common = None if self._auto or bins is None else by_quantiles(bins)

    def of(
        self, column: Column, classes: np.ndarray | None, columns: int, measured: bool
    ) -> Binning | None:
        """`classes` are the codes of a discrete target. `columns` is how many share the budget.

        In a table that is `measured`, a few fractions are likely to be readings too.
        """
        if given := self.by_hand.get(column.name, self._common):
            return given
        spike = (_NO_SPIKE if self._timed else SPIKE_SHARE) if self._continuous else None
        if column.name == self._target:
            if spike is None:
                return by_quantiles(_FEW_FRACTIONS)
            # Its bins, if it needs any, should be as fine as those of a target's inputs.
            one_class = np.zeros(len(column.codes), np.int8)
            edges = partial(auto_edges, classes=one_class)
            return Binning(edges, most_fractions=_FEW_FRACTIONS, spike=spike, counters=True)
        width = 1 if classes is None else max(int(classes.max()) + 1, 1)
        most = MAX_STATES if self._budget is None else max(self._budget // (columns * width), 2)
        edges = partial(auto_edges, classes=classes, most_bins=most)
        is_input = self._target is not None and not self._timed
        if is_input:
            spike = _NO_SPIKE if spike and classes is None else None
        if column.declared:  # numbers that their source calls categories are rather labels
            return Binning(edges, spike=spike, counters=True) if self._auto or is_input else None
        if self._auto or is_input:  # so that a number that training never met has a place
            return Binning(edges, 2, 2, spike, counters=self._auto)
        if self._timed:
            return Binning(edges, _MODES, 1, spike)
        return Binning(
            edges, MANY_VALUES, _FEW_FRACTIONS if measured else MANY_VALUES, spike, levels=True
        )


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
        return by_quantiles(int(count))._replace(by_hand=True)
    listed = isinstance(given, Iterable) and not isinstance(given, Mapping)
    cuts = tuple(number_of(label_of(cut)) for cut in given) if listed else ()
    if not (cuts and all(a < b for a, b in pairwise([-math.inf, *cuts, math.inf]))):
        raise InputError(
            f"{place}: the cuts must be rising numbers, as in [18, 40, 65], not {given!r:.80}"
        )
    return Binning(lambda readings: cuts, by_hand=True)
