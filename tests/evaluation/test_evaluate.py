import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import bncli
from bncli.inference.propagator import log_probabilities
from tests.inference import naive


@pytest.fixture(scope="module")
def alarm():
    return bncli.read_network("alarm")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("target", ["HYPOVOLEMIA", "BP", "VENTLUNG"])
def test_the_metrics_are_those_of_scikit_learn(alarm, target, weighted):
    data = bncli.sample(alarm, 600, seed=1, missing=0.6).dropna(subset=target)
    states = list(alarm.variables[alarm.names.index(target)].states)
    data["w"] = np.random.default_rng(0).random(len(data)) if weighted else 1
    scores = bncli.evaluate(alarm, data, target, weights="w" if weighted else None)
    answers, options = data[target].cat.codes, {"sample_weight": data["w"]}
    posteriors = bncli.predict(alarm, data, [target]).filter(like="P(").to_numpy()
    prior = list(bncli.Engine(alarm).query().marginals[target].values())
    for found, p in ((scores, posteriors), (scores["prior"], np.tile(prior, (len(data), 1)))):
        positive = (p[:, 1] if len(states) == 2 else p).round(13)
        expected = {
            "accuracy": metrics.accuracy_score(answers, p.argmax(1), **options),
            "log_loss": metrics.log_loss(answers, p, **options),
            "auc": metrics.roc_auc_score(answers, positive, multi_class="ovr", **options),
            "brier": metrics.brier_score_loss(answers, positive, **options),
        }
        assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert scores["states"] == states
    confusion = metrics.confusion_matrix(answers, posteriors.argmax(1), **options)
    np.testing.assert_allclose(scores["confusion"], confusion)


@pytest.fixture
def mixture():
    """V0 is hidden, and a parent of the four others."""
    random = np.random.default_rng(3)
    parents = [[], [0], [0, 1], [0], [0, 3]]
    cards = [6, 2, 3, 2, 3]
    tables = [
        random.dirichlet([0.7] * cards[v], [cards[u] for u in others])
        for v, others in enumerate(parents)
    ]
    return replace(naive.build(parents, tables), hidden=("V0",))


def cases_without_hidden(network, rows):
    codes = naive.random_cases(network, rows, 0)
    codes[0] = -1
    columns = zip(network.variables[1:], codes[1:], strict=True)
    return codes, pd.DataFrame({v.name: pd.Categorical.from_codes(c, v.states) for v, c in columns})


def test_a_hidden_variable_is_summed_out_without_a_word(mixture, caplog):
    codes, cases = cases_without_hidden(mixture, 60)
    cases["id"] = range(60)
    posteriors, logs = naive.marginals(mixture, codes)
    engine = bncli.Engine(mixture)
    np.testing.assert_allclose(engine.log_evidence(cases), logs, atol=1e-12)
    np.testing.assert_allclose(log_probabilities(mixture, codes[1:]), logs, atol=1e-12)
    np.testing.assert_allclose(engine.marginals(cases), posteriors[:, 6:])
    assert list(engine.marginals(cases).columns.unique("variable")) == ["V1", "V2", "V3", "V4"]
    assert bncli.evaluate(mixture, cases)["ll"] == pytest.approx(logs.mean())
    assert list(bncli.predict(mixture, cases)) == list(cases)
    assert not [message for message in caplog.messages if "compiling" not in message]


def test_blanks_are_filled_with_the_hidden_variable_summed_out(mixture):
    codes, cases = cases_without_hidden(mixture, 200)
    joints = [naive.joint(mixture, case) for case in codes.T]
    summed = [np.unravel_index(p.sum(0).argmax(), p.shape[1:]) for p in joints]
    assert summed != [np.unravel_index(p.argmax(), p.shape)[1:] for p in joints]
    filled = bncli.predict(mixture, cases).astype(str).to_numpy().tolist()
    assert filled == [[f"s{state}" for state in row] for row in summed]


def test_with_too_many_rivals_the_better_of_two_guesses_stays(mixture, monkeypatch):
    monkeypatch.setattr("bncli.inference.completion.MOST_COMPLETIONS", 1)
    codes, cases = cases_without_hidden(mixture, 200)
    for case, row in zip(codes.T, bncli.predict(mixture, cases).to_numpy(), strict=True):
        summed = (joint := naive.joint(mixture, case)).sum(0)
        modes = tuple(np.einsum(summed, range(summed.ndim), [v]).argmax() for v in range(len(row)))
        explanation = np.unravel_index(joint.argmax(), joint.shape)[1:]
        found = summed[tuple(int(label[1:]) for label in row)]
        assert found == pytest.approx(max(summed[modes], summed[explanation]))


def test_a_file_in_many_batches_scores_as_the_whole_frame(cli, alarm):
    data = bncli.sample(alarm, 30_000, seed=2, missing=0.02)
    data.to_csv("rows.csv", index=False)
    status, out, err = cli("evaluate", "alarm", "rows.csv", "-t", "BP", "--hide", 0.4, "--json")
    found, expected = json.loads(out), bncli.evaluate(alarm, data, "BP", hide=0.4)
    assert (status, found["rows"], found["confusion"]) == (0, 30_000, expected["confusion"])
    assert found["ll"] == pytest.approx(expected["ll"])
    assert f"scored without the {data['BP'].isna().sum()} rows that lack it" in err


def test_hiding_inputs_leads_to_the_prior(alarm):
    data = bncli.sample(alarm, 500, seed=0)
    none, some, every = (bncli.evaluate(alarm, data, "BP", hide=share) for share in (0, 0.5, 1))
    assert none["log_loss"] < some["log_loss"] < every["log_loss"]
    assert {key: every[key] for key in every["prior"]} == pytest.approx(every["prior"])
    assert some != bncli.evaluate(alarm, data, "BP", hide=0.5, seed=1)


def test_impossible_rows_are_reported_in_valid_json(cli):
    Path("rows.csv").write_text("lung,either,xray\nno,no,no\nyes,no,yes\n")
    status, out, err = cli("evaluate", "asia", "rows.csv", "-t", "xray", "--json")
    assert (status, json.loads(out)["ll"], json.loads(out)["impossible"]) == (0, None, 1)
    assert "first to row 2" in err and "answered with the prior" in err
    status, out, err = cli("evaluate", "asia", "rows.csv", "-t", "either")
    assert "-inf nats" in out and "the true state has probability zero" in err


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("smoke\nyes\n", "-t lung", "there is no column 'lung'"),
        ("smoke\nyes\n", "-t lunq", "did you mean 'lung'"),
        ("smoke,lung\nyes,\n", "-t lung", "no row has a value of the target"),
        ("smoke\nyes\n", "--hide 40", "--hide must be a share from 0 to 1"),
        ("smoke,w\nyes,-1\n", "--weights w", "row 1, column 'w'"),
        ("smoke,lung\nyes,perhaps\n", "", "--unknown missing"),
        ("a,b\nx,y\n", "", "none of the columns"),
        ("smoke,lung\n", "", "no rows"),
    ],
)
def test_refusals(cli, text, flags, message):
    Path("rows.csv").write_text(text)
    status, _, err = cli("evaluate", "asia", "rows.csv", *flags.split())
    assert status == 2 and message in err
