"""Drawings whose boxes are sets of variables: the junction tree, and the tree of atoms."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from bncli.drawing.graphviz import Drawing, marked_up, wrapped
from bncli.drawing.hidden import hidden_parents_of_all
from bncli.graph.atoms import search_tree
from bncli.graph.dag import Parents
from bncli.graph.junction_tree import JunctionTree
from bncli.model.network import Network, count_text, junction_tree

_LIGHTEST, _DARKEST = (255, 247, 236), (239, 101, 72)  # black text reads well on both
_LINE = 26  # characters


class Cluster(NamedTuple):
    members: frozenset[int]
    size: int
    up: int


def junction_tree_drawing(network: Network) -> Drawing:
    tree = junction_tree(network)
    cliques = list(map(Cluster, map(frozenset, tree.cliques), tree.weights, tree.up))
    title = f"{network.name}: junction tree of {count_text(tree.size)} entries (darker is larger)"
    return _drawing(title, cliques, network)


def atoms_drawing(network: Network) -> Drawing:
    tree = search_tree(network.parents, network.cards)
    title = f"{network.name}: atoms, for which JTC charges {count_text(tree.size)} entries"
    return _drawing(title, merged_into_atoms(tree, network.parents), network)


def _drawing(title: str, clusters: Sequence[Cluster], network: Network) -> Drawing:
    if hidden := hidden_parents_of_all(network):
        names = ", ".join(network.names[v] for v in sorted(hidden))
        title += f"; sizes include the hidden {names}"
        clusters = [cluster._replace(members=cluster.members - hidden) for cluster in clusters]
    return Drawing(title, _statements(clusters, network.names))


def merged_into_atoms(tree: JunctionTree, parents: Parents) -> list[Cluster]:
    """Merge the cliques of a minimal triangulation across separators that have fill edges."""
    families = (sorted([child, *family]) for child, family in enumerate(parents))
    moral = {pair for family in families for pair in combinations(family, 2)}
    atoms: list[Cluster] = []
    atom_of = {-1: -1}
    for c, (clique, size, up) in enumerate(zip(tree.cliques, tree.weights, tree.up, strict=True)):
        separator = sorted(set(clique) & set(tree.cliques[up])) if up >= 0 else []
        if moral.issuperset(combinations(separator, 2)):
            atom_of[c] = len(atoms)
            atoms.append(Cluster(frozenset(clique), size, atom_of[up]))
        else:
            atom_of[c] = atom_of[up]
            atom = atoms[atom_of[c]]
            atoms[atom_of[c]] = Cluster(atom.members.union(clique), atom.size + size, atom.up)
    return atoms


def _statements(clusters: Sequence[Cluster], names: Sequence[str]) -> list[str]:
    logs = [math.log(cluster.size) for cluster in clusters]
    lowest, span = min(logs), max(logs) - min(logs) or 1
    statements = []
    for c, (members, size, up) in enumerate(clusters):
        label = f"{_listed(members, names)}<br/><b>{count_text(size)}</b>"
        statements.append(
            f'c{c} [label=<{label}>, fillcolor="{_shade((logs[c] - lowest) / span)}"]'
        )
        if up >= 0:
            statements.append(f"c{up} -> c{c} [dir=none]")
    return statements


def _listed(members: Iterable[int], names: Sequence[str]) -> str:
    """Names, with as many on a line as fit."""
    lines: list[str] = []
    for name in (wrapped(names[v]) for v in sorted(members)):
        if lines and len(lines[-1]) + len(name) <= _LINE:
            lines[-1] += f", {name}"
        else:
            lines.append(name)
    return marked_up(",\n".join(lines))


def _shade(share: float) -> str:
    mixed = (round(a + share * (b - a)) for a, b in zip(_LIGHTEST, _DARKEST, strict=True))
    return f"#{bytes(mixed).hex()}"
