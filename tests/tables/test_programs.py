"""Files as loggers, offices and other programs write them. Each hint is followed."""

import datetime
import re
import shlex
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bncli
from bncli import InputError
from bncli.tables.writer import write_batches

BODY = "".join(f"{i % 3},{i % 4}.5,{i % 5}\n" for i in range(60))


def rows_of(path):
    frame = bncli.read_data(path).astype(object)
    return frame.where(frame.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("toa5.dat", [f"T{i}" for i in range(1, 8)]),
        ("metadata.csv", ["temp", "wind", "rh"]),
        ("annotated.csv", ["_value", "_field"]),
        ("units.csv", ["pump", "stage", "mode"]),
    ],
)
def test_a_logger_s_header(learn, cli, name, names):
    states, rows, _ = learn(name)
    assert (list(states), rows) == (names, 60)
    assert cli("predict", "m.json", name, "-t", names[0]).out.count(",ok") == 60


@pytest.mark.parametrize(
    "header",
    [
        "valve,depth,gear\n[-],[m],[-]\n",
        "valve,depth,gear\nno,m,rpm\n",
        "valve,depth,gear\n,m,m\n,Avg,Max\n\n",
        "# logger,north,pier\n# made,by,us\nvalve,depth,gear\n",
        "Station,Height,Zone\nPier,12.5,UTC\nvalve,depth,gear\n-,m,-\n",
        "Serial,20331\nInterval,10,min\nFirmware,1.2,beta,b\n\nvalve,depth,gear\n",
    ],
)
def test_names_among_metadata_and_units(learn, header):
    Path("t.csv").write_text(header + BODY)
    states, rows, _ = learn("t.csv")
    assert (list(states), rows) == (["valve", "depth", "gear"], 60)


def test_names_and_units_may_both_be_comments(learn):
    Path("t.csv").write_text("#valve,depth,gear\n#no,m,rpm\n" + BODY)
    assert list(learn("t.csv")[0]) == ["#valve", "depth", "gear"]


def test_each_line_that_could_be_the_names_is_shown_with_its_flags(learn):
    Path("t.csv").write_text("Pump log\nsite,north,pier\nvalve_open,depth_m,gear\n-,m,-\n" + BODY)
    choices = re.findall(r"line \d \('(.*)'\), add: (.*)", learn("t.csv")[2])
    assert len(choices) == 2
    for names, flags in choices:
        states, rows, _ = learn("t.csv", *shlex.split(flags))
        assert (", ".join(states), rows) == (names, 60)


def test_first_cases_without_numbers_are_no_header(learn):
    Path("t.csv").write_text("valve,depth,gear\nBad,Bad,Off\n,,\n" + BODY + "1,Bad,1\n")
    assert learn("t.csv")[1] == 62


def test_a_legend_below_the_table_is_passed_over_but_a_cut_row_is_not(learn):
    Path("t.csv").write_text(
        "valve,depth,gear\n" + BODY + "\ndepth: in m, below sea\n(c) The pier\n"
    )
    assert learn("t.csv")[1] == 60
    Path("t.csv").write_text("valve,depth,gear\n" + BODY + "\n1,2.5\n")
    assert "line 63: this row has 2 cells" in learn("t.csv")[2]


