import shutil

import pytest

from bncli import bundled
from bncli.experiment.config import load_config
from bncli.experiment.identity import identity, options_of
from tests.experiment.helpers import ASIA, write_config

RUNS = "runs: [{score: bic}]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a config must be keys with values"),
        (ASIA, "the key 'runs' is missing"),
        (ASIA + "rusn: []", "there is no key 'rusn'; did you mean 'runs'?"),
        (ASIA + RUNS + "limits: {second: 3}", "no key 'limits.second'; did you mean 'seconds'?"),
        (ASIA + RUNS + "seed: 1\nseed: 2", "line 5: the key 'seed' is given twice"),
        (ASIA + RUNS + "replicates: 0", "replicates must be at least 1"),
        (ASIA + RUNS + "seed: 1.5", "seed must be a whole number, not '1.5'"),
        ("dataset: {file: a.csv, bins: many}\n" + RUNS, "dataset.bins must be a whole number"),
        (ASIA + RUNS + "limits: {memory: 2000}", "give it a unit"),
        (ASIA + RUNS + "limits: {seconds: nan}", "limits.seconds must be a finite number"),
        (ASIA + RUNS + "name: ../up", "the name '../up' must suit a folder"),
        (ASIA + RUNS + "name: =1+1", "must suit a folder"),
        (ASIA + "runs: {score: bic}", "runs must be a list"),
        (ASIA + "runs: [{}, {lambda: [0.5, 0]}]", "runs, entry 2: `lambda` must be in (0, 1]"),
        (ASIA + "runs: [{lambda: 1.5}]", "`lambda` must be in (0, 1], not '1.5'"),
        (ASIA + "runs: [{lambda: []}]", "'lambda' is an empty list"),
        (ASIA + "runs: [{lamda: 0.5}]", "did you mean 'lambda'?"),
        (ASIA + "runs: [{lambda: 0.5, lam: 0.2}]", "write 'lambda', not 'lam'"),
        (ASIA + "runs: [{search: pc, max_size: 99}]", "cannot honour `max_size`"),
        (ASIA + "runs: [{max_size: 15}]", "runs, entry 1: no network fits max_size: 15"),
        (ASIA + "runs: [{lerner: miic}]", "did you mean 'learner'?"),
        (ASIA + "runs: [{learner: miic}]", "bncli bench study.yaml --learners FILE.py"),
        (ASIA + "runs: [{learner: miic, lambda: 1}]", "own search, so it cannot honour `lambda`"),
        (ASIA + "runs: [{learner: miic, structure: asia}]", "'structure' or 'learner', not both"),
        (ASIA + "runs: [{learner: {file: x.py}}]", "'learner' must name a function"),
        (ASIA + "runs: [{structure: asia, score: bic}]", "`structure` skips the search"),
        (ASIA + "runs: [{structure: arcs.csv}]", "structure: there is no file"),
        (ASIA + "runs: [{structure: a.csv}]", "a.csv: a list of arcs needs the columns"),
        (ASIA + "runs: [{structure: alarm}]", "runs, entry 1: alarm: there is no variable"),
        (ASIA + "runs: [{require: [[smok, lung]]}]", "did you mean 'smoke'?"),
        (ASIA + f"runs: [{{seed: {[*range(400)]}, max_parents: {[*range(400)]}}}]", "160,000 runs"),
        ("network: nowhere.bif\ncases: {train: 1, test: 1}\n" + RUNS, "network: there is no file"),
        (ASIA.replace("asia", "ASIA") + RUNS, "bundled network 'ASIA'; did you mean 'asia'?"),
        ("network: asia\n" + RUNS, "give 'network' with 'cases', or 'dataset'"),
        (ASIA + "dataset: {train: a.csv, test: a.csv}\n" + RUNS, "not both"),
        ("dataset: {file: a.csv}\n" + RUNS, "'file' with 'split: {train: ROWS}'"),
        ("dataset: {train: a.csv, test: c.csv}\n" + RUNS, "dataset.test: there is no file"),
        ("dataset: {train: a.csv, test: b.csv}\n" + RUNS, "only one has 'y', 'z'"),
        ("dataset: {file: a.csv, split: {train: 2}}\n" + RUNS, "has 2 rows, too few"),
        ("dataset: {file: a.csv, split: {train: 1, ordre: time}}\n" + RUNS, "mean 'order'?"),
        ("dataset: {file: a.csv, ignore: [w], split: {train: 1}}\n" + RUNS, "'w'"),
    ],
)
def test_a_bad_config_gets_one_message_before_any_work(cli, tmp_path, text, message):
    (tmp_path / "a.csv").write_text("x,y\n0,1\n1,0\n")
    (tmp_path / "b.csv").write_text("x,z\n0,1\n1,0\n")
    status, out, err = cli("bench", "asia", write_config(tmp_path, text).name)
    assert (status, out) == (2, "")
    assert err.startswith("Error: study.yaml") and message in err and err.count("\n") == 1
    assert not (tmp_path / "results").exists()


