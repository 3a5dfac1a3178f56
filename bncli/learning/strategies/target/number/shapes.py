"""A graph, perhaps under a hidden parent of all its variables, and whether it is allowed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bncli.graph.atoms import search_tree
from bncli.graph.dag import Dag, weight
from bncli.graph.junction_tree import JunctionTree
from bncli.learning.constraints import Constraints
from bncli.learning.continuous.scales import Scales
from bncli.learning.fit.expectation import Graph
from bncli.model.blocks import blocks_of, tree_parents
from bncli.model.network import Network
from bncli.model.variable import Variable

_MOST_IN_BLOCKS = 10**6  # so that a vast budget is not spent on one table


@dataclass(frozen=True)
class Shape:
    observed: tuple[Variable, ...]
    arcs: Dag  # among those
    states: int = 1  # of the hidden variable; with one there is none

    @cached_property
    def _whole(self) -> tuple[tuple[Variable, ...], Dag]:
        return Graph(self.arcs, states=self.states).with_hidden(self.observed)

    @cached_property
    def _tree(self) -> JunctionTree:
        return search_tree(tree_parents(*self._whole), [each.card for each in self._whole[0]])

    @cached_property
    def _blocks_size(self) -> int:
        return sum(block.size for block in blocks_of(*self._whole))

    @property
    def size(self) -> int:
        return self._blocks_size + self._tree.size

    def with_parents(self, v: int, parents: Sequence[int]) -> "Shape":
        return replace(self, arcs=(*self.arcs[:v], tuple(sorted(parents)), *self.arcs[v + 1 :]))

    def fits(self, limits: Constraints) -> bool:
        variables, parents = self._whole
        cards, budget = [each.card for each in variables], limits.max_size or math.inf
        return (
            max(map(len, parents)) <= limits.max_parents
            and self._blocks_size <= min(budget, _MOST_IN_BLOCKS)
            and all(
                weight((v, *others), cards) <= limits.max_family_size
                for v, others in enumerate(parents)
                if others
            )
            and self.size <= budget
        )

    def widest(self, most_states: float, limits: Constraints) -> "Shape":
        """With about as many hidden states as fit."""
        states = int(most_states)
        while states > 1 and not replace(self, states=states).fits(limits):
            states = states * 5 // 6
        return replace(self, states=max(states, 1))

    def network(self, tables: Sequence[np.ndarray], scales: Scales | None = None) -> Network:
        """With `scales`, the tables are those of standard scores, and are turned into units."""
        variables, parents = self._whole
        if scales:
            variables = (*scales.variables, *variables[len(self.observed) :])
            tables = [scales.in_units(v, parents[v], table) for v, table in enumerate(tables)]
        hidden = tuple(each.name for each in variables[len(self.observed) :])
        return Network(variables, parents, tuple(tables), order=self._tree.order, hidden=hidden)
