"""What `learn` and `crossval` claim is what fresh rows give, however the rows are tied together."""

import json
import math

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli import bundled
from bncli.learning.deadline import Deadline
from tests.evaluation.tables import loans, noise, visits, walk

BEST_FIT = {"best_fit": True, "max_size": 3000, "iterations": 10_000}


def loss(model, fresh):
    return bncli.evaluate(model, fresh, "y", unknown="missing")["log_loss"]


def weighted_noise(kind):
    table = noise(500)
    survey = np.random.default_rng(0).uniform(50, 150, 500).round(2)
    return table.assign(w=survey if kind == "survey" else np.where(table.y == "yes", 4, 1))


@pytest.mark.parametrize("kind", ["survey", "class"])
def test_weighted_noise_predicts_nothing(kind):
    table = weighted_noise(kind)
    assert bncli.crossval(table, target="y", weights="w")["auc"] == pytest.approx(0.5, abs=0.05)
    share = np.average(table.y == "yes", weights=table.w)
    classifier = bncli.Classifier().fit(table.iloc[:, :12], table.y, sample_weight=table.w)
    assert classifier.predict_proba(noise(200, 1).iloc[:, :12])[:, 1] == pytest.approx(
        share, abs=0.01
    )
    model = bncli.learn(table, weights="w", **BEST_FIT)
    fresh = noise(2000, 1)
    fresh["w"] = np.where(fresh.y == "yes", 4, 1) if kind == "class" else 1
    scored = bncli.evaluate(model, fresh, weights="w")["ll"]
    assert scored > -12 * math.log(5) - 0.9
    assert model.learned["best_fit"]["valid_ll"] < scored + 0.15


def test_survey_weights_keep_the_prior_and_the_accuracy(corpus):
    table = pd.read_csv(
        corpus / "tables/adult.data", header=None, nrows=2000, skipinitialspace=True
    )
    table = table.add_prefix("c")
    scaled = table.assign(c2=table.c2 / table.c2.mean())
    raw, model = (bncli.learn(each, target="c14", weights="c2") for each in (table, scaled))
    assert bncli.Engine(raw).query().marginals["c14"][">50K"] == pytest.approx(0.24, abs=0.015)
    scores = [bncli.evaluate(each, table, weights="c2") for each in (raw, model)]
    assert scores[0]["log_loss"] == pytest.approx(scores[1]["log_loss"], abs=0.01)
    assert scores[0]["accuracy"] > 0.83


def test_weights_that_sum_to_one_are_as_none():
    table = loans(500)
    plain, scaled = (
        bncli.Classifier().fit(table.iloc[:, :12], table.y, sample_weight=weights)
        for weights in (None, np.full(500, 1 / 500))
    )
    inputs = loans(100, 1).iloc[:, :12]
    assert scaled.predict_proba(inputs) == pytest.approx(plain.predict_proba(inputs))
    assert np.ptp(plain.predict_proba(inputs)[:, 1]) > 0.5


