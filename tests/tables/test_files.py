import csv
import gzip
import io
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bncli import InputError, TooLarge, Variable
from bncli.tables import files as tables
from bncli.tables.encoding.encode import encode
from bncli.tables.formulas import guard, unguard
from bncli.tables.frames import frame_of
from bncli.tables.layout import records
from bncli.tables.layout.keywords import checked_layout
from bncli.tables.readers import delimited, parquet, source
from bncli.tables.writer import write_table

pytestmark = pytest.mark.usefixtures("flags")

HEADER = ["town", "dose", "ill"]
ROWS = [
    ["Århus, N", "1.5", "yes"],
    ["Oslo", "1250.25", None],
    ["6'3\"", "-2", "no"],
    [None, "0.125", "no"],
]


def read_table(path, layout=None, variables=()):
    table = tables.read_table(path, layout, variables, as_text=lambda name: True)
    return frame_of(table.columns.values())


def read_batches(path, variables):
    batches = tables.read_batches(path, {}, variables, lambda name: True)
    return [frame_of(batch.columns.values()) for batch in batches]


def cells(frame):
    return [[None if pd.isna(cell) else cell for cell in row] for row in frame.to_numpy().tolist()]


def saved(rows=(HEADER, *ROWS), lineterminator="\n", **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator=lineterminator, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def call(content, name="t.csv", variables=(), **layout):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, layout, variables)

    return call


