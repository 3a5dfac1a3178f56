from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli.evaluation.splits import Splits, TooFewRows, together
from bncli.model.dataset import Dataset
from tests.evaluation.tables import encoded, loans, visits, walk


def contents(data, weights):
    found = Counter()
    for row, weight in zip(map(tuple, data.codes.T), weights, strict=True):
        found[row] += weight
    return +found


@pytest.mark.parametrize("seed", range(5))
def test_random_folds_share_out_the_rows_and_each_class(seed):
    rng = np.random.default_rng(seed)
    data = encoded(loans(int(rng.integers(30, 200)), seed).iloc[:, rng.integers(10) :])
    folds = Splits(data, seed, "y").weights(7)
    held = np.array([fold.test for fold in folds])
    assert (held.sum(0) == 1).all() and set(held.ravel()) == {0, 1}
    assert all((fold.train + fold.test == 1).all() for fold in folds)
    for rows in (data.codes[-1] == 0, data.codes[-1] == 1, slice(None)):
        assert np.ptp(held[:, rows].sum(1)) <= 1


def test_a_frequency_table_is_divided_as_its_rows_are_in_any_order():
    table = bncli.sample(bncli.read_network("asia"), 5000, seed=0).astype(str)
    counted = table.value_counts().reset_index()
    written_out = counted.loc[counted.index.repeat(counted.pop("count"))]
    forms = (
        encoded(table),
        encoded(written_out),
        encoded(table.value_counts().reset_index(), weights="count"),
    )
    first, *others = ([contents(d, f.test) for f in Splits(d, 3).weights()] for d in forms)
    assert others == [first, first]
    assert len({max(fold.values()) for fold in first}) > 1  # as fresh samples differ


def test_counts_too_large_to_draw_one_by_one_are_divided():
    data = Dataset((bncli.Variable("a", ("u", "v")),), np.arange(2)[None], np.array([4e12, 1e12]))
    held = np.array([fold.test for fold in Splits(data).weights()])
    assert held.sum(0).tolist() == [4e12, 1e12]
    assert held == pytest.approx(np.tile([8e11, 2e11], (5, 1)), rel=1e-4)


def test_a_fraction_stays_with_its_row():
    data = replace(encoded(loans(100)), weights=np.linspace(0, 2, 100))
    assert not any((fold.train * fold.test).any() for fold in Splits(data).weights())


def test_groups_stay_whole_wherever_their_rows_are():
    table = visits(40, 5).assign(person=np.arange(200) // 5).sample(frac=1, random_state=0)
    splits = Splits(encoded(table, group="person", bins=4))
    for fold in [*splits.weights(4), together(splits.holdout())]:
        assert not set(table.person[fold.train > 0]) & set(table.person[fold.test > 0])
        assert 40 <= fold.test.sum() <= 50
    with pytest.raises(TooFewRows, match="too few groups for 41 folds"):
        splits.weights(41)


def test_adjacent_groups_are_held_out_in_stretches():
    splits = Splits(encoded(visits(200, 10), bins=5))
    assert splits.kind == "stretches" and 7 < splits.order.span < 12
    assert [np.flatnonzero(fold.test)[[0, -1]].tolist() for fold in splits.weights(2)] == [
        [0, 999],
        [1000, 1999],
    ]


def test_a_series_that_drifts_is_tested_on_later_rows():
    splits = Splits(encoded(walk(1000), bins=5))
    for fold in [*splits.weights(), *splits.holdout()]:
        assert np.flatnonzero(fold.train).max() < np.flatnonzero(fold.test).min()
    assert together(splits.holdout()).test.tolist() == [0] * 800 + [1] * 200


def test_one_slow_column_among_many_shows_the_order():
    table = loans(2000).assign(slow=np.sin(np.arange(2000) / 100))
    assert Splits(encoded(table, bins=5)).kind == "later"


@pytest.mark.parametrize("keys", [[], ["y"], ["x0", "x1"]])
def test_a_sorted_table_is_in_no_order(keys):
    table = bncli.sample(bncli.read_network("alarm"), 1000, seed=0).iloc[:, :20]
    table = pd.concat([table, loans(1000)[["x0", "x1", "y"]]], axis=1).sort_values(keys)
    assert Splits(encoded(table)).kind == "random"
