"""Questions about measurements, against one dense Gaussian for each joint state."""

import json
import math
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli import Network, Variable
from bncli.model.clock import Clock
from bncli.model.measurement import Measurement
from bncli.model.sampling import forward_sample
from bncli.model.series import Timeline
from tests.inference import naive_hybrid
from tests.inference.naive_series import random_series

# A cabin's class sets the age, and both set the fare. A tip is nothing, an amount, or a word.
TRIP = Network(
    (
        Variable("class", ("first", "third")),
        Variable("age", (), measurement=Measurement(1, 0, 80)),
        Variable("fare", (), measurement=Measurement(0.01, 0, 200)),
        Variable(
            "tip", ("none", "some", "refused"), (0,), Measurement(1, 0, 20, (), ((0, 0), (0, 20)))
        ),
    ),
    ((), (0,), (1, 0), (0,)),
    (
        [0.25, 0.75],
        [[40, 100], [25, 64]],
        [[50, 1, 100], [5, 0.2, 4]],
        [[0.2, 0.7, 0.1], [0.7, 0.1, 0.2]],
    ),
)


@pytest.fixture
def trip(cli):
    bncli.write_network(TRIP, "trip.json")
    return lambda command, words="": cli(command, "trip.json", *words.split())


def question(seed):
    """A network, findings by name, and the naive answer given any of them."""
    network, random = naive_hybrid.random_hybrid(seed, 3, 4), np.random.default_rng(seed)
    codes, numbers = naive_hybrid.case_of(forward_sample(network, 1, seed), 0)
    target, *others = random.permutation(len(codes)).tolist()
    found = others[: seed % 4]
    evidence = {f"V{v}": numbers[v] if v in numbers else f"s{codes[v]}" for v in found}

    def given(names=evidence, model=network):
        known = [code if f"V{v}" in names else -1 for v, code in enumerate(codes)]
        return naive_hybrid.answer(model, known, numbers)

    return network, target, evidence, given


@pytest.mark.parametrize("seed", range(30))
def test_queries_equal_the_dense_computation(seed):
    network, _, evidence, given = question(seed)
    engine, expected = bncli.Engine(network), given()
    answer, row = engine.query(evidence), pd.DataFrame(evidence, [0])
    assert answer.log_evidence == pytest.approx(expected.log_evidence, abs=1e-9)
    assert engine.log_evidence(row)[0] == pytest.approx(expected.log_evidence, abs=1e-9)
    batch, marginals = (
        engine.marginals(row),
        np.split(expected.marginals(), np.cumsum(network.cards)),
    )
    for v, name in enumerate(network.names):
        if v not in network.continuous:
            assert list(answer.marginals[name].values()) == pytest.approx(marginals[v])
            assert batch[name].iloc[0].tolist() == pytest.approx(marginals[v])
            continue
        number = answer.numbers[name]
        moments = (evidence[name], 0) if name in evidence else expected.mean_and_sd(v)
        assert name not in answer.marginals and (number.mean, number.sd) == pytest.approx(moments)
        assert batch[name].iloc[0][["mean", "sd"]].tolist() == pytest.approx(moments)
        if name not in evidence:
            assert number.cdf(0.3) == pytest.approx(expected.cdf(v, 0.3))
            assert expected.cdf(v, number.quantile(0.9)) == pytest.approx(0.9)


@pytest.mark.parametrize("seed", range(20))
def test_contributions_are_shapley_values_of_means_and_of_states(seed):
    network, target, evidence, given = question(seed)
    why = bncli.explain(network, f"V{target}", evidence)

    def value(names):
        if why["state"] is None:
            return given(names).mean_and_sd(target)[0]
        return given(names).marginals()[sum(network.cards[:target]) + int(why["state"][1:])]

    assert (why["state"] is None) == (target in network.continuous)
    assert (why["prior"], why["posterior"]) == pytest.approx((value(()), value(evidence)))
    shares = dict.fromkeys(evidence, 0.0)
    for order in permutations(evidence):
        for i, name in enumerate(order):
            shares[name] += (value(order[: i + 1]) - value(order[:i])) / math.factorial(len(order))
    assert why["contributions"] == pytest.approx(shares, abs=1e-8)


