"""A variable: of labels, of bins, or continuous."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real

import numpy as np

from bncli.errors import InputError, TooLarge, suggestion
from bncli.limits import MAX_STATES
from bncli.model.measurement import Measurement


@dataclass(frozen=True)
class Variable:
    """A name and its states, all text. Numbers given for them become their text.

    A binned variable also has `edges`, its rising cut points. Its first `len(edges) + 1` states
    are then the bins, each closed on the right and the end ones open; any further states are
    words that stood among the numbers. With a `measurement` it gives numbers too.

    A continuous variable has a `measurement` and no states.
    """

    name: str
    states: tuple[str, ...]
    edges: tuple[float, ...] | None = None
    measurement: Measurement | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", _text(self.name, "a variable's name"))
        place = f"variable {self.name!r}"
        if not isinstance(self.states, Iterable):
            raise InputError(f"{place}: the states must be a list, not {self.states!r}")
        states = (s if type(s) is str else _text(s, f"{place}: a state") for s in self.states)
        object.__setattr__(self, "states", tuple(states))
        if not (self.states or self.measurement):
            raise InputError(f"variable {self.name!r} has no states")
        if len(self.states) > MAX_STATES:
            raise TooLarge(
                f"variable {self.name!r} has {len(self.states):,} states; "
                f"the limit is {MAX_STATES:,}"
            )
        if (state := first_repeated(self.states)) is not None:
            raise InputError(f"variable {self.name!r} lists the state {state!r} twice")
        if self.edges is not None:
            try:
                object.__setattr__(self, "edges", tuple(map(float, self.edges)))
            except (TypeError, ValueError):
                raise InputError(f"{place}: bin edges must be a list of numbers") from None
            rising = all(a < b for a, b in pairwise([-math.inf, *self.edges, math.inf]))
            if not rising or len(self.edges) >= len(self.states):
                raise InputError(
                    f"variable {self.name!r}: bin edges must rise, and be fewer than the states"
                )
        if self.measurement and self.states:
            bins = len(self.measurement.quantiles)
            if self.edges is None or bins != len(self.edges) + 1:
                raise InputError(f"{place}: a measurement with states needs quantiles for each bin")
            bounds = pairwise([-math.inf, *self.edges, math.inf])
            for row, (low, high) in zip(self.measurement.quantiles, bounds, strict=True):
                if not low <= row[0] <= row[-1] <= high:
                    raise InputError(f"{place}: the quantiles of a bin must lie within its edges")

    @property
    def continuous(self) -> bool:
        return not self.states

    @property
    def words(self) -> tuple[str, ...]:
        """The states of a binned variable that are no bins."""
        return () if self.edges is None else self.states[len(self.edges) + 1 :]

    @property
    def card(self) -> int:
        """The number of states. To codes and junction trees, a continuous variable has one."""
        return len(self.states) or 1


def _text(label: object, what: str) -> str:
    if isinstance(label, str):
        return str.__str__(label)  # the text itself, of an enum's member or of numpy's string
    if not isinstance(label, Real | np.bool_):
        raise InputError(f"{what} must be text or a number, not {label!r}")
    return str(label)


def first_repeated(names: Iterable[str]) -> str | None:
    names = list(names)
    if len(set(names)) == len(names):
        return None
    return next(name for name, count in Counter(names).items() if count > 1)


def position_of(name: str, positions: Mapping[str, int]) -> int:
    """Look a variable up by name, or refuse with the nearest valid names."""
    if name not in positions:
        raise InputError(f"there is no variable {name!r}; {suggestion(str(name), positions)}")
    return positions[name]
