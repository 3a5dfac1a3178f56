"""Likelihoods, joints, MAP, interventions and conditional samples, against enumeration."""

import math
from itertools import product

import numpy as np
import pyagrum
import pytest
from scipy.stats import chisquare

import bncli
from bncli import bundled
from bncli.inference import elimination, posterior
from tests.inference import naive

ASIA = bncli.read_network("asia")


def question(network, seed):
    """Evidence, likelihoods and targets by name, and the enumerated P(x, evidence)."""
    random, table = np.random.default_rng(seed), naive.joint(network)
    evidence, likelihoods, grid = {}, {}, np.indices(network.cards)
    for v, variable in enumerate(network.variables):
        kind, states = random.random(), variable.states
        if kind < 0.2:
            code = random.integers(len(states))
            evidence[variable.name], table = states[code], table * (grid[v] == code)
        elif kind < 0.45:
            weights = 3 * random.random(len(states)) * (random.random(len(states)) < 0.7)
            weights[random.integers(len(states))] = 0.5
            likelihoods[variable.name] = {s: w for s, w in zip(states, weights, strict=True) if w}
            table = table * weights[grid[v]]
    targets = random.permutation(len(network.cards))[: random.integers(1, 5)].tolist()
    return evidence, likelihoods, targets, table


def codes_of(network, states):
    variables = dict(zip(network.names, network.variables, strict=True))
    return tuple(variables[name].states.index(state) for name, state in states.items())


