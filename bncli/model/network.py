"""A Bayesian network."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bncli.errors import InputError, TooLarge
from bncli.graph.dag import Dag, Parents, arcs_of, find_cycle
from bncli.limits import MAX_CELLS, MAX_VARIABLES
from bncli.model import named_tables
from bncli.model.blocks import Block, blocks_of, tree_parents
from bncli.model.experience import Experience
from bncli.model.record import Learned
from bncli.model.series import Series, Timeline
from bncli.model.variable import Variable, first_repeated, position_of

if TYPE_CHECKING:
    import pandas as pd

    from bncli.graph.junction_tree import JunctionTree

_ROW_SUM_TOLERANCE = 1e-9
_CELLS_CHECKED_TOGETHER = 100_000  # in small tables, a call of numpy costs more than the cells do


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Variables, the parents of each (as positions in `variables`), and their tables.

    `tables[v]` has one axis for each of `parents[v]`, in that order, and a last one for v.
    If v is continuous, only its discrete parents have an axis, and the last holds a Gaussian: its
    intercept, a slope for each continuous parent in their order, and its variance.

    `order` is the elimination order that fixes the junction tree; without one, a tree is found
    when first needed. `learned` records how the network was learned, as JSON values.
    `hidden` names the variables that no table of data has a column for, and `target` the one
    that the network is made to predict. `experience` is what it remembers of its counts.
    With a `series` the network is dynamic, and its own tables are those of a row without a past.
    """

    variables: tuple[Variable, ...]
    parents: Dag
    tables: tuple[np.ndarray, ...]
    name: str = "network"
    order: tuple[int, ...] | None = None
    learned: Learned = field(default_factory=Learned)
    hidden: tuple[str, ...] = ()
    target: str | None = None
    experience: Experience | None = None
    series: Series | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "variables", tuple(self.variables))
        object.__setattr__(self, "parents", tuple(tuple(map(int, p)) for p in self.parents))
        check_structure(self.variables, self.parents)
        object.__setattr__(self, "tables", tuple(map(_frozen_copy, self.tables)))
        self._check_tables(self.parents, self.tables)
        for series in (*self.series.shorter, self.series) if self.series else ():
            series.check(self.variables)
            self._check_tables([[u for u, _ in family] for family in series.parents], series.tables)
        if self.order is not None and sorted(self.order) != list(range(len(self.variables))):
            raise InputError("the elimination order must name every variable once")
        object.__setattr__(self, "hidden", tuple(self.hidden))
        self._check_roles()

    def _check_roles(self) -> None:
        if unknown := set(self.hidden) - set(self.names):
            raise InputError(f"the hidden variable {min(unknown)!r} is not in the network")
        if self.target not in (None, *self.names):
            raise InputError(f"the target {self.target!r} is not in the network")

    def __reduce__(self) -> tuple[Callable[[str], "Network"], tuple[str]]:
        """A pickle holds the JSON, which later releases open whatever becomes of the classes."""
        from bncli.formats import model_json

        return model_json.loads, (model_json.dumps(self),)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Earlier releases pickled the fields, and had the target only in the record."""
        vars(self).update(state)
        vars(self).setdefault("target", recorded_target(self.learned, self.names))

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

        `parents` and `states` are needed only where a table does not name them. A variable whose
        rows name an "intercept" and a "variance", or whose states are `[]`, is continuous.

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

        A continuous variable has a row for each state of its discrete parents, and the columns
        "intercept", one for the slope of each continuous parent, and "variance". They apply on
        the warped scale of each variable that has one.

        >>> import bncli
        >>> bncli.read_network("asia").table("lung").loc["no"].to_dict()
        {'yes': 0.01, 'no': 0.99}
        """
        v, child, parents = self._family(name)
        return named_tables.as_frame(self.tables[v], child, parents)

    def with_table(self, name: str, table: Any) -> "Network":
        """A copy with one table changed, and without its counts or the record of its learning.

        `table` is a DataFrame like that of `table`, a dict from the parents' states (a tuple, if
        they are several) to rows, or an array. A row is a list, or a dict from states to numbers.
        A variable without parents takes one row.

        >>> import bncli
        >>> bncli.read_network("asia").with_table("smoke", [0.2, 0.8]).tables[2].tolist()
        [0.2, 0.8]
        """
        v, child, parents = self._family(name)
        changed = named_tables.as_array(table, child, parents)
        tables = (*self.tables[:v], changed, *self.tables[v + 1 :])
        return replace(self, tables=tables, learned={}, experience=None)

    def _family(self, name: str) -> tuple[int, Variable, list[Variable]]:
        v = position_of(name, {name: v for v, name in enumerate(self.names)})
        return v, self.variables[v], [self.variables[u] for u in self.parents[v]]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def cards(self) -> tuple[int, ...]:
        """The number of states of each variable; 1 for a continuous one."""
        return tuple(variable.card for variable in self.variables)

    @cached_property
    def continuous(self) -> tuple[int, ...]:
        """The positions of the continuous variables."""
        return tuple(v for v, variable in enumerate(self.variables) if variable.continuous)

    @cached_property
    def blocks(self) -> list[Block]:
        return blocks_of(self.variables, self.parents)

    @cached_property
    def visible(self) -> tuple[int, ...]:
        """The positions of the variables that are not hidden."""
        return tuple(v for v, name in enumerate(self.names) if name not in self.hidden)

    @property
    def timeline(self) -> Timeline:
        """That of its series, or one without a clock."""
        return self.series.timeline if self.series else Timeline()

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
        return sum(
            table.size - (0 if variable.continuous else table.size // table.shape[-1])
            for variable, table in zip(self.variables, self.tables, strict=True)
        )

    @property
    def jt_size(self) -> int:
        """The number of entries in the junction tree that inference uses, and in its blocks."""
        return junction_tree(self).size + sum(block.size for block in self.blocks)

    @cached_property
    def _tree(self) -> "JunctionTree":
        # Imported here so that reading a model does not load numba.
        from bncli.graph.junction_tree import tree_from_order
        from bncli.graph.optimize import best_tree

        parents = tree_parents(self.variables, self.parents)
        if self.order is None:
            return best_tree(parents, self.cards)
        return tree_from_order(parents, self.cards, self.order)

    def _check_tables(self, parents: Parents, tables: Sequence[np.ndarray]) -> None:
        if len(tables) != len(self.variables):
            raise InputError("a network needs one table for each variable")
        alike: dict[tuple[bool, int], list[np.ndarray]] = {}
        for v, (name, table) in enumerate(zip(self.names, tables, strict=True)):
            shape = table_shape(self.variables, parents[v], v)
            if table.shape != shape:
                raise InputError(f"the table of {name!r} has shape {table.shape}, not {shape}")
            alike.setdefault((self.variables[v].continuous, shape[-1]), []).append(table)
        if sum(table.size for table in tables) <= _CELLS_CHECKED_TOGETHER and all(
            _are_valid(np.concatenate([table.reshape(-1, width) for table in group]), continuous)
            for (continuous, width), group in alike.items()
        ):
            return
        for variable, table in zip(self.variables, tables, strict=True):
            if not _are_valid(table, variable.continuous):
                raise InputError(
                    f"{variable.name!r} needs finite coefficients, and variances above 0"
                    if variable.continuous
                    else f"the table of {variable.name!r} has a row that is no distribution"
                )


def _are_valid(rows: np.ndarray, continuous: bool) -> bool:
    if continuous:
        return bool(np.isfinite(rows).all() and rows[..., -1].min() > 0)
    return bool(rows.min() >= 0 and abs(rows.sum(-1) - 1).max() <= _ROW_SUM_TOLERANCE)


def table_shape(variables: Sequence[Variable], parents: Sequence[int], v: int) -> tuple[int, ...]:
    discrete = [states for u in parents if (states := len(variables[u].states))]
    return (*discrete, len(variables[v].states) or 2 + len(parents) - len(discrete))


def described(
    network: Network, name: str, learned: Learned, hidden: tuple[str, ...], target: str | None
) -> Network:
    """As `replace` with these fields, but the graph and tables are not copied and checked again."""
    copy = object.__new__(Network)
    vars(copy).update({each.name: getattr(network, each.name) for each in fields(network)})
    vars(copy).update(name=name, learned=learned, hidden=hidden, target=target)
    copy._check_roles()
    return copy


def recorded_target(learned: Mapping[str, Any], names: Sequence[str]) -> str | None:
    """Files keep the target among the options in the record of learning."""
    options = learned.get("options")
    target = options.get("target") if isinstance(options, Mapping) else None
    return target if target in names else None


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
    places = set(range(len(names)))
    for name, family in zip(names, parents, strict=True):
        if len(places.intersection(family)) < len(family):
            raise InputError(f"the parents of {name!r} must be distinct variables of the network")
    continuous = {v for v, variable in enumerate(variables) if variable.continuous}
    for child, family in zip(variables, parents, strict=True):
        if not (continuous.isdisjoint(family) or child.continuous):
            found = next(u for u in family if u in continuous)
            raise InputError(
                f"{names[found]!r} is continuous, so it cannot be a parent of the discrete "
                f"variable {child.name!r}"
            )
    if cycle := find_cycle(parents):
        raise InputError(f"the arcs form a cycle: {' -> '.join(names[v] for v in cycle)}")
    _check_table_sizes(variables, parents)


def _check_table_sizes(variables: Sequence[Variable], parents: Parents) -> None:
    cells = [math.prod(table_shape(variables, family, v)) for v, family in enumerate(parents)]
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
