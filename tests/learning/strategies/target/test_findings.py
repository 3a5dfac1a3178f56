"""A target's model is right from none, one, some and all of the inputs, and claims no more."""

import numpy as np
import pandas as pd
import pytest

import bncli
from benchmarks.findings import MADE_UP, findings, made_up


def check(train, test):
    model = bncli.learn(train, target=train.columns[-1])
    found = findings(model, train, test)
    assert found.prior_error < 1e-9 and found.near >= 0.95 and found.excess < 2
    return model, found.losses


def slow_but(names, *quick):
    return [pytest.param(name, marks=[] if name in quick else pytest.mark.slow) for name in names]


@pytest.mark.parametrize("name", slow_but(MADE_UP, "screening", "majority", "noisy OR", "products"))
def test_made_up_tables(name):
    table = made_up(name, 7000)
    model, losses = check(table[:3000], table[3000:])
    assert losses[0]["model"] < losses[0]["naive Bayes"]
    noise = 3 * np.sqrt(
        losses[0]["model"] * (1 / 3000 + 1 / 4000)
    )  # its variance is below its mean
    assert model.learned["target"]["log_loss"] == pytest.approx(losses[0]["model"], abs=noise)


@pytest.mark.parametrize(
    "name", slow_but(["titanic", "german", "colic", "telco", "adult"], "telco")
)
def test_public_tables(corpus, name):
    table = pd.read_csv(corpus / "targets" / f"{name}.csv.gz", na_values=["?", " "])
    held = np.arange(len(table)) % 5 == 0
    check(table[~held], table[held])


def test_a_budget_that_cannot_keep_the_rates_keeps_the_predictions(caplog):
    table = made_up("rare class", 7000)
    model = bncli.learn(table[:3000], target="y", max_size=100)
    found = findings(model, table[:3000], table[3000:])
    assert found.prior_error < 1e-9 and found.losses[0]["model"] < found.losses[0]["prior"]
    assert "may stray from its rates" in caplog.text


def test_the_visits_of_one_person_count_as_less():
    random = np.random.default_rng(0)
    traits = random.normal(size=(2150, 6))
    people = pd.DataFrame(traits.round().clip(-2, 2)).assign(
        y=traits[:, 0] * 2 > random.logistic(size=2150)
    )
    visits = people[:150].loc[np.arange(150).repeat(10)].reset_index(names="person")
    visits = visits.assign(mood=random.integers(50, size=1500)).sample(frac=1, random_state=0)
    model = bncli.learn(visits, target="y", group="person", bins=5)
    once = bncli.learn(people[:150], target="y", bins=5)
    loss, fair = (bncli.evaluate(each, people[150:])["log_loss"] for each in (model, once))
    assert loss < fair + 0.03 and model.learned["target"]["log_loss"] > loss - 0.08


def many_classes(rows, classes):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(4, size=(rows, 6))).add_prefix("x")
    zips, y = random.integers(1000, size=rows), random.integers(classes, size=rows)
    return table.assign(zip=[f"z{k}" for k in zips], y=[f"c{k}" for k in y])


@pytest.fixture
def clock(monkeypatch):
    """Time passes only with the steps that cost it: each takes a twentieth of a second."""
    from bncli.learning.strategies.target import choice, cliques, logistic, terms

    now = [0.0]
    monkeypatch.setattr("bncli.learning.deadline.work_clock", lambda: now[0])

    def charge(owner, name):
        method = getattr(owner, name)

        def charged(*arguments):
            now[0] += 0.05
            return method(*arguments)

        monkeypatch.setattr(owner, name, charged)

    charge(logistic.Logistic, "_loss"), charge(terms.Terms, "totals")
    charge(cliques.Cliques, "sweep"), charge(choice.Masked, "losses")
    return now


@pytest.mark.parametrize("limit", [0.1, 2, 10, 40])
@pytest.mark.parametrize("table", [made_up("noisy OR", 1000), many_classes(3000, 40)])
def test_the_time_limit_is_kept_and_so_is_the_prior(clock, table, limit):
    model = bncli.learn(table, target="y", time_limit=limit)
    assert clock[0] <= 1.1 * limit + 0.5
    prior = bncli.Engine(model).query().marginals["y"]
    assert prior == pytest.approx(table["y"].value_counts(normalize=True).to_dict())


@pytest.mark.parametrize("budget", [3000, 10_000])
def test_noise_with_many_classes_is_found_out_in_a_few_passes(clock, budget):
    model = bncli.learn(many_classes(12_000, 200), target="y", max_size=budget)
    assert model.learned["target"]["inputs"] == 0 and clock[0] < 2


def test_an_input_with_very_many_states():
    table = many_classes(8000, 2)
    table["y"] = (table["zip"].str[1:].astype(int) % 2 == 0) ^ (np.arange(8000) % 10 == 0)
    model = bncli.learn(table[:6000], target="y")
    assert bncli.evaluate(model, table[6000:], unknown="missing")["log_loss"] < 0.45


def test_copies_are_joined_before_an_interaction_takes_the_budget():
    random = np.random.default_rng(0)
    a, b, c = random.integers(4, size=(3, 2000))
    y = 2 * c - 3 + 0.5 * (a - 1.5) * (b - 1.5) > random.logistic(size=2000)
    table = pd.DataFrame({"a": a, "b": b, "c": c, "copy": c}).map("abcd".__getitem__).assign(y=y)
    arcs = bncli.learn(table, target="y", max_size=50).arcs
    assert {"c", "copy"} in map(set, arcs)
