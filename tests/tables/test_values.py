"""What cells mean: missing values, equal numbers, IDs and categories. Each hint is followed."""

import io
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bncli
from bncli import Variable
from bncli.tables.encoding.encode import encode
from bncli.tables.encoding.lookup import Lookup

XY = {"a": ["x", "y"], "b": ["u", "v"]}


def test_nan_in_any_case_and_excel_s_errors_are_missing(learn):
    assert learn("nan_missing.csv")[0] == XY
    Path("t.csv").write_text("a,b\nx,u\ny,v\nNAN,#N/A\nNan,#NULL!\n")
    assert learn("t.csv")[0] == XY
    assert "Nan" in learn("t.csv", "--na-values", "NAN")[0]["a"]


@pytest.mark.parametrize("count", [2, 50])
def test_nan_in_an_arrow_column_is_missing(count):
    values = pd.arrays.ArrowExtensionArray(pa.array([np.nan, None, *np.arange(count) / 2]))
    data = encode(pd.DataFrame({"x": values}), bins=2)
    assert (data.cards, data.codes[0, :3].tolist()) == ((2,), [-1, -1, 0])


def test_labels_that_may_be_answers_stay_states_with_a_hint(learn, hint):
    states, _, messages = learn("star_missing.txt")
    assert "*" in states["a"] + states["b"]
    assert learn("star_missing.txt", *hint(messages))[0] == XY
    states, _, messages = learn("other_missing.csv")
    assert [states[name][2:] for name in "abcd"] == [[], ["."], ["N/A"], []]
    assert learn("other_missing.csv", *hint(messages))[0] == {name: ["1", "2"] for name in "abcd"}
    Path("t.csv").write_text("a,b\nx,u\ny,v\nNULL,NA\n")
    states, _, messages = learn("t.csv")
    assert "NULL" in states["a"] and learn("t.csv", *hint(messages))[0] == XY


def test_a_number_matches_the_state_of_equal_value(learn, cli):
    learn("ints.csv")
    result = pd.read_csv(
        io.StringIO(cli("predict", "m.json", "ints_from_pandas.csv", "-t", "b").out)
    )
    assert list(result["P(b=u)"]) == pytest.approx([11 / 12, 0.5, 1 / 12])


def test_a_number_matches_no_state_if_two_are_equal_to_it():
    lookup = Lookup(Variable("x", ("01", "1", "2.50", str(2**60))))
    assert [lookup.code(label) for label in ("1", "2.5", " 25e-1", f"0{2**60}")] == [1, 2, 2, 3]
    assert all(lookup.code(label) < -1 for label in ("1.0", "0", str(2**60 + 1)))


def test_whole_numbers_may_be_measurements(learn):
    states, _, messages = learn("amount.csv", "--bins", 5)
    assert len(states["amount"]) == 5 and "ID" not in messages
    assert {"amount", "y"} in map(set, bncli.read_network("m.json").arcs)


@pytest.mark.parametrize(
    "ids", [range(100), [*range(1000, 1050), *range(2000, 2100, 2)], range(10**18, 10**18 + 100)]
)
def test_nearly_consecutive_numbers_are_an_id(learn, ids):
    pd.DataFrame({"n": np.random.default_rng(0).permutation(ids), "y": "a"}).to_csv(
        "t", index=False
    )
    states, _, messages = learn("t")
    assert list(states) == ["y"] and "holding IDs: 'n'" in messages


@pytest.mark.parametrize(("name", "kept"), [("RespondentID", False), ("paid", True)])
def test_scattered_numbers_are_an_id_only_by_name(learn, name, kept):
    pd.DataFrame({name: np.arange(50) ** 3, "y": "a"}).to_csv("t", index=False)
    assert (name in learn("t")[0]) == kept


def test_a_column_of_too_many_labels_is_left_out(learn):
    frame = pd.DataFrame({"x": [f"s{i}" for i in range(10_001)] * 2, "y": "a"})
    frame.to_csv("t.csv", index=False)
    states, _, messages = learn("t.csv")
    assert states == {"y": ["a"]} and "limit of 10,000: 'x'" in messages


@pytest.mark.parametrize("kind", [str, int])
@pytest.mark.parametrize("bins", [None, 5])
def test_categories_are_declared_states(learn, caplog, kind, bins):
    labels = list(map(kind, range(42)))
    frame = pd.DataFrame({"x": pd.Categorical(labels * 3, labels)})
    assert encode(frame, bins=bins).variables[0] == Variable("x", tuple(map(str, labels)))
    frame.to_parquet("t.parquet")
    assert learn("t.parquet")[0] == {"x": list(map(str, labels))}
    assert not caplog.text


def test_the_categories_of_read_data_declare_nothing(learn):
    frame = bncli.read_data("amount.csv").iloc[:150]
    assert encode(frame, continuous=True).cards == (1, 1, 2)
    assert encode(frame, bins=5).cards == (5, 5, 2)


def test_categories_that_look_like_measurements_are_binned_on_request():
    frame = pd.DataFrame({"x": pd.Categorical(np.arange(50) / 4)})
    assert encode(frame).cards == (50,)
    assert encode(frame, bins=5).cards == (5,)


def test_bytes_and_decimals_are_plain_labels(learn):
    assert learn("binary.parquet")[0] == {"x": ["no", "yes"]}
    assert learn("decimal18.parquet")[0] == {"x": ["0", "1"]}
    frame = pd.DataFrame({"x": [b"\xc3\xa5", b"\xff"], "y": [Decimal("-2.50"), Decimal("1E+2")]})
    assert [v.states for v in encode(frame).variables] == [("\\xff", "å"), ("-2.5", "100")]
