"""A model with a hidden variable scores as its twin does, in which that is summed out by hand."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bncli
from tests.experiment.helpers import table, write_config

A, B, C, D = (bncli.Variable(name, ("no", "yes")) for name in "ABCD")
H = bncli.Variable("H", ("h1", "h2", "h3"))


def rows(seed, *shape):
    return np.random.default_rng(seed).dirichlet(np.full(shape[-1], 0.5), shape[:-1])


@pytest.fixture
def models(cli):
    """The hidden variable stands among the others, and is a parent of all. Besides, A -> B."""
    h, a, b, c, d = rows(0, 3), rows(1, 3, 2), rows(2, 3, 2, 2), rows(3, 3, 2), rows(4, 3, 2)
    parents = [(1,), (), (1, 0), (1,), (1,)]
    mixture = bncli.Network([A, H, B, C, D], parents, [a, h, b, c, d], hidden=["H"])
    joint = np.einsum("h,ha,hab,hc,hd->abcd", h, a, b, c, d)
    margins = [joint.sum(tuple(range(v + 1, 4))) for v in range(4)]
    tables = [margin / margin.sum(-1, keepdims=True) for margin in margins]
    twin = bncli.Network([A, B, C, D], [tuple(range(v)) for v in range(4)], tables)
    plain = [rows(5, 2), rows(6, 2, 2), rows(7, 2), rows(8, 2)]
    other = bncli.Network([A, B, C, D], [(), (0,), (), ()], plain)
    unmarked = replace(mixture, hidden=())
    for name in ("mixture", "twin", "other", "unmarked"):
        bncli.write_network(locals()[name], f"{name}.json")
    cli("sample", "twin.json", "-n", 300, "-o", "train.csv")
    cli("sample", "twin.json", "-n", 200, "--seed", 1, "--missing", 0.2, "-o", "test.csv")
    return twin


def bench(cli, model, gold):
    data = "--train", "train.csv", "--test", "test.csv"
    outcome = cli("bench", f"{model}.json", *data, "--gold", f"{gold}.json", "--json")
    return json.loads(outcome.out) if outcome.status == 0 else outcome.err


def test_a_model_is_scored_on_its_visible_variables(cli, models):
    found, expected = bench(cli, "mixture", "other"), bench(cli, "twin", "other")
    for key in ("kl_bits", "test_ll", "acc_train", "acc_test"):
        assert found[key] == pytest.approx(expected[key]), key
    codes = (pd.read_csv("train.csv") == "yes").to_numpy(int).T
    ll = sum(np.log(t[tuple(codes[: v + 1])]).sum() for v, t in enumerate(models.tables))
    assert (found["ll"], found["bic"]) == pytest.approx((ll, ll - 17 * np.log(300) / 2))
    assert (found["shd"], found["jt_size"], expected["shd"]) == (0, 24, 5)
    assert found["kl_bits"] > 0.1 and found["infer_full_s"] > 0


def test_a_gold_standard_may_have_the_hidden_variable(cli, models):
    assert bench(cli, "twin", "mixture")["kl_bits"] == pytest.approx(0, abs=1e-12)
    found, expected = bench(cli, "other", "mixture"), bench(cli, "other", "twin")
    assert (found["shd"], found["kl_bits"]) == (0, pytest.approx(expected["kl_bits"]))
    assert bench(cli, "mixture", "unmarked")["kl_bits"] == pytest.approx(0, abs=1e-12)
    assert "do not both have 'H'" in bench(cli, "twin", "unmarked")


def test_an_experiment_samples_and_scores_without_it(cli, models, tmp_path):
    source = "import bncli\ntwin = lambda data, seed: bncli.read_network('twin.json')\n"
    source += "mixture = lambda data, seed: bncli.read_network('mixture.json')\n"
    (tmp_path / "given.py").write_text(source)
    text = "network: mixture.json\ncases: {train: 300, test: 200}\n"
    text += "runs: [{learner: [twin, mixture]}, {structure: mixture.json}, {score: bic}]"
    outcome = cli("bench", write_config(tmp_path, text), "--learners", "given.py")
    assert outcome.status == 0 and "taken as hidden, having no column: 'H'" in outcome.err
    assert list(pd.read_csv("results/study/data/r0-train.csv.gz")) == list("ABCD")
    found = table("results")
    assert found.shd.tolist()[:4] == [0, 5, 0, 0] and found.jt_size.tolist()[:4] == [24, 16, 24, 24]
    numbers = found[["kl_bits", "test_ll", "acc_test", "acc_train"]].to_numpy()
    assert numbers[1:3] == pytest.approx(numbers[[0, 0]], abs=1e-9)
    assert json.loads((tmp_path / "results/study/about.json").read_text())["bundled"] is False
