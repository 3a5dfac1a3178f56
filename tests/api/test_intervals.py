"""Credible intervals, against draws of whole networks from the Dirichlet posterior."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import beta

import bncli
from bncli.cli import query
from bncli.model.experience import Experience
from tests.inference import naive


def experienced(network, total):
    totals = tuple(np.full(table.shape[:-1], float(total)) for table in network.tables)
    return replace(network, experience=Experience(totals, total, None))


def counted(counts, pseudo_count):
    table = np.add(counts, pseudo_count)
    experience = Experience.of_counts([np.array(counts)], sum(counts), pseudo_count)
    return replace(naive.build([()], [table / table.sum()]), experience=experience)


@pytest.mark.parametrize("seed", range(12))
def test_intervals_hold_nine_tenths_of_the_posterior(seed):
    network, random = naive.random_network(seed, 5, 3), np.random.default_rng(seed)
    last = len(network.cards) - 1
    weights = random.random(network.cards[last]) if seed % 2 else np.eye(network.cards[last])[0]
    weights += 0.1 * (weights @ naive.margin(naive.joint(network), [last]) == 0)
    likelihoods = {f"V{last}": {f"s{k}": weight for k, weight in enumerate(weights)}}
    intervals = bncli.Engine(experienced(network, 2000)).intervals(likelihoods=likelihoods)
    answers = []
    for _ in range(800):
        cells = [random.gamma(2000 * table) for table in network.tables]
        drawn = replace(network, tables=[each / each.sum(-1, keepdims=True) for each in cells])
        joint = naive.joint(drawn) * weights
        answers.append(
            np.concatenate([naive.margin(joint, [v]) for v in range(last + 1)]) / joint.sum()
        )
    expected = np.quantile(answers, [0.05, 0.95], axis=0).T
    found = np.array([ends for states in intervals.values() for ends in states.values()])
    assert (abs(found - expected) <= 0.1 * np.diff(expected) + 1e-7).all()


@pytest.mark.parametrize("pseudo_count", [0, 1])
@pytest.mark.parametrize("counts", [(0, 50), (3, 47), (20, 30), (10, 4990)])
def test_one_proportion_gets_about_jeffreys_interval(counts, pseudo_count):
    found = bncli.Engine(counted(counts, pseudo_count)).intervals()["V0"]["s0"]
    low, high = beta.ppf([0.05, 0.95], *np.add(counts, 0.5))
    assert found == pytest.approx((low, high), abs=0.2 * (high - low))


def test_an_interval_always_holds_the_models_own_answer():
    engine = bncli.Engine(counted((0, 50), 100))
    assert engine.intervals()["V0"]["s0"] == (0, engine.query().marginals["V0"]["s0"])


def test_an_intervention_is_certain_and_its_effects_are_not():
    asia = bncli.read_network("asia")
    model = bncli.learn(bncli.sample(asia, 400), structure=asia.arcs)
    forced = bncli.Engine(bncli.intervene(model, {"smoke": "yes"})).intervals()
    assert forced["smoke"]["yes"] == pytest.approx((1, 1))
    seen = bncli.Engine(model).intervals({"smoke": "yes"})
    assert forced["lung"]["yes"] == pytest.approx(seen["lung"]["yes"])


def test_only_tables_of_plain_counts_have_intervals():
    asia = bncli.read_network("asia")
    rows, blanks = bncli.sample(asia, 300), bncli.sample(asia, 300, missing=0.2)
    model = bncli.learn(rows, structure=asia.arcs)
    assert bncli.Engine(model).intervals() is not None
    for other in (
        asia,
        model.with_table("smoke", [0.5, 0.5]),
        bncli.learn(blanks, structure=asia.arcs),
        bncli.learn(rows, structure=asia.arcs, tables="loglinear"),
        bncli.learn(rows, structure=asia.arcs, hidden=2),
    ):
        assert bncli.Engine(other).intervals() is None


def test_the_command(cli, monkeypatch):
    bncli.write_network(counted((20, 30), 1), "model.json")
    assert (
        cli("query", "model.json").out.splitlines()[1] == "  s0  0.4038  [0.2936, 0.5154]  ########"
    )
    intervals = json.loads(cli("query", "model.json", "--json").out)["intervals"]
    assert intervals["V0"]["s0"] == pytest.approx([0.2936, 0.5154], abs=1e-4)
    assert "intervals" not in json.loads(cli("query", "asia", "--json").out)
    monkeypatch.setattr(query, "_MOST_UNASKED", 1)
    assert "named with -t" in cli("query", "model.json").err
    assert "[0.2936" in cli("query", "model.json", "-t", "V0").out
