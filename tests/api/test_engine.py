import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyagrum
import pytest

import bncli
from bncli import bundled
from tests.inference import naive

NOISY = [[0.9, 0.1], [0.2, 0.8]]
CHAIN = naive.build([(), (0,), (1,)], [[0.4, 0.6], NOISY, NOISY])


def assert_equal_to_pyagrum(path, rows):
    network = bncli.read_network(path)
    cases = bncli.sample(network, rows, missing=0.4)
    engine, peer = bncli.Engine(network), pyagrum.LazyPropagation(pyagrum.loadBN(str(path)))
    batch = engine.marginals(cases)
    for row, case in cases.iterrows():
        findings = {name: int(cases[name].cat.codes[row]) for name in case.dropna().index}
        peer.setEvidence(findings)
        expected = np.concatenate([peer.posterior(name).toarray() for name in network.names])
        answer = engine.query(case.to_dict())
        single = [p for states in answer.marginals.values() for p in states.values()]
        np.testing.assert_allclose([batch.loc[row], single], [expected] * 2, rtol=0, atol=1e-6)
        assert answer.log_evidence == pytest.approx(math.log(peer.evidenceProbability()), abs=1e-4)


def test_alarm_equals_pyagrum():
    assert_equal_to_pyagrum(bundled.locate("alarm", "networks"), 100)


@pytest.mark.parametrize("name", ["insurance", "hailfinder", "hepar2", "win95pts", "andes"])
def test_public_networks_equal_pyagrum(corpus, name):
    assert_equal_to_pyagrum(corpus / "networks" / f"{name}.bif", 17)


def test_many_targets_never_make_a_joint_table():
    step = np.full((5, 5), 0.1) + 0.5 * np.eye(5)
    network = naive.build([(), *((v,) for v in range(21))], [[0.2] * 5, *[step] * 21])
    targets = network.names[1:-1]
    answer = bncli.Engine(network).query({"V0": "s3", "V21": "s3"}, targets, mpe=True)
    assert answer.mpe == dict.fromkeys(targets, "s3")
    for v, name in enumerate(targets, 1):
        weights = np.linalg.matrix_power(step, v)[3] * np.linalg.matrix_power(step, 21 - v)[:, 3]
        assert list(answer.marginals[name].values()) == pytest.approx(weights / weights.sum())


def test_each_row_sums_out_its_own_blanks():
    cases = pd.DataFrame({"V1": [None, "s0", None], "V0": ["s1", None, np.nan]}, index=[7, 3, 3])
    with warnings.catch_warnings(action="error"):
        result = bncli.Engine(CHAIN).marginals(cases)["V2", "s0"]
    assert result.index.tolist() == [7, 3, 3]
    assert result.tolist() == pytest.approx([0.34, 0.9, 0.536])


def test_a_column_that_may_be_misspelt_is_named(caplog):
    bncli.Engine(CHAIN).marginals(pd.DataFrame({"W1": ["s0"]}))
    assert "not used as evidence, being no variables: 'W1'" in caplog.text


def test_an_answer_unpacks_into_three_names():
    marginals, log_evidence, mpe = answer = bncli.Engine(CHAIN).query(mpe=True)
    assert (marginals, log_evidence, mpe) == (answer.marginals, answer.log_evidence, answer.mpe)


def test_log_evidence_adds_over_components():
    tables = [[0.4, 0.6], NOISY, [0.5, 0.5], NOISY, [0.3, 0.7]]
    engine = bncli.Engine(naive.build([(), (0,), (), (2,), ()], tables))
    answer = engine.query({"V1": "s0", "V3": "s1", "V4": "s0"}, "V0")
    assert answer.log_evidence == pytest.approx(math.log(0.48 * 0.45 * 0.3))
    assert answer.marginals == {"V0": pytest.approx({"s0": 0.75, "s1": 0.25})}


def test_impossible_evidence_is_an_error_for_one_case_and_nan_in_a_batch():
    engine = bncli.Engine(naive.build([(), (0,), ()], [[0.5, 0.5], np.eye(2), [0.3, 0.7]]))
    with pytest.raises(bncli.ImpossibleEvidence, match="'V0=s0', 'V1=s1'"):
        engine.query({"V0": "s0", "V1": "s1"}, ["V2"])
    result = engine.marginals(pd.DataFrame({"V0": ["s0", "s1"], "V1": ["s1", "s1"]}))
    assert result.isna().sum(axis=1).tolist() == [6, 0]


def test_a_binned_variable_takes_raw_numbers():
    binned = bncli.Variable("V0", ("low", "high"), edges=(1.5,))
    engine = bncli.Engine(replace(CHAIN, variables=(binned, *CHAIN.variables[1:])))
    highs = [engine.query({"V0": x}).marginals["V0"]["high"] for x in (1.5, "2", "low", None)]
    assert highs == pytest.approx([0, 1, 0, 0.6])


def test_a_number_is_never_a_position():
    with pytest.raises(bncli.InputError, match="'0' is not a state of 'V0'"):
        bncli.Engine(CHAIN).query({"V0": 0})


def test_results_do_not_depend_on_threads(monkeypatch):
    alarm = bncli.read_network("alarm")
    cases, engine = bncli.sample(alarm, 10_001, missing=0.4), bncli.Engine(alarm)
    with ThreadPoolExecutor(3) as callers:
        results = list(callers.map(engine.marginals, [cases] * 3))
    monkeypatch.setenv("BNCLI_THREADS", "1")
    alone = engine.marginals(cases)
    assert all(alone.equals(result) for result in results)


def test_a_sample_keeps_the_states_and_refuses_a_senseless_seed():
    cases = bncli.sample(CHAIN, 1000, seed=3, missing=0.25)
    assert cases["V2"].cat.categories.tolist() == ["s0", "s1"]
    assert cases.isna().to_numpy().mean() == pytest.approx(0.25, abs=0.03)
    with pytest.raises(bncli.InputError, match="seed must be"):
        bncli.sample(CHAIN, 10, seed=-1)
