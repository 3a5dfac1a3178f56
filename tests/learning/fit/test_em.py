import math

import numpy as np
import pytest

import bncli
from bncli.inference.propagator import log_probabilities
from bncli.learning.options.declarations import SEARCHES
from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from bncli.learning.search import structural_em as learning
from bncli.model.dataset import Dataset
from bncli.model.sampling import forward_sample, hide
from tests.inference import naive

NOISY = [[0.9, 0.1], [0.2, 0.8]]
CHAIN = naive.build([(), (0,), (), (1,), (3,)], [[0.4, 0.6], NOISY, [1.0], NOISY, NOISY])


def blanked(network, rows, share, seed=0):
    return hide(forward_sample(network, rows, seed), share, seed)


def run(data, given=None, **settings):
    return learn(data, parse_options(settings), structure=given)


def skeleton(network):
    return {frozenset(arc) for arc in network.arcs}


@pytest.mark.parametrize("seed", range(10))
def test_the_tables_are_a_fixed_point_of_em_by_enumeration(seed):
    gold = naive.random_network(seed, most=5, states=3)
    data = blanked(gold, 200, 0.3, seed)
    network = run(data, gold)
    tables = [naive.joint(network, case) for case in data.codes.T]
    expected = sum(table / table.sum() for table in tables)
    for v, others in enumerate(gold.parents):
        counts = naive.margin(expected, (*others, v)) + 1
        assert network.tables[v] == pytest.approx(counts / counts.sum(-1, keepdims=True), abs=2e-3)


def test_the_reported_scores_are_those_of_the_observed_cells():
    data = blanked(CHAIN, 300, 0.3)
    learned = run(data, CHAIN, pseudo_count=0)
    ll = naive.marginals(learned, data.codes)[1].sum()
    assert learned.learned["ll"] == pytest.approx(ll, rel=1e-9)
    assert learned.learned["bic"] == pytest.approx(ll - 7 * math.log(300) / 2, rel=1e-9)


def test_values_missing_at_random_leave_no_bias():
    """V0 is mostly blank where V1 is 1, which biases any count of the complete rows."""
    codes = forward_sample(CHAIN, 20_000, 0).codes
    codes[0, (codes[1] == 1) & (np.arange(20_000) % 5 > 0)] = -1
    network = run(Dataset(CHAIN.variables, codes), CHAIN)
    assert network.tables[0] == pytest.approx([0.4, 0.6], abs=0.02)


def test_a_weight_counts_as_copies_of_a_row_with_blanks():
    data, weights = blanked(CHAIN, 400, 0.3), np.arange(400) % 4
    weighted = run(Dataset(data.variables, data.codes, weights.astype(float)), CHAIN)
    copied = run(data.take_rows(np.arange(400).repeat(weights)), CHAIN)
    assert weighted.learned["bic"] == pytest.approx(copied.learned["bic"])
    for ours, theirs in zip(weighted.tables, copied.tables, strict=True):
        assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("search", sorted(SEARCHES.keys() - {"tan", "naive-bayes"}))
def test_every_search_finds_a_chain_with_a_blank_in_every_row(search, caplog):
    codes = forward_sample(CHAIN, 3000, 0).codes
    codes[np.arange(3000) % 5, np.arange(3000)] = -1
    score = "bic" if SEARCHES[search].scores else None  # under JTC, closing a triangle is free
    network = run(Dataset(CHAIN.variables, codes), search=search, score=score)
    assert skeleton(network) == skeleton(CHAIN)
    assert abs(naive.joint(network) - naive.joint(CHAIN)).max() < 0.02
    assert "2,400 cells are missing, in 2,400 of the 3,000 rows" in caplog.text  # V2 is constant


@pytest.mark.parametrize("search", ["tan", "naive-bayes"])
def test_classifiers_take_blanks_in_the_class_too(search):
    network = run(blanked(CHAIN, 3000, 0.2), search=search, class_variable="V1")
    assert naive.margin(naive.joint(network), [0, 1]) == pytest.approx(
        naive.margin(naive.joint(CHAIN), [0, 1]), abs=0.02
    )


@pytest.mark.parametrize("score", ["jtc", "bic", "aic", "bdeu"])
def test_every_score_takes_blanks(score):
    assert skeleton(run(blanked(CHAIN, 2000, 0.2), score=score)) >= skeleton(CHAIN)


@pytest.mark.parametrize("search", ["greedy", "anneal", "ges"])
def test_a_size_budget_holds(search):
    network = run(blanked(CHAIN, 2000, 0.2), search=search, score="bic", max_size=12)
    assert network.jt_size <= 12  # the chain itself needs 13
    assert len(network.arcs) >= 2


def test_arc_constraints_hold():
    forbid = [("V0", "V1"), ("V1", "V0")]
    network = run(blanked(CHAIN, 1000, 0.2), require=[("V4", "V0")], forbid=forbid)
    assert ("V4", "V0") in network.arcs
    assert not set(forbid) & set(network.arcs)


def test_a_spent_time_limit_still_gives_fitted_tables():
    network = run(blanked(CHAIN, 2000, 0.2), time_limit=1e-9)
    assert network.arcs == []
    assert network.tables[0] == pytest.approx([0.4, 0.6], abs=0.04)


def test_ctrl_c_leaves_annealing_its_best_model_so_far(monkeypatch):
    searches, search = [], learning.search

    def interrupt_the_second(problem):
        searches.append(problem)
        if len(searches) > 1:
            raise KeyboardInterrupt
        return search(problem)

    monkeypatch.setattr(learning, "search", interrupt_the_second)
    learned = run(blanked(CHAIN, 2000, 0.2), search="anneal")
    assert learned.learned.get("interrupted")
    assert skeleton(learned) >= skeleton(CHAIN)
    with pytest.raises(KeyboardInterrupt):
        run(blanked(CHAIN, 2000, 0.2))


def test_the_model_does_not_depend_on_threads(monkeypatch):
    data, found = blanked(bncli.read_network("asia"), 20_000, 0.3), []
    for threads in ("1", "3"):
        monkeypatch.setenv("BNCLI_THREADS", threads)
        network = run(data)
        found.append((network.parents, [table.tolist() for table in network.tables]))
    assert found[0] == found[1]


def test_the_completions_do_not_lock_in_an_early_structure(corpus):
    """Drawing only from the current model stalls 0.1 nats short on Child."""
    child = bncli.read_network(corpus / "networks/child.bif")
    train, test = forward_sample(child, 10_000, 0), forward_sample(child, 10_000, 1)
    full, blank = (
        log_probabilities(run(data, score="bic"), test.codes).mean()
        for data in (train, hide(train, 0.2, 0))
    )
    assert blank >= full - 0.04


@pytest.mark.parametrize("score", ["jtc", "bic"])
def test_a_fifth_of_alarm_blank_costs_under_two_percent(score):
    alarm = bncli.read_network("alarm")
    train, test = forward_sample(alarm, 10_000, 0), forward_sample(alarm, 10_000, 1)
    full, blank = (
        log_probabilities(run(data, score=score), test.codes).mean()
        for data in (train, hide(train, 0.2, 0))
    )
    assert blank >= 1.02 * full
