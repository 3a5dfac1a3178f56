import itertools
import math

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import bncli
from bncli.learning.budgets import sweep as sweeps
from bncli.learning.budgets.frontier import Point, budgets, has_levelled_off, knee_of, undominated

MOVES = 4000


@pytest.fixture(scope="module")
def asia():
    gold = bncli.read_network("asia")
    return bncli.sample(gold, 3000, seed=1), bncli.sample(gold, 500, seed=2)


def points(*sizes_and_fits):
    return [Point(size, None, size, fit) for size, fit in sizes_and_fits]


def plain_tree_size(model):
    """Eliminate the moral graph in the model's order, and add up the maximal cliques."""
    near = {v: set() for v in range(len(model.variables))}
    for child, parents in enumerate(model.parents):
        for a, b in itertools.permutations((child, *parents), 2):
            near[a].add(b)
    cliques = []
    for v in model.order:
        others = near.pop(v)
        cliques.append(others | {v})
        for u in others:
            near[u] = (near[u] | others) - {u, v}
    maximal = [clique for clique in cliques if not any(clique < other for other in cliques)]
    return sum(math.prod(model.cards[v] for v in clique) for clique in maximal)


def plain_test_ll(model, frame):
    total = 0.0
    for case in frame.to_dict("records"):
        codes = [variable.states.index(case[variable.name]) for variable in model.variables]
        for v, table in enumerate(model.tables):
            total += math.log(table[tuple(codes[u] for u in (*model.parents[v], v))])
    return total / len(frame)


@pytest.mark.parametrize(("smallest", "largest"), [(1, 9), (16, 16), (105, 10**7), (999, 1000)])
def test_budgets_rise_from_end_to_end(smallest, largest):
    ladder = budgets(smallest, largest)
    assert (ladder[0], ladder[-1]) == (smallest, largest)
    assert all(a < b <= 2 * a for a, b in itertools.pairwise(ladder))


def test_dominated_points_are_dropped():
    found = points((10, -9), (40, -5), (20, -6), (20, -7), (30, -6), (80, -5.5), (160, -4))
    assert undominated(found) == points((10, -9), (20, -6), (40, -5), (160, -4))


def test_the_knee_is_where_the_curve_bends_on_a_log_axis():
    assert knee_of(points((10, -20), (100, -11), (1000, -10.5), (10**5, -10))) == 1
    assert knee_of(points((10, -20), (100, -17), (1000, -10.5), (10**5, -10))) == 2
    assert knee_of(points((10, -20), (100, -19), (1000, -10))) == 2  # still getting steeper
    assert knee_of(points((10, -20))) == 0


def test_the_sweep_ends_only_after_a_fourfold_budget_has_bought_nothing():
    rising = points((10, -20), (20, -10), (40, -9.999))
    assert not has_levelled_off(rising)
    assert has_levelled_off(rising + points((80, -10.5)))
    assert not has_levelled_off(rising + points((80, -9.9)))


def test_the_command_writes_models_that_bear_out_its_table(cli, asia):
    train, test = asia
    train.to_csv("train.csv", index=False)
    test[test.columns[::-1]].assign(extra=1).to_csv("test.csv", index=False)
    outcome = cli("frontier", "train.csv", "--test", "test.csv", "--iterations", MOVES, "-o", "a/b")
    assert (outcome.status, outcome.err) == (0, "")
    table = pd.read_csv("a/b/frontier.csv")
    assert len(table) >= 3
    assert table["jt_size"][0] == 16
    assert (table[["jt_size", "test_ll"]].diff()[1:] > 0).all(axis=None)
    for row in table.itertuples():
        model = bncli.read_network(f"a/b/{row.model}")
        assert plain_tree_size(model) == row.jt_size <= row.max_size
        assert plain_test_ll(model, test) == pytest.approx(row.test_ll)
        assert row.us_per_case > 0
    assert table["test_ll"].max() > plain_test_ll(bncli.read_network("asia"), test) - 0.02
    assert f"a/b/{table['model'][table['knee']].item()}  <- knee" in outcome.out
    with Image.open("a/b/frontier.png") as image:
        assert len(image.getcolors()) > 10


def test_each_budget_starts_from_the_last_with_the_same_cache(asia, monkeypatch):
    calls, run = [], sweeps.search_anneal

    def recorded(problem, space):
        calls.append((space, problem.start, run(problem, space)))
        return calls[-1][2]

    monkeypatch.setattr(sweeps, "search_anneal", recorded)
    bncli.frontier(asia[0], iterations=MOVES)
    assert len(calls) > 3
    for (space, _, found), (next_space, start, _) in itertools.pairwise(calls):
        assert next_space is space
        assert start.parents == found.parents


