import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bncli
from bncli.api.training import training_data
from bncli.evaluation.splits import Splits
from bncli.learning.options.settings import parse_options


def test_each_fold_is_learned_and_scored_as_if_by_hand():
    random = np.random.default_rng(0)
    x, label = random.normal(size=300), random.choice(["a", "b"], 300).astype(object)
    label[0] = "rare"
    data = pd.DataFrame({"x": x, "label": label, "y": (x + random.normal(size=300) > 0) * 1})
    result, whole = (
        bncli.crossval(data, folds=3, target="y"),
        training_data(data, {}, parse_options({"target": "y"})),
    )
    fold_of = np.argmax([fold.test for fold in Splits(whole, 0, "y").weights(3)], 0)
    by_hand = [
        bncli.evaluate(
            bncli.learn(data[fold_of != k], target="y"), data[fold_of == k], unknown="missing"
        )
        for k in range(3)
    ]
    for key in ("ll", "log_loss", "auc", "accuracy", "brier"):
        values = [fold[key] for fold in by_hand]
        assert [fold[key] for fold in result["folds"]] == pytest.approx(values)
        assert result[key] == pytest.approx(np.mean(values))
    losses = [fold["log_loss"] for fold in by_hand]
    interval = stats.t.interval(0.95, 2, np.mean(losses), np.std(losses, ddof=1) * (5 / 6) ** 0.5)
    assert result["intervals"]["log_loss"] == pytest.approx(interval)
    assert np.sum(result["confusion"]) == result["rows"] == 300


@pytest.mark.parametrize("seed", range(3))
def test_a_target_of_noise_scores_as_chance(seed, caplog):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(400, 6))).assign(k=random.integers(20, size=400))
    result = bncli.crossval(data.assign(y=random.random(400) < 0.3), folds=3, target="y")
    assert result["log_loss"] == pytest.approx(result["prior"]["log_loss"], abs=0.01)
    assert result["log_loss"] >= result["prior"]["log_loss"] - 1e-9
    assert result["auc"] < 0.53 and "no better than by always answering" in caplog.text


@pytest.fixture
def asia(cli):
    cli("sample", "asia", "-n", 600, "-o", "asia.csv")


@pytest.mark.parametrize("flags", ["", "--structure asia", "--search tan --class bronc"])
def test_any_learner_is_cross_validated(cli, asia, flags):
    status, out, _ = cli("crossval", "asia.csv", "--json", *flags.split())
    result = json.loads(out)
    assert status == 0 and result["ll"] == pytest.approx(-2.3, abs=0.15)
    assert ("auc" in result) == ("class" in flags)


def test_hiding_costs_and_the_table_shows_intervals(cli, asia):
    flags = ["crossval", "asia.csv", "--target", "bronc", "--folds", 2]
    whole, hidden = (json.loads(cli(*flags, "--json", "--hide", h).out) for h in (0, 0.5))
    assert whole["log_loss"] < hidden["log_loss"] < hidden["prior"]["log_loss"]
    assert "95% interval" in cli(*flags).out


def test_counted_rows_are_split_among_the_folds():
    rows = bncli.sample(bncli.read_network("asia"), 3000, seed=0).astype(str)
    result = bncli.crossval(rows.value_counts().reset_index(), weights="count")
    assert result["ll"] == pytest.approx(bncli.crossval(rows)["ll"], abs=0.01)


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--folds 1", "at least 2"), ("--folds 9", "too few rows"), ("--hide 2", "from 0 to 1")],
)
def test_refusals(cli, flags, message):
    Path("few.csv").write_text("a,b\nx,u\ny,v\nx,v\n")
    status, _, err = cli("crossval", "few.csv", *flags.split())
    assert status == 2 and message in err


def test_a_numeric_target_stays_a_number_in_folds_that_hold_fewer_of_its_values():
    random = np.random.default_rng(0)
    y = random.permutation([*np.arange(320) % 32, 32])  # one fold lacks the 33rd value
    result = bncli.crossval(pd.DataFrame({"x": y + random.normal(size=321), "y": y}), target="y")
    assert [fold["rmse"] for fold in result["folds"]] == pytest.approx([1] * 5, abs=0.4)


def test_a_sensor_that_begins_late_is_left_out_of_the_folds_that_lack_it():
    random = np.random.default_rng(0)
    x = np.arange(400) + random.normal(size=400).cumsum()
    late = np.where(np.arange(400) < 300, np.nan, random.normal(size=400))
    data = pd.DataFrame({"x": x, "y": x + random.normal(size=400), "late": late})
    result = bncli.crossval(data, folds=3, target="y")
    assert result["rmse"] < result["prior"]["rmse"] / 10


def test_a_log_s_late_sensor_is_not_scored_before_it_was_learned():
    values = np.random.default_rng(0).normal(5000, 1, (1000, 2))
    values[:800, 1] = np.nan
    data = pd.DataFrame(values, columns=["x", "late"]).assign(t=range(1000))
    scores = [fold["ll"] for fold in bncli.crossval(data, time="t")["folds"]]
    assert scores == pytest.approx(stats.norm.entropy() * -np.array([1, 1, 1, 1, 2]), abs=0.3)
    with pytest.raises(bncli.InputError, match="'late' is blank throughout"):
        bncli.crossval(data, time="t", target="late")


def test_a_short_table_s_numbers_are_scored_in_every_fold(caplog):
    data = pd.DataFrame(
        np.random.default_rng(0).permutation(900)[:14].reshape(7, 2), columns=[*"ab"]
    )
    assert all(fold["ll"] < -10 for fold in bncli.crossval(data)["folds"])
    assert "unobserved" not in caplog.text
