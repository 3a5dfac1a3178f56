from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli.tables.encoding.encode import encode


def variable(values, classes=None, **options):
    table = pd.DataFrame({"x": values} | ({} if classes is None else {"y": classes}))
    return encode(table, bins="auto", target=None if classes is None else "y", **options).variables[
        0
    ]


def test_a_narrow_band_of_one_class_gets_its_own_bin():
    x = np.arange(3000) / 10
    edges = variable(x, (x > 101.25) & (x < 104.25)).edges
    assert edges[edges.index(101.25) + 1] == 104.25


def test_classes_of_noise_move_no_cut():
    x, y = np.arange(1000) / 10, np.random.default_rng(0).random(1000) < 0.4
    assert variable(x, y).edges == variable(x, np.arange(1000) % 2).edges


@pytest.mark.parametrize("classes", [None, np.arange(2000) % 2])
def test_a_spike_is_a_bin_and_the_rest_is_cut_too(classes):
    x = np.r_[np.zeros(1800), np.linspace(-5, 20, 200) + 0.01]
    edges = variable(x, classes).edges
    bins = np.searchsorted(edges, x)
    assert (bins == bins[0]).sum() == 1800 and len(set(bins)) == len(edges) + 1 >= 5


def test_a_whole_number_that_training_never_met_has_a_bin():
    months = pd.DataFrame({"months": [6, 12, 18, 24] * 20, "y": [0, 0, 1, 1] * 20})
    engine = bncli.Engine(bncli.learn(months, target="y"))
    assert engine.query({"months": 17}).marginals["y"] == pytest.approx(
        engine.query({"months": 18}).marginals["y"]
    )


@pytest.mark.parametrize(
    "values",
    [[0, 1], ["01", "02", "03"], ["0", "1", "2", "3+"], pd.Categorical([3, 1, 2]), ["a", "b", "1"]],
)
def test_labels_that_only_look_like_numbers_stay(values):
    assert variable(values).edges is None


def test_held_out_rows_have_no_say():
    random = np.random.default_rng(0)
    x = random.normal(size=600)
    y = np.r_[x[:400] > 0.3, x[400:] > -1]
    assert variable(x, y, fit_rows=slice(400)).edges == variable(x[:400], y[:400]).edges


def test_weights_count_as_rows():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=200), "w": random.integers(0, 6, 200)})
    table["y"] = table["x"] + random.normal(size=200) > 0
    repeated = table.loc[table.index.repeat(table["w"])]
    edges = encode(table, weights="w", target="y").variables[0].edges
    assert edges == variable(repeated["x"], repeated["y"]).edges


def test_a_target_of_few_whole_numbers_keeps_them_and_a_measurement_is_cut():
    table = pd.DataFrame({"grade": np.arange(100) % 10, "height": np.arange(100) / 7})
    assert len(encode(table, target="grade").variables[0].states) == 10
    assert len(encode(table, target="height").variables[1].edges) == 4


@pytest.fixture
def people(cli):
    table = pd.DataFrame({"age": np.arange(80) % 20 + 30, "income": np.arange(80) * 3.5})
    table.assign(town=["a", "b"] * 40).to_csv("people.csv", index=False)

    def learn(edges, *flags):
        Path("edges.yaml").write_text(edges)
        return cli("learn", "people.csv", "--edges", "edges.yaml", "-o", "m.json", *flags)

    return learn


@pytest.mark.parametrize("flags", [[], ["--bins", "auto"], ["--bins", 3], ["--target", "town"]])
def test_edges_by_hand_win(people, flags):
    assert people("age: [18, 40, 65]\nincome: 8\n", *flags).status == 0
    age, income, _ = bncli.read_network("m.json").variables
    assert (age.edges, len(income.states)) == ((18, 40, 65), 8)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ("agee: [1]", "there is no column 'agee'; did you mean 'age'"),
        ("age: [40, 18]", "column 'age': the cuts must be rising numbers"),
        ("age: [18, old]", "must be rising numbers"),
        ("age: []", "must be rising numbers"),
        ("age: 2.5", "a number of bins from 2"),
        ("town: 3", "'town' holds no numbers"),
        ("- age", "edges.yaml: this must have lines like"),
    ],
)
def test_bad_edges_are_refused(people, edges, message):
    status, _, err = people(edges)
    assert status == 2 and message in err
