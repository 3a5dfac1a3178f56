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
from bncli.model.blocks import tree_parents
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
    size = count_text(network.jt_size)
    title = f"{network.name}: junction tree of {size} entries (darker is larger)"
    return _drawing(title, _with_blocks(cliques, network), network)


def atoms_drawing(network: Network) -> Drawing:
    graph = tree_parents(network.variables, network.parents)
    atoms = _with_blocks(merged_into_atoms(search_tree(graph, network.cards), graph), network)
    size = count_text(sum(atom.size for atom in atoms))
    return _drawing(f"{network.name}: atoms, for which JTC charges {size} entries", atoms, network)


def _with_blocks(clusters: Sequence[Cluster], network: Network) -> list[Cluster]:
    """A block joins the cluster of its discrete parents, and its members' own clusters go."""
    clusters, absorbed = list(clusters), set[int]()
    for block in network.blocks:
        family = {block.members[0], *block.parents}
        home = next(c for c, cluster in enumerate(clusters) if family <= cluster.members)
        alone = {frozenset([v]) for v in block.members[1:]}
        own = {c for c, cluster in enumerate(clusters) if cluster.members in alone}
        members, size, up = clusters[home]
        size += block.size + sum(clusters[c].size for c in own)
        clusters[home], absorbed = Cluster(members.union(block.members), size, up), absorbed | own
    kept = {c: place for place, c in enumerate(sorted(set(range(len(clusters))) - absorbed))}
    return [clusters[c]._replace(up=kept.get(clusters[c].up, -1)) for c in kept]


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
