"""A model's tables as the prior."""

import json

import numpy as np
import pandas as pd
import pyagrum
import pytest

import bncli
from bncli import bundled
from tests.inference import naive

ASIA = bncli.read_network("asia")


def assert_same(first, second):
    for name in first.names:
        pd.testing.assert_frame_equal(first.table(name), second.table(name), rtol=1e-10)


@pytest.mark.parametrize(("name", "ess"), [("asia", 100), ("alarm", 7.5)])
def test_the_result_equals_pyagrums(name, ess, tmp_path):
    """Its own copy of the model has the same doubles; from a file it would read singles."""
    model, peer = bncli.read_network(name), pyagrum.loadBN(str(bundled.locate(name, "networks")))
    for v, table in enumerate(model.tables):
        axes = [model.names[u] for u in (v, *model.parents[v][::-1])]
        peer.cpt(model.names[v]).fillWith(
            peer.cpt(model.names[v]).reorganize(axes).fillWith(table.ravel().tolist())
        )
    rows = bncli.sample(model, 300, seed=1)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    learner = pyagrum.BNLearner(str(tmp_path / "rows.csv"), peer)
    learner.useDirichletPrior(peer, ess)
    theirs, ours = learner.learnParameters(peer), bncli.learn(rows, structure=model, ess=ess)
    for v, table in enumerate(ours.tables):
        axes = [ours.names[u] for u in (v, *ours.parents[v][::-1])]
        assert table == pytest.approx(
            theirs.cpt(ours.names[v]).reorganize(axes).toarray(), abs=1e-9
        )


@pytest.mark.parametrize("seed", range(20))
def test_two_updates_equal_one_with_all_the_rows(seed, tmp_path):
    model = naive.random_network(seed)
    rows, path = bncli.sample(model, 80, seed=seed), tmp_path / "first.json"
    bncli.write_network(bncli.learn(rows[:50], structure=model, ess=10), path)
    twice = bncli.learn(rows.iloc[50:, ::-1], structure=path, ess=60)
    once = bncli.learn(rows, structure=model, ess=10)
    assert_same(twice, once)
    assert twice.experience.rows == once.experience.rows == 90
    for before, after in zip(model.tables, once.tables, strict=True):
        assert ((before == 0) == (after == 0)).all()


def test_a_learned_model_goes_on_counting():
    rows = bncli.sample(ASIA, 300)
    first = bncli.learn(rows[:200], structure=ASIA)
    updated, whole = (
        bncli.learn(rows[200:], structure=first, ess=200),
        bncli.learn(rows, structure=ASIA),
    )
    assert_same(updated, whole)
    ends = [bncli.Engine(model).intervals()["tub"]["yes"] for model in (updated, whole)]
    assert ends[0] == pytest.approx(ends[1])


def test_a_smaller_ess_fades_what_is_remembered():
    old, new = pd.DataFrame({"a": ["x"] * 90 + ["y"] * 10}), pd.DataFrame({"a": ["x", "y"] * 5})
    first = bncli.learn(old, structure=[], pseudo_count=0)
    assert bncli.learn(new, structure=first, ess=10).tables[0] == pytest.approx([0.7, 0.3])


def test_states_are_matched_by_name():
    rows = bncli.sample(ASIA, 50)
    turned = bncli.learn(rows, structure=ASIA, ess=20, states={"either": ["no", "yes"]})
    assert bncli.compare(turned, bncli.learn(rows, structure=ASIA, ess=20)).divergence == 0


@pytest.mark.parametrize("absent", [[], ["either"]])
def test_em_ends_at_a_fixed_point_of_the_prior_and_expected_counts(absent):
    rows = bncli.sample(ASIA.with_table("smoke", [0.9, 0.1]), 60, missing=0.3)
    model = bncli.learn(rows.drop(columns=absent), structure=ASIA, ess=25)
    assert model.experience is None and list(model.hidden) == absent
    fitted = naive.build(
        ASIA.parents,
        [
            model.table(n).to_numpy().reshape(t.shape)
            for n, t in zip(ASIA.names, ASIA.tables, strict=True)
        ],
    )
    counts = 25 * naive.joint(ASIA)
    for case in np.transpose([rows[n].cat.codes if n not in absent else [-1] * 60 for n in rows]):
        counts += naive.joint(fitted, case) / naive.joint(fitted, case).sum()
    for v, table in enumerate(fitted.tables):
        cells = naive.margin(counts, [*ASIA.parents[v], v])
        assert table == pytest.approx(cells / cells.sum(-1, keepdims=True), abs=2e-3)
        assert ((table == 0) == (ASIA.tables[v] == 0)).all()


def test_rows_that_contradict_a_zero_are_named_and_left_out(caplog):
    rows = bncli.sample(ASIA, 40)
    good = bncli.learn(rows.drop([2, 6]), structure=ASIA, ess=10)
    rows.loc[[2, 6], ["lung", "tub", "either"]] = ["yes", "no", "no"]
    assert_same(bncli.learn(rows, structure=ASIA, ess=10), good)
    assert "left out rows 3, 7, which contradict a zero of the model: in row 3" in caplog.text
    rows.loc[2, "tub"] = None
    with pytest.raises(bncli.InputError, match=r"every row .* rules out 'lung=yes', 'either=no'$"):
        bncli.learn(rows[2:3], structure=ASIA, ess=10)


def test_without_ess_a_note_names_it(cli):
    cli("sample", "asia", "-n", 50, "-o", "new.csv")
    learn = "learn", "new.csv", "-o", "model.json", "--structure"
    assert "--ess" in cli(*learn, "asia").err
    assert "--ess 50" in cli("learn", "new.csv", "-o", "next.json", "--structure", "model.json").err
    assert "--ess" not in cli(*learn, "asia", "--ess", 1).err
    assert json.loads(cli("info", "model.json", "--json").out)["experience"] == 51


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"structure": ASIA.arcs}, "a list of arcs has no tables"),
        ({"pseudo_count": 2}, "cannot honour pseudo_count"),
        ({"tables": "loglinear"}, "cannot honour tables"),
        ({"hidden": 2}, "cannot honour hidden"),
        ({"states": {"tub": ["yes", "no", "maybe"]}}, "the model's own states"),
    ],
)
def test_what_cannot_be_a_prior_is_refused(options, message):
    with pytest.raises(bncli.InputError, match=message):
        bncli.learn(bncli.sample(ASIA, 20), **{"structure": ASIA, "ess": 5} | options)
