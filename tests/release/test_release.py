"""What a release stored still opens."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import bncli
from tests.release.stored import described

HERE = Path(__file__).parent


def stored(pattern):
    paths = sorted(HERE.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(HERE)))


def expected_beside(path):
    return {"hidden": [], "target": None} | json.loads(path.with_name("expected.json").read_text())


@stored("*/*/model.[!p]*")
def test_stored_models_open_whole(path):
    expected = expected_beside(path)
    if ".json" not in path.name:  # the others never held the record
        expected["learned"] = {}
    assert described(bncli.read_network(path)) == expected


@stored("*/*/*.pickle")
def test_pickled_networks_open_answer_and_save(path, tmp_path):
    model = pickle.loads(path.read_bytes())
    assert described(model) == expected_beside(path)
    bncli.write_network(model, tmp_path / "again.json")
    again = bncli.read_network(tmp_path / "again.json")
    evidence = {"age in years": 60}
    assert bncli.Engine(model).query(evidence) == bncli.Engine(again).query(evidence)
    assert bncli.info(model) == bncli.info(again)


@stored("*/results")
def test_stored_results_make_a_report(path, cli):
    shutil.copytree(path, "results")
    assert cli("report").status == 0
    page = Path("results/REPORT.md").read_text("utf-8")
    assert all(folder.name in page for folder in path.iterdir()) and "chow-liu" in page
