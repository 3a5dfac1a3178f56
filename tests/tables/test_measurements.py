"""Columns that stay numbers must give what the same columns give as text."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli import InputError, Variable
from bncli.api.training import Encoding
from bncli.tables.encoding.encode import encode
from bncli.tables.files import read_table
from bncli.tables.readers import delimited

ODD = ["", "NA", "Bad", " 7.5 ", "−3.5", "+2", "1e3", ".5", "5.", "-999", "-999.0", "inf", "1e20"]


def write(path, columns, delimiter=",", encoding="utf-8"):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    path.write_text("".join(delimiter.join(map(str, row)) + "\n" for row in rows), encoding)
    return path


def common_data(sources, layout, **columns):
    encoding = Encoding(columns)
    return encoding.encode(encoding.read(sources, layout))


def assert_same(data, expected):
    assert data.variables == expected.variables
    np.testing.assert_array_equal(data.codes, expected.codes)


@pytest.mark.parametrize("block", [3_000, 1_000_000])
@pytest.mark.parametrize(
    "layout", [{}, {"na_values": ["-999"]}, {"decimal": ","}, {"encoding": "utf-16"}]
)
def test_numbers_give_the_bins_and_codes_of_their_text(tmp_path, monkeypatch, block, layout):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", block)
    rng = np.random.default_rng(0)
    plain = rng.normal(0, 900, 600).round(2)
    columns = {
        "plain": plain,
        "odd": [rng.choice(ODD) if rng.random() < 0.2 else x for x in plain],
        "late": [0] * 300 + list(plain[:300]),
        "w": rng.random(600).round(3) * 3,
    }
    if "decimal" in layout:
        columns = {name: [str(x).replace(".", ",") for x in c] for name, c in columns.items()}
        columns["odd"] = [{",5": "1.000,5", "5,": "1.234"}.get(x, x) for x in columns["odd"]]
    path = write(tmp_path / "t.csv", columns, ";", layout.get("encoding", "utf-8"))
    table = read_table(path, layout)
    assert all(c.numbers is not None and len(c.values) < 4 for c in table.columns.values())
    text = read_table(path, layout, as_text=lambda name: True)
    for options in ({}, {"weights": "w"}, {"fit_rows": slice(400)}):
        assert_same(encode(table, bins=4, **options), encode(text, bins=4, **options))
    assert_same(encode(table, bins=40), encode(text, bins=40))
    assert_same(encode(table, bins=4), encode(bncli.read_data(path, **layout), bins=4))


def test_codes_that_only_begin_as_numbers_keep_their_spelling(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 500)
    codes = [f"{i:03}.0" for i in range(60)] * 2 + [f"V{i}" for i in range(90)] * 2
    path = write(tmp_path / "t.csv", {"": ["x"] * len(codes), "code": codes})
    assert set(encode(read_table(path)).variables[1].states) == set(codes)
    assert caplog.text.count("has no name") == 1


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float32", "float64[pyarrow]", "Int64"])
def test_typed_numbers_give_what_their_text_gives(tmp_path, dtype):
    numbers = np.arange(200) % 70 * (1 if dtype == "Int64" else 0.1)
    texts = [None, *(f"{x:.1f}" for x in numbers)]
    frame = pd.DataFrame({"x": pd.Series([None, *numbers.round(1)], dtype=dtype), "y": "a"})
    expected = encode(frame.assign(x=texts), bins=3)
    frame.to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").columns["x"].numbers is not None
    assert_same(encode(read_table(tmp_path / "t.parquet"), bins=3), expected)
    assert_same(encode(frame, bins=3), expected)


def test_declared_states_are_matched_by_their_text(tmp_path):
    states = tuple(f"{i:03}" for i in range(50))
    path = write(tmp_path / "t.csv", {"zip": states, "y": "a" * 50})
    (data,) = common_data([path], {}, states={"zip": states})
    assert (data.variables[0], data.codes[0].tolist()) == (Variable("zip", states), [*range(50)])


@pytest.mark.parametrize("bins", [3, 30])
def test_each_number_lies_in_its_bin(bins):
    numbers = np.random.default_rng(0).integers(0, 99, 500) / 4
    data = encode(pd.DataFrame({"x": numbers}), bins=bins)
    bounds = np.array([-np.inf, *data.variables[0].edges, np.inf])
    assert ((bounds[data.codes[0]] < numbers) & (numbers <= bounds[data.codes[0] + 1])).all()


def test_several_tables_share_states_and_the_bins_of_the_first(tmp_path):
    train = write(tmp_path / "train.csv", {"x": np.arange(100) + 0.5, "y": "bc" * 50})
    valid = pd.DataFrame({"y": ["a", "c"], "other": 0, "x": [-5.0, 1e6]})
    test = write(tmp_path / "test.csv", {"x": ["Bad", "49.5"], "y": "db"})
    parts = common_data([train, valid, test], {}, bins=2)
    x = parts[0].variables[0]
    assert x.states == ("(-inf, 49.55]", "(49.55, inf)", "Bad") and x.measurement.high == 100
    assert {part.variables for part in parts} == {(x, Variable("y", tuple("abcd")))}
    assert [part.codes.tolist() for part in parts[1:]] == [[[0, 1], [0, 2]], [[2, 0], [3, 1]]]
    with pytest.raises(InputError, match="lack the columns 'y'"):
        common_data([train, valid[["x"]]], {}, bins=2)


def test_files_are_encoded_without_pandas(tmp_path):
    frame = pd.DataFrame({"x": np.arange(900) / 7, "y": [f"s{i % 300}" for i in range(900)]})
    frame.loc[5] = [None, "s1"]
    frame.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    frame.astype({"x": "float32", "y": "category"}).to_parquet(tmp_path / "t.parquet")
    program = """if True:
        import sys, bncli.api.engine, bncli.api.learning
        for path in sys.argv[1:]:
            print(bncli.api.training.training_data(path, {}, bins=5).cards)
        print("pandas" in sys.modules)
    """
    command = [sys.executable, "-c", program, tmp_path / "t.csv", tmp_path / "t.parquet"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["(5, 300)", "(5, 300)", "False"]
