"""Random networks, after Ide and Cozman (2002): a Markov chain over DAGs, then Dirichlet tables.

The chain's moves are symmetric, so it tends to the uniform distribution over the connected DAGs
that keep the limits. Ide, Cozman and Ramos bound the width by triangulating after every move. Here
a random k-tree is drawn first and the moral graph stays inside it, which scales to thousands of
variables but is uniform only within that k-tree.
"""

import math
import random
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from bncli.errors import InputError, TooLarge
from bncli.graph.dag import Dag
from bncli.limits import MAX_CELLS, MAX_STATES, MAX_VARIABLES
from bncli.model.network import Network, check_structure, junction_tree
from bncli.model.variable import Variable
from bncli.progress import Progress, silent
from bncli.spelling import spelled

_MOVES_PER_ARC = 20
_FEWEST_MOVES = 200
_WIDEST = 100
_MOST_PARENTS = int(math.log2(MAX_CELLS)) - 1  # more would not fit even if all were binary


@dataclass(frozen=True)
class Recipe:
    """What to generate. The fields are the flags of `bncli generate`."""

    nodes: int
    arcs: int | None = None  # by default three for every two nodes, or as many as fit
    max_parents: int = 3
    min_states: int = 2
    max_states: int = 4
    max_width: int | None = None  # one less than the most variables in a clique
    concentration: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.nodes > MAX_VARIABLES or self.max_states > MAX_STATES:
            raise TooLarge(f"the limits are {MAX_VARIABLES:,} nodes and {MAX_STATES:,} states")
        if (self.max_width or 0) > _WIDEST:
            raise TooLarge(f"{spelled('max_width')} may be at most {_WIDEST}")
        if not 1 <= self.min_states <= self.max_states:
            raise InputError(
                f"{spelled('min_states')} must lie between 1 and {spelled('max_states')}"
            )
        if not 1e-3 <= self.concentration <= 1e6:
            raise InputError(f"{spelled('concentration')} must lie between 0.001 and 1,000,000")
        if min(self.nodes, self.parent_limit) < 1:
            nodes, parents, width = map(spelled, ("nodes", "max_parents", "max_width"))
            raise InputError(f"{nodes}, {parents} and {width} must be at least 1")
        if not self.nodes - 1 <= self.arc_count <= self.most_arcs:
            raise InputError(
                f"{spelled('arcs')} must lie between {self.nodes - 1:,} and {self.most_arcs:,} "
                f"for a connected network of {self.nodes:,} nodes in which a node has at most "
                f"{self.parent_limit} parents"
            )

    @property
    def parent_limit(self) -> int:
        width = self.max_parents if self.max_width is None else self.max_width
        return min(self.max_parents, width, _MOST_PARENTS)

    @property
    def most_arcs(self) -> int:
        return sum(min(earlier, self.parent_limit) for earlier in range(self.nodes))

    @property
    def arc_count(self) -> int:
        return min(3 * self.nodes // 2, self.most_arcs) if self.arcs is None else self.arcs


def random_network(recipe: Recipe, progress: Progress = silent) -> Network:
    """The graph and the state counts do not depend on the concentration."""
    rng = random.Random(recipe.seed)
    cards = [rng.randint(recipe.min_states, recipe.max_states) for _ in range(recipe.nodes)]
    variables = tuple(
        Variable(f"X{v + 1}", tuple(f"s{state + 1}" for state in range(card)))
        for v, card in enumerate(cards)
    )
    chain = Chain(recipe, rng)
    parents = chain.run(progress)
    check_structure(variables, parents)
    draw = np.random.default_rng(rng.getrandbits(64)).dirichlet
    tables = tuple(
        draw(np.full(card, recipe.concentration), [cards[parent] for parent in family])
        for card, family in zip(cards, parents, strict=True)
    )
    network = Network(variables, parents, tables, "random")
    if recipe.max_width is None:
        return network
    tree = junction_tree(network)  # the smallest tree found need not be the narrowest
    narrow = max(map(len, tree.cliques)) <= recipe.max_width + 1
    return replace(network, order=tree.order if narrow else tuple(reversed(chain.sequence)))


class Chain:
    """A connected DAG with a fixed number of arcs, which moves one arc at a time."""

    def __init__(self, recipe: Recipe, rng: random.Random) -> None:
        self._rng, self._limit = rng, recipe.parent_limit
        self.sequence = rng.sample(range(recipe.nodes), recipe.nodes)
        width = recipe.max_width
        earlier = self._k_tree(width) if width else self._any_earlier(self._limit)
        # Without a limit on the width any pair may be joined, and `_edges` is empty.
        self._edges = [(a, b) for b in earlier for a in earlier[b]] if width else []
        self._joinable = set(map(frozenset, self._edges))
        self._parents: list[set[int]] = [set() for _ in self.sequence]
        self._children: list[set[int]] = [set() for _ in self.sequence]
        self._around: list[set[int]] = [set() for _ in self.sequence]
        self._arcs = self._first_arcs(earlier, recipe.arc_count)
        for arc in self._arcs:
            self._toggle(*arc)

    def run(self, progress: Progress) -> Dag:
        moves = max(_FEWEST_MOVES, _MOVES_PER_ARC * len(self._arcs)) if self._arcs else 0
        for move in range(moves):
            self._move()
            if move % 1000 == 0:
                progress(move, moves, "")
        return tuple(tuple(sorted(family)) for family in self._parents)

    def _any_earlier(self, count: int) -> dict[int, list[int]]:
        """For each vertex, up to `count` of those before it."""
        sequence, sample = self.sequence, self._rng.sample
        return {v: sample(sequence[:i], min(i, count)) for i, v in enumerate(sequence)}

    def _k_tree(self, width: int) -> dict[int, list[int]]:
        """For each vertex, the clique of earlier vertices that it is joined to."""
        earlier: dict[int, list[int]] = {}
        for i, v in enumerate(self.sequence):
            clique = self.sequence[:i]
            if i > width:
                host = self.sequence[self._rng.randrange(width, i)]
                clique = [host, *earlier[host]]
            earlier[v] = self._rng.sample(clique, min(i, width))
        return earlier

    def _first_arcs(self, earlier: dict[int, list[int]], count: int) -> list[tuple[int, int]]:
        """A spanning tree, and further arcs at random."""
        tree = [(a, b) for b in earlier for a in earlier[b][:1]]
        others = [(a, b) for b in earlier for a in earlier[b][1 : self._limit]]
        return tree + self._rng.sample(others, count - len(tree))

    def _move(self) -> None:
        """Take an arc away, and put it back reversed or elsewhere if the limits allow."""
        index = self._rng.randrange(len(self._arcs))
        old = self._arcs[index]
        if self._rng.random() < 0.25:
            a, b = reversed(old)
        else:
            a, b = self._rng.sample(self._rng.choice(self._edges or [self.sequence]), 2)
        self._toggle(*old)
        if self._may_add(a, b):
            self._toggle(a, b)
            if _path_exists(*old, self._around, self._around):
                self._arcs[index] = a, b
                return
            self._toggle(a, b)
        self._toggle(*old)

    def _toggle(self, a: int, b: int) -> None:
        self._parents[b] ^= {a}
        self._children[a] ^= {b}
        self._around[a] ^= {b}
        self._around[b] ^= {a}

    def _may_add(self, a: int, b: int) -> bool:
        if b in self._around[a] or len(self._parents[b]) == self._limit:
            return False
        marriages = map(frozenset, combinations({a, *self._parents[b]}, 2))
        if self._edges and not self._joinable.issuperset(marriages):
            return False
        return not _path_exists(b, a, self._children, self._parents)


def _path_exists(start: int, end: int, forward: list[set[int]], backward: list[set[int]]) -> bool:
    """Search from both ends, always on the side that has seen less."""
    near, far = ({start}, {start}, forward), ({end}, {end}, backward)
    while True:
        (seen, frontier, steps), far = sorted((near, far), key=lambda side: len(side[0]))
        frontier = set().union(*(steps[v] for v in frontier)) - seen
        if not frontier or not frontier.isdisjoint(far[0]):
            return bool(frontier)
        seen |= frontier
        near = seen, frontier, steps