def test_information_between_numbers_is_near_that_of_gaussians():
    bits = bncli.explain(TRIP, "fare", {"class": "first"})["next"]
    assert bits == pytest.approx({"age": 0.5, "tip": 0}, abs=0.04)
    # The classes' fares hardly overlap, so a fare tells nearly all of the 0.811 bits.
    assert bncli.explain(TRIP, "class")["next"]["fare"] == pytest.approx(0.811, abs=0.04)
    assert bncli.explain(TRIP, "fare")["next"]["class"] == pytest.approx(0.811, abs=0.04)


def test_derivatives_given_a_number_equal_finite_differences():
    why = bncli.explain(TRIP, "class=first", {"age": 35, "tip": 3}, sensitivity=True)
    found = {tuple(row[:2]): row[4] for row in why["sensitivity"]}
    low, high = (
        bncli.Engine(TRIP.with_table("class", [p, 1 - p]))
        .query({"age": 35, "tip": 3})
        .marginals["class"]["first"]
        for p in (0.25 - 1e-6, 0.25 + 1e-6)
    )
    assert found["class", "first"] == pytest.approx((high - low) / 2e-6)
    assert {variable for variable, _ in found} == {"class", "tip"}


@pytest.mark.parametrize("seed", range(20))
def test_setting_a_number_equals_cutting_its_arcs_and_observing_it(seed):
    network = naive_hybrid.random_hybrid(seed, 3, 4)
    v, count = network.continuous[seed % len(network.continuous)], len(network.names)
    parents, tables = list(network.parents), list(network.tables)
    parents[v], tables[v] = (), [0, 1]
    cut = replace(network, parents=parents, tables=tables)
    expected = naive_hybrid.answer(cut, [0 if u == v else -1 for u in range(count)], {v: 0.7})
    answer = bncli.Engine(bncli.intervene(network, {f"V{v}": 0.7})).query()
    assert answer.log_evidence == pytest.approx(0, abs=1e-12)
    for u in network.continuous:
        number = answer.numbers[f"V{u}"]
        moments = (0.7, 0) if u == v else expected.mean_and_sd(u)
        assert (number.mean, number.sd) == pytest.approx(moments, abs=1e-9)


def test_samples_are_numbers_in_their_own_precision_and_sign(trip):
    cases = bncli.sample(TRIP, 5000, evidence={"fare": 12.5})
    assert cases["age"].dtype.kind == "i" and (cases["fare"] == 12.5).all()
    expected = bncli.Engine(TRIP).query({"fare": 12.5}).numbers["age"]
    assert (cases["age"].mean(), cases["age"].std()) == pytest.approx(
        (expected.mean, expected.sd), abs=0.3
    )
    tips = set(bncli.sample(TRIP, 300)["tip"]) - {"refused"}
    assert {"0", "10"} < tips and all(map(str.isdigit, tips))
    trip("sample", "--do age=0 --do tip=7 -n 2000 -o cases.csv")
    written = pd.read_csv("cases.csv", dtype=str)
    assert set(written["age"]) == {"0"} and set(written["tip"]) == {"7"}
    assert written["fare"].str.fullmatch(r"\d+(\.\d\d?)?").all()


def test_the_command_query(trip):
    words = "-e class=third -e age=30 --above fare=13 --above tip=0"
    result = json.loads(trip("query", f"{words} --json").out)
    assert result["numbers"]["fare"]["quantiles"] == pytest.approx(
        {"0.05": 7.7103, "0.25": 9.6510, "0.5": 11, "0.75": 12.3490, "0.95": 14.2897}, abs=1e-4
    )
    assert result["above"] == pytest.approx({"fare": 0.158655, "tip": 0.1}, abs=1e-6)
    assert list(result["marginals"]) == ["class", "tip"]
    lines = trip("query", f"{words} -t fare -t age -t tip").out.splitlines()
    assert lines[:5] == [
        "fare",
        "  mean 11.00, sd 2.00",
        "  quantiles  5%: 7.71  25%: 9.65  50%: 11.00  75%: 12.35  95%: 14.29",
        "age (observed)",
        "  30",
    ]
    assert trip("query", "--do age=0.3 -t age").out.startswith("age (set)\n  0.3\n")
    assert "  refused  0.2000  ####" in lines and "P(fare > 13) = 0.1587" in lines
    assert json.loads(trip("query", "-e tip=refused --above tip=1 --json").out)["above"] == {
        "tip": 0
    }
    assert json.loads(trip("query", "-e fare=90 --mpe --json").out)["mpe"] == {
        "class": "first",
        "tip": "some",
    }


