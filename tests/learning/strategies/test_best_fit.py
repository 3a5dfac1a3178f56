import json

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli import bundled
from bncli.evaluation.likelihood import held_out_ll
from bncli.graph.junction_tree import tree_from_order
from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from bncli.tables.encoding.encode import encode
from tests.inference.naive import build, with_hidden_parent

MOVES = 3000


@pytest.fixture(scope="module")
def planted():
    """A mixture of four independent components, with training and test rows."""
    independent = build([()] * 14, [np.full(r, 1 / r) for r in [2, 3] * 7])
    truth = with_hidden_parent(independent, 4, 0, concentration=0.6)
    return truth, bncli.sample(truth, 3000, seed=1), bncli.sample(truth, 10_000, seed=2)


@pytest.fixture(scope="module")
def fitted(planted):
    return bncli.learn(planted[1], max_size=600, best_fit=True, iterations=MOVES)


def ll(model, data):
    return bncli.evaluate(model, data)["ll"]


def test_a_planted_mixture_is_fitted_to_its_true_likelihood(planted, fitted):
    truth, train, test = planted
    assert fitted.hidden == ("hidden",) and fitted.jt_size <= 600
    assert ll(truth, test) - 0.05 < ll(fitted, test) < ll(truth, test) + 0.01
    assert ll(fitted, test) > ll(bncli.learn(train, max_size=600, iterations=MOVES), test) + 0.1
    assert fitted.learned["ll"] == pytest.approx(ll(fitted, train) * len(train))


@pytest.mark.parametrize("tables", ["counts", "loglinear"])
@pytest.mark.parametrize("blanks", [0, 0.2])
def test_a_hidden_variable_alone_finds_it_too(planted, tables, blanks):
    truth, train, test = planted
    train = train.mask(np.random.default_rng(0).random(train.shape) < blanks)
    model = bncli.learn(train, structure=[], hidden=6, tables=tables)
    assert model.cards[-1] == 6 and len(model.arcs) == 14
    assert ll(model, test) > ll(truth, test) - 0.06


def test_the_model_says_what_was_chosen_and_why(fitted):
    chosen = fitted.learned["best_fit"]
    assert chosen["hidden"] == fitted.cards[-1]
    assert chosen["valid_ll"] == max(each["valid_ll"] for each in chosen["candidates"])
    assert {"lambda": 0.5, "tables": "counts", "hidden": 1}.items() <= chosen["candidates"][
        0
    ].items()


def test_where_plain_bic_wins_the_model_is_that_of_a_plain_learn():
    data = bncli.sample(bncli.read_network("asia"), 500, seed=0)
    plain = bncli.learn(data, max_size=40, iterations=MOVES)
    best = bncli.learn(data, max_size=40, iterations=MOVES, best_fit=True, lam=0.5, tables="counts")
    assert best.arcs == plain.arcs
    assert all(map(np.array_equal, best.tables, plain.tables))


def test_a_seed_gives_one_model_on_any_number_of_cores(planted, fitted, monkeypatch):
    monkeypatch.setattr("bncli.learning.fit.loglinear.estimator._CELLS_WORTH_A_THREAD", 0)
    for threads in ("1", "5"):
        monkeypatch.setenv("BNCLI_THREADS", threads)
        again = bncli.learn(planted[1], max_size=600, best_fit=True, iterations=MOVES)
        assert again.arcs == fitted.arcs and all(map(np.array_equal, again.tables, fitted.tables))


def awkward_table(rng):
    """Clustered rows, with a constant, a measurement, blanks, weights and a column "hidden"."""
    rows = int(rng.choice([12, 400]))
    cluster = rng.integers(4, size=rows)
    noisy = {
        name: np.where(rng.random(rows) < 0.7, cluster, rng.integers(4, size=rows))
        for name in "abcd"
    }
    table = pd.DataFrame(
        {name: [f"s{k % (2 + i)}" for k in noisy[name]] for i, name in enumerate("abc")}
    )
    table = table.assign(
        hidden=np.where(noisy["d"] > 1, "x", "y"), x=cluster + rng.normal(size=rows)
    )
    table = table.mask(rng.random(table.shape) < rng.choice([0, 0.1]))
    return table.assign(constant="same", w=rng.choice([0, 0.5, 1, 4], rows))


