import json
from dataclasses import replace

import numpy as np
import pyagrum
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bncli import InputError, Network, Variable, read_network, write_network
from bncli.formats import bif, hugin, model_json, xmlbif
from bncli.inference.propagator import Propagator
from tests.inference import naive

FOREIGN = ["bif", "net", "bifxml"]
AWKWARD = (
    "(1, 5]", "a b", "a_b", "a-b", "<5", ">5", "x&y", "é", "e", '"', "\\", "", " a", "a\nb", "1.5",
    "-1.5", "01", "1e5", "50%", "//", "a;b", "{", "+", "default", "日本", "中国", "\x01", "]]>",
)  # fmt: skip


def assert_same(first, second):
    assert (first.variables, first.parents) == (second.variables, second.parents)
    assert (first.order, first.hidden) == (second.order, second.hidden)
    assert all(map(np.array_equal, first.tables, second.tables))


def awkward_network():
    variables = [
        Variable("table", AWKWARD),
        Variable("my age?", ("<= 1.5", "> 1.5", "Bad"), (1.5,)),
        Variable("my_age", ("0", "1")),
        Variable("data", tuple(f"s{k}" for k in range(20))),
    ]
    parents = [(), (0,), (), (2, 0)]
    draw = np.random.default_rng(0).dirichlet
    tables = [draw(np.ones(28)), draw([0.05] * 3, 28), [0.25, 0.75], draw(np.ones(20), (2, 28))]
    return Network(variables, parents, tables, "my model", (2, 0, 3, 1), hidden=("table",))


@pytest.mark.parametrize("kind", ["json", *FOREIGN, "xml.gz"])
def test_names_numbers_edges_order_and_hidden_marks_come_back(tmp_path, kind):
    write_network(awkward_network(), tmp_path / f"model.{kind}")
    assert_same(read_network(tmp_path / f"model.{kind}"), awkward_network())


@pytest.mark.parametrize("module", [model_json, bif, hugin, xmlbif])
@settings(max_examples=40)
@given(
    st.lists(st.text(max_size=5) | st.sampled_from(AWKWARD), min_size=8, max_size=8, unique=True)
)
def test_any_text_survives(module, labels):
    plain = naive.random_network(len("".join(labels)))
    variables = [Variable(labels[v], labels[-card:]) for v, card in enumerate(plain.cards)]
    network = replace(plain, variables=variables, name=labels[0], hidden=labels[:1])
    assert_same(module.loads(module.dumps(network)), network)


def test_what_other_programs_will_miss_is_noted(caplog):
    bif.dumps(read_network("alarm"))
    assert not caplog.text
    text = bif.dumps(awkward_network())
    assert "'table' to x_table, '(1, 5]' to 1_5, 'a b' to a_b_2" in caplog.text
    assert "no bin edges" in caplog.text
    assert "lt_5, gt_5, x_and_y" in text


def test_info_names_the_hidden_variables(cli):
    write_network(awkward_network(), "model.net")
    assert json.loads(cli("info", "model.net", "--json").out)["hidden"] == ["table"]
    assert "Hidden         table\n" in cli("info", "model.net").out
    assert json.loads(cli("info", "asia", "--json").out)["hidden"] == []
    assert "Hidden" not in cli("info", "asia").out


def test_no_property_holds_a_word_that_grain_looks_for():
    variable = Variable("node label", ("united states", "no label"))
    network = Network([variable], [()], [[0.5, 0.5]])
    properties = [line for line in hugin.dumps(network).splitlines() if "bncli_" in line]
    assert len(properties) == 2
    assert not any(word in line for word in ("states", "label", "node") for line in properties)
    assert_same(hugin.loads(hugin.dumps(network)), network)


def test_edits_made_in_another_program_are_respected(caplog):
    text = hugin.dumps(awkward_network())
    text = (
        text.replace('("le_1_5"', '("young"') + "node z {states = (a);} potential (z) {data = 1;}"
    )
    network = hugin.loads(text)
    assert network.variables[1].states == ("young", "> 1.5", "Bad")
    assert network.order is None
    assert "elimination order" in caplog.text


def test_a_learned_model_keeps_its_tree(tmp_path):
    network = replace(read_network("alarm"), learned={"rows": 5})
    write_network(network, tmp_path / "model.json")
    loaded = read_network(tmp_path / "model.json")
    assert loaded.order is not None
    assert (loaded.jt_size, loaded.learned) == (network.jt_size, {"rows": 5})


@pytest.mark.parametrize("name", ["model.xdsl", "model", "model.gz", "absent/model.bif"])
def test_unwritable_paths(tmp_path, name):
    with pytest.raises(InputError, match=r"writes \.json|does not exist"):
        write_network(read_network("asia"), tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", FOREIGN)
@pytest.mark.parametrize("name", ["alarm", "hut", "awkward"])
def test_pyagrum_finds_the_same_marginals(tmp_path, kind, name):
    network = awkward_network() if name == "awkward" else read_network(name)
    write_network(network, tmp_path / f"model.{kind}")
    theirs = pyagrum.loadBN(str(tmp_path / f"model.{kind}"))
    engine = pyagrum.LazyPropagation(theirs)
    marginals = np.concatenate([engine.posterior(v).toarray() for v in sorted(theirs.nodes())])
    ours = Propagator(network).marginals(np.full((len(network.names), 1), -1))[0][0]
    assert marginals == pytest.approx(ours, abs=1e-6)


@pytest.mark.parametrize("large", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_repository_survives_every_format(corpus, tmp_path, large):
    paths = sorted((corpus / "networks").glob("*.bif.gz" if large else "*.bif"))
    assert paths
    for network in map(read_network, paths):
        for kind in ["json", *FOREIGN]:
            write_network(network, tmp_path / f"model.{kind}")
            assert_same(read_network(tmp_path / f"model.{kind}"), network)