def workbook(rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("t.xlsx")
    return "t.xlsx"


def test_merged_cells_all_have_the_value(cli):
    rows = [
        ["Title"],
        ["group", "b", "c"],
        ["A", 1, 2],
        [None, 3, 4],
        [None, 5],
        ["B", 6, 7],
        [None, 8, 9],
    ]
    path = workbook(rows, "A1:C1", "A3:A5", "A6:A7", "B5:C5")
    assert ["".join(row) for row in rows_of(path)] == ["A12", "A34", "A55", "B67", "B89"]


@pytest.mark.parametrize(("stored", "read"), [(None, None), ("0", None), ("2", [["A", "2"]])])
def test_a_formula_needs_its_result(cli, stored, read):
    with (
        zipfile.ZipFile(workbook([["a", "b"], ["A", "=1+1"]])) as old,
        zipfile.ZipFile("u.xlsx", "w") as new,
    ):
        for name in old.namelist():
            text = old.read(name).decode()
            new.writestr(name, re.sub(r"<v ?/>|<v></v>", f"<v>{stored or ''}</v>", text))
    if read:
        assert rows_of("u.xlsx") == read
    else:
        with pytest.raises(InputError, match=r"cell B2: .*Open the workbook .* and save it"):
            rows_of("u.xlsx")


def test_arff_as_weka_reads_it(cli):
    Path("t.arff").write_text(
        "@relation r\n@attribute x numeric % size\n@attribute y {a\t'b %', 1}\n@data\n"
        "0\ta\n0.0, 'b %' % comment\n1e1 1%c\n% only a comment\n{0 2, 1 1} % sparse\n"
    )
    assert rows_of("t.arff") == [["0", "a"], ["0", "b %"], ["10", "1"], ["2", "1"]]


def test_parquet_keeps_an_order_of_categories(learn):
    order = ["low", "mid", "high"]
    frame = pd.DataFrame({"x": pd.Categorical(["high", "low", None], order, ordered=True)})
    frame.to_parquet("t.parquet", row_group_size=1)
    assert learn("t.parquet")[0] == {"x": order}


@pytest.mark.parametrize(
    "values",
    [
        pd.period_range("2020-01", periods=2, freq="M"),
        pd.period_range("2020Q1", periods=2, freq="Q"),
        pd.date_range("2020-01-01", periods=2, freq="ns"),
        pd.to_timedelta([1, 2], "ns"),
    ],
)
def test_parquet_s_times_as_pandas_reads_them(cli, values):
    pd.DataFrame({"x": values}).to_parquet("t.parquet")
    assert rows_of("t.parquet") == [[str(value)] for value in values]


@pytest.mark.parametrize("kind", ["decimal32", "decimal64"])
def test_parquet_s_small_decimals(cli, kind):
    if not hasattr(pa, kind):
        pytest.skip(f"this pyarrow has no {kind}")
    pq.write_table(
        pa.table({"x": pa.array([Decimal("1.50")], getattr(pa, kind)(5, 2))}), "t.parquet"
    )
    assert rows_of("t.parquet") == [["1.5"]]


def test_parquet_s_last_day(cli):
    table = pa.table({"x": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert rows_of("t.parquet") == [["9999-12-31 00:00:00"]]


def test_parquet_is_not_written_with_a_column_of_two_kinds(cli):
    with pytest.raises(InputError, match="'x' has numbers in some rows and text in others"):
        write_batches([pd.DataFrame({"x": [1.5]}), pd.DataFrame({"x": ["Bad"]})], "t.parquet")
    assert not list(Path().iterdir())


def test_dsc_with_brackets_in_names(cli):
    node = 'node {} {{\n  type : discrete [ 2 ] = {{ "x", "y" }};\n}}\n'.format
    tables = "probability ( a(1) ) {\n 0.2, 0.8;\n}\n"
    tables += "probability ( b (m) | a(1) ) {\n (0) : 1, 0;\n (1) : 0, 1;\n}\n"
    Path("t.dsc").write_text('belief network "unknown"\n' + node("a(1)") + node("b (m)") + tables)
    assert list(bncli.read_network("t.dsc").arcs) == [("a(1)", "b (m)")]


@pytest.mark.parametrize(
    "command",
    [
        "sample m.json -o m.json",
        "sample m.json -o link.csv",
        "convert m.json ./m.json",
        "predict m.json t.csv -o t.csv",
        "predict m.json pq -o pq/a.parquet",
        "predict m.json pq -o pq/../pq/b.parquet -t lung",
        "learn t.csv --structure m.json -o m.json",
        "learn t.csv --states s.json -o s.json",
    ],
)
def test_no_command_replaces_what_it_reads(cli, command):
    cli("convert", "asia", "m.json")
    Path("pq").mkdir()
    for name in ("t.csv", "pq/a.parquet", "pq/b.parquet"):
        cli("sample", "m.json", "-n", 20, "-o", name)
    Path("link.csv").symlink_to("m.json")
    Path("s.json").write_text('{"lung": ["yes", "no"]}')
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    status, _, err = cli(*command.split())
    assert status == 2 and "will not replace it" in err
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before
