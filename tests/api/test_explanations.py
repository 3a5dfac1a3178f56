"""Shapley values and mutual information, against their definitions."""

import json
import math
from functools import cache
from itertools import permutations

import numpy as np
import pyagrum
import pytest

import bncli
from bncli import bundled
from bncli.inference import attribution
from tests.inference import naive


def by_all_orders(value, players):
    shares = dict.fromkeys(players, 0.0)
    for order in permutations(players):
        for i, player in enumerate(order):
            gain = value(frozenset(order[: i + 1])) - value(frozenset(order[:i]))
            shares[player] += gain / math.factorial(len(players))
    return shares


def bits(table):
    """The mutual information of a joint table's two axes."""
    rows, columns = table.sum(1), table.sum(0)
    return sum(
        p * math.log2(p / (rows[i] * columns[j])) for (i, j), p in np.ndenumerate(table) if p
    )


@pytest.mark.parametrize("seed", range(60))
def test_explanations_equal_enumeration(seed, monkeypatch):
    monkeypatch.setattr(attribution, "_BATCH_CELLS", [2**21, 50][seed % 2])
    network, random = naive.random_network(seed), np.random.default_rng(seed)
    target, *others = random.permutation(len(network.cards)).tolist()
    found, case = others[: seed % 6], bncli.sample(network, 1, seed=seed).iloc[0]
    why = bncli.explain(network, f"V{target}", {f"V{v}": case[f"V{v}"] for v in found})

    @cache
    def posterior(known):
        codes = [int(case.iloc[v][1:]) if v in known else -1 for v in range(len(case))]
        table = naive.joint(network, codes)
        return table / table.sum()

    def value(known):
        return naive.margin(posterior(known), [target])[int(why["state"][1:])]

    last = posterior(frozenset(found))
    assert why["posterior"] == pytest.approx(naive.margin(last, [target]).max())
    assert why["prior"] == pytest.approx(value(frozenset()))
    expected = {f"V{v}": share for v, share in by_all_orders(value, found).items()}
    assert why["contributions"] == pytest.approx(expected, abs=1e-12)
    assert why["standard_errors"] is None
    expected = {f"V{v}": bits(naive.margin(last, [target, v])) for v in others[len(found) :]}
    assert why["next"] == pytest.approx(expected, abs=1e-12)


def test_findings_that_stand_in_for_each_other_share_the_credit():
    network = naive.build([(), (0,), (0,)], [[0.2, 0.8], np.eye(2), np.eye(2)])
    why = bncli.explain(network, "V0", {"V1": "s0", "V2": "s0"})
    assert why["contributions"] == pytest.approx({"V1": 0.4, "V2": 0.4})


def test_sampled_values_lie_within_their_errors(monkeypatch):
    alarm = bncli.read_network("alarm")
    evidence = bncli.sample(alarm, 1, seed=2).iloc[0].iloc[-15:].to_dict()
    sampled, again, other = (
        bncli.explain(alarm, "KINKEDTUBE", evidence, seed=s) for s in (0, 0, 1)
    )
    assert sampled == again != other
    total = sum(sampled["contributions"].values())
    assert total == pytest.approx(sampled["posterior"] - sampled["prior"])
    monkeypatch.setattr(attribution, "MOST_EXACT", 15)
    exact = bncli.explain(alarm, sampled["target"], evidence)["contributions"]
    errors = sampled["standard_errors"]
    scores = [(sampled["contributions"][n] - exact[n]) / e for n, e in errors.items() if e > 1e-9]
    assert len(scores) > 5 and 0.3 < np.sqrt(np.mean(np.square(scores))) < 2


def test_alarm_equals_pyagrum():
    peer = pyagrum.LazyPropagation(pyagrum.loadBN(str(bundled.locate("alarm", "networks"))))
    evidence = {"BP": "LOW", "CVP": "HIGH", "PCWP": "HIGH", "HRBP": "HIGH"}
    why = bncli.explain(bncli.read_network("alarm"), "HYPOVOLEMIA", evidence)

    @cache
    def value(known):
        peer.setEvidence({name: evidence[name] for name in known})
        return peer.posterior("HYPOVOLEMIA")[{"HYPOVOLEMIA": why["state"]}]

    assert why["contributions"] == pytest.approx(by_all_orders(value, evidence), abs=1e-6)
    peer.setEvidence(evidence)
    for name, information in why["next"].items():
        peer.addJointTarget({"HYPOVOLEMIA", name})
        table = peer.jointPosterior({"HYPOVOLEMIA", name}).toarray()
        assert information == pytest.approx(bits(table), abs=1e-6)


def test_the_command(cli):
    arguments = "explain", "asia", "-t", "lung", "-e", "smoke=yes", "-e", "xray=yes"
    why = bncli.explain(bncli.read_network("asia"), "lung", {"smoke": "yes", "xray": "yes"})
    assert json.loads(cli(*arguments, "--json").out) == why
    assert cli(*arguments).out.splitlines()[:7] == [
        "lung = yes is likeliest",
        "  prior      0.0550",
        "  posterior  0.6460",
        "",
        "What each finding added (Shapley values)",
        "  xray = yes   +0.4899  ++++++++++",
        "  smoke = yes  +0.1011  ++",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-t lung -e lung=yes", "among the findings"),
        ("-t lungs", "did you mean 'lung'?"),
        ("-t smoke -e lung=yes -e either=no", "probability zero"),
    ],
)
def test_bad_questions_get_one_message(cli, arguments, message):
    outcome = cli("explain", "asia", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err
