"""Programs written against a release keep working, and what it stored still opens."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import bncli
from bncli.experiment.results import load_results
from tests.experiment.helpers import TIMES
from tests.release.surface import CONFIGS, FORMATS, described, surface

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(HERE.glob("*/surface.json")), ids=lambda path: path.parent.name)
def release(request):
    return request.param.parent


def expected_model(release):
    return json.loads((release / "models/expected.json").read_text())


def test_the_surface_only_grows(release):
    then, now = json.loads((release / "surface.json").read_text()), surface()
    for fact in then.keys() & now.keys():
        if fact.endswith(" needs") and set(now[fact]) <= set(then[fact]):
            now[fact] = then[fact]  # an argument may become optional
    assert {fact: now.get(fact, "gone") for fact in then} == then


@pytest.mark.parametrize("extension", FORMATS)
def test_stored_models_open_whole(release, extension):
    model = bncli.read_network(release / f"models/model.{extension}")
    expected = expected_model(release)
    if not extension.startswith("json"):  # the others never held the record
        expected["learned"] = {}
    assert described(model) == expected
    assert model.hidden == ()


@pytest.mark.parametrize("name", ["fresh", "with_tree"])
def test_pickled_networks_open_answer_and_save(release, name, tmp_path):
    model = pickle.loads((release / f"models/{name}.pickle").read_bytes())
    assert ("_tree" in vars(model)) == (name == "with_tree")
    assert described(model) == expected_model(release)
    bncli.write_network(model, tmp_path / "again.json")
    again = bncli.read_network(tmp_path / "again.json")
    evidence = {"age in years": 60}
    assert bncli.Engine(model).query(evidence) == bncli.Engine(again).query(evidence)
    assert bncli.info(model) == bncli.info(again)


def test_stored_results_make_a_report(release, cli):
    shutil.copytree(release / "results", "results")
    assert cli("report").status == 0
    page = Path("results/REPORT.md").read_text("utf-8")
    assert all(name in page for name in CONFIGS) and "chow-liu" in page


def test_the_same_configs_give_the_same_names_seeds_and_numbers(release, cli):
    assert cli("bench", *(HERE / f"configs/{name}.yaml" for name in CONFIGS)).status == 0
    for then, now in zip(load_results(release / "results"), load_results("results"), strict=True):
        assert list(now.table)[: then.table.shape[1]] == list(then.table)
        kept = then.table.drop(columns=TIMES)
        assert_frame_equal(now.table[kept.columns], kept, rtol=1e-9)
        for key in then.about.keys() - {"code", "versions", "hardware"}:
            assert now.about[key] == then.about[key]
