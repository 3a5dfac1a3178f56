"""A hidden variable is summed out of every answer, and shown only when asked for."""

import numpy as np
import pytest
from pygraphviz import AGraph

import bncli
from bncli.inference import marginal_map
from tests.inference import naive

MIXTURE = naive.with_hidden_parent(bncli.read_network("asia"), 100, seed=0)
VISIBLE = list(MIXTURE.names[:-1])


def test_no_column_is_added_or_asked_for(caplog):
    cases = bncli.sample(MIXTURE, 20, missing=0.3)
    assert list(cases) == list(bncli.sample(MIXTURE, 20, evidence={"H": "h3"})) == VISIBLE
    engine = bncli.Engine(MIXTURE)
    assert list(engine.marginals(cases.assign(id=1)).columns.unique("variable")) == VISIBLE
    assert "not used" not in caplog.text


def test_it_is_listed_only_by_name():
    engine, evidence = bncli.Engine(MIXTURE), {"smoke": "yes"}
    answer = engine.query(evidence, mpe=True)
    assert list(answer.marginals) == list(answer.mpe) == VISIBLE
    table = naive.joint(MIXTURE, [-1, -1, 0, *[-1] * 6])
    expected = naive.margin(table, [8]) / table.sum()
    assert list(engine.query(evidence, "H").marginals["H"].values()) == pytest.approx(expected)
    assert list(bncli.explain(MIXTURE, "lung", evidence)["next"]).count("H") == 0


@pytest.mark.parametrize("seed", range(60))
def test_the_likeliest_state_has_it_summed_out(seed, monkeypatch):
    if seed % 4:
        monkeypatch.setattr(marginal_map, "CHEAP", 0)  # as in a model too wide to sum it out first
    graph = bncli.generate(9, arcs=9, max_states=3, seed=seed)
    network = naive.with_hidden_parent(graph, 2 + seed % 7, seed)
    table, engine = naive.joint(network, [0, *[-1] * 9]), bncli.Engine(network)
    visible = table.sum(-1)
    best = np.unravel_index(visible.argmax(), visible.shape)
    expected = {f"X{v + 1}": f"s{code + 1}" for v, code in enumerate(best)}
    assert engine.query({"X1": "s1"}, mpe=True).mpe == expected
    asked = engine.query({"X1": "s1"}, ["H", "X2"], mpe=True).mpe
    assert asked == {"H": f"h{table[best].argmax()}", "X2": expected["X2"]}
    some = naive.margin(table, range(2, 9))
    found = engine.map(network.names[2:9], {"X1": "s1"})
    assert some[tuple(int(state[1:]) - 1 for state in found.values())] == pytest.approx(some.max())


def test_a_search_that_is_cut_short_says_so(monkeypatch, caplog):
    engine = bncli.Engine(naive.with_hidden_parent(bncli.read_network("alarm"), 20, seed=0))
    best = engine.query(mpe=True).mpe
    assert "cut short" not in caplog.text
    monkeypatch.setattr(marginal_map, "_MOST_WORK", 0)
    found = engine.query(mpe=True).mpe
    ratio = float(caplog.text.split("another may be up to ")[1].split()[0])
    assert 1 <= np.exp(engine.query(best).log_evidence - engine.query(found).log_evidence) <= ratio


@pytest.mark.parametrize("options", [{}, {"evidence": {"xray": "yes"}}, {"view": "essential"}])
def test_a_drawing_has_no_arcs_from_it_and_no_bars(options, tmp_path):
    bncli.draw(MIXTURE, tmp_path / "m.dot", **options)
    graph = AGraph(string=(tmp_path / "m.dot").read_text())
    assert set(graph.edges()) == set(bncli.read_network("asia").arcs)
    assert "hidden, 100 states\\na parent of every variable" in graph.get_node("H").attr["label"]


def test_a_tree_names_it_once():
    assert bncli.draw(MIXTURE, view="junction-tree").svg.count(" H") == 1


def test_a_hidden_parent_of_a_few_keeps_its_arcs(tmp_path):
    asia = bncli.read_network("asia")
    bncli.draw(
        bncli.Network(asia.variables, asia.parents, asia.tables, hidden=["either"]),
        tmp_path / "m.dot",
    )
    assert set(AGraph(string=(tmp_path / "m.dot").read_text()).edges()) == set(asia.arcs)
