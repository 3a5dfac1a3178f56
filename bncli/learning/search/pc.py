"""The PC algorithm, in the stable form of Colombo and Maathuis (2014), with G² tests."""

from collections.abc import Callable, Iterator
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from bncli.graph.dag import Dag, arcs_of, from_arcs
from bncli.graph.essential import Pair, Pdag
from bncli.graph.orientation import add_collider, direct_lines
from bncli.learning.problem import Problem, Structure
from bncli.progress import Progress, silent
from bncli.scoring.independence import GSquared

# The p-value of each row of an array, which lists a pair and then the conditioning variables.
Test = Callable[[np.ndarray], np.ndarray]

_FIRST_SHARE = 16  # sets tried for each edge in the first round of a level; later rounds double it
_TESTS_PER_ROUND = 100_000


class Separation(NamedTuple):
    p_value: float
    given: tuple[int, ...]


def search_pc(problem: Problem) -> Structure:
    """Works on the variables sorted by name, so that no tie depends on the order of the columns."""
    variables = problem.data.variables
    columns = np.array(sorted(range(len(variables)), key=lambda v: variables[v].name))
    tester = GSquared(problem.data)
    found = pc(
        len(columns),
        lambda tests: tester.dependence(columns[tests]).p_values(),
        problem.options.significance,
        problem.progress,
    )
    arcs = [(columns[a], columns[b]) for a, b in arcs_of(found)]
    return Structure(from_arcs(len(columns), arcs), len(arcs))


def pc(count: int, test: Test, significance: float, progress: Progress = silent) -> Dag:
    """A DAG of the class that the tests describe. Where they conflict, the surer one wins."""
    graph, separations = _skeleton(count, test, significance, progress)
    colliders = []
    for middle in range(count):
        for a, b in combinations(sorted(graph.lines[middle]), 2):
            if not graph.adjacent(a, b) and middle not in separations[a, b].given:
                colliders.append((-separations[a, b].p_value, a, middle, b))
    for _, a, middle, b in sorted(colliders):
        add_collider(graph, a, middle, b)
    return direct_lines(graph)


def _skeleton(
    count: int, test: Test, significance: float, progress: Progress
) -> tuple[Pdag, dict[Pair, Separation]]:
    """Edges go only at the end of a level, so no test depends on the order of the others."""
    graph = Pdag.of(count, lines=combinations(range(count), 2))
    separations: dict[Pair, Separation] = {}
    level = done = 0
    while max(map(len, graph.lines)) > level:
        found: dict[Pair, Separation] = {}
        for tests in _rounds(graph, level, found):
            p_values = test(np.array(tests))
            for i in np.argsort(-p_values, kind="stable")[: np.sum(p_values > significance)]:
                found.setdefault(tests[i][:2], Separation(p_values[i], tests[i][2:]))
            done += len(tests)
            progress(done, None, f"tests given {level} variables")
        for a, b in found:
            graph.remove(a, b)
        separations |= found
        level += 1
    return graph, separations


def _rounds(graph: Pdag, level: int, separated: dict[Pair, Separation]) -> Iterator[list[tuple]]:
    """Batches of tests. An edge drops out once the caller has put it among the `separated`."""
    if level == 0:
        yield graph.undirected
        return
    waiting = {edge: _conditions(graph, *edge, level) for edge in graph.undirected}
    share = _FIRST_SHARE
    while waiting:
        share = min(share, 1 + _TESTS_PER_ROUND // len(waiting))
        tests = [edge + given for edge, sets in waiting.items() for given in islice(sets, share)]
        if not tests:
            return
        yield tests
        tested = dict.fromkeys((test[0], test[1]) for test in tests)
        waiting = {edge: waiting[edge] for edge in tested if edge not in separated}
        share *= 2


def _conditions(graph: Pdag, a: int, b: int, size: int) -> Iterator[tuple[int, ...]]:
    """Each set of a's other neighbours, and of b's, once."""
    near_a, near_b = graph.lines[a] - {b}, graph.lines[b] - {a}
    yield from combinations(sorted(near_a), size)
    yield from (given for given in combinations(sorted(near_b), size) if not near_a >= set(given))
