"""The joint distribution that has given logits for the target, and fits the inputs best.

Multiplying exp(logits) by any function of the inputs leaves the target's posterior as it is. So
iterative proportional fitting can scale each family until its inputs have the wanted marginal.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from bncli.graph.dag import Dag
from bncli.learning.target.graph import PerfectGraph

Factors = list[tuple[tuple[int, ...], np.ndarray]]  # variables, and logarithms over them

_MOST_SWEEPS, _REWEIGHTINGS = 30, 4
_TOLERANCE = 1e-4  # of probability, in any cell
_LEAST_LOG = -300.0  # keeps every cell above zero
_TINY = 1e-250


def joint_marginals(
    graph: PerfectGraph, logits: Factors, generative: Sequence[np.ndarray], frequencies: np.ndarray
) -> list[np.ndarray]:
    """Each family's marginal, with the inputs about as the `generative` tables have them.

    Matching those exactly may leave the target's marginal a few percent off its `frequencies`. So
    the classes of the generative model are then reweighted a few times, to bring it back.
    """
    target = graph.target
    marginals = family_marginals(graph, tables_of_factors(graph, logits))
    wanted = family_marginals(graph, generative)
    factors = [(graph.family(v), np.log(table + _TINY)) for v, table in enumerate(generative)]
    for _ in range(_REWEIGHTINGS):
        marginals = with_inputs_of(graph, marginals, wanted)
        found = _summed_to(marginals[target], graph.family(target), [target])
        factors.append(((target,), np.log(frequencies / found)))
        wanted = family_marginals(graph, tables_of_factors(graph, factors))
    return with_inputs_of(graph, marginals, wanted)


def with_inputs_of(
    graph: PerfectGraph, start: Sequence[np.ndarray], wanted: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Family marginals that, summed over the target, are the `wanted` ones."""
    marginals = list(start)
    for _ in range(_MOST_SWEEPS):
        error = 0.0
        for before, v in _tour(graph):
            if before is not None:
                _pass_message(graph, marginals, before, v)
            family = graph.family(v)
            axis = (family.index(graph.target),) if graph.target in family else ()
            has, wants = (m[v].sum(axis, keepdims=True) for m in (marginals, wanted))
            error = max(error, abs(has - wants).max())
            marginals[v] = marginals[v] / has * wants + _TINY
        if error < _TOLERANCE:
            break
    return family_marginals(graph, [m / m.sum(-1, keepdims=True) for m in marginals])


def tables_for(graph: PerfectGraph, marginals: Sequence[np.ndarray], arcs: Dag) -> list[np.ndarray]:
    """The tables of a graph whose families lie within those of `graph`."""
    kept = [_summed_to(m, graph.family(v), (*arcs[v], v)) for v, m in enumerate(marginals)]
    return [m / m.sum(-1, keepdims=True) for m in kept]


def tables_of_factors(graph: PerfectGraph, factors: Factors) -> list[np.ndarray]:
    """The tables of the distribution that is proportional to exp(the sum of the factors)."""
    families = [graph.family(v) for v in range(len(graph.cards))]
    logs = [np.zeros([graph.cards[u] for u in family]) for family in families]

    def absorb(scope: tuple[int, ...], factor: np.ndarray) -> None:
        home = graph.last(scope)
        logs[home] += _spread(factor, scope, families[home])

    for scope, factor in factors:
        absorb(scope, factor)
    for v in reversed(graph.order):
        total = np.logaddexp.reduce(logs[v], -1)
        logs[v] -= total[..., None]
        if graph.parents[v]:
            absorb(families[v][:-1], total)
    return [np.exp(table.clip(_LEAST_LOG)) for table in logs]


def family_marginals(graph: PerfectGraph, tables: Sequence[np.ndarray]) -> list[np.ndarray]:
    marginals = list(tables)
    for v in graph.order:
        if parents := graph.family(v)[:-1]:
            above = graph.last(parents)
            shared = _summed_to(marginals[above], graph.family(above), parents)
            marginals[v] = shared[..., None] * tables[v] + _TINY
    return marginals


def _tour(graph: PerfectGraph) -> Iterator[tuple[int | None, int]]:
    """The steps (from, to) of a walk around each tree of families, from its root and back."""
    below: dict[int | None, list[int]] = {v: [] for v in (None, *graph.order)}
    for v in graph.order:
        below[graph.last(graph.parents[v]) if graph.parents[v] else None].append(v)
    for root in below[None]:
        yield None, root
        path = [root]
        while path:
            if below[path[-1]]:
                path.append(below[path[-1]].pop())
                yield path[-2], path[-1]
            elif (done := path.pop()) != root:
                yield done, path[-1]


def _pass_message(graph: PerfectGraph, marginals: list[np.ndarray], source: int, to: int) -> None:
    """Make a family agree with its neighbour on what they share."""
    shared = graph.family(graph.last((source, to)))[:-1]
    new, old = (_summed_to(marginals[v], graph.family(v), shared) for v in (source, to))
    family = graph.family(to)
    marginals[to] = marginals[to] / _spread(old, shared, family) * _spread(new, shared, family)
    marginals[to] += _TINY


def _summed_to(table: np.ndarray, axes: Sequence[int], kept: Sequence[int]) -> np.ndarray:
    return np.einsum(table, range(len(axes)), [axes.index(v) for v in kept])


def _spread(table: np.ndarray, axes: Sequence[int], wider: Sequence[int]) -> np.ndarray:
    """A view of the table that broadcasts over the `wider` axes."""
    ordered = table.transpose([axes.index(v) for v in wider if v in axes])
    return ordered[tuple(slice(None) if v in axes else None for v in wider)]
