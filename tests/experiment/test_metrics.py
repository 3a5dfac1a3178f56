import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from bncli.evaluation.likelihood import held_out_ll
from bncli.experiment import metrics
from bncli.experiment.benchmark import Benchmark, describe, sizes
from bncli.experiment.config import load_config
from bncli.experiment.trials import Trial, trials_of
from bncli.formats.networks import read_network
from bncli.inference.propagator import Propagator
from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.sampling import forward_sample, hide
from bncli.model.variable import Variable

COIN = (Variable("coin", ("heads", "tails")),)


def coin(p):
    return Network(COIN, [()], [np.array([p, 1 - p])])


def joint_given(network, case):
    """Every configuration that agrees with the case, with its probability."""
    choices = [range(r) if s < 0 else [s] for r, s in zip(network.cards, case, strict=True)]
    families = [(*others, v) for v, others in enumerate(network.parents)]
    return {
        x: math.prod(t[tuple(x[u] for u in f)] for t, f in zip(network.tables, families))  # noqa: B905
        for x in itertools.product(*choices)
    }


def posterior(network, case, v):
    joint = joint_given(network, case)
    return [sum(p for x, p in joint.items() if x[v] == s) / sum(joint.values()) for s in (0, 1)]


@pytest.fixture(scope="module")
def asia():
    """A trial, and a network learned from it that is not the gold standard."""
    gold = read_network("asia")
    trial = Trial(forward_sample(gold, 150, 1), forward_sample(gold, 100, 2), gold, 5)
    return trial, learn(trial.train, parse_options({"lambda": 0.3}))


@pytest.mark.parametrize("batch_cells", [2**23, 16 * 40])
def test_kl_and_accuracy_equal_enumeration(asia, monkeypatch, batch_cells):
    monkeypatch.setattr("bncli.inference.propagator._BATCH_CELLS", batch_cells)
    trial, learned = asia
    row = Benchmark(trial, 1000).measure(learned)

    by_case = []
    for case in hide(trial.train, 0.4, trial.seed).codes.T:
        pairs = [
            zip(posterior(trial.gold, case, v), posterior(learned, case, v), strict=True)
            for v in np.flatnonzero(case < 0)
        ]
        if pairs:
            by_case.append(np.mean([sum(p * math.log2(p / q) for p, q in z if p) for z in pairs]))
    assert len(by_case) < trial.train.rows  # some case has nothing withheld
    assert row["kl_bits"] == pytest.approx(np.mean(by_case), rel=1e-9) and row["kl_bits"] > 0.01

    evidence, targets, _ = metrics.classification_cases(trial.test, trial.seed + 2)
    hits = [
        np.argmax(posterior(learned, evidence.codes[:, i], v)) == trial.test.codes[v, i]
        for i, v in enumerate(targets)
    ]
    assert row["acc_test"] == np.mean(hits)


def test_kl_is_in_bits_and_sums_over_the_states():
    trial = Trial(forward_sample(coin(0.5), 50, 0), None, coin(0.5), 0)
    benchmark = Benchmark(trial, 1000)
    assert benchmark.measure(coin(0.9))["kl_bits"] == pytest.approx(0.737, abs=5e-4)
    assert benchmark.measure(coin(1.0))["kl_bits"] == math.inf


def test_accuracy_is_the_share_of_correct_cases_and_ties_go_to_the_first_state():
    questions = metrics.classification_cases(Dataset(COIN, np.array([[0] * 862 + [1] * 138])), 0)
    assert metrics.accuracy(Propagator(coin(0.5 - 1e-12)), questions) == 0.862
    assert metrics.accuracy(Propagator(coin(0.4)), questions) == 0.138


def test_a_classification_case_shows_two_fifths_and_asks_for_another_observed_cell():
    data = forward_sample(read_network("alarm"), 2000, 0)
    evidence, targets, _ = metrics.classification_cases(data, 0)
    assert set((evidence.codes >= 0).sum(0)) == {15}
    assert (evidence.codes[targets, np.arange(2000)] < 0).all() and len(set(targets)) == 37
    sparse = metrics.classification_cases(hide(data, 0.95, 0), 0)
    assert 1000 < len(sparse.answers) < 2000 and sparse.answers.min() >= 0


def test_held_out_ll_sums_out_blanks_and_honours_weights(asia):
    trial, learned = asia
    data = replace(hide(trial.test, 0.1, 0), weights=np.arange(100.0))
    logs = [math.log(sum(joint_given(learned, case).values())) for case in data.codes.T]
    expected = np.average(logs, weights=data.weights)
    assert held_out_ll(learned, data) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "cells", "tree", "penalty", "accuracy", "margin"),
    [("asia", 36, 40, 62.1698, 0.861, 0.035), ("alarm", 752, 996, 2344.0316, 0.903, 0.01)],
)
def test_the_gold_rows_are_the_reports(name, cells, tree, penalty, accuracy, margin):
    trial = trials_of(load_config(name)).trial(0)
    gold = trial.gold
    row = sizes(gold) | describe(gold, trial.train) | Benchmark(trial, 10**6).measure(gold)
    assert (row["cpt_size"], row["jt_size"], row["kl_bits"], row["shd"]) == (cells, tree, 0, 0)
    assert row["ll"] - row["bic"] == pytest.approx(penalty, abs=1e-4)
    assert [row["acc_test"], row["acc_train"]] == pytest.approx([accuracy] * 2, abs=margin)


def test_trees_above_the_limit_are_not_built_and_the_row_says_so(asia):
    trial, learned = asia
    benchmark = Benchmark(trial, 39)
    gold = benchmark.measure(trial.gold)
    assert gold["status"] == "too_large" and "40 entries" in gold["note"]
    assert gold.keys() == {"status", "note", "shd", "test_ll"}
    row = benchmark.measure(learned)
    assert (row["status"], row["kl_bits"]) == ("ok", None) and "no kl_bits" in row["note"]