def test_the_same_seed_gives_the_same_frontier_from_four_fifths_of_the_rows(asia):
    first, second = (bncli.frontier(asia[0], iterations=MOVES, seed=3) for _ in range(2))
    columns = ["max_size", "jt_size", "bic", "test_ll", "knee"]
    assert first[columns].equals(second[columns])
    assert first["model"][0].learned["rows"] == 2400


def test_constraints_constants_and_blanks(asia):
    data = asia[0].head(600).mask(np.random.default_rng(0).random((600, 8)) < 0.1)
    data.insert(2, "site", "x")
    a, b, c, d = asia[0].columns[[0, 1, 2, 7]]
    require = [(a, d), (b, d), (c, d)]
    table = bncli.frontier(data, iterations=500, max_size=50, require=require, forbid=[(a, b)])
    assert table["max_size"][0] == 16 + 4 * 2 + 1
    assert len(table) > 1
    for row in table.itertuples():
        assert set(require) <= set(row.model.arcs)
        assert (a, b) not in row.model.arcs
        assert plain_tree_size(row.model) == row.jt_size <= row.max_size <= 50


def test_a_flat_start_does_not_end_the_sweep_while_arcs_are_too_dear():
    labels = [f"s{i}" for i in range(20)] * 100
    table = bncli.frontier(pd.DataFrame({"a": labels, "b": labels}), iterations=MOVES)
    assert table[["jt_size", "arcs"]].to_numpy().tolist() == [[40, 0], [400, 1]]


def test_one_variable_has_a_frontier_of_one_point(tmp_path):
    table = bncli.frontier(pd.DataFrame({"a": list("xyxyxyxyxy")}), output=tmp_path)
    assert table[["jt_size", "knee"]].to_numpy().tolist() == [[2, True]]


def test_states_come_from_both_tables_and_bins_from_the_training_one():
    train = pd.DataFrame({"x": np.linspace(0.01, 1, 100), "colour": ["red", "blue"] * 50})
    test = pd.DataFrame({"x": np.linspace(50.5, 60, 100), "colour": "green"})
    x, colour = bncli.frontier(train, test, bins=2, iterations=100)["model"][0].variables
    assert x.edges == pytest.approx([0.5], abs=0.02)
    assert set(colour.states) == {"red", "blue", "green"}


def test_ctrl_c_keeps_the_points_so_far(cli, asia, monkeypatch):
    run = sweeps.search_anneal

    def interrupted_late(problem, space):
        if problem.constraints.max_size > 24:
            raise KeyboardInterrupt
        return run(problem, space)

    monkeypatch.setattr(sweeps, "search_anneal", interrupted_late)
    asia[0].to_csv("data.csv", index=False)
    outcome = cli("frontier", "data.csv", "--iterations", MOVES, "-o", "out")
    assert (outcome.status, "interrupted" in outcome.err) == (130, True)
    assert pd.read_csv("out/frontier.csv")["max_size"].tolist() == [16, 24]


def test_a_sweep_that_runs_out_of_time_says_so(asia, monkeypatch, caplog):
    searches = []
    monkeypatch.setattr(sweeps, "search_anneal", lambda p, space: searches.append(p) or p.start)
    monkeypatch.setattr("bncli.learning.deadline.work_clock", lambda: 0.4 * len(searches))
    table = bncli.frontier(asia[0], time_limit=0.7)
    assert table["max_size"].max() <= 24
    assert "time ran out at a budget of 24" in caplog.text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-size", 15], "needs 16 entries"),
        (["--test", "narrow.csv"], "narrow.csv: the held-out data lack the columns"),
        (["--test", "absent.csv"], "absent.csv"),
        (["--pseudo-count", 0], "--pseudo-count must be above 0"),
        (["--time-limit", 1, "--iterations", 5], "not both"),
    ],
)
def test_refusals_leave_nothing_behind(cli, asia, tmp_path, flags, message):
    asia[0].to_csv("data.csv", index=False)
    asia[1].iloc[:, 1:].to_csv("narrow.csv", index=False)
    outcome = cli("frontier", "data.csv", *flags, "-o", "out")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert not (tmp_path / "out").exists()


def test_too_few_rows_to_hold_out():
    with pytest.raises(bncli.InputError, match="too few rows"):
        bncli.frontier(pd.DataFrame({"a": list("xyx"), "b": list("xyy")}))
