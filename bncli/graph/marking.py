"""What an edit does to the moral graph, and which atoms it marks (Algorithms 4 to 6, corrected).

Nothing here changes the graphs: the findings go into a `Marks`.
"""

from typing import NamedTuple

import numpy as np

from bncli.graph.bitsets import has, is_subset, next_member
from bncli.native.arrays import Bool1, Float1, Int1, Int2
from bncli.native.kernels import inline, subkernel

ADD, DELETE, REVERSE = 0, 1, 2


class Graphs(NamedTuple):
    """A DAG and its moral graph, as bitsets."""

    families: Int2  # each vertex with its parents
    children: Int2
    moral: Int2
    cards: Float1


class AtomTree(NamedTuple):
    """The maximal prime subgraph decomposition: a rooted forest, one tree for each component."""

    sets: Int2
    size: Float1  # of each atom's triangulation
    facts: Int2  # a row for each of the names below, a column for each atom
    home: Int1  # for each vertex, an atom that holds its family


# STAMP hashes an atom's vertices and edges, CUT the separator to its parent; CLIQUES counts.
UP, DEPTH, ROOT, STAMP, CUT, CLIQUES = range(6)


class Marks(NamedTuple):
    edges: Int2  # the moral edges that come or go; those that go are first
    atoms: Int1  # the marked atoms, a connected subtree unless two components are joined
    flags: Bool1  # whether each atom is marked
    path: Int1


@inline
def _share_another_child(children: np.ndarray, u: int, v: int, but: int) -> bool:
    for i in range(children.shape[1]):
        shared = children[u, i] & children[v, i]
        if shared and (i != but >> 6 or shared != 1 << (but & 63)):
            return True
    return False


@subkernel
def lost_edges(graphs: Graphs, edges: np.ndarray, child: int, parent: int, kind: int) -> int:
    """List the moral edges that only the arc from `parent` to `child` supports."""
    families, count = graphs.families, 0
    v = next_member(families[child], -1, families.shape[1])
    while v >= 0:
        arc = (
            kind == REVERSE if v == child else has(families[v], parent) or has(families[parent], v)
        )
        if not arc and not _share_another_child(graphs.children, parent, v, child):
            edges[count, 0], edges[count, 1] = parent, v
            count += 1
        v = next_member(families[child], v, families.shape[1])
    return count


@inline
def gained_edges(graphs: Graphs, edges: np.ndarray, count: int, child: int, parent: int) -> int:
    """Append the moral edges that a new arc brings, and return the new count."""
    words = graphs.moral.shape[1]
    v = next_member(graphs.families[child], -1, words)
    while v >= 0:
        if not has(graphs.moral[parent], v):
            edges[count, 0], edges[count, 1] = parent, v
            count += 1
        v = next_member(graphs.families[child], v, words)
    return count


@inline
def _trace(facts: np.ndarray, start: int, end: int, path: np.ndarray) -> int:
    """Write the atoms from `start` to `end` into `path`, and return their number."""
    a, b, front, back = start, end, 0, len(path)
    while a != b:
        if facts[DEPTH, a] >= facts[DEPTH, b]:
            path[front], a, front = a, facts[UP, a], front + 1
        else:
            back -= 1
            path[back], b = b, facts[UP, b]
    path[front] = a
    for i in range(back, len(path)):
        front += 1
        path[front] = path[i]
    return front + 1


@inline
def _mark(marks: Marks, count: int, atom: int) -> int:
    if marks.flags[atom]:
        return count
    marks.flags[atom], marks.atoms[count] = True, atom
    return count + 1


@subkernel
def mark_for_addition(tree: AtomTree, marks: Marks, family: np.ndarray, y: int, x: int) -> int:
    """Mark the shortest path from an atom that holds y's whole family to one that holds x."""
    start, end, path = tree.home[y], tree.home[x], marks.path
    if tree.facts[ROOT, start] != tree.facts[ROOT, end]:
        return _mark(marks, _mark(marks, 0, start), end)
    _trace(tree.facts, start, end, path)
    first = last = 0
    while not has(tree.sets[path[last]], x):
        last += 1
    while first < last:
        following = tree.sets[path[first + 1]]
        if not (has(following, y) and is_subset(family, following, len(family))):
            break
        first += 1
    for i in range(first, last + 1):
        marks.flags[path[i]], marks.atoms[i - first] = True, path[i]
    return last + 1 - first


@subkernel
def mark_for_removal(tree: AtomTree, marks: Marks, count: int, lost: int) -> int:
    """Also mark each atom that holds a lost edge, and the paths that keep the marks connected."""
    for atom in range(len(tree.sets)):
        if not has(tree.sets[atom], marks.edges[0, 0]):  # every lost edge has this end
            continue
        for e in range(lost):
            if has(tree.sets[atom], marks.edges[e, 1]):
                anchor = marks.atoms[0] if count else atom
                for i in range(_trace(tree.facts, anchor, atom, marks.path)):
                    count = _mark(marks, count, marks.path[i])
                break
    return count


@inline
def mark_edit(
    graphs: Graphs, tree: AtomTree, marks: Marks, child: int, parent: int, kind: int
) -> tuple[int, int, int]:
    """Return the numbers of lost edges, of all changed edges, and of marked atoms."""
    lost = 0 if kind == ADD else lost_edges(graphs, marks.edges, child, parent, kind)
    y, x = (parent, child) if kind == REVERSE else (child, parent)
    changed = lost if kind == DELETE else gained_edges(graphs, marks.edges, lost, y, x)
    marked = mark_for_addition(tree, marks, graphs.families[y], y, x) if changed > lost else 0
    if lost:
        marked = mark_for_removal(tree, marks, marked, lost)
    return lost, changed, marked


@inline
def unmark(marks: Marks, marked: int) -> None:
    for i in range(marked):
        marks.flags[marks.atoms[i]] = False