def test_configs_must_exist_and_differ_in_name(cli):
    assert "did you mean 'alarm'?" in cli("bench", "alram").err
    assert "two configs are named 'asia'" in cli("bench", "asia", "asia").err
    assert cli("bench", "absent.yaml").status == 2


def test_lists_are_grids_but_for_arcs_and_repeats_count_once(tmp_path):
    text = """runs:
      - {score: [jtc, bic], lambda: [0.2, 5e-1], forbid: [[asia, tub], [tub, asia]]}
      - {lambda: 0.50, forbid: [[asia, tub], [tub, asia]]}
      - {max_size: [20, 30]}
    """
    options = [run.options for run in load_config(write_config(tmp_path, ASIA + text)).runs]
    assert [(o.search, o.score, o.lam, o.max_size, len(o.forbid)) for o in options] == [
        ("greedy", "jtc", 0.2, None, 2),
        ("greedy", "jtc", 0.5, None, 2),
        ("greedy", "bic", 0.2, None, 2),
        ("greedy", "bic", 0.5, None, 2),
        ("anneal", "bic", None, 20, 0),
        ("anneal", "bic", None, 30, 0),
    ]


def identities(folder, runs):
    config = load_config(write_config(folder, f"{ASIA}runs: {runs}"))
    return [identity(run, options_of(config, run, r), r) for r in (0, 1) for run in config.runs]


def test_a_seed_comes_from_the_run_itself(tmp_path):
    few = identities(tmp_path, "[{lambda: [0.2, 0.5]}]")
    many = identities(tmp_path, "[{score: bic}, {lambda: [0.9, 0.5, 0.2]}]")
    assert all(row in many for row in few)
    assert len({row["seed"] for row in many}) == len({row["run_id"] for row in many}) == 8


def test_twins_share_a_seed_and_a_given_seed_is_kept(tmp_path):
    rows = identities(tmp_path, "[{incremental: [true, false]}, {seed: [0, 7], max_parents: 2}]")
    assert rows[0]["seed"] == rows[1]["seed"]
    assert [row["seed"] for row in rows[2:4]] == [0, 7]
    assert [row["settings"] for row in rows[1:3]] == ["", "max_parents=2 seed=0"]
    assert len({row["run_id"] for row in rows}) == 8


def test_the_stand_in_label_follows_the_source(tmp_path):
    shipped = {name: load_config(name).stand_in for name in bundled.names("configs")}
    assert {name for name in shipped if shipped[name]} == {"hut", "big_dense", "plant"}
    shutil.copy(bundled.names("networks")["alarm"], tmp_path / "hut.bif")
    text = bundled.names("configs")["hut"].read_text().replace("network: hut", "network: hut.bif")
    assert not load_config(write_config(tmp_path, text)).stand_in
