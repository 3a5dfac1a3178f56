from pathlib import Path

import pandas as pd
import pytest

import bncli

CASES = Path(__file__).parent / "cases"
STRUCTURE = CASES / "latent_structure.json"


def latent_name(table):
    (name,) = table.columns[table.isna().all()]
    return name


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("absent", [False, True])
def test_a_variable_that_is_never_observed_is_learned(absent, seed, caplog):
    table = bncli.read_data(CASES / "latent.csv")
    name = latent_name(table)
    data = table.drop(columns=name) if absent else table
    model = bncli.learn(data, structure=STRUCTURE, seed=seed)
    answer = bncli.Engine(model).query({"a": "1", "b": "1"}, "c")
    assert answer.marginals["c"]["1"] == pytest.approx(0.98, abs=0.005)
    assert model.learned["ll"] == pytest.approx(-75, abs=7)
    assert model.hidden == (name,) * absent
    assert (f"taken as hidden, having no column: {name!r}" in caplog.text) == absent


def test_a_misspelled_column_is_not_taken_for_a_hidden_variable():
    asia = bncli.read_network("asia")
    data = bncli.sample(asia, 50).rename(columns={"smoke": "smokes"})
    with pytest.raises(bncli.InputError, match="needs a column 'smoke'; did you mean 'smokes'"):
        bncli.learn(data, structure=asia)


def test_a_best_fit_model_serves_as_a_structure():
    data = pd.DataFrame({name: ["x"] * 60 + ["y"] * 40 for name in "abc"})
    first = bncli.learn(data, structure=[], hidden=2)
    again = bncli.learn(data, structure=first)
    assert (again.hidden, again.arcs) == (first.hidden, first.arcs)
    assert bncli.Engine(again).query({"a": "x"}).marginals["c"]["x"] > 0.95