CLEAN = saved()
SAVINGS = {
    "clean": CLEAN,
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "bars": saved(delimiter="|"),
    "decimal commas": saved(delimiter=";").replace(".", ","),
    "thousands points": saved(delimiter=";").replace(".", ",").replace("1250", "1.250"),
    "byte-order mark": "\ufeff" + saved(quoting=csv.QUOTE_ALL),
    "crlf": saved(lineterminator="\r\n"),
    "cr": saved(lineterminator="\r"),
    "no last newline": CLEAN.rstrip(),
    "spaces around cells": saved([[f" {c or ''}\xa0" for c in row] for row in (HEADER, *ROWS)]),
    "spaces before quotes": saved(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "empty lines": "\n" + saved(lineterminator="\n\n") + "  \n",
    "empty rows": saved([HEADER, [""] * 3, *ROWS, [""] * 3]),
    "title": "Survey\n" + CLEAN,
    "title with a comma": "Survey, 2024\n\n" + CLEAN,
    "title with a comma over semicolons": "Survey, 2024\n" + saved(delimiter=";"),
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "metadata": "Site,North\nDay,Monday\n\n" + CLEAN,
    "comments": "# exported today\n# by hand, twice\n" + CLEAN,
    "separator line": "sep=:\n" + saved(delimiter=":"),
    "trailing separators": saved(lineterminator=",\n"),
    "trailing separators in the rows only": "town,dose,ill\n" + saved(ROWS, ",\n"),
    "empty first column": saved([["", *row] for row in (HEADER, *ROWS)]),
    "spaces": saved(delimiter=" ", quoting=csv.QUOTE_ALL),
    "single spaces around blanks": saved(delimiter=" "),
    "runs of spaces": " " + saved(delimiter="|", quoting=csv.QUOTE_ALL).replace("|", "   "),
    "spaces and decimal commas": saved(delimiter=" ", quoting=csv.QUOTE_ALL).replace(".", ","),
    "title above spaces": "Survey\n" + saved(delimiter=" ", quoting=csv.QUOTE_ALL),
    "row names": saved([HEADER, *([i + 1, *row] for i, row in enumerate(ROWS))]),
    "an index": saved([["", *HEADER], *([i, *row] for i, row in enumerate(ROWS))]),
    "decomposed accents": CLEAN.replace("Å", "A\u030a"),
}


@pytest.mark.parametrize("way", SAVINGS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, way):
    frame = read(SAVINGS[way])
    assert (list(frame), cells(frame)) == (HEADER, ROWS)
    assert list(frame["dose"].cat.categories) == ["-2", "0.125", "1.5", "1250.25"]


@pytest.mark.parametrize(
    ("content", "message", "layout"),
    [
        (CLEAN.encode("cp1252"), "line 2: .*not UTF-8.*--encoding", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "line 1: .*not UTF-8.*--encoding", {"encoding": "utf-16"}),
        (saved([*ROWS, *ROWS]).replace("1.5", "1.50", 1), "line 1: .*--no-header", None),
        ("a,b,c,d\n" + CLEAN, "line 2: .*3 cells.*has 4.*--skip-rows", {"skip_rows": 1}),
        ("a;b,c\nd;e,f\n", "both ',' and ';'.*--delimiter", None),
        (CLEAN + "Rome,1\n", "line 6: this row has 2 cells, but the table has 3", None),
        (CLEAN + "Rome,1,no,late\n", "line 6: this row has 4 cells", None),
        ("a,b,c\n1,2,3,4\n5,6,7,8\n", "line 2: this row has 4 cells", None),
        ("a,b, a\n1,2,3\n", "line 1: columns 1 and 3 are both named 'a'", None),
        ('a,b\nx,"y\nz,w\nu,v\n', "line 2: a quote is not closed", None),
        ('a,b\nx,y\nu,"v\n', "line 3: a quote is not closed", None),
        ('a,b\nx,"y\nz,"w"\n', "line 2: a quote is not closed", None),
        (CLEAN + CLEAN, "row 5: this row repeats the header", None),
        ("dose\n1,5\n2,7\n", "line 2: .*If line 1 is the header.*--delimiter", None),
        ("", "no table", None),
        (" \n,,\n", "no table", None),
    ],
)
def test_an_ambiguous_file_is_refused_with_place_cause_and_flag(read, content, message, layout):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        read(content)
    if layout:
        assert cells(read(content, **layout)) == ROWS


def test_a_file_without_a_header(read):
    frame = read("1,5;x\n2,5;y\n", header=False)
    assert (list(frame), cells(frame)) == (["V1", "V2"], [["1.5", "x"], ["2.5", "y"]])
    assert cells(read("x,,\nx,y,z\n", header=False)) == [["x", None, None], ["x", "y", "z"]]
    assert list(read("0.5,1.5\nx,y\n", skip_rows=0)) == ["0.5", "1.5"]


def test_what_was_decided_is_noted(read, caplog):
    read("Survey\n\n;dose;age\n;mg;years\n" + "a;1,5;30\n" * 5 + "Total;7,5;150\n")
    for part in ("starts at line 3", "called 'V1'", "decimal commas", "line 4", "'Total'"):
        assert part in caplog.text


def test_a_comma_that_could_mark_thousands_is_left_alone_until_the_user_says(read):
    content = "a;b\n1,234;x\n"
    assert [read(content, decimal=mark)["a"][0] for mark in (None, ",", ".")] == [
        "1,234",
        "1.234",
        "1234",
    ]


def test_missing_markers(read, caplog):
    content = "pain,b\nNone,1\nMild,1\nNA,1\n,1\n?,NaN\n"

    def pain(**options):
        return [row[0] for row in cells(read(content, **options))]

    assert pain() == ["None", "Mild", None, None, None]
    assert "2 in 'pain', 1 in 'b'" in caplog.text
    assert pain(na_values=["None"]) == [None, "Mild", "NA", None, "?"]
    assert pain(variables=[Variable("pain", ("NA",))]) == ["None", "Mild", "NA", None, None]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.CSV.GZ", "t.tsv.gz", "t.parquet"])
def test_labels_stay_text_through_every_format(tmp_path, name):
    labels = [
        "TRUE",
        "true",
        "01",
        "1",
        "1.0",
        "=1+1",
        "'=x",
        "-",
        "-3",
        'a"b',
        "a;b",
        "a\nb",
        None,
    ]
    frame = pd.DataFrame({"=name": labels, "b,c": "x"})
    write_table(frame, tmp_path / name)
    back = read_table(tmp_path / name)
    assert (list(back), cells(back)) == (list(frame), cells(frame))


def test_formulas_are_guarded_but_numbers_are_not(capsys):
    write_table(
        pd.DataFrame({"@a": ["=A1", "+x", "-1e3", "-1+1"], "b": [-0.5, 1, np.nan, 2]}), None
    )
    assert capsys.readouterr().out == "'@a,b\n'=A1,-0.5\n'+x,1\n-1e3,\n'-1+1,2\n"


@given(st.text("'=+-@\t\r1.ea", max_size=5))
def test_the_guard_is_undone_exactly(text):
    assert unguard(guard(text)) == text


def test_parquet_columns_of_any_plain_type(tmp_path):
    frame = pd.DataFrame(
        {
            "n": [1.0, np.nan],
            "x": np.float32([0.1, 2.5]),
            "flag": [True, False],
            "kind": pd.Categorical(["b", None], ["unused", "b"]),
        },
        index=["p", "q"],
    )
    frame.to_parquet(tmp_path / "t.parquet")
    back = read_table(tmp_path / "t.parquet")
    assert cells(back) == [["1", "0.1", "True", "b"], [None, "2.5", "False", None]]
    assert list(back["kind"].cat.categories) == ["b"]


def test_batches_keep_blank_rows_and_the_text_of_other_columns(tmp_path):
    (tmp_path / "t.csv").write_text("a;id\n1,5;NA\n;\n?;2,5\n")
    (batch,) = read_batches(tmp_path / "t.csv", [Variable("a", ("x",))])
    assert cells(batch) == [["1.5", "NA"], [None, None], [None, "2,5"]]
    (tmp_path / "t.csv").write_text("a\nx\n\ny\n\n")
    (batch,) = read_batches(tmp_path / "t.csv", [])
    assert cells(batch) == [["x"], [None], ["y"]]


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.text('xy1 ,"\n', max_size=4), min_size=3, max_size=3), max_size=12),
    st.integers(8, 60),
)
def test_blocks_of_any_size_give_the_rows_that_were_written(tmp_path_factory, rows, block):
    path = tmp_path_factory.getbasetemp() / "blocks.csv"
    path.write_text(saved([HEADER, *rows]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_BYTES", block)
        patch.setattr(source, "BATCH_CELLS", 9)
        frame = read_table(path, {"delimiter": ",", "skip_rows": 0})
    expected = [[cell.strip() or None for cell in row] for row in rows]
    assert cells(frame) == [row for row in expected if any(row)]


def test_a_fault_far_down_is_named_by_its_line(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1000)
    good = "a,b,\n" + "x,y,\n" * 2000
    with pytest.raises(InputError, match="line 2002: this is not UTF-8"):
        read(good.encode() + b"\xe5,y,\n")
    with pytest.raises(
        InputError, match="line 2002: there is a value in a column that has no name"
    ):
        read(good + "x,y,z\n")
    with pytest.raises(InputError, match="not a whole gzip file"):
        read(gzip.compress(good.encode() * 3)[:-6], "t.csv.gz")


def test_limits(read, monkeypatch, tmp_path):
    wide = ",".join(f"c{i}" for i in range(10_001))
    with pytest.raises(TooLarge, match="10,001 columns"):
        read(wide)
    write_table(read(CLEAN), tmp_path / "t.parquet")
    monkeypatch.setattr(parquet, "MAX_ROWS", 3)
    with pytest.raises(TooLarge, match="4 rows"):
        read_table(tmp_path / "t.parquet")
    monkeypatch.setattr(tables, "MAX_ROWS", 3)
    with pytest.raises(TooLarge, match="more rows"):
        read(CLEAN)
    monkeypatch.setattr(records, "MAX_LINE_LENGTH", 10)
    with pytest.raises(TooLarge, match="line 1"):
        read(CLEAN)


def test_paths_and_options_that_cannot_work(read, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, message in [("pipe", "regular file"), (".", "regular file"), ("no", "no such file")]:
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / path)
    with pytest.raises(InputError, match=r"save it as \.xlsx"):
        read(CLEAN, "t.xls")
    with pytest.raises(InputError, match="written as CSV, TSV or Parquet"):
        write_table(read(CLEAN), tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="not both"):
        checked_layout({"header": False, "header_rows": 2})
    for bad in (
        {"quote": "ab"},
        {"header_rows": -1},
        {"sheet": 1},
        {"delimiter": "ab"},
        {"decimal": "x"},
        {"encoding": "hex"},
        {"skip_rows": -1},
    ):
        with pytest.raises(InputError, match="--"):
            checked_layout(bad)


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet"])
def test_a_damaged_file_gives_data_or_a_refusal(read, damaged, tmp_path, name):
    write_table(pd.DataFrame(ROWS * 3, columns=HEADER), tmp_path / name)
    refused = 0
    for content in damaged((tmp_path / name).read_bytes(), 400):
        try:
            assert encode(read(content, name), bins=2).rows > 0
        except InputError:
            refused += 1
    assert refused > 100
