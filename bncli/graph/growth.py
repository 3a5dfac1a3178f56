"""The least that an arc between two distant variables adds to the size, under any heuristic.

Such an arc closes a long cycle, and each chord that the cycle needs costs entries.
`docs/method.md` has the argument.
"""

from typing import NamedTuple

import numpy as np

from bncli.graph.bitsets import next_member
from bncli.graph.marking import CLIQUES, DEPTH, ROOT, UP, AtomTree
from bncli.native.arrays import Float1, Int1
from bncli.native.kernels import inline, kernel


class Growth(NamedTuple):
    """A tree of atoms laid out for `bound_growth`, with room for its results."""

    members: Int1  # of one atom after another
    first: Int1  # where each atom's members begin
    top_down: Int1  # the atoms, parents first
    states: Float1  # the fewest states of any member of each atom
    excess: Float1  # the most that a luckier triangulation could save in each atom
    root: Int1  # of each vertex's component
    path_states: Float1  # `states` for the whole path to each atom; 0 if the walk ends sooner
    path_excess: Float1
    distance: Int1  # to each vertex, were every atom complete
    least: Float1  # for each vertex, the result
    fewest_states: float = 2.0
    all_excess: float = 0.0


def new_growth(tree: AtomTree, cards: np.ndarray) -> Growth:
    """Valid until the tree changes."""
    first = np.zeros(len(tree.sets) + 1, np.int64)
    np.cumsum(np.bitwise_count(tree.sets.view(np.uint64)).sum(1, np.int64), out=first[1:])
    members, top_down = np.empty(first[-1], np.int64), np.argsort(tree.facts[DEPTH])
    states, excess, path_states, path_excess = np.empty((4, len(tree.sets)))
    results = np.empty(len(cards), np.int64), np.empty(len(cards))
    layout = members, first, top_down, states, excess, tree.facts[ROOT, tree.home]
    growth = Growth(*layout, path_states, path_excess, *results)
    _list_members(tree, cards, growth)
    return growth._replace(fewest_states=float(cards.min()), all_excess=float(excess.sum()))


@kernel
def _list_members(tree: AtomTree, cards: Float1, growth: Growth) -> None:
    for atom in range(len(tree.sets)):
        v, states = -1, np.inf
        for i in range(growth.first[atom], growth.first[atom + 1]):
            v = growth.members[i] = next_member(tree.sets[atom], v, tree.sets.shape[1])
            states = min(states, cards[v])
        # With no cut vertex, each vertex after the second brings at least a triangle's entries.
        triangles = growth.first[atom + 1] - growth.first[atom] - 2
        complete = tree.facts[CLIQUES, atom] == 1
        growth.states[atom] = states
        growth.excess[atom] = 0.0 if complete else tree.size[atom] - triangles * states**3


@inline
def _chords(distance: int, states: float) -> float:
    """The fewest entries that the chords cost, when an edge joins the ends of such a path."""
    return max(distance - 2.0, (distance - 1) * states * states * (states - 2))


@inline
def _enter(growth: Growth, atom: int, states: float, excess: float) -> int:
    """Extend a path by this atom, and return the distance of the vertices that it adds."""
    states, excess = min(states, growth.states[atom]), excess + growth.excess[atom]
    growth.path_states[atom], growth.path_excess[atom] = states, excess
    unreached = distance = len(growth.distance)
    for i in range(growth.first[atom], growth.first[atom + 1]):
        distance = min(distance, growth.distance[growth.members[i]] + 1)
    for i in range(growth.first[atom], growth.first[atom + 1]):
        v = growth.members[i]
        if growth.distance[v] == unreached:
            growth.distance[v], growth.least[v] = distance, _chords(distance, states) - excess
    return distance


@kernel
def bound_growth(tree: AtomTree, growth: Growth, child: int, enough: float) -> None:
    """Set `growth.least[x]` to a lower bound on the change in size if x became a parent.

    The walk ends where no bound can be less than `enough`, and the rest get just that.
    """
    atom, states, excess = tree.home[child], np.inf, 0.0
    for v in range(len(growth.least)):
        growth.distance[v] = len(growth.distance)
        growth.least[v] = enough if growth.root[v] == growth.root[child] else -np.inf
    for other in range(len(tree.sets)):
        growth.path_states[other] = 0.0
    growth.distance[child], growth.least[child] = 0, -np.inf
    while atom >= 0:
        distance = _enter(growth, atom, states, excess)
        states, excess = growth.path_states[atom], growth.path_excess[atom]
        far = _chords(distance, growth.fewest_states) - growth.all_excess >= enough
        atom = -1 if far else tree.facts[UP, atom]
    for atom in growth.top_down:
        above = tree.facts[UP, atom]
        if above >= 0 and growth.path_states[above] > 0 and growth.path_states[atom] == 0:
            distance = _enter(growth, atom, growth.path_states[above], growth.path_excess[above])
            if _chords(distance, growth.fewest_states) - growth.all_excess >= enough:
                growth.path_states[atom] = 0.0
