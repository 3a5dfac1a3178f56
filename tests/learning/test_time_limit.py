"""Time limits, on a clock that moves only when it is read or when EM passes over rows."""

import json
import math
from itertools import combinations
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest

import bncli
from bncli.graph.atoms import search_size
from bncli.graph.dag import arcs_of
from bncli.inference.expectation import Expectation
from bncli.inference.propagator import log_probabilities
from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from bncli.learning.prepare import prepare
from bncli.learning.search.forest import search_forest
from bncli.model.sampling import hide
from tests.scoring import naive


class Clock:
    now, tick = 0.0, 1e-5

    def monotonic(self):
        self.now += self.tick
        return self.now

    perf_counter = monotonic


@pytest.fixture
def clock(monkeypatch):
    """A pass of EM over 10,000 rows takes one second."""
    clock = Clock()
    monkeypatch.setattr("bncli.native.clock.time", clock)
    monkeypatch.setattr("bncli.native.clock._preparing_seconds", 0.0)

    def charged(method):
        def call(self, *arguments):
            clock.now += self._codes.shape[1] / 10_000
            return method(self, *arguments)

        return call

    for name in ("counts", "log_evidence", "draw"):
        monkeypatch.setattr(Expectation, name, charged(getattr(Expectation, name)))
    return clock


def table(columns, rows, blank=0.0):
    rng = np.random.default_rng(0)
    data = naive.local_data(rng, rng.integers(2, 5, columns).tolist(), rows, reach=4)
    return hide(data, blank, 0) if blank else data


class Forest(NamedTuple):
    parents: tuple
    timed_out: bool


def forest_of(data, **settings):
    problem = prepare(data, parse_options(settings))
    return Forest(search_forest(problem).parents, problem.deadline.timed_out)


@pytest.mark.parametrize("blank", [0.0, 0.3])
@pytest.mark.parametrize("score", ["ll", "bdeu", "aic"])
def test_the_forest_is_the_best_one(score, blank):
    data, graph = table(12, 300, blank), nx.Graph()
    for a, b in combinations(range(12), 2):
        both = data.take_rows((data.codes[[a, b]] >= 0).all(0))
        gain = naive.family_score(both, b, (a,), score) - naive.family_score(both, b, (), score)
        graph.add_edge(a, b, weight=max(gain, 0))
    found = forest_of(data, score=score)
    assert not found.timed_out
    assert max(map(len, found.parents)) == 1
    gained = sum(graph.edges[arc]["weight"] for arc in arcs_of(found.parents))
    assert gained == pytest.approx(nx.maximum_spanning_tree(graph).size("weight"))


def test_the_forest_keeps_every_constraint():
    data = table(12, 1000)
    late, early = [f"V{v}" for v in range(4)], [f"V{v}" for v in range(4, 12)]
    arcs = arcs_of(forest_of(data, tiers=[early, late]).parents)
    assert len(arcs) >= 10
    assert not any(a < 4 <= b for a, b in arcs)
    required = forest_of(data, require=[("V0", "V9"), ("V5", "V9")]).parents
    assert required[9] == (0, 5)
    assert nx.is_forest(nx.Graph(arcs_of(required)))
    assert not any(forest_of(data, max_parents=0).parents)
    narrow = arcs_of(forest_of(data, max_family_size=8).parents)
    assert max(data.cards[a] * data.cards[b] for a, b in narrow) <= 8
    budget = sum(data.cards) + 25
    within = forest_of(data, max_size=budget).parents
    assert sum(data.cards) < search_size(within, data.cards) <= budget


def test_without_time_for_all_pairs_the_forest_joins_near_columns(clock):
    data, clock.tick = table(300, 500), 0.001
    found = forest_of(data, time_limit=0.15)
    assert found.timed_out
    assert sum(abs(a - b) <= 4 for a, b in arcs_of(found.parents)) > 250


@pytest.mark.parametrize("settings", [{}, {"score": "bic"}, {"max_size": 700}], ids=str)
def test_a_search_that_is_cut_short_is_no_worse_than_a_forest(clock, settings):
    data = table(60, 1000)
    learn(data, parse_options(settings | {"time_limit": 0.001}))  # loading kernels reads the clock
    clock.tick = 0.01
    learned = learn(data, parse_options(settings | {"time_limit": 0.8}))
    assert learned.learned.get("timed_out")
    assert len(learned.arcs) >= 55
    assert learned.jt_size <= settings.get("max_size", math.inf)


@pytest.mark.parametrize("blank", [0.0, 0.3])
def test_a_limit_that_never_cuts_in_changes_nothing(clock, blank):
    data = table(10, 500, blank)
    free, limited = (learn(data, parse_options({"time_limit": limit})) for limit in (None, 1e6))
    assert not limited.learned.get("timed_out")
    assert (limited.parents, limited.learned["ll"]) == (free.parents, free.learned["ll"])


@pytest.mark.parametrize(("limit", "least_arcs"), [(0.5, 0), (2.5, 9), (20, 10), (75, 10)])
def test_em_ends_in_time_with_the_best_that_it_can_fit(clock, limit, least_arcs):
    data = table(10, 20_000, 0.4)
    learned = learn(data, parse_options({"score": "bic", "time_limit": limit, "pseudo_count": 0}))
    assert clock.now <= 1.1 * limit
    assert learned.learned.get("timed_out")
    assert len(learned.arcs) >= least_arcs
    assert learned.learned["ll"] == pytest.approx(log_probabilities(learned, data.codes).sum())


@pytest.mark.parametrize("flags", ["", "--tables loglinear", "--target lung"])
def test_the_command_and_the_model_say_when_the_limit_cut_in(cli, flags):
    cli("sample", "asia", "-n", 500, "-o", "asia.csv")
    for limit, cut in [(1e-9, True), (1e6, False)]:
        result = cli(*f"learn asia.csv {flags} --time-limit {limit} -o model.json --json".split())
        assert (result.status, json.loads(result.out)["timed_out"]) == (0, cut)
        assert result.err.count("--time-limit cut the") == cut
        assert bncli.read_network("model.json").learned.get("timed_out", False) == cut


@pytest.mark.parametrize("limit", [8, 30])
def test_a_hidden_variable_with_blanks_keeps_to_the_limit(clock, monkeypatch, limit):
    """Here a pass takes as many times longer as there are hidden states."""
    counts = Expectation.counts

    def slower(self, tables):
        clock.now += (len(tables) > 10) * len(tables[-1]) * self._codes.shape[1] / 10_000
        return counts(self, tables)

    monkeypatch.setattr(Expectation, "counts", slower)
    learned = learn(table(10, 5000, 0.4), parse_options({"hidden": 64, "time_limit": limit}))
    assert clock.now <= 1.1 * limit + 0.5
    assert learned.learned["timed_out"] and learned.cards[-1] < 64


def test_a_short_limit_quotes_no_unfinished_candidate_and_blames_no_few_blanks(cli, clock):
    rows = bncli.sample(bncli.read_network("alarm"), 3000, seed=0)
    rows.iloc[:5, 0] = None
    rows.to_csv("d.csv", index=False)
    clock.tick = 0.02
    outcomes = [
        cli(*f"learn d.csv --best-fit --time-limit {limit} -o m.json".split())
        for limit in (0.5, 300)
    ]
    assert "leaves no time to choose" in outcomes[0].err and "Held-out fit" in outcomes[1].out
    assert "--time-limit cut the learning short" in outcomes[0].err
    for status, out, err in outcomes:
        assert status == 0 and "plain BIC" not in out and "with blanks" not in err
