"""Parquet's odd columns and folders, ARFF and workbooks."""

import datetime
import io
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

import bncli
from bncli import InputError, TooLarge
from bncli.tables.encoding.encode import encode
from bncli.tables.files import read_table
from bncli.tables.readers import workbook


def cells(frame):
    return [[None if pd.isna(cell) else cell for cell in row] for row in frame.to_numpy().tolist()]


def refusals(path, contents):
    """How many of these files are refused. The others must give data."""
    count = 0
    for content in contents:
        path.write_bytes(content)
        try:
            assert encode(read_table(path), bins=2).rows > 0
        except InputError as error:
            assert path.name in str(error)
            count += 1
    return count


def test_a_nested_column_is_left_out(learn, cli):
    states, rows, messages = learn("nested.parquet")
    assert (states, rows) == ({"a": ["x", "y"]}, 2) and "left out, holding list" in messages
    assert cli("predict", "m.json", "nested.parquet", "-t", "a").out.count(",ok") == 2
    assert "'tags' holds list" in cli("predict", "m.json", "nested.parquet").err


def test_uuids_are_no_variable_but_can_be_kept(learn, cli):
    assert "'x' holds UUIDs" in learn("uuid.parquet")[2]
    pq.write_table(pq.read_table("uuid.parquet").append_column("a", [["p", "q"]]), "t.parquet")
    assert learn("t.parquet")[0] == {"a": ["p", "q"]}
    kept = cli("predict", "m.json", "t.parquet", "-t", "a", "--keep", "x").out
    assert "\n00000000-0000-0000-0000-000000000002," in kept


def test_a_partitioned_folder(learn, cli):
    frame = pd.DataFrame({"a": [*"xyxy"], "year": [1, 2, 2, 1], "to": ["a/b", "c", None, "c"]})
    frame.to_parquet("parts", partition_cols=["year", "to"])
    Path("parts/_SUCCESS").touch()
    Path("parts/.half.parquet").touch()
    assert sorted(cells(bncli.read_data("parts")), key=str) == sorted(
        cells(frame.astype({"year": str})), key=str
    )
    assert learn("parts")[1] == 4
    assert cli("predict", "m.json", "parts", "-t", "a").out.count(",ok") == 4
    frame[["a"]].to_parquet("parts/z.parquet")
    assert "only some files of parts have 'to', 'year'" in learn("parts")[2]


ARFF = """% comment
@RELATION\tmy table
@attribute 'the sky' { 'very hot' , NA,cold }
@attribute grade{3,2,1}
@ATTRIBUTE\tsize\tINTEGER
@attribute day date "yyyy-MM-dd"
@attribute remark string

@DATA
'very hot', 1, 1.5, 2024-01-02, 'it\\'s, so'
% comment
NA,?,2,?,b
{1 2, 3 2024-01-03, 4 b}
"""


def test_arff_keeps_its_declared_states(learn, cli):
    states = {"sky": ["sun", "rain", "fog"], "wind": ["yes", "no"], "go": ["yes", "no"]}
    assert learn("tiny.arff") == (states, 16, "")
    assert cli("predict", "m.json", "tiny.arff", "-t", "go").out.count(",ok") == 16
    assert list(bncli.read_data("tiny.arff")["sky"].cat.categories) == states["sky"]
    assert learn("tiny.arff", "--na-values", "rain")[0]["sky"] == ["sun", "fog"]


def test_arff_in_its_other_spellings(learn):
    Path("t.arff").write_text(ARFF)
    assert cells(bncli.read_data("t.arff")) == [
        ["very hot", "1", "1.5", "2024-01-02", "it's, so"],
        ["NA", None, "2", None, "b"],
        ["very hot", "2", "0", "2024-01-03", "b"],
    ]
    states = learn("t.arff", "--bins", 2)[0]
    assert (states["the sky"], states["grade"]) == (["very hot", "NA", "cold"], ["3", "2", "1"])
    assert states["size"] == ["(-inf, 1.55]", "(1.55, inf)"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("NA,?,2", "warm,?,2", "line 12: a value is not among"),
        ("NA,?,2", "NA,2", "line 12: a row needs 5 values"),
        ("{3,2,1}", "{" + "1," * 200, "line 4: an attribute needs"),
        ("remark", "size", "two attributes are named 'size'"),
        ("@DATA", "", "then @data"),
    ],
)
def test_faults_in_arff(learn, old, new, message):
    Path("t.arff").write_text(ARFF.replace(old, new))
    assert message in learn("t.arff")[2]


