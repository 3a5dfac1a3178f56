"""Joint distributions on a perfect graph, each given as the logarithms of its families' tables."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from bncli.graph.dag import Dag
from bncli.learning.strategies.target.graph import PerfectGraph

Scope = tuple[int, ...]
Factors = list[tuple[Scope, np.ndarray]]  # variables, and logarithms over them
Joint = list[np.ndarray]

_LEAST_LOG = -300.0  # keeps every cell above zero
_TINY = 1e-250


class Cliques:
    def __init__(self, graph: PerfectGraph) -> None:
        self.graph = graph
        self.families = graph.families()
        self._above = {v: graph.last(graph.parents[v]) for v in graph.order if graph.parents[v]}
        self._tour = list(self._walk())

    def product(self, factors: Factors, joint: Joint | None = None) -> Joint:
        """The distribution that is proportional to the factors, times `joint`."""
        logs = [np.zeros([self.graph.cards[u] for u in family]) for family in self.families]
        for scope, factor in (*factors, *zip(self.families, joint or (), strict=False)):
            home = self.graph.last(scope)
            logs[home] += spread(factor, scope, self.families[home])
        for v in reversed(self.graph.order):
            peak = logs[v].max(-1, keepdims=True)
            total = peak + np.log(np.exp(logs[v] - peak).sum(-1, keepdims=True))
            logs[v] -= total
            if (up := self._above.get(v)) is not None:
                logs[up] += spread(total[..., 0], self.families[v][:-1], self.families[up])
        return [table.clip(_LEAST_LOG) for table in logs]

    def marginals(self, joint: Joint) -> list[np.ndarray]:
        """Of each family."""
        marginals = [np.exp(table) for table in joint]
        for v, up in self._above.items():
            shared = summed_to(marginals[up], self.families[up], self.families[v][:-1])
            marginals[v] = shared[..., None] * marginals[v] + _TINY
        return marginals

    def sweep(self, joint: Joint, scale: Callable[[int, np.ndarray], np.ndarray]) -> Joint:
        """Proportional fitting: each family's marginal in turn becomes `scale(v, marginal)`."""
        marginals = self.marginals(joint)
        for source, v in self._tour:
            down = source is None or self._above.get(v) == source
            if source is not None:
                self._pass_message(marginals, source, v, self.families[v if down else source][:-1])
            if down:
                marginals[v] = scale(v, marginals[v]) + _TINY
        return [np.log(m / m.sum(-1, keepdims=True)) for m in marginals]

    def with_inputs_of(self, joint: Joint, other: Joint, sweeps: int) -> Joint:
        """Bring each family's inputs towards their marginal in `other`.

        That multiplies by functions of the inputs, so given all of them the target is as it was.
        """
        target = self.graph.target
        axes = [(family.index(target),) if target in family else () for family in self.families]
        wanted = [m.sum(a, keepdims=True) for m, a in zip(self.marginals(other), axes, strict=True)]
        for _ in range(sweeps):
            joint = self.sweep(joint, lambda v, m: m / m.sum(axes[v], keepdims=True) * wanted[v])
        return joint

    def tables(self, joint: Joint, arcs: Dag) -> list[np.ndarray]:
        """The tables of a graph whose families lie within these."""
        marginals = enumerate(self.marginals(joint))
        kept = [summed_to(m, self.families[v], (*arcs[v], v)) for v, m in marginals]
        return [m / m.sum(-1, keepdims=True) for m in kept]

    def _walk(self) -> Iterator[tuple[int | None, int]]:
        """The steps (from, to) around each tree of families, from its root and back."""
        below: dict[int | None, list[int]] = {v: [] for v in (None, *self.graph.order)}
        for v in self.graph.order:
            below[self._above.get(v)].append(v)
        for root in below[None]:
            yield None, root
            path = [root]
            while path:
                if below[path[-1]]:
                    path.append(below[path[-1]].pop())
                    yield path[-2], path[-1]
                elif (done := path.pop()) != root:
                    yield done, path[-1]

    def _pass_message(
        self, marginals: list[np.ndarray], source: int, to: int, shared: Scope
    ) -> None:
        family = self.families[to]
        new, old = (summed_to(marginals[v], self.families[v], shared) for v in (source, to))
        given = marginals[to] / spread(old, shared, family)
        marginals[to] = given * spread(new, shared, family) + _TINY


def summed_to(table: np.ndarray, axes: Scope, kept: Scope) -> np.ndarray:
    return np.einsum(table, range(len(axes)), [axes.index(v) for v in kept])


def spread(table: np.ndarray, axes: Scope, wider: Scope) -> np.ndarray:
    """A view of the table that broadcasts over the `wider` axes."""
    order, index = _spreading(axes, wider)
    return table.transpose(order)[index]


@lru_cache(2**14)
def _spreading(axes: Scope, wider: Scope) -> tuple[Scope, tuple[slice | None, ...]]:
    order = tuple(axes.index(v) for v in wider if v in axes)
    return order, tuple(slice(None) if v in axes else None for v in wider)
