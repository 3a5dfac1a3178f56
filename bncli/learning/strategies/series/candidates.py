"""Which parents a variable may have: in the past, or before it in its row."""

from functools import cached_property

import numpy as np

from bncli.graph.dag import topological_order, weight
from bncli.learning.problem import Problem
from bncli.learning.strategies.series.design import Column, Design
from bncli.model.series import Lagged


class Candidates:
    def __init__(self, problem: Problem, design: Design) -> None:
        self._problem, self._design, self._rank = problem, design, _ranks(problem)

    def allows(self, child: int, parent: Lagged | Column, lags: int) -> bool:
        u, lag = parent[:2]
        is_change = isinstance(parent, Column) and parent.change
        if lag + is_change > lags:
            return False
        if u in self._design.sparse and (u == child or is_change):  # its last value is no lag
            return False
        in_time = lag > 0 or self._rank[u] < self._rank[child]
        return in_time and (u == child or bool(self._problem.constraints.allowed[child, u]))

    def required_labels(self, v: int) -> tuple[Lagged, ...]:
        required = self._problem.constraints.required[v]
        return tuple(Lagged(u, 0) for u in required if not self._design.variables[u].continuous)

    def further_labels(
        self, v: int, labels: tuple[Lagged, ...], lags: int, cells: int
    ) -> list[Lagged]:
        """Those that may join these parents, within so many joint states."""
        cards = self._problem.data.cards
        room = cells // weight([u for u, _ in labels], cards)
        return [
            label
            for label in self._design.labels
            if label not in labels and self.allows(v, label, lags) and cards[label[0]] <= room
        ]

    @cached_property
    def most_parents(self) -> int:
        most = self._problem.options.max_parents
        return len(self._design.columns) + len(self._design.labels) if most is None else most


def _ranks(problem: Problem) -> list[int]:
    """Each variable's place in a row: labels before numbers, and otherwise as the columns stand,
    as far as the required arcs and the tiers let them."""
    variables, constraints = problem.data.variables, problem.constraints
    tiers = {name: tier for tier, names in enumerate(problem.options.tiers) for name in names}
    wished = sorted(
        range(len(variables)),
        key=lambda v: (variables[v].continuous, tiers.get(variables[v].name, 0)),
    )
    places = np.argsort(wished)
    order = topological_order([places[list(constraints.required[v])].tolist() for v in wished])
    return np.argsort(np.array(wished)[order]).tolist()
