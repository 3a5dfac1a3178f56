"""The change in size that an edit would cause: Algorithms 8 and 9, with chapter 6's shortcuts."""

from typing import NamedTuple

import numpy as np

from bncli.graph.atoms import Workspace, decompose
from bncli.graph.bitsets import (
    clear_set,
    count_members,
    has,
    is_subset,
    next_member,
    set_weight,
    toggle,
    toggle_edge,
    unite,
)
from bncli.graph.marking import (
    ADD,
    CLIQUES,
    CUT,
    DELETE,
    ROOT,
    STAMP,
    UP,
    AtomTree,
    Graphs,
    Marks,
    mark_edit,
    unmark,
)
from bncli.graph.triangulation import induce
from bncli.native.arrays import Float1, Int1
from bncli.native.kernels import inline, kernel, subkernel
from bncli.native.rng import mix


class SizeCache(NamedTuple):
    """Size changes from earlier steps, by signature. A collision of slots only overwrites."""

    signatures: Int1
    changes: Float1


@inline
def _signature(tree: AtomTree, marks: Marks, lost: int, changed: int, marked: int) -> int:
    """A hash of all that the change in size depends on."""
    facts, total = tree.facts, 0
    for e in range(changed):
        u, v = marks.edges[e, 0], marks.edges[e, 1]
        total += mix((min(u, v) << 32) + max(u, v))
    for i in range(marked):
        total += facts[STAMP, marks.atoms[i]]
    if lost:  # a piece may vanish into a neighbour, so the boundary counts too
        for atom in range(len(tree.sets)):
            if facts[UP, atom] >= 0 and marks.flags[atom] != marks.flags[facts[UP, atom]]:
                total += facts[CUT, atom]
    return total | 1


@inline
def _lower_bound(tree: AtomTree, marks: Marks, marked: int, grows: bool, family: float) -> float:
    """What the change is at least, under any heuristic. `family` is the new family's weight."""
    old = complete = 0.0
    for i in range(marked):
        atom = marks.atoms[i]
        old += tree.size[atom]
        if tree.facts[CLIQUES, atom] == 1:
            complete += tree.size[atom]
    return max(family, complete) - old if grows else -old


@inline
def _joining_components(graphs: Graphs, tree: AtomTree, y: int, x: int) -> float:
    """Theorem 3, corrected: y's family grows by x, and an atom that it swallows is gone."""
    words = graphs.moral.shape[1]
    family = set_weight(graphs.families[y], graphs.cards, words)
    change = family * graphs.cards[x]
    if is_subset(tree.sets[tree.home[y]], graphs.families[y], words):
        change -= family
    if count_members(graphs.moral[x], words) == 0:
        change -= graphs.cards[x]
    return change


@inline
def _cutting_off_leaf(graphs: Graphs, tree: AtomTree, y: int, x: int, rest: np.ndarray) -> float:
    """Theorem 2, corrected: what is left of y's family may lie in another atom."""
    words = len(rest)
    clear_set(rest, words)
    unite(rest, graphs.families[y], words)
    toggle(rest, x)
    left = set_weight(rest, graphs.cards, words)
    change = graphs.cards[x] - left * graphs.cards[x]
    for atom in range(len(tree.sets)):
        if atom != tree.home[y] and is_subset(rest, tree.sets[atom], words):
            return change
    return change + left


@subkernel
def sum_sizes_around(tree: AtomTree, around: Float1) -> None:
    """The size of the atoms that hold each vertex: no others change when an arc from it goes."""
    for v in range(len(around)):
        around[v] = 0.0
    for atom in range(len(tree.sets)):
        v = next_member(tree.sets[atom], -1, tree.sets.shape[1])
        while v >= 0:
            around[v] += tree.size[atom]
            v = next_member(tree.sets[atom], v, tree.sets.shape[1])