@pytest.mark.parametrize("seed", range(24))
def test_no_budget_or_constraint_is_ever_broken(seed):
    rng = np.random.default_rng(seed)
    limits = {
        "max_size": int(rng.choice([45, 80, 300, 5000])),
        "max_parents": int(rng.choice([2, 3, 9])),
        "max_family_size": int(rng.choice([16, 60, 10_000])),
    }
    how = [{"best_fit": True}, {"best_fit": True, "hidden": 2}, {"hidden": 2}][seed % 3]
    model = bncli.learn(
        awkward_table(rng),
        bins=4,
        weights="w",
        require=[("a", "b")],
        forbid=[("c", "x"), ("x", "c")],
        tiers=[["a", "b"], ["c"]],
        iterations=500,
        seed=seed,
        **limits | how,
    )
    assert tree_from_order(model.parents, model.cards, model.order).size <= limits["max_size"]
    assert max(map(len, model.parents)) <= limits["max_parents"]
    assert max(table.size for table in model.tables) <= limits["max_family_size"]
    assert ("a", "b") in model.arcs
    assert set(model.arcs).isdisjoint({("c", "x"), ("x", "c"), ("c", "a"), ("c", "b")})
    assert model.hidden in {("hidden_",), ()} and (model.hidden or "hidden" not in how)


