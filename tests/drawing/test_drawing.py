import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from pygraphviz import AGraph

from bncli import InputError, Network, TooLarge, Variable, draw, read_network
from bncli.drawing.trees import merged_into_atoms
from bncli.graph.atoms import atoms, search_size, search_tree
from bncli.model.random_networks import Recipe, random_network
from tests.inference import naive

VIEWS = ["network", "junction-tree", "atoms", "essential"]


@pytest.fixture
def drawn(tmp_path):
    def call(network, kind, **options):
        draw(network, tmp_path / f"picture.{kind}", **options)
        return (tmp_path / f"picture.{kind}").read_bytes()

    return call


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF")])
def test_kinds_of_file(drawn, kind, start):
    assert drawn(read_network("asia"), kind).startswith(start)


def test_arcs_and_lines(drawn):
    asia = read_network("asia")
    network, essential = (AGraph(string=drawn(asia, "dot", view=v).decode()) for v in VIEWS[::3])
    assert set(network.edges()) == set(asia.arcs)
    edges = essential.edges()
    lines = {edge for edge in edges if edge.attr["dir"] == "none"}
    assert len(edges) == 8 and lines == {("asia", "tub"), ("smoke", "lung"), ("smoke", "bronc")}


def test_heavier_cliques_are_darker(drawn):
    tree = AGraph(string=drawn(read_network("alarm"), "dot", view="junction-tree").decode())
    sizes = [int(node.attr["label"].split("<b>")[1].split("<")[0]) for node in tree]
    light = [sum(bytes.fromhex(node.attr["fillcolor"][1:])) for node in tree]
    assert sum(sizes) == 996 and len(tree.edges()) == len(sizes) - 1
    ranked = [shade for _, shade in sorted(zip(sizes, light, strict=True))]
    assert ranked == sorted(light, reverse=True) and ranked[0] > ranked[-1]


def test_bars_show_the_posterior(drawn):
    shown = texts(drawn(read_network("asia"), "svg", evidence={"smoke": "yes", "xray": "yes"}))
    assert shown[shown.index("lung") :][:5] == ["lung", "yes", "64.6%", "no", "35.4%"]


def test_unlikely_states_share_a_bar(drawn):
    table = np.array([0.5] + [0.001] * 100 + [0.4])
    network = Network([Variable("v", tuple(f"s{k}" for k in range(102)))], [()], [table])
    shown = texts(drawn(network, "svg", evidence={}))
    assert shown[-4:] == ["s101", "40.0%", "(91 others)", "9.1%"]


@pytest.mark.parametrize("options", [{"evidence": {}}, *({"view": view} for view in VIEWS)])
def test_labels_stay_text(drawn, options):
    labels = [
        'a"b',
        "\\N",
        "c\\",
        "<b>x</b>",
        "&lt;",
        "&x;",
        "%1",
        "#1",
        "node",
        "é",
        "it's",
        "$x$",
    ]
    variables = [Variable(label, (label, "")) for label in [*labels, "a\x00\nb"]]
    network = Network(variables, [()] * 13, [[0.5, 0.5]] * 13, "\\G &amp;")
    shown = texts(drawn(network, "svg", **options))
    assert {*labels, r"'a\x00\nb'"} <= set(shown)
    assert shown[0].startswith("\\G &amp;")


@pytest.mark.parametrize("seed", range(30))
def test_the_atoms_drawn_are_the_atoms(seed):
    network = naive.random_network(seed) if seed % 2 else random_network(Recipe(20, 23, seed=seed))
    graph = network.parents, network.cards
    found = merged_into_atoms(search_tree(*graph), network.parents)
    assert sorted(tuple(sorted(atom.members)) for atom in found) == atoms(*graph)
    assert sum(atom.size for atom in found) == search_size(*graph)


def test_dot_needs_neither_graphviz_nor_a_small_network(drawn, monkeypatch):
    large = naive.build([()] * 3001, [[1.0]] * 3001)
    with pytest.raises(TooLarge, match=r"\.dot"):
        drawn(large, "svg")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(InputError, match="pip install pygraphviz"):
        drawn(read_network("asia"), "svg")
    assert b'"V3000"' in drawn(large, "dot")


def test_a_notebook_gets_the_picture(drawn, monkeypatch):
    asia = read_network("asia")
    assert asia._repr_svg_().encode() == drawn(asia, "svg")
    picture = draw(asia, evidence={})
    assert picture._repr_svg_().encode() == drawn(asia, "svg", evidence={})
    assert len(repr(picture)) < 80
    assert naive.build([()] * 401, [[1.0]] * 401)._repr_svg_() is None
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert asia._repr_svg_() is None
