import json
from collections import Counter
from itertools import combinations

import networkx
import numpy as np
import pytest
from pygraphviz import AGraph

import bncli
from bncli.learning.options.declarations import SEARCHES
from bncli.learning.strategies.bootstrap import processes
from bncli.learning.strategies.bootstrap.resamples import Resampler
from bncli.model.dataset import Dataset
from tests.inference import naive

NOISY = [[0.9, 0.1], [0.2, 0.8]]
CHAIN = bncli.sample(naive.build([(), (0,), (1,)], [[0.5, 0.5], NOISY, NOISY]), 2000)
ASIA = bncli.sample(bncli.read_network("asia"), 300, seed=1)


def strengths(model):
    """(joined, this way) for each pair, in both orders."""
    rows = model.learned["strength"]
    return {(a, b): (j, d) for a, b, j, d in rows} | {(b, a): (j, 1 - d) for a, b, j, d in rows}


def test_strengths_equal_a_count_over_every_equivalent_graph():
    resamples, joined, ahead = 12, Counter(), Counter()
    for number in range(resamples):
        random = np.random.default_rng([5, number])
        rows, columns = random.integers(len(ASIA), size=len(ASIA)), random.permutation(8)
        found = bncli.learn(ASIA.iloc[rows, columns], score="bic")
        members = [set(arcs) for arcs in equivalent_graphs(found.arcs)]
        for a, b in found.arcs:
            share = 1 if all((a, b) in arcs for arcs in members) else 0.5
            joined.update([(a, b), (b, a)])
            ahead.update({(a, b): share, (b, a): 1 - share})
    model = bncli.learn(ASIA, score="bic", bootstrap=resamples, seed=5)
    expected = {pair: pytest.approx((n / resamples, ahead[pair] / n)) for pair, n in joined.items()}
    assert strengths(model) == expected
    majority = {frozenset(pair) for pair, n in joined.items() if 2 * n > resamples}
    assert set(map(frozenset, model.arcs)) == majority
    fitted = bncli.learn(ASIA, structure=model)
    assert all(map(np.array_equal, model.tables, fitted.tables))


def equivalent_graphs(arcs):
    def colliders(graph):
        apart = [(a, c, b) for (a, b), (c, d) in combinations(graph, 2) if b == d]
        return {(frozenset((a, c)), b) for a, c, b in apart if not {(a, c), (c, a)} & set(graph)}

    for flips in np.ndindex(*[2] * len(arcs)):
        graph = [arc[::-1] if flip else arc for arc, flip in zip(arcs, flips, strict=True)]
        acyclic = networkx.is_directed_acyclic_graph(networkx.DiGraph(graph))
        if colliders(graph) == colliders(arcs) and acyclic:
            yield graph


@pytest.mark.parametrize(
    ("settings", "directions"),
    [
        ({}, (0.5, 0.5)),
        ({"tiers": [["V2"], ["V0", "V1"]]}, (0, 0)),  # V0 -> V1 would then be a collider
        ({"require": [("V1", "V2")]}, (0.5, 1)),
        ({"forbid": [("V1", "V2")], "search": "order"}, (0, 0)),
        ({"search": "naive-bayes", "class_variable": "V1"}, (0, 1)),
    ],
)
def test_only_a_tie_counts_half(settings, directions):
    settings = {"search": "anneal", "iterations": 2000} | settings
    if settings["search"] != "anneal":
        del settings["iterations"]
    found = strengths(bncli.learn(CHAIN, bootstrap=4, **settings))
    assert (found["V0", "V1"], found["V1", "V2"]) == tuple((1, share) for share in directions)


@pytest.mark.parametrize("blanks", [0, 0.05])
@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_takes_it_with_blanks_and_constants(search, blanks, caplog):
    own = {"anneal": {"iterations": 2000}, "tan": {"class_variable": "V1"}}
    own["naive-bayes"] = own["tan"]
    data = CHAIN.mask(np.random.default_rng(0).random(CHAIN.shape) < blanks)
    data.insert(0, "constant", "x")
    found = strengths(bncli.learn(data, search=search, bootstrap=2, **own.get(search, {})))
    assert found["V0", "V1"][0] == found["V1", "V2"][0] == 1
    assert caplog.text.count("by EM") == (blanks > 0)


def test_the_order_of_the_columns_decides_nothing():
    """Greedy search finds this collider only if a tie points its first arc the right way."""
    effect = [[[0.9, 0.1], [0.5, 0.5]], [[0.3, 0.7], [0.05, 0.95]]]
    data = bncli.sample(naive.build([(), (), (0, 1)], [[0.5, 0.5], [0.5, 0.5], effect]), 2000)
    orders = data, data.iloc[:, ::-1]
    assert len({len(bncli.learn(table, score="bic").arcs) for table in orders}) == 2
    first, second = (strengths(bncli.learn(table, score="bic", bootstrap=200)) for table in orders)
    assert first["V0", "V2"] == pytest.approx(second["V0", "V2"], abs=0.1)


def test_whole_weights_are_cases_and_other_weights_stay_with_their_rows():
    variables, random = [bncli.Variable("v", ("a", "b", "c"))], np.random.default_rng(0)

    def first_weights(weights):
        task = Resampler(Dataset(variables, [[0, 1, 2]], np.array(weights)), None, None)
        resamples = [task.rows(random) for _ in range(1000)]
        return np.array([data.weights[data.codes[0] == 0].sum() for data in resamples])

    counts = first_weights([300.0, 100.0, 0.0])
    assert (counts.mean(), counts.var()) == pytest.approx((300, 75), rel=0.15)
    assert set(first_weights([2.5, 100.0, 0.0])) == {0, 2.5, 5}


def test_a_seed_gives_one_result_on_any_number_of_cores(monkeypatch):
    def learned(threads, seed):
        monkeypatch.setenv("BNCLI_THREADS", threads)
        model = bncli.learn(ASIA, search="anneal", iterations=3000, bootstrap=60, seed=seed)
        return model.arcs, model.learned

    monkeypatch.setattr(processes, "_WORTH_A_PROCESS", 1e-9)
    assert learned("1", 0) == learned("2", 0) != learned("1", 1)


@pytest.mark.parametrize("stop", ["Ctrl-C", "time_limit="])
def test_a_run_that_is_cut_short_says_so(stop, caplog):
    def progress(done, total, text):
        if done == 3 and stop == "Ctrl-C":
            raise KeyboardInterrupt

    limit = {"time_limit": 1e-9} if stop != "Ctrl-C" else {}
    model = bncli.learn(CHAIN, bootstrap=50, progress=progress, **limit)
    done = 1 if limit else 3
    assert model.learned["resamples"] == done
    assert f"rest on {done} of 50 resamples, cut short by {stop}" in caplog.text


def test_the_command_and_the_drawing(cli):
    CHAIN.to_csv("chain.csv", index=False)
    arguments = "learn", "chain.csv", "--score", "bic", "--bootstrap", 10, "-o", "m.json"
    assert "  V0 -> V1  100.0%     50.0%" in cli(*arguments).out.splitlines()
    expected = [["V0", "V1", 1, 0.5], ["V1", "V2", 1, 0.5]]
    assert json.loads(cli(*arguments, "--json").out)["strength"][:2] == expected
    cli("draw", "m.json", "-o", "m.dot")
    drawn = AGraph("m.dot")
    assert {edge.attr["label"].strip() for edge in drawn.edges()} == {"100% / 50%"}
    refused = cli("learn", "chain.csv", "--bootstrap", 10, "--structure", "m.json", "-o", "n.json")
    assert "cannot honour --bootstrap" in refused.err
