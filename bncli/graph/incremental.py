"""Incremental compilation in its score and commit form (Algorithms 8 to 12, corrected)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bncli.graph.atoms import (
    decompose,
    in_original_numbers,
    load_graph,
    new_workspace,
    tree_of_atoms,
)
from bncli.graph.bitsets import (
    empty_sets,
    is_subset,
    members_of,
    moral_graph,
    next_member,
    to_bitsets,
)
from bncli.graph.dag import Dag, Parents, children_of
from bncli.graph.junction_tree import JunctionTree
from bncli.graph.marking import (
    CLIQUES,
    CUT,
    DEPTH,
    REVERSE,
    ROOT,
    STAMP,
    UP,
    AtomTree,
    Graphs,
    Marks,
)
from bncli.graph.size_change import SizeCache, recompile, size_change_bound
from bncli.native.arrays import Bool1, Int1, Int2
from bncli.native.kernels import inline, kernel
from bncli.native.rng import mix

_MOST_KEPT = 1 << 23


class Edit(NamedTuple):
    """Add, delete or reverse the arc from `parent` to `child`. Edits sort as ties are broken."""

    child: int
    parent: int
    kind: int


class Compiler:
    """A DAG with its tree of atoms, kept up to date through edits.

    With `incremental` off, every edit is scored by compiling the whole graph. Every variable
    needs two states or more, or the bounds fail.
    """

    def __init__(self, parents: Parents, cards: Sequence[int], incremental: bool = True) -> None:
        n = len(cards)
        self._cards = cards
        self.graphs = Graphs(
            to_bitsets(((v, *others) for v, others in enumerate(parents)), n),
            to_bitsets(children_of(parents), n),
            moral_graph(parents),
            np.array(cards, float),
        )
        atoms, path = np.zeros((2, n), np.int64)
        self.marks = Marks(np.zeros((2 * n, 2), np.int64), atoms, np.zeros(n, bool), path)
        slots = min(1 << (8 * n * n).bit_length(), _MOST_KEPT) if incremental else 0
        self.sizes = SizeCache(np.zeros(slots, np.int64), np.zeros(slots))
        self.region = empty_sets(1, n)[0]
        self.work = new_workspace(n)
        found = decompose(self.work, load_graph(self.work.region, self.graphs.moral, cards))
        self._plant(*self._new_atoms(n, found))

    @property
    def size(self) -> float:
        return float(self.tree.size.sum())

    def parents(self) -> Dag:
        families = enumerate(map(members_of, self.graphs.families))
        return tuple(tuple(u for u in family if u != v) for v, family in families)

    def atoms(self) -> list[tuple[int, ...]]:
        return [members_of(row) for row in self.tree.sets]

    def junction_tree(self) -> JunctionTree:
        """Derived from the atoms when asked for, so that the two trees cannot drift apart."""
        return tree_of_atoms(self.parents(), self._cards, self.atoms())

    def bound(self, edit: Edit) -> tuple[float, bool]:
        """A lower bound on the change in size, and whether it is exact."""
        return size_change_bound(self.graphs, self.tree, self.marks, self.sizes, self.region, *edit)

    def score(self, edit: Edit) -> float:
        """The change in size that the edit would cause."""
        change, exact = self.bound(edit)
        return change if exact else self._recompile(edit)[0]

    def commit(self, edit: Edit) -> None:
        _, changed, marked, count, found = self._recompile(edit)
        child, parent, kind = edit
        for y, x in [(child, parent), (parent, child)][: 1 + (kind == REVERSE)]:
            _toggle(self.graphs.families, y, x)
            _toggle(self.graphs.children, x, y)
        for u, v in self.marks.edges[:changed].tolist():
            _toggle(self.graphs.moral, u, v)
            _toggle(self.graphs.moral, v, u)
        if changed:
            self._replace(self.marks.atoms[:marked], count, found)
        else:
            _find_homes(self.graphs.families, self.tree)

    def _recompile(self, edit: Edit) -> tuple[float, int, int, int, int]:
        state = self.graphs, self.tree, self.marks, self.sizes
        return recompile(*state, self.region, self.work, *edit)

    def _new_atoms(self, count: int, found: int) -> tuple[np.ndarray, ...]:
        """The sets, sizes, facts and links of the atoms in the workspace."""
        new = self.work.atoms
        vertices = self.work.region.vertices[:count]
        sets = in_original_numbers(vertices, new.sets[:found], len(self._cards))
        facts = np.zeros((CLIQUES + 1, found), np.int64)
        facts[CLIQUES] = new.cliques[:found]
        _stamp(self.graphs.moral, sets, facts[STAMP])
        return sets, new.size[:found].copy(), facts, _links(new.up[:found])

    def _replace(self, marked: np.ndarray, count: int, found: int) -> None:
        """Put the new atoms in the place of the marked ones (Algorithms 11 and 12)."""
        old, first_new = self.tree, len(self.tree.sets)
        sets, size, facts, links = self._new_atoms(count, found)
        sets = np.concatenate([old.sets, sets])
        gone = np.zeros(len(sets), bool)
        gone[marked] = True
        outer = _links(old.facts[UP])
        links = np.concatenate([outer[~gone[outer].all(1)], links + first_new])
        _reattach(sets, links, gone, first_new)
        links = links[links[:, 0] != links[:, 1]]
        self._plant(
            sets[~gone],
            np.concatenate([old.size, size])[~gone],
            np.concatenate([old.facts, facts], axis=1).compress(~gone, axis=1),
            (np.cumsum(~gone) - 1)[links],
        )

    def _plant(
        self, sets: np.ndarray, size: np.ndarray, facts: np.ndarray, links: np.ndarray
    ) -> None:
        self.tree = AtomTree(sets, size, facts, np.zeros(len(self._cards), np.int64))
        _root(self.tree, links, *np.zeros((2, len(sets)), np.int64))
        _find_homes(self.graphs.families, self.tree)


def _toggle(sets: np.ndarray, row: int, v: int) -> None:
    sets.view(np.uint8)[row, v >> 3] ^= 1 << (v & 7)


def _links(up: np.ndarray) -> np.ndarray:
    below = np.flatnonzero(up >= 0)
    return np.column_stack([below, up[below]])


@inline
def _hash_common(left: np.ndarray, right: np.ndarray) -> int:
    total = 0
    for i in range(len(left)):
        if left[i] & right[i]:
            total += mix(mix(left[i] & right[i]) + i)
    return total


@kernel
def _stamp(moral: Int2, sets: Int2, stamps: Int1) -> None:
    for atom in range(len(sets)):
        v = next_member(sets[atom], -1, sets.shape[1])
        while v >= 0:
            stamps[atom] += mix(mix(-1 - v) + _hash_common(moral[v], sets[atom]))
            v = next_member(sets[atom], v, sets.shape[1])


@inline
def _holds_separator(atom: np.ndarray, left: np.ndarray, right: np.ndarray) -> bool:
    outside = 0
    for i in range(len(atom)):
        outside |= left[i] & right[i] & ~atom[i]
    return outside == 0


@kernel
def _reattach(sets: Int2, links: Int2, gone: Bool1, first_new: int) -> None:
    """Move each boundary link to a new atom, and merge a new atom into a neighbour that holds it.

    A merge leaves its own link as a loop.
    """
    for link in links:
        for end in range(2):
            if gone[link[end]]:
                atom = first_new
                while not _holds_separator(sets[atom], sets[link[0]], sets[link[1]]):
                    atom += 1
                link[end] = atom
    for link in links:
        new, outside = max(link[0], link[1]), min(link[0], link[1])
        if outside < first_new <= new and is_subset(sets[new], sets[outside], sets.shape[1]):
            gone[new] = True
            for other in links:
                for end in range(2):
                    if other[end] == new:
                        other[end] = outside


@kernel
def _root(tree: AtomTree, links: Int2, degree: Int1, peeled: Int1) -> None:
    """Root the forest by peeling leaves: the XOR of a leaf's neighbours is its parent."""
    facts, count = tree.facts, 0
    for atom in range(len(degree)):
        facts[UP, atom], facts[DEPTH, atom], facts[ROOT, atom] = 0, 0, atom
    for link in links:
        for end in range(2):
            degree[link[end]] += 1
            facts[UP, link[end]] ^= link[1 - end]
    for start in range(len(degree)):
        atom = start
        while degree[atom] == 1:
            above = facts[UP, atom]
            degree[atom], peeled[count], count = -1, atom, count + 1
            degree[above] -= 1
            facts[UP, above] ^= atom
            atom = above
    for atom in range(len(degree)):
        if degree[atom] == 0:
            facts[UP, atom] = -1
    for i in range(count - 1, -1, -1):
        atom, above = peeled[i], facts[UP, peeled[i]]
        facts[DEPTH, atom], facts[ROOT, atom] = facts[DEPTH, above] + 1, facts[ROOT, above]
        facts[CUT, atom] = mix(_hash_common(tree.sets[atom], tree.sets[above]))


@kernel
def _find_homes(families: Int2, tree: AtomTree) -> None:
    words = families.shape[1]
    for atom in range(len(tree.sets)):
        v = next_member(tree.sets[atom], -1, words)
        while v >= 0:
            if is_subset(families[v], tree.sets[atom], words):
                tree.home[v] = atom
            v = next_member(tree.sets[atom], v, words)
