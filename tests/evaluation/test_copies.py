import numpy as np
import pandas as pd
import pytest

import bncli
from bncli.evaluation.copies import case_weights
from tests.evaluation.tables import encoded, loans, noise


def cases(table, weights=None):
    """The weights that the rows get, given as weights and written out as rows."""
    weights = np.ones(len(table), int) if weights is None else weights
    found = case_weights(encoded(table.assign(w=weights), weights="w"))
    if not (np.asarray(weights) % 1).any():
        written_out = table.loc[table.index.repeat(weights)].sample(frac=1, random_state=0)
        other = case_weights(encoded(written_out))
        assert (found is None) == (other is None)
        assert found is None or sorted(found[found > 0]) == pytest.approx(sorted(other[other > 0]))
    return found


@pytest.mark.parametrize(("name", "rows"), [("asia", 300), ("asia", 200_000), ("alarm", 20_000)])
def test_the_counts_of_a_sample_are_cases(name, rows):
    counted = bncli.sample(bncli.read_network(name), rows, seed=1).astype(str).value_counts()
    assert cases(counted.index.to_frame(index=False), counted.to_numpy()) is None


@pytest.mark.parametrize("times", [2, 3, 100])
def test_a_table_that_is_there_several_times_counts_once(times):
    assert cases(noise(400), np.full(400, times)).tolist() == [1] * 400


def test_a_doubled_table_keeps_the_repeats_that_it_had():
    table = bncli.sample(bncli.read_network("alarm"), 3000, seed=0)
    found = case_weights(encoded(pd.concat([table, table])))
    assert sorted(found[found > 0]) == sorted(table.astype(str).value_counts())


@pytest.mark.parametrize("kind", ["class", "survey", "half"])
def test_multiplied_rows_keep_their_proportions_and_count_once(kind):
    table, rng = noise(500), np.random.default_rng(0)
    weights = {
        "class": np.where(table.y == "yes", 2, 1),
        "survey": rng.integers(50, 150, 500),
        "half": rng.integers(1, 3, 500),
    }[kind]
    assert cases(table, weights) == pytest.approx(weights / weights.mean())


@pytest.mark.parametrize("scale", [1e-9, 1 / 500, 0.7, 1000.1])
def test_the_scale_of_fractions_makes_no_difference(scale):
    weights = np.random.default_rng(0).uniform(1, 3, 500)
    assert cases(loans(500), scale * weights) == pytest.approx(weights / weights.mean())
    assert cases(loans(500), np.full(500, scale)).tolist() == [1] * 500