@pytest.mark.parametrize("grouped", [False, True])
def test_visits_predict_new_people_as_claimed(grouped):
    table, fresh, how = visits(150, 10), visits(3000, 1, seed=1), {"target": "y"}
    if grouped:
        table = table.assign(person=np.arange(1500) // 10).sample(frac=1, random_state=0)
        how["group"] = "person"
    model = bncli.learn(table, **how)
    assert loss(model, fresh) < math.log(2) - 0.02
    assert model.learned["target"]["log_loss"] > loss(model, fresh) - 0.08  # 2 standard errors
    assert bncli.crossval(table, folds=3, **how)["log_loss"] > loss(model, fresh) - 0.08


@pytest.mark.parametrize(
    "how", [{"target": "y"}, BEST_FIT, {}], ids=["target", "best fit", "plain"]
)
def test_a_doubled_table_gives_the_model_of_the_single_one(how, caplog):
    table, fresh = loans(600), loans(3000, 1)
    table["amount"] = np.random.default_rng(0).normal(table.y * 1.0).round(2)
    fresh["amount"] = np.random.default_rng(1).normal(fresh.y * 1.0).round(2)
    doubled = pd.concat([table, table]).sample(frac=1, random_state=0)
    once, twice = (bncli.learn(each, **how) for each in (table, doubled))
    assert "count as 600 cases" in caplog.text and twice.learned["cases"] == 600
    assert twice.variables == once.variables
    assert loss(twice, fresh) == pytest.approx(loss(once, fresh), abs=0.01)
    if "target" in how:
        assert twice.learned["target"]["log_loss"] > loss(twice, fresh) - 0.05


@pytest.mark.parametrize("how", [{"target": "lung"}, BEST_FIT], ids=["target", "best fit"])
def test_a_frequency_table_gives_the_model_of_its_rows(how):
    rows = bncli.sample(bncli.read_network("asia"), 3000, seed=0).astype(str)
    counted = bncli.learn(rows.value_counts().reset_index(), weights="count", **how)
    scores = [bncli.evaluate(model, rows)["ll"] for model in (counted, bncli.learn(rows, **how))]
    assert scores[0] == pytest.approx(scores[1], abs=0.005)  # a search's own noise
    assert "cases" not in counted.learned


def test_claims_for_a_drifting_series_are_not_those_of_its_neighbours():
    claimed, later, shuffled = [], [], []
    for seed in range(6):
        table = walk(1100, seed)
        past, how = table[:1000], {"bins": 5, "score": "bic"}
        claimed.append(bncli.crossval(past, **how)["ll"])
        shuffled.append(bncli.crossval(past.sample(frac=1, random_state=0), **how)["ll"])
        later.append(bncli.evaluate(bncli.learn(past, **how), table[1000:])["ll"])
    assert np.mean(claimed) < np.mean(later) + 2 * np.std(later) / 6**0.5
    assert np.mean(claimed) < np.mean(later) + 0.5 < np.mean(shuffled)


@pytest.mark.parametrize("rows", [pytest.param(1760, marks=pytest.mark.slow), 2535])
def test_best_fit_carries_over_to_the_plants_later_days(rows):
    table = pd.read_csv(bundled.ROOT / "data/plant.csv.gz", dtype=str).drop(columns="time")
    how = {"bins": 5, "max_size": 10_000, "iterations": 50_000}
    plain, best = (
        bncli.evaluate(
            bncli.learn(table[:rows], best_fit=flag, **how), table[rows:], unknown="missing"
        )
        for flag in (False, True)
    )
    assert best["ll"] >= plain["ll"]


LEARNERS = {
    "counts": {"bins": 3},
    "em": {"bins": 3, "blank": True},
    "loglinear": {"bins": 3, "tables": "loglinear"},
    "hidden": {"bins": 3, "hidden": 2, "blank": True},
    "best fit": {"bins": 3, **BEST_FIT},
    "target": {"target": "y"},
    "bootstrap": {"bootstrap": 3},
    "densities in bins": {"search": "chow-liu", "blank": True},
    "continuous": {},
    "continuous best fit": {"blank": True, **BEST_FIT},
}


@pytest.mark.parametrize("how", LEARNERS.values(), ids=LEARNERS)
def test_the_log_likelihood_is_that_of_the_saved_model(cli, how):
    table, how = visits(300, 1).iloc[:, 5:].assign(constant="a"), dict(how)
    if how.pop("blank", False):
        table = table.mask(np.random.default_rng(0).random(table.shape) < 0.1)
    table.to_csv("d.csv", index=False)
    flags = [
        word for k, v in how.items() for word in (f"--{k.replace('_', '-')}", v) if word is not True
    ]
    learned = json.loads(cli("learn", "d.csv", "-o", "m.json", "--json", *flags).out)
    assert learned["ll"] == pytest.approx(
        300 * bncli.evaluate(bncli.read_network("m.json"), table)["ll"]
    )


def test_a_cut_share_tells_the_whole_unless_it_was_set_aside():
    whole = Deadline(1000)
    assert not whole.share(0.1).aside().within(0).allows() and not whole.timed_out
    assert not whole.share(0.1).allows(200) and whole.timed_out
    assert 790 < whole.sparing(200).left() <= 800 and whole.within(2000).left() <= 1000


def test_ctrl_c_ends_every_share_if_there_is_a_result():
    whole = Deadline()
    early = whole.share(0.5)
    with pytest.raises(KeyboardInterrupt), whole.interruptible(lambda: None):
        raise KeyboardInterrupt
    assert not early.passed()
    with whole.aside().interruptible():
        raise KeyboardInterrupt
    assert early.passed() and not early.allows() and whole.interrupted and not whole.timed_out


def test_the_claim_for_a_short_table_is_not_flattered_by_its_cuts():
    def rows(count, seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, count))
        return pd.DataFrame({"x": x, "y": np.digitize(x + 0.3 * noise, [-1, -0.4, 0, 0.4, 1])})

    models, fresh = [bncli.learn(rows(40, seed), target="y") for seed in range(8)], rows(1000, 99)
    claimed = np.mean([model.learned["target"]["log_loss"] for model in models])
    found = np.mean([bncli.evaluate(m, fresh, unknown="missing")["log_loss"] for m in models])
    assert claimed > found - 0.15


def test_one_large_number_does_not_hide_what_predicts_a_short_table():
    for seed in range(10):
        random = np.random.default_rng(seed)
        sales = np.append(random.lognormal(0, 0.7, 39), 60)
        table = pd.DataFrame({"sales": sales, "volume": sales * random.lognormal(0, 0.1, 40)})
        assert bncli.learn(table, target="volume").learned["target"]["model"] != "prior"
