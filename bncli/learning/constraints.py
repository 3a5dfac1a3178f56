"""What every network that a search visits must satisfy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bncli.errors import InputError, TooLarge
from bncli.graph.dag import Dag, arcs_of, find_cycle, from_arcs, weight
from bncli.learning.options.declarations import Options
from bncli.limits import MAX_CELLS
from bncli.model.blocks import blocks_of, tree_parents
from bncli.model.network import count_text
from bncli.model.variable import Variable, first_repeated, position_of
from bncli.spelling import spelled


class BudgetTooSmall(InputError):
    """No network fits `max_size`."""

    def __init__(self, message: str, smallest: int = 0) -> None:
        super().__init__(message)
        self.smallest = smallest  # the least budget that can be met


@dataclass(frozen=True, eq=False)
class Constraints:
    """Over the variables that are searched, which leaves out those with one state."""

    cards: np.ndarray
    allowed: np.ndarray  # [child, parent]: not forbidden, not against the tiers, not a loop
    required: Dag
    max_parents: int
    max_family_size: int
    max_size: int | None  # what the one-state variables leave of the budget
    constants: int = 0  # the one-state variables, which take an entry each

    def required_matrix(self) -> np.ndarray:
        """The required arcs, indexed like `allowed`."""
        matrix = np.zeros(self.allowed.shape, bool)
        for parent, child in arcs_of(self.required):
            matrix[child, parent] = True
        return matrix

    def candidates(self, child: int, parents: Sequence[int]) -> np.ndarray:
        """The variables that may join these parents, cycles aside."""
        cells = weight((child, *parents), self.cards)  # type: ignore[arg-type]
        free = self.allowed[child] & (self.cards <= self.most_states(len(parents), cells))
        free[list(parents)] = False
        return np.flatnonzero(free)

    def most_states(self, parents: int, cells: int) -> int:
        """How many states one more parent may have, in a family of so many parents and cells."""
        return self.max_family_size // cells if parents < self.max_parents else 0


def build_constraints(
    variables: Sequence[Variable], options: Options, searched: Sequence[int] | None = None
) -> Constraints:
    """Resolve the names in `options`, and refuse constraints that no network can meet."""
    positions = {variable.name: v for v, variable in enumerate(variables)}
    allowed = _allowed_arcs(positions, options)
    arcs = [(position_of(a, positions), position_of(b, positions)) for a, b in options.require]
    _check_required(variables, arcs, allowed, options)
    searched = range(len(variables)) if searched is None else searched
    continuous = np.array([variable.continuous for variable in variables])
    allowed[np.ix_(~continuous, continuous)] = False
    rank = {v: i for i, v in enumerate(searched)}
    return Constraints(
        np.array([variables[v].card for v in searched], np.int64),
        allowed[np.ix_(searched, searched)],
        from_arcs(len(searched), [(rank[a], rank[b]) for a, b in arcs]),
        len(searched) if options.max_parents is None else options.max_parents,
        min(options.max_family_size, MAX_CELLS),
        options.max_size and options.max_size - (len(variables) - len(searched)),
        len(variables) - len(searched),
    )


def _allowed_arcs(positions: Mapping[str, int], options: Options) -> np.ndarray:
    allowed = ~np.eye(len(positions), dtype=bool)
    for parent, child in options.forbid:
        allowed[position_of(child, positions), position_of(parent, positions)] = False
    if (name := first_repeated(name for tier in options.tiers for name in tier)) is not None:
        raise InputError(f"the tiers list {name!r} twice")
    earlier: list[int] = []
    for tier in options.tiers:
        members = [position_of(name, positions) for name in tier]
        allowed[np.ix_(earlier, members)] = False
        earlier += members
    return allowed


def _check_required(
    variables: Sequence[Variable],
    arcs: list[tuple[int, int]],
    allowed: np.ndarray,
    options: Options,
) -> None:
    names, cards = [v.name for v in variables], [v.card for v in variables]
    required = from_arcs(len(names), arcs)
    if arcs and (cycle := find_cycle(required)):
        raise InputError(f"the required arcs form a cycle: {' -> '.join(names[v] for v in cycle)}")
    for parent, child in arcs:
        _check_arc(variables[parent], variables[child], allowed[child, parent], options)
        cells = weight((child, *required[child]), cards)
        if options.max_parents is not None and len(required[child]) > options.max_parents:
            raise InputError(
                f"{names[child]!r} has {len(required[child])} required parents, "
                f"but {spelled('max_parents')} is {options.max_parents}"
            )
        if cells > (most := min(options.max_family_size, MAX_CELLS)):
            raise TooLarge(
                f"the required parents of {names[child]!r} make a table of {count_text(cells)} "
                f"cells, above {spelled('max_family_size')} ({most:,})"
            )
    if options.max_size is not None:
        _check_budget(required, variables, options.max_size)


def _check_arc(parent: Variable, child: Variable, allowed: bool, options: Options) -> None:
    arc = f"the required arc {parent.name!r} -> {child.name!r}"
    if (parent.name, child.name) in options.forbid:
        raise InputError(f"{arc} is also forbidden")
    if not allowed:
        raise InputError(f"{arc} points to an earlier tier")
    for end in (parent, child):
        if len(end.states) == 1:
            raise InputError(f"{arc} cannot be kept: {end.name!r} is constant, so it has no arcs")


def _check_budget(required: Dag, variables: Sequence[Variable], max_size: int) -> None:
    """A continuous parent of a discrete variable has yet to be cut into bins, and is left out."""
    from bncli.graph.optimize import best_tree

    kept = tuple(
        tuple(u for u in others if child.continuous or not variables[u].continuous)
        for child, others in zip(variables, required, strict=True)
    )
    graph, cards = tree_parents(variables, kept), [variable.card for variable in variables]
    smallest = best_tree(graph, cards).size if any(graph) else sum(cards)
    smallest += sum(block.size for block in blocks_of(variables, kept))
    if max_size < smallest:
        what = "the required arcs alone need" if any(required) else "a network without arcs needs"
        raise BudgetTooSmall(
            f"no network fits {spelled('max_size', max_size)}; "
            f"{what} {count_text(smallest)} entries, the smallest budget that can be met",
            smallest,
        )
