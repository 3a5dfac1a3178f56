"""A Bayesian network."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bncli.errors import InputError, TooLarge
from bncli.graph.dag import Dag, Parents, arcs_of, find_cycle, weight
from bncli.limits import MAX_CELLS, MAX_VARIABLES
from bncli.model import named_tables
from bncli.model.variable import Variable, first_repeated, position_of

if TYPE_CHECKING:
    import pandas as pd

    from bncli.graph.junction_tree import JunctionTree

_ROW_SUM_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Variables, the parents of each (as positions in `variables`), and their tables.

    `tables[v]` has one axis for each of `parents[v]`, in that order, and a last one for v.
    `order` is the elimination order that fixes the junction tree; without one, a tree is found
    when first needed. `learned` records how the network was learned, as JSON values.
    `hidden` names the variables that no table of data has a column for.
    """

    variables: tuple[Variable, ...]
    parents: Dag
    tables: tuple[np.ndarray, ...]
    name: str = "network"
    order: tuple[int, ...] | None = None
    learned: Mapping[str, Any] = field(default_factory=dict)
    hidden: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "variables", tuple(self.variables))
        object.__setattr__(self, "parents", tuple(tuple(map(int, p)) for p in self.parents))
        check_structure(self.variables, self.parents)
        object.__setattr__(self, "tables", tuple(map(_frozen_copy, self.tables)))
        self._check_tables()
        if self.order is not None and sorted(self.order) != list(range(len(self.variables))):
            raise InputError("the elimination order must name every variable once")
        object.__setattr__(self, "hidden", tuple(self.hidden))
        if unknown := set(self.hidden) - set(self.names):
            raise InputError(f"the hidden variable {min(unknown)!r} is not in the network")

    def __repr__(self) -> str:
        return f"<Network {self.name!r}: {len(self.variables)} variables, {len(self.arcs)} arcs>"

    def _repr_svg_(self) -> str | None:
        """What a notebook shows."""
        from bncli.drawing.networks import preview

        return preview(self)

    @classmethod
    def from_tables(
        cls,
        tables: Mapping[str, Any],
        *,
        parents: Mapping[str, Sequence[str]] | None = None,
        states: Mapping[str, Sequence[str]] | None = None,
        name: str = "network",
    ) -> "Network":
        """A network written by hand: each variable's table, in any form that `with_table` takes.

        `parents` and `states` are needed only where a table does not name them.

        >>> grass = {"yes": {"wet": 0.9, "dry": 0.1}, "no": {"wet": 0.2, "dry": 0.8}}
        >>> tables = {"rain": {"yes": 0.3, "no": 0.7}, "grass": grass}
        >>> Network.from_tables(tables, parents={"grass": ["rain"]}).arcs
        [('rain', 'grass')]
        """
        variables, families = named_tables.structure_of(tables, parents or {}, states or {})
        check_structure(variables, families)
        arrays = tuple(
            named_tables.as_array(table, child, [variables[u] for u in family])
            for table, child, family in zip(tables.values(), variables, families, strict=True)
        )
        return cls(variables, families, arrays, name)

    def table(self, name: str) -> "pd.DataFrame":
        """A copy of a variable's table: a row for each state of its parents, a column for its own.

        >>> import bncli
        >>> bncli.read_network("asia").table("lung").loc["no"].to_dict()
        {'yes': 0.01, 'no': 0.99}
        """
        v, child, parents = self._family(name)
        return named_tables.as_frame(self.tables[v], child, parents)

    def with_table(self, name: str, table: Any) -> "Network":
        """A copy with one table changed, and without the record of how it was learned.

        `table` is a DataFrame like that of `table`, a dict from the parents' states (a tuple, if
        they are several) to rows, or an array. A row is a list, or a dict from states to numbers.
        A variable without parents takes one row.

        >>> import bncli
        >>> bncli.read_network("asia").with_table("smoke", [0.2, 0.8]).tables[2].tolist()
        [0.2, 0.8]
        """
        v, child, parents = self._family(name)
        changed = named_tables.as_array(table, child, parents)
        return replace(self, tables=(*self.tables[:v], changed, *self.tables[v + 1 :]), learned={})

    def _family(self, name: str) -> tuple[int, Variable, list[Variable]]:
        v = position_of(name, {name: v for v, name in enumerate(self.names)})
        return v, self.variables[v], [self.variables[u] for u in self.parents[v]]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def cards(self) -> tuple[int, ...]:
        """The number of states of each variable."""
        return tuple(len(variable.states) for variable in self.variables)

    @cached_property
    def visible(self) -> tuple[int, ...]:
        """The positions of the variables that are not hidden."""
        return tuple(v for v, name in enumerate(self.names) if name not in self.hidden)

    @property
    def target(self) -> str | None:
        """The variable that the network was learned to predict, if any."""
        options = self.learned.get("options")
        name = options.get("target") if isinstance(options, Mapping) else None
        return name if name in self.names else None

    @property
    def arcs(self) -> list[tuple[str, str]]:
        """(parent, child) pairs, by name."""
        return [(self.names[a], self.names[b]) for a, b in arcs_of(self.parents)]

    @property
    def cpt_size(self) -> int:
        """The number of cells in all tables."""
        return sum(table.size for table in self.tables)

    @property
    def parameters(self) -> int:
        """The number of free parameters."""
        return sum(table.size - table.size // table.shape[-1] for table in self.tables)

    @property
    def jt_size(self) -> int:
        """The number of entries in the junction tree that inference uses."""
        return junction_tree(self).size

    @cached_property
    def _tree(self) -> "JunctionTree":
        # Imported here so that reading a model does not load numba.
        from bncli.graph.junction_tree import tree_from_order
        from bncli.graph.optimize import best_tree

        if self.order is None:
            return best_tree(self.parents, self.cards)
        return tree_from_order(self.parents, self.cards, self.order)

    def _check_tables(self) -> None:
        if len(self.tables) != len(self.variables):
            raise InputError("a network needs one table for each variable")
        for v, (name, table) in enumerate(zip(self.names, self.tables, strict=True)):
            shape = tuple(self.cards[u] for u in (*self.parents[v], v))
            if table.shape != shape:
                raise InputError(f"the table of {name!r} has shape {table.shape}, not {shape}")
            if not (table.min() >= 0 and abs(table.sum(-1) - 1).max() <= _ROW_SUM_TOLERANCE):
                raise InputError(f"the table of {name!r} has a row that is no distribution")


def junction_tree(network: Network) -> "JunctionTree":
    """The tree for inference: that of the network's elimination order, or a good one."""
    return network._tree


def check_network(given: object) -> None:
    """Refuse anything but a network, as the first step of a public function that takes one."""
    if isinstance(given, str | os.PathLike):
        raise InputError(
            f"a Network is needed, not a name: bncli.read_network({os.fspath(given)!r})"
        )
    if not isinstance(given, Network):
        raise InputError(f"a Network is needed, not {type(given).__name__}")


def check_structure(variables: Sequence[Variable], parents: Parents) -> None:
    """Refuse a graph that no network can have, before any table is allocated."""
    names = [variable.name for variable in variables]
    if not names:
        raise InputError("a network needs at least one variable")
    if len(names) > MAX_VARIABLES:
        raise TooLarge(f"there are {len(names):,} variables; the limit is {MAX_VARIABLES:,}")
    if (name := first_repeated(names)) is not None:
        raise InputError(f"two variables are named {name!r}")
    if len(parents) != len(names):
        raise InputError("a network needs one list of parents for each variable")
    for name, family in zip(names, parents, strict=True):
        if len(set(family)) < len(family) or not all(0 <= p < len(names) for p in family):
            raise InputError(f"the parents of {name!r} must be distinct variables of the network")
    if cycle := find_cycle(parents):
        raise InputError(f"the arcs form a cycle: {' -> '.join(names[v] for v in cycle)}")
    _check_table_sizes(variables, parents)


def _check_table_sizes(variables: Sequence[Variable], parents: Parents) -> None:
    cards = [len(variable.states) for variable in variables]
    cells = [weight((*family, v), cards) for v, family in enumerate(parents)]
    if sum(cells) > MAX_CELLS:
        widest = cells.index(max(cells))
        raise TooLarge(
            f"the table of {variables[widest].name!r}, with {len(parents[widest]):,} parents, "
            f"would have {count_text(cells[widest])} cells; the limit is {MAX_CELLS:,} "
            "for all tables together"
        )


def count_text(count: int) -> str:
    """A size for a message: in full, unless it would fill the screen."""
    return f"{count:,}" if count < 10**30 else f"about 2^{count.bit_length() - 1}"


def _frozen_copy(table: np.ndarray) -> np.ndarray:
    copy = np.array(table, dtype=np.float64, order="C")
    copy.flags.writeable = False
    return copy