def test_damaged_arff_gives_data_or_a_refusal(tmp_path, damaged):
    assert 100 < refusals(tmp_path / "t.arff", damaged(ARFF.encode(), 400, b",'\"{}@%\\\n ")) < 400


HEADER = ["town", "dose", "ill", "day"]
ROWS = [["Århus", 1.5, True, datetime.date(2024, 1, 2)], ["007", 2.0, None, "#N/A"]]
READ = [["Århus", "1.5", "TRUE", "2024-01-02"], ["007", "2", None, None]]


def save(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def repacked(path, change, member="xl/worksheets/sheet2.xml"):
    packed = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("rows", "layout"),
    [
        ([HEADER, *ROWS], {}),
        ([HEADER, *ROWS], {"decimal": ","}),
        ([["Survey"], [], HEADER, ROWS[0], [], ROWS[1], [None, " "]], {}),
        ([[], *([None, *row] for row in [HEADER, *ROWS])], {}),
        ([[None, *HEADER], [0, *ROWS[0]], [1, *ROWS[1]]], {}),
        ([HEADER[::-1], HEADER, ["in\nfull"] * 4, *ROWS], {"skip_rows": 1, "header_rows": 2}),
    ],
)
def test_a_sheet_as_people_lay_it_out(tmp_path, rows, layout):
    frame = bncli.read_data(save(tmp_path / "t.xlsx", data=rows), **layout)
    assert (list(frame), cells(frame)) == (HEADER, READ)


def test_one_of_several_sheets_must_be_chosen(learn, cli, hint):
    save("t.xlsx", **{"this year": [HEADER, *ROWS], "notes": [["a"], ["x"]]})
    messages = learn("t.xlsx")[2]
    assert "'this year', 'notes'" in messages
    assert learn("t.xlsx", "--sheet", "notes")[0] == {"a": ["x"]}
    assert "did you mean 'notes'" in learn("t.xlsx", "--sheet", "Note")[2]
    assert list(learn("t.xlsx", *hint(messages))[0]) == HEADER
    assert cli("predict", "m.json", "t.xlsx", "-t", "ill", *hint(messages)).out.count(",ok") == 2


def test_a_range_that_is_declared_too_small_cuts_nothing_off(tmp_path):
    path = save(tmp_path / "t.xlsx", data=[HEADER, *ROWS])
    path.write_bytes(repacked(path, lambda xml: xml.replace(b'ref="A1:D3"', b'ref="A1:B2"')))
    assert cells(bncli.read_data(path)) == READ


def test_a_workbook_past_the_limits_is_refused(tmp_path, monkeypatch):
    path = save(tmp_path / "t.xlsx", data=[HEADER, *ROWS])
    far = tmp_path / "far.xlsx"
    far.write_bytes(
        repacked(path, lambda xml: xml.replace(b'3"', b'9000"').replace(b"D9", b"XFD9"))
    )
    with pytest.raises(TooLarge, match="spans more"):
        read_table(far)
    path.write_bytes(repacked(path, lambda xml: b" " * 1_000_000))
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", 1_000_000)
    with pytest.raises(TooLarge, match="unpacks to"):
        read_table(path)


def test_a_damaged_workbook_gives_data_or_a_refusal(tmp_path, damaged):
    path = save(tmp_path / "t.xlsx", data=[HEADER, *ROWS])
    sheets = damaged(zipfile.ZipFile(path).read("xl/worksheets/sheet2.xml"), 40, b'<>"19A')
    inside = [repacked(path, lambda xml, sheet=sheet: sheet) for sheet in sheets]
    assert refusals(path, [*inside, *damaged(path.read_bytes(), 40)]) > 20
