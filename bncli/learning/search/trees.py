"""Learners of fixed shape: the Chow-Liu tree, naive Bayes and tree-augmented naive Bayes."""

import numpy as np

from bncli.graph.dag import from_arcs
from bncli.learning.problem import Problem, Structure
from bncli.scoring.independence import GSquared

_TIED = 1e-12  # nats of mutual information


def search_chow_liu(problem: Problem) -> Structure:
    """The tree of greatest likelihood, rooted at the first column."""
    return _structure(problem, _best_tree(problem, []))


def search_naive_bayes(problem: Problem) -> Structure:
    return _structure(problem, _class_arcs(problem))


def search_tan(problem: Problem) -> Structure:
    """Naive Bayes plus the best tree given the class (Friedman, Geiger and Goldszmidt, 1997)."""
    return _structure(problem, _class_arcs(problem) + _best_tree(problem, [problem.class_index]))


def _structure(problem: Problem, arcs: list[tuple[int, int]]) -> Structure:
    return Structure(from_arcs(len(problem.data.cards), arcs), len(arcs))


def _class_arcs(problem: Problem) -> list[tuple[int, int]]:
    root = problem.class_index
    return [(root, v) for v in range(len(problem.data.cards)) if v != root]


def _best_tree(problem: Problem, given: list[int]) -> list[tuple[int, int]]:
    """A tree over the other variables, with the most mutual information given these."""
    others = np.delete(np.arange(len(problem.data.cards)), given)
    first, second = np.triu_indices(len(others), 1)
    tests = np.column_stack([others[first], others[second], np.tile(given, (len(first), 1))])
    information = np.zeros((len(others), len(others)))
    information[first, second] = GSquared(problem.data).dependence(tests).information()
    return [(others[a], others[b]) for a, b in _spanning_arcs(information + information.T)]


def _spanning_arcs(weights: np.ndarray) -> list[tuple[int, int]]:
    """Prim's maximum spanning tree, directed away from vertex 0. Ties go to the first found."""
    outside = np.arange(1, len(weights))
    nearest = np.zeros(len(weights), int)
    arcs = []
    while len(outside):
        offers = weights[nearest[outside], outside]
        chosen = np.argmax(offers >= offers.max() - _TIED)
        v = outside[chosen]
        arcs.append((nearest[v], v))
        nearest[outside[weights[v, outside] > offers + _TIED]] = v
        outside = np.delete(outside, chosen)
    return arcs