def test_a_row_of_weight_three_counts_as_three_rows(planted):
    rows = planted[1].head(200)
    how = {"structure": [("V0", "V1"), ("V2", "V1")], "tables": "loglinear"}
    weighted = bncli.learn(rows.assign(w=3), weights="w", **how)
    for table, same in zip(
        weighted.tables, bncli.learn(pd.concat([rows] * 3), **how).tables, strict=True
    ):
        np.testing.assert_allclose(table, same, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_weights_that_sum_to_one_may_all_round_to_nothing(planted, seed):
    data = planted[1].head(256).assign(w=1 / 256)
    settings = {"max_size": 600, "best_fit": True, "hidden": 3, "iterations": 500, "seed": seed}
    assert np.isfinite(ll(bncli.learn(data, weights="w", **settings), planted[2]))


def test_neighbouring_bins_are_taken_to_be_alike():
    rng = np.random.default_rng(0)
    x = rng.normal(size=5300)
    table = pd.DataFrame({"x": x, "y": x + rng.normal(size=5300)})
    train, test, how = table.head(300), table.tail(5000), {"structure": [("x", "y")]}
    ordered = bncli.learn(train, bins=12, tables="loglinear", **how)

    def as_words(rows):
        return pd.DataFrame(
            {v.name: np.searchsorted(v.edges, rows[v.name]) for v in ordered.variables}
        )

    unordered = bncli.learn(as_words(train), tables="loglinear", **how)
    assert ll(ordered, test) > ll(unordered, as_words(test)) + 0.05


@pytest.mark.parametrize("columns", [["constant"], ["a"], ["a", "constant"]])
@pytest.mark.parametrize("how", [{"best_fit": True}, {"hidden": 2, "tables": "loglinear"}])
def test_a_table_with_nothing_to_relate(columns, how):
    table = pd.DataFrame({"a": ["x", "y", "x", "x"] * 50, "constant": "same"})[columns]
    model = bncli.learn(table, max_size=20, **how)
    assert ll(model, table) == pytest.approx(-0.5623 * ("a" in columns), abs=0.01)


def test_validation_rows_choose_and_are_not_fitted(planted):
    _, train, test = planted
    model = bncli.learn(train, valid=test.head(999), max_size=600, best_fit=True, iterations=MOVES)
    assert model.learned["rows"] == len(train)
    assert model.learned["best_fit"]["valid_ll"] == pytest.approx(ll(model, test.head(999)))


def test_ctrl_c_at_any_moment_leaves_a_whole_model(planted, caplog):
    train, calls = planted[1].head(600), []
    how = {"max_size": 300, "best_fit": True, "iterations": 40}
    bncli.learn(train, progress=lambda *given: calls.append(given), **how)
    shares = [done for done, _, _ in calls]
    assert shares[0] >= 0 and 99 < shares[-1] <= 100 and shares == sorted(shares)
    for moment in np.linspace(0, len(calls) - 1, 12).astype(int):
        left = iter(range(moment, -999, -1))

        def progress(*_, left=left):
            if next(left) == 0:
                raise KeyboardInterrupt

        caplog.clear()
        model = bncli.learn(train, progress=progress, **how)
        assert "interrupted" in caplog.text and model.jt_size <= 300
        assert np.isfinite(ll(model, train))


@pytest.mark.parametrize(("hidden", "found"), [(None, "without arcs"), (3, "so far")])
def test_a_time_limit_too_short_for_the_candidates_says_so(planted, caplog, hidden, found):
    model = bncli.learn(planted[1], max_size=600, best_fit=True, hidden=hidden, time_limit=1e-9)
    assert "time_limit=" in caplog.text and found in caplog.text
    assert model.learned["timed_out"] and model.jt_size <= 600


def test_blanks_that_leave_no_time_to_choose_get_a_plain_search(planted, caplog):
    data = planted[1].mask(np.random.default_rng(0).random(planted[1].shape) < 0.2)
    model = bncli.learn(data, max_size=600, best_fit=True, time_limit=1e-9)
    assert "no time to choose" in caplog.text and "best_fit" not in model.learned


def test_validation_rows_that_are_all_blank_are_refused(planted):
    blank = pd.DataFrame(None, range(5), planted[1].columns)
    with pytest.raises(bncli.InputError, match="valid= has no values"):
        bncli.learn(planted[1], max_size=600, best_fit=True, valid=blank)


def test_true_is_no_number_of_hidden_states(planted):
    with pytest.raises(bncli.InputError, match="hidden= must be a whole number, not True"):
        bncli.learn(planted[1], hidden=True)


def test_pyagrum_gives_the_same_answers_from_net(planted, fitted, tmp_path):
    gum = pytest.importorskip("pyagrum")
    bncli.write_network(fitted, tmp_path / "best.net")
    theirs, ours = gum.LazyPropagation(gum.loadBN(str(tmp_path / "best.net"))), bncli.Engine(fitted)
    for start, case in enumerate(planted[2].head(8).to_dict("records")):
        evidence = dict(list(case.items())[start::3])
        theirs.setEvidence(evidence)
        answer = ours.query(evidence, fitted.names)
        assert np.log(theirs.evidenceProbability()) == pytest.approx(answer.log_evidence, abs=1e-5)
        for name, marginal in answer.marginals.items():
            assert theirs.posterior(name).tolist() == pytest.approx(
                list(marginal.values()), abs=1e-6
            )


def test_the_command_says_what_it_chose(cli, planted):
    planted[1].to_csv("d.csv", index=False)
    planted[2].head(500).to_csv("v.csv", index=False)
    words = f"learn d.csv --max-size 600 --best-fit --iterations {MOVES} -o m.json".split()
    assert "hidden states, log-linear tables" in cli(*words).out
    chosen = json.loads(cli(*words, "--valid", "v.csv", "--json").out)["best_fit"]
    scored = json.loads(cli("evaluate", "m.json", "v.csv", "--json").out)
    assert chosen["valid_ll"] == pytest.approx(scored["ll"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--best-fit --max-size 99 --score jtc", "cannot honour --score jtc"),
        ("--best-fit --max-size 99 --search ges", "'ges' cannot honour --best-fit"),
        ("--best-fit --structure asia", "cannot honour --best-fit"),
        ("--best-fit --max-size 99 --lambda 0.7 --hidden 2", "--lambda or --hidden, not both"),
        ("--valid d.csv", "--valid is for choosing among models, so it needs --best-fit"),
        ("--tables log-linear", "did you mean 'loglinear'"),
        ("--tables loglinear --pseudo-count 2", "cannot honour --pseudo-count"),
        ("--hidden 7 --max-size 99", "--max-size allows at most 6 hidden states"),
        ("--hidden 2 --max-parents 0", "--max-parents allows no hidden variable"),
        ("--hidden 0", "--hidden must be at least 1"),
        ("--best-fit --max-size 99", "too few rows to hold a fifth of them out; give --valid"),
    ],
)
def test_refusals(cli, flags, message):
    asia = bncli.read_network("asia")
    pd.DataFrame({v.name: v.states for v in asia.variables}).to_csv("d.csv", index=False)
    refused = cli("learn", "d.csv", "-o", "m.json", *flags.split())
    assert refused.status == 2 and message in refused.err


def test_the_frontier_of_best_fits_lies_above_the_plain_one(planted):
    how = {"test": planted[2].head(2000), "max_size": 200, "iterations": MOVES}
    best = bncli.frontier(planted[1], best_fit=True, **how)
    assert (best["jt_size"] <= best["max_size"]).all() and best["model"].iloc[-1].hidden
    assert best["test_ll"].max() > bncli.frontier(planted[1], **how)["test_ll"].max() + 0.1


def test_a_budget_in_bytes_holds(planted, tmp_path):
    model = bncli.learn(planted[1], max_bytes="3kB", best_fit=True, iterations=MOVES)
    sizes = bncli.export(model, tmp_path / "m.c", float=True)
    assert model.hidden and sizes["rom_bytes"] + sizes["ram_bytes"] <= 3000


def test_a_config_runs_it(cli, tmp_path):
    runs = "[{max_size: 80, best_fit: true, iterations: 2000}, {hidden: 2, tables: loglinear}]"
    (tmp_path / "c.yaml").write_text(
        f"name: c\nnetwork: asia\ncases: {{train: 500, test: 500}}\nruns: {runs}"
    )
    assert cli("bench", "c.yaml", "-o", "out").status == 0
    results = pd.read_csv("out/c/results.csv")
    assert len(results) == 3 and (results["status"] == "ok").all()
    assert (results["kl_bits"] < 0.1).all()


def test_a_time_series_is_not_memorised(caplog):
    table = pd.read_csv(bundled.ROOT / "data" / "plant.csv.gz", nrows=1450, dtype=str)
    data = encode(table, ignore=["time"], bins=5, fit_rows=slice(1200))
    past, future = data.take_rows(slice(1200)), data.take_rows(slice(1200, None))
    shuffled = past.take_rows(np.random.default_rng(1).permutation(past.rows))

    def fit(rows, best_fit):
        options = parse_options({"max_size": 10_000, "iterations": 100_000, "best_fit": best_fit})
        return held_out_ll(learn(rows, options), future)

    plain, unaware = fit(past, False), fit(shuffled, True)
    assert "held out" not in caplog.text
    assert fit(past, True) >= plain > unaware
    assert "those held out are later than those fitted" in caplog.text


def test_a_table_sorted_by_a_few_columns_keeps_its_hidden_variable(planted, caplog):
    truth, train, test = planted
    in_order = train.sort_values(list(train.columns[:5]))
    model = bncli.learn(in_order, max_size=600, best_fit=True, iterations=MOVES)
    assert "held out" not in caplog.text
    assert ll(model, test) > ll(truth, test) - 0.1
