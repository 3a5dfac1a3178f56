"""A graph that grows within a budget, and whose families are the cliques of its junction tree."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from bncli.graph.dag import Dag, arcs_of, weight
from bncli.graph.junction_tree import JunctionTree, tree_from_order
from bncli.learning.constraints import BudgetTooSmall, Constraints
from bncli.learning.strategies.target.terms import Term
from bncli.spelling import spelled

Families = dict[int, frozenset[int]]  # each variable's parents


def ordering(constraints: Constraints, target: int, strengths: Mapping[Term, float]) -> list[int]:
    """Parents before children, with the target as early as the constraints let it be.

    Among equals comes the variable most strongly tied to an earlier one, as in Prim's algorithm,
    so that the strongest pairs can be joined without any further arc.
    """
    count = len(constraints.cards)
    ties: list[list[tuple[int, float]]] = [[] for _ in range(count)]
    for (a, b), strength in strengths.items():
        ties[a].append((b, strength))
        ties[b].append((a, strength))
    required = constraints.required_matrix()
    one_way = constraints.allowed & ~constraints.allowed.T
    waiting, lost = required.sum(1), one_way.sum(1)  # parents that are not placed yet
    attraction, order = np.zeros(count), []
    attraction[target] = math.inf
    for _ in range(count):
        free = np.flatnonzero(waiting == 0)
        free = free[lost[free] == lost[free].min()]
        order.append(v := int(free[attraction[free].argmax()]))
        waiting, lost = waiting - required[:, v], lost - one_way[:, v]
        waiting[v] = -1
        for u, strength in ties[v]:
            attraction[u] = max(attraction[u], strength)
    return order


class PerfectGraph:
    """A DAG along `order` in which any two parents of a variable are joined too.

    Such a graph can hold any product of functions of its families exactly. It starts from the
    required arcs.
    """

    def __init__(self, constraints: Constraints, order: Sequence[int], target: int) -> None:
        self.order, self.cards = list(order), constraints.cards.tolist()
        self._constraints, self.target = constraints, target
        self._place = {v: place for place, v in enumerate(order)}
        self._budget = constraints.max_size or math.inf
        self.parents: Families = dict.fromkeys(order, frozenset())
        self.size = sum(self.cards)  # of the junction tree
        self._uses = Counter(self.parents.values())  # how many variables have each set of parents
        for parent, child in arcs_of(constraints.required):
            self._apply(self._closure(parent, child))
        if (size := self.size) > self._budget:
            raise BudgetTooSmall(
                f"with a target, the required arcs need {size - self._budget:,} more entries "
                f"than {spelled('max_size')} allows",
                size + constraints.constants,
            )

    def joined(self, a: int, b: int) -> bool:
        return a in self.parents[b] or b in self.parents[a]

    def join(self, a: int, b: int, *, most_cells: float = math.inf) -> bool:
        """Join two variables, if the constraints and the budget allow it.

        `most_cells` bounds each family that would grow.
        """
        if possible := self.can_join(a, b, most_cells):
            self._apply(self._closure(a, b))
        return possible

    def can_join(self, a: int, b: int, most_cells: float = math.inf) -> bool:
        changed = self._closure(a, b)
        # The target's own table is right whether or not its parents keep the arcs among them.
        binding = [self.target] if self.target in (a, b) and self.target in changed else changed
        allowed = all(self._allows(v, changed[v], most_cells) for v in binding)
        return allowed and self._size_with(changed) <= self._budget

    def family(self, v: int) -> tuple[int, ...]:
        """The parents in rising order, and then the variable: the axes of its table."""
        return (*sorted(self.parents[v]), v)

    def families(self) -> list[tuple[int, ...]]:
        return [self.family(v) for v in range(len(self.cards))]

    def inputs(self) -> list[int]:
        """The variables that are joined to the target."""
        return [v for v in range(len(self.cards)) if self.joined(self.target, v)]

    def last(self, variables: Sequence[int] | frozenset[int]) -> int:
        """The one whose family holds all these, if they are all joined."""
        return max(variables, key=self._place.__getitem__)

    def dag(self) -> Dag:
        return tuple(family[:-1] for family in self.families())

    def tree(self) -> JunctionTree:
        return tree_from_order(self.dag(), self.cards, self.order[::-1])

    def arcs(self) -> Dag:
        """Each variable's parents, less those that the constraints rule out.

        Only required arcs and the target's parents can have brought such a one.
        """
        limits, kept = self._constraints, []
        for v, required in enumerate(limits.required):
            parents = list(required)
            for u in sorted(self.parents[v] - set(required), key=self._place.__getitem__):
                parents += [u] * (u in limits.candidates(v, parents))
            kept.append(tuple(sorted(parents)))
        return tuple(kept)

    def _closure(self, a: int, b: int) -> Families:
        """The families that change with this arc, and with those that join parents."""
        parent, child = sorted((a, b), key=self._place.__getitem__)
        changed, more = {}, frozenset([parent])
        while not more <= self.parents[child]:
            changed[child] = parents = self.parents[child] | more
            child = self.last(parents)
            more = parents - {child}
        return changed

    def _allows(self, v: int, parents: frozenset[int], most_cells: float) -> bool:
        limits, added = self._constraints, list(parents - self.parents[v])
        return (
            len(parents) <= limits.max_parents
            and weight((v, *parents), self.cards) <= min(most_cells, limits.max_family_size)
            and bool(limits.allowed[v, added].all())
        )

    def _size_with(self, changed: Families) -> int:
        """A family is a clique unless it is merely the parents of another variable."""
        old = [self.parents[v] for v in changed]
        affected = {*changed, *(self.last(s) for s in (*old, *changed.values()) if s)}
        gained = Counter(changed.values())
        gained.subtract(old)
        size = self.size
        for v in affected:
            before, after = self.parents[v] | {v}, changed.get(v, self.parents[v]) | {v}
            size -= 0 if self._uses[before] else weight(before, self.cards)
            size += 0 if self._uses[after] + gained[after] else weight(after, self.cards)
        return size

    def _apply(self, changed: Families) -> None:
        self.size = self._size_with(changed)
        self._uses.update(changed.values())
        self._uses.subtract(self.parents[v] for v in changed)
        self.parents |= changed
