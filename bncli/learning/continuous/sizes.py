"""What the arcs into continuous variables cost, beside a fixed graph of the discrete ones.

Those come first. `arcs[child, parent]` has a row for each continuous variable, and a column for
every variable.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from bncli.graph.atoms import search_size, search_tree
from bncli.graph.dag import Dag
from bncli.graph.junction_tree import tree_from_order
from bncli.graph.optimize import best_tree
from bncli.learning.constraints import Constraints
from bncli.learning.problem import Structure

_Cliques = tuple[tuple[int, ...], ...]  # the discrete parents of each block that has any


class _Blocks(NamedTuple):
    labels: np.ndarray  # each continuous variable's block
    children: np.ndarray  # [block, discrete variable]: how many members have that parent
    states: np.ndarray  # joint ones, of those parents
    coefficients: np.ndarray


class Sizes:
    def __init__(self, cards: Sequence[int], discrete: Structure) -> None:
        self._discrete, self._first = discrete, len(discrete.parents)
        self._cards = np.array(cards[: self._first], float)
        self.tree = cache(self._tree_size)

    def total(self, arcs: np.ndarray) -> float:
        """`Network.jt_size`, under the elimination order of `structure`."""
        blocks = self._blocks(arcs)
        cliques = _cliques(blocks)
        return self.tree(cliques) + len(arcs) - len(cliques) + blocks.states @ blocks.coefficients

    def largest_block(self, arcs: np.ndarray) -> float:
        blocks = self._blocks(arcs)
        return float((blocks.states * blocks.coefficients).max())

    def changes(self, arcs: np.ndarray) -> np.ndarray:
        """What toggling each arc does to the blocks' sizes, unless it would split a block."""
        labels, children, states, coefficients = self._blocks(arcs)
        sizes, logs = states * coefficients, (children > 0) * np.log(self._cards)
        together = np.outer(states, states) / np.exp(logs @ (children > 0).T).round()
        joined = together * (coefficients + coefficients[:, None] + 1) - sizes - sizes[:, None]
        np.fill_diagonal(joined, states)
        own = arcs[:, : self._first]
        factors = np.where(own, 1 / self._cards, self._cards) ** (children[labels] == own)
        slopes = np.where(arcs[:, self._first :], -states[labels, None], joined[labels][:, labels])
        return np.c_[sizes[labels, None] * (factors - 1), slopes]

    def structure(self, arcs: np.ndarray) -> Structure:
        """The whole graph. Its order eliminates the continuous variables first."""
        cliques = _cliques(self._blocks(arcs))
        order = self._given_order(cliques)
        if order is None or tree_from_order(*self._graph(cliques), order).size > self.tree(cliques):
            order = search_tree(*self._graph(cliques)).order if self._first else ()
        families = (tuple(np.flatnonzero(row).tolist()) for row in arcs)
        order = (*range(self._first, arcs.shape[1]), *(v for v in order if v < self._first))
        return Structure((*self._discrete.parents, *families), self._discrete.steps, order)

    def _blocks(self, arcs: np.ndarray) -> _Blocks:
        among = arcs[:, self._first :]
        labels = _components(len(arcs), *np.nonzero(among))
        children = np.zeros((labels.max() + 1, self._first))
        np.add.at(children, labels, arcs[:, : self._first])
        states = np.where(children > 0, self._cards, 1.0).prod(1)
        return _Blocks(labels, children, states, np.bincount(labels, 2 + among.sum(1)))

    def _graph(self, cliques: _Cliques) -> tuple[Dag, list[int]]:
        """Each block stands in the tree as a child of one state."""
        return self._discrete.parents + cliques, [*map(int, self._cards), *[1] * len(cliques)]

    def _given_order(self, cliques: _Cliques) -> tuple[int, ...] | None:
        blocks = range(self._first, self._first + len(cliques))
        return None if self._discrete.order is None else (*blocks, *self._discrete.order)

    def _tree_size(self, cliques: _Cliques) -> int:
        size = search_size(*self._graph(cliques)) if self._first else 0
        if (order := self._given_order(cliques)) is None:
            return size
        return min(size, tree_from_order(*self._graph(cliques), order).size)


def arcs_into(parents: Dag, first: int) -> np.ndarray:
    """The families from `first` on, as `Sizes` takes them."""
    arcs = np.zeros((len(parents) - first, len(parents)), bool)
    for row, others in zip(arcs, parents[first:], strict=True):
        row[list(others)] = True
    return arcs


def required_part(constraints: Constraints) -> tuple[Structure, int]:
    """The required arcs among the discrete variables, and the size of their tree."""
    cards = constraints.cards[constraints.cards > 1].tolist()
    parents = constraints.required[: len(cards)]
    if not any(parents):
        return Structure(parents, order=tuple(range(len(cards)))), sum(cards)
    tree = best_tree(parents, cards)
    return Structure(parents, order=tree.order), tree.size


def required_size(constraints: Constraints, discrete: Structure | None = None) -> int:
    """Of the required arcs into continuous variables, beside these or the required other arcs."""
    discrete = discrete or required_part(constraints)[0]
    arcs = arcs_into(constraints.required, len(discrete.parents))
    return int(Sizes(constraints.cards.tolist(), discrete).total(arcs))


def _cliques(blocks: _Blocks) -> _Cliques:
    used = blocks.children[blocks.children.any(1)]
    return tuple(sorted(tuple(np.flatnonzero(row).tolist()) for row in used))


def _components(count: int, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each vertex takes the least label among its neighbours', until none changes."""
    labels = np.arange(count)
    while (labels[starts] != labels[ends]).any():
        least = np.minimum(labels[starts], labels[ends])
        np.minimum.at(labels, labels[np.r_[starts, ends]], np.r_[least, least])
        while (labels != labels[labels]).any():
            labels = labels[labels]
    return (np.cumsum(labels == np.arange(count)) - 1)[labels]
