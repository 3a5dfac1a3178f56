"""Learners of fixed shape: the Chow-Liu tree, naive Bayes and tree-augmented naive Bayes."""

from collections.abc import Callable

import numpy as np

from bncli.graph.dag import from_arcs
from bncli.learning.problem import Problem, Structure
from bncli.native.threads import split
from bncli.scoring.independence import GSquared

_TIED = 1e-12  # nats of mutual information
_PAIRS_AT_ONCE = 500_000  # testing a pair takes twenty times the memory of its result


def search_chow_liu(problem: Problem) -> Structure:
    """The tree of greatest likelihood, rooted at the first column."""
    return _structure(problem, _best_tree(problem, []))


def search_naive_bayes(problem: Problem) -> Structure:
    return _structure(problem, _class_arcs(problem))


def search_tan(problem: Problem) -> Structure:
    """Naive Bayes plus the best tree given the class (Friedman, Geiger and Goldszmidt, 1997)."""
    return _structure(
        problem,
        _class_arcs(problem)
        + _best_tree(problem, [problem.position(problem.options.class_variable)]),
    )


def _structure(problem: Problem, arcs: list[tuple[int, int]]) -> Structure:
    return Structure(from_arcs(len(problem.data.cards), arcs), len(arcs))


def _class_arcs(problem: Problem) -> list[tuple[int, int]]:
    root = problem.position(problem.options.class_variable)
    return [(root, v) for v in range(len(problem.data.cards)) if v != root]


def _best_tree(problem: Problem, given: list[int]) -> list[tuple[int, int]]:
    """A tree over the other variables, with the most mutual information given these."""
    others = np.delete(np.arange(len(problem.data.cards)), given)
    tester, count = GSquared(problem.data), len(others)
    starts = np.concatenate([[0], np.arange(count - 1, 0, -1).cumsum()])
    information = np.empty(starts[-1])  # each pair once: 0 with 1, 2, ..., then 1 with 2, ...
    for part in split(len(information), 1 + len(information) // _PAIRS_AT_ONCE):
        pairs = np.arange(part.start, part.stop)
        first = np.searchsorted(starts, pairs, "right") - 1
        second = pairs - starts[first] + first + 1
        tests = np.column_stack([others[first], others[second], np.tile(given, (len(pairs), 1))])
        information[part] = tester.dependence(tests).information()
        problem.progress(part.stop, len(information), "pairs of variables")

    def weights(v: int, ends: np.ndarray) -> np.ndarray:
        return information[starts[np.minimum(v, ends)] + abs(ends - v) - 1]

    return [(others[a], others[b]) for a, b in _spanning_arcs(count, weights)]


def _spanning_arcs(
    count: int, weights: Callable[[int, np.ndarray], np.ndarray]
) -> list[tuple[int, int]]:
    """Prim's maximum spanning tree, directed away from vertex 0. Ties go to the first found."""
    outside = np.arange(1, count)
    nearest, offers = np.zeros(count - 1, int), weights(0, outside)
    arcs = []
    while len(outside):
        chosen = np.argmax(offers >= offers.max() - _TIED)
        v, kept = outside[chosen], outside != outside[chosen]
        arcs.append((nearest[chosen], v))
        outside, nearest, offers = outside[kept], nearest[kept], offers[kept]
        new = weights(v, outside)
        better = new > offers + _TIED
        nearest[better], offers[better] = v, new[better]
    return arcs