@kernel
def size_change_bound(
    graphs: Graphs,
    tree: AtomTree,
    marks: Marks,
    sizes: SizeCache,
    rest: Int1,
    child: int,
    parent: int,
    kind: int,
) -> tuple[float, bool]:
    """A lower bound on the change in size, and whether it is exact. It triangulates nothing.

    With an empty `sizes`, as for full recompilation, no shortcut past the bound is taken.
    """
    words, incremental = len(rest), len(sizes.signatures) > 0
    if incremental and kind == ADD:
        if tree.facts[ROOT, tree.home[child]] != tree.facts[ROOT, tree.home[parent]]:
            return _joining_components(graphs, tree, child, parent), True
    elif incremental and kind == DELETE:
        arcs = count_members(graphs.families[parent], words) - 1
        if arcs + count_members(graphs.children[parent], words) == 1:
            return _cutting_off_leaf(graphs, tree, child, parent, rest), True
    lost, changed, marked = mark_edit(graphs, tree, marks, child, parent, kind)
    if changed == 0:
        return 0.0, True
    y, x = (child, parent) if kind == ADD else (parent, child)
    family = set_weight(graphs.families[y], graphs.cards, words) * graphs.cards[x]
    change, exact = _lower_bound(tree, marks, marked, lost == 0, family), False
    if incremental:
        signature = _signature(tree, marks, lost, changed, marked)
        slot = (signature >> 1) & (len(sizes.signatures) - 1)
        if sizes.signatures[slot] == signature:
            change, exact = sizes.changes[slot], True
    unmark(marks, marked)
    return change, exact


@subkernel
def _absorbed(tree: AtomTree, marks: Marks, piece: np.ndarray, vertices: np.ndarray) -> bool:
    """Whether a new atom, given in the region's own numbering, lies in an unmarked one."""
    words = (len(vertices) + 63) >> 6
    first = next_member(piece, -1, words)
    for atom in range(len(tree.sets)):
        if not marks.flags[atom]:
            v = first
            while v >= 0 and has(tree.sets[atom], vertices[v]):
                v = next_member(piece, v, words)
            if v < 0:
                return True
    return False


@kernel
def recompile(
    graphs: Graphs,
    tree: AtomTree,
    marks: Marks,
    sizes: SizeCache,
    region: Int1,
    work: Workspace,
    child: int,
    parent: int,
    kind: int,
) -> tuple[float, int, int, int, int]:
    """Compile the marked atoms as the edit leaves them, or the whole graph if `sizes` is empty.

    Returns the change in size, and the numbers of changed edges, marked atoms, vertices in the
    region and new atoms. Those stay in `marks` and `work` for a commit.
    """
    lost, changed, marked = mark_edit(graphs, tree, marks, child, parent, kind)
    if changed == 0:
        return 0.0, 0, 0, 0, 0
    if len(sizes.signatures) == 0:
        marked = len(tree.sets)
        for atom in range(marked):
            marks.atoms[atom], marks.flags[atom] = atom, True
    change = 0.0
    clear_set(region, len(region))
    for i in range(marked):
        unite(region, tree.sets[marks.atoms[i]], len(region))
        change -= tree.size[marks.atoms[i]]
    sub = work.region
    count = induce(sub, graphs.moral, graphs.cards, region, len(graphs.cards))
    for e in range(changed):
        toggle_edge(sub.graph, sub.local[marks.edges[e, 0]], sub.local[marks.edges[e, 1]])
    found = decompose(work, count)
    for a in range(found):
        may_vanish = lost > 0 and marked < len(tree.sets) and work.atoms.cliques[a] == 1
        if not (may_vanish and _absorbed(tree, marks, work.atoms.sets[a], sub.vertices[:count])):
            change += work.atoms.size[a]
    if len(sizes.signatures):
        signature = _signature(tree, marks, lost, changed, marked)
        slot = (signature >> 1) & (len(sizes.signatures) - 1)
        sizes.signatures[slot], sizes.changes[slot] = signature, change
    unmark(marks, marked)
    return change, changed, marked, count, found