@pytest.mark.parametrize("far", ["1e6", "-1e300"])
def test_a_finding_far_outside_the_data_is_answered(trip, far):
    assert json.loads(trip("query", f"-e fare={far} --json").out)["log_evidence"] < -1e9
    for command, words in (("query", ""), ("explain", "-t age"), ("draw", "-o far.dot")):
        outcome = trip(command, f"-e fare={far} {words}")
        assert outcome.status == 0 and "nan" not in outcome.out
        assert all(len(line) < 100 for line in outcome.out.splitlines())


def test_the_commands_info_and_draw(trip):
    facts = json.loads(trip("info", "--table fare --json").out)
    assert (facts["continuous"], facts["lagged"]) == (["age", "fare"], [])
    assert facts["blocks"] == [[["age", "fare"], ["class"], 10]]
    assert facts["jt_size"] == TRIP.jt_size == bncli.optimize(TRIP, 0.01).jt_size
    assert "  third  |  5          0.2  4" in trip("info", "--table fare").out
    for view in ("junction-tree", "atoms"):
        trip("draw", f"--view {view} -o tree.dot")
        assert Path("tree.dot").read_text().count("fare") == 1
    trip("draw", "-e class=third -e age=30 -o bars.dot")
    assert "11.00 ± 2.00" in Path("bars.dot").read_text()


def test_a_model_with_a_time(cli):
    network = random_series(0, 1, 2)
    timeline = Timeline(Clock(("t",), counter=True), step=5, gap=7)
    network = replace(network, series=replace(network.series, timeline=timeline))
    bncli.write_network(network, "log.json")
    lagged = json.loads(cli("info", "log.json", "--json").out)["lagged"]
    assert lagged and list(map(tuple, lagged)) == network.series.lagged(network.names)
    assert "t, in steps of 5;" in cli("info", "log.json").out
    cli("draw", "log.json", "-o", "log.dot")
    assert Path("log.dot").read_text().count("style=dashed") == len({(a, b) for a, _, b in lagged})
    assert list(map(int, bncli.sample(network, 3)["t"])) == [0, 5, 10]
    name = network.names[network.continuous[0]]
    for flag in ("-e", "--do"):
        outcome = cli("sample", "log.json", "-n", 2, flag, f"{name}=1")
        assert "not a series" in outcome.err and not outcome.out.startswith("t,")


def test_the_divergence_of_a_shifted_mean():
    found = bncli.compare(TRIP.with_table("age", [[40, 100], [33, 64]]), TRIP)
    assert found.divergence == pytest.approx(0.75 / 2, abs=4 * found.divergence_error)


@pytest.mark.parametrize(
    ("command", "words", "message"),
    [
        ("query", "-e fare=7,25", "'fare': '7,25' is not a plain number, such as 1234.5\n"),
        ("query", "-e tip=£7.25", "'£7.25' is not a plain number, such as 1234.5\n"),
        ("query", "-e fare=inf", "not a plain number"),
        ("query", "--above class=1", "'class' has states, not numbers"),
        ("query", "--above fare=much", "'much' is not a plain number"),
        ("query", "--above fare", "write it as VAR=NUMBER"),
        ("query", "--likelihood fare=3 1", "no states to weigh"),
        ("query", "-t class -t fare --joint", "leave out 'fare'"),
        ("explain", "-t fare=3", "name it alone"),
        ("explain", "-t fare --sensitivity", "name a target that has states"),
    ],
)
def test_bad_questions_get_one_message(trip, command, words, message):
    outcome = trip(command, words)
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err