@pytest.mark.parametrize("seed", range(150))
def test_answers_equal_enumeration(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(elimination, "CHEAP", 0)  # so that the tree's order is tried too
    monkeypatch.setattr(posterior, "_ENTRIES_PER_VARIABLE", 0 if seed % 3 else 10**6)
    network = naive.random_network(seed)
    evidence, likelihoods, targets, table = question(network, seed)
    engine, names = bncli.Engine(network), [network.names[v] for v in targets]
    if not table.any():
        for ask in (engine.query, engine.joint, engine.map):
            with pytest.raises(bncli.ImpossibleEvidence):
                ask(targets=names, evidence=evidence, likelihoods=likelihoods)
        return
    answer = engine.query(evidence, likelihoods=likelihoods, mpe=True)
    assert answer.log_evidence == pytest.approx(math.log(table.sum()), abs=1e-10)
    given = table / table.sum()
    for v, marginal in enumerate(answer.marginals.values()):
        assert list(marginal.values()) == pytest.approx(naive.margin(given, [v]), abs=1e-12)
    assert given[codes_of(network, answer.mpe)] == pytest.approx(given.max())

    expected = naive.margin(given, targets)
    joint = engine.joint(names, evidence, likelihoods=likelihoods)
    assert list(joint) == list(product(*(network.variables[v].states for v in targets)))
    assert list(joint.values()) == pytest.approx(expected.ravel(), abs=1e-12)
    best = engine.map(names, evidence, likelihoods=likelihoods)
    assert list(best) == names
    assert expected[codes_of(network, best)] == pytest.approx(expected.max())


@pytest.mark.parametrize("seed", range(40))
def test_an_intervention_equals_the_truncated_product(seed):
    network = naive.random_network(seed)
    random, grid = np.random.default_rng(seed), np.indices(network.cards)
    settings = {v: random.integers(k) for v, k in enumerate(network.cards) if random.random() < 0.3}
    expected = np.ones(network.cards)
    for v, table in enumerate(network.tables):
        cells = table[tuple(grid[u] for u in (*network.parents[v], v))]
        expected *= grid[v] == settings[v] if v in settings else cells
    forced = bncli.intervene(network, {f"V{v}": f"s{code}" for v, code in settings.items()})
    joint = bncli.Engine(forced).joint(network.names)
    assert list(joint.values()) == pytest.approx(expected.ravel(), abs=1e-12)


@pytest.mark.parametrize("seed", range(40))
def test_conditional_samples_fit_the_posterior(seed):
    network, rows = naive.random_network(seed, most=6, states=3), 20_000
    evidence, likelihoods, _, table = question(network, seed)
    given, expected = {"evidence": evidence, "likelihoods": likelihoods}, table.ravel()
    if not expected.any():
        with pytest.raises(bncli.ImpossibleEvidence):
            bncli.sample(network, rows, **given)
        return
    cases = bncli.sample(network, rows, seed=seed, **given)
    cells = np.ravel_multi_index([cases[name].cat.codes for name in cases], network.cards)
    seen, expected = np.bincount(cells, minlength=len(expected)), rows * expected / expected.sum()
    assert not seen[expected == 0].any()
    pooled = np.where(expected < 5, expected.argmax(), np.arange(len(expected)))
    seen, expected = (np.bincount(pooled, counts) for counts in (seen, expected))
    if np.count_nonzero(expected) > 1:
        assert chisquare(seen[expected > 0], expected[expected > 0]).pvalue > 1e-4


def test_evidence_far_below_the_smallest_float():
    """Half of the findings favour each state by 10^600, so only the last one counts."""
    sharp, mild = [[0.999, 0.001], [0.001, 0.999]], [[0.8, 0.2], [0.2, 0.8]]
    network = naive.build([(), *[(0,)] * 401], [[0.5, 0.5], *[sharp] * 400, mild])
    evidence = {f"V{v}": f"s{int(v > 200)}" for v in range(1, 402)}
    engine = bncli.Engine(network)
    assert engine.joint("V0", evidence) == pytest.approx({("s0",): 0.2, ("s1",): 0.8})
    assert engine.map("V0", evidence) == {"V0": "s1"}
    weights = {"V0": {"s0": 4e300, "s1": 1e300}}
    assert engine.query(evidence, likelihoods=weights).marginals["V0"]["s0"] == pytest.approx(0.5)
    cases = bncli.sample(network, 4000, evidence=evidence)
    assert (cases["V0"] == "s1").mean() == pytest.approx(0.8, abs=0.02)


def test_map_is_neither_the_mpe_nor_the_likeliest_marginals():
    tables = [[0.4, 0.6], [[1, 0], [0.5, 0.5]]]
    engine = bncli.Engine(naive.build([(), (0,)], tables))
    assert engine.map("V0") == {"V0": "s1"}
    assert engine.query(targets="V0", mpe=True).mpe == {"V0": "s0"}
    assert engine.map(["V0", "V1"]) == {"V0": "s0", "V1": "s0"}


def test_a_tie_goes_to_the_earliest_state():
    assert bncli.Engine(ASIA).map("smoke") == {"smoke": "yes"}


@pytest.mark.parametrize("seed", range(10))
def test_alarm_equals_pyagrum(seed):
    alarm, random = bncli.read_network("alarm"), np.random.default_rng(seed)
    theirs = pyagrum.loadBN(str(bundled.locate("alarm", "networks")))
    case = bncli.sample(alarm, 1, seed=seed).iloc[0]
    *targets, soft, a, b, c = random.permutation(alarm.names)[:7].tolist()
    evidence = {name: case[name] for name in (a, b, c)}
    states = alarm.variables[alarm.names.index(soft)].states
    weights = dict(zip(states, random.random(len(states)).tolist(), strict=True))
    peer = pyagrum.LazyPropagation(theirs)
    peer.addJointTarget(set(targets))
    peer.setEvidence(evidence | {soft: list(weights.values())})
    table = peer.jointPosterior(set(targets))

    engine, likelihoods = bncli.Engine(alarm), {soft: weights}
    joint = engine.joint(targets, evidence, likelihoods=likelihoods)
    expected = {key: table[dict(zip(targets, key, strict=True))] for key in joint}
    assert joint == pytest.approx(expected, abs=1e-6)
    best = tuple(engine.map(targets, evidence, likelihoods=likelihoods).values())
    assert expected[best] == pytest.approx(max(expected.values()))
    answer = engine.query(evidence, likelihoods=likelihoods)
    peer = pyagrum.LazyPropagation(theirs)  # with a joint target, it drops evidence that is idle
    peer.setEvidence(evidence | {soft: list(weights.values())})
    assert answer.log_evidence == pytest.approx(math.log(peer.evidenceProbability()), abs=1e-5)
    for name in targets:
        marginal = list(answer.marginals[name].values())
        assert marginal == pytest.approx(peer.posterior(name).toarray(), abs=1e-6)


@pytest.mark.parametrize(("cause", "effect"), [("CO", "BP"), ("VENTLUNG", "SAO2"), ("HR", "TPR")])
def test_interventions_on_alarm_equal_pyagrum(cause, effect):
    theirs = pyagrum.CausalModel(pyagrum.loadBN(str(bundled.locate("alarm", "networks"))))
    table = pyagrum.causalImpact(theirs, on=effect, doing=cause)[1]
    forced = bncli.intervene(bncli.read_network("alarm"), {cause: "LOW"})
    for state, p in bncli.Engine(forced).query().marginals[effect].items():
        cell = {name: {cause: "LOW", effect: state}[name] for name in table.names}
        assert p == pytest.approx(table[cell], abs=1e-5)


def test_the_cost_is_known_before_anything_is_allocated():
    star = naive.build([(), *[(0,)] * 60], [[0.5, 0.5], *[[[0.9, 0.1], [0.2, 0.8]]] * 60])
    engine = bncli.Engine(star)
    with pytest.raises(bncli.TooLarge, match="1,152,921,504,606,846,976 joint states"):
        engine.joint(star.names[1:])
    with pytest.raises(bncli.TooLarge, match=r"tables of at least .* entries"):
        engine.map(star.names[1:])


@pytest.mark.parametrize(
    ("likelihoods", "message"),
    [
        ({"xray": {"yes": -1}}, "likelihood of 'xray': a weight is a finite number"),
        ({"xray": {"yes": math.nan}}, "not nan"),
        ({"xray": {"yes": "0.8"}}, "not '0.8'"),
        ({"xray": {"yes": 0}}, "some state needs a weight above 0"),
        ({"xray": {"Yes": 1}}, "did you mean 'yes'"),
        ({"xray": {"yes": 1, "yes ": 2}}, "'yes' has two weights"),
        ({"xray": [0.8, 0.2]}, "as a dict like {'yes': 0.8}"),
        ({"lung": {"yes": 1}}, "both a finding and a likelihood"),
        ({"either": {"no": 1}}, "probability zero to the evidence 'lung=yes', 'either=no'"),
    ],
)
def test_bad_likelihoods_get_one_message(likelihoods, message):
    with pytest.raises(bncli.InputError, match=message):
        bncli.Engine(ASIA).query({"lung": "yes"}, likelihoods=likelihoods)


def test_likelihoods_leave_the_engine_as_it_was():
    engine = bncli.Engine(ASIA)
    before = engine.query()
    assert engine.query(likelihoods={"xray": {"yes": 1}}) != before == engine.query()
