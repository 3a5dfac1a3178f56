import io
import itertools
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli import Network, Variable
from bncli.inference import propagator
from bncli.tables.readers import delimited

A, B, C = [0.3, 0.7], [[1.0, 0.0], [0.2, 0.8]], [[0.9, 0.1], [0.25, 0.75]]
CHAIN = Network([Variable(name, ("0", "1")) for name in "ABC"], [(), (0,), (1,)], [A, B, C])


def joint(**observed):
    return sum(
        A[a] * B[a][b] * C[b][c]
        for a, b, c in itertools.product((0, 1), repeat=3)
        if observed.items() <= {"A": a, "B": b, "C": c}.items()
    )


@pytest.fixture
def predict(cli):
    def call(content, *flags, model=CHAIN):
        bncli.write_network(model, "m.json")
        Path("d.csv").write_text(content)
        return cli("predict", "m.json", "d.csv", *flags)

    return call


def table(outcome):
    assert outcome.status == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out))


def test_each_row_sums_out_its_own_blanks(predict):
    result = table(predict("B,A\n,1\n0,\n,\n", "-t", "C"))
    assert list(result) == ["C_predicted", "P(C=0)", "P(C=1)", "log_evidence", "status"]
    cases = [{"A": 1}, {"B": 0}, {}]
    assert list(result["P(C=1)"]) == pytest.approx([joint(C=1, **e) / joint(**e) for e in cases])
    assert list(np.exp(result["log_evidence"])) == pytest.approx([joint(**e) for e in cases])
    assert list(result["C_predicted"]) == [1, 0, 0]


def test_what_a_row_says_of_the_targets_is_no_evidence(predict):
    result = table(predict("A,B,C\n1,0,0\n1,1,new\n", "-t", "C", "-t", "B", "--keep", "C"))
    assert list(result["C"]) == ["0", "new"]
    assert list(result["P(B=1)"]) == pytest.approx([0.8, 0.8])


def test_an_impossible_row_is_marked_and_the_rest_go_on(predict):
    outcome = predict("A,B,C\n1,1,\n0,1,\n0,0,\n", "-t", "C")
    assert list(table(outcome)["status"]) == ["ok", "impossible", "ok"]
    assert outcome.out.splitlines()[2] == ",,,-inf,impossible"
    assert "1 of 3 rows, first to row 2" in outcome.err
    outcome = predict("A,B,C\n1,1,\n0,1,\n0,0,\n")
    assert outcome.out == "A,B,C\n1,1,1\n0,1,\n0,0,0\n"
    assert "first to row 2" in outcome.err


def test_blanks_are_filled_jointly_and_other_cells_keep_their_text(predict):
    best = max(itertools.product((0, 1), repeat=2), key=lambda s: joint(A=s[0], B=s[1], C=0))
    outcome = predict("id,A,B,C\nNA,?,,0\n=1+1,1,1,1\n007,0,0,0\n")
    assert outcome.out == f"id,A,B,C\nNA,{best[0]},{best[1]},0\n'=1+1,1,1,1\n007,0,0,0\n"


def test_raw_numbers_are_binned_with_the_saved_edges(predict):
    level = np.arange(100) / 10
    model = bncli.learn(pd.DataFrame({"level": level, "high": level >= 5}), bins=2)
    result = table(predict("level;high\n-99,5;\n4,9;\n4,96;\n", "-t", "high", model=model))
    assert list(result["high_predicted"]) == [False, False, True]
    filled = predict("level,high\n1e3,\n,False\n", model=model).out
    assert filled == "level,high\n1e3,True\n2.5,False\n"


def test_an_unknown_label_is_refused_or_unobserved(predict):
    Path("out.csv").write_text("old")
    outcome = predict("A\n1\ngreen\n", "-t", "C", "-o", "out.csv")
    assert outcome.status == 2
    for part in ("d.csv: row 2, column 'A': 'green'", "'0', '1'", "--unknown missing"):
        assert part in outcome.err
    assert Path("out.csv").read_text() == "old"
    outcome = predict("A\n1\ngreen\n", "-t", "C", "--unknown", "missing")
    assert table(outcome)["P(C=1)"][1] == pytest.approx(joint(C=1))
    assert "1 in 'A'" in outcome.err and "having no column: 'B'" in outcome.err


@pytest.mark.parametrize("output", ["out.csv.gz", "out.parquet"])
def test_batches_keep_the_rows_in_order(predict, monkeypatch, output):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 500)
    monkeypatch.setattr(propagator, "_POSTERIOR_CELLS", 200)
    values = np.random.default_rng(0).integers(0, 2, 400)
    content = "id,B\n" + "".join(f"r{row},{b}\n" for row, b in enumerate(values))
    assert predict(content, "-t", "C", "--keep", "id", "-o", output).status == 0
    for result in (bncli.read_data(output), bncli.predict(CHAIN, "d.csv", ["C"], keep=["id"])):
        assert list(result["id"]) == [f"r{row}" for row in range(400)]
        assert list(map(float, result["P(C=1)"])) == pytest.approx([C[b][1] for b in values])
    assert "row 401, column 'B'" in predict(content + "last,2\n", "-t", "C").err


def test_a_file_is_answered_before_it_is_read_to_the_end(predict, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 500)
    outcome = predict("A,B\n" + "1,1\n" * 2000 + "ragged\n", "-t", "C")
    assert (outcome.status, outcome.out.count("\n") > 1800) == (2, True)


def test_a_frame_keeps_its_index_and_is_not_changed():
    cases = pd.DataFrame({"A": [1, np.nan], "C": [np.nan, 1], 7: [0.5, 1.5]}, index=["p", "p"])
    before = cases.copy()
    filled = bncli.predict(CHAIN, cases)
    assert filled.to_dict("list") == {"A": ["1", "1"], "C": ["1", "1"], 7: [0.5, 1.5]}
    assert list(filled.index) == ["p", "p"] and cases.equals(before)


@pytest.mark.parametrize("flags", [[], ["-t", "C"]])
def test_no_rows_give_only_a_header(predict, flags):
    assert len(table(predict("A,B\n", *flags))) == 0


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("A\n1\n", "-t c", "did you mean 'C'"),
        ("A,id\n1,x\n", "-t C --keep idd", "did you mean 'id'"),
        ("A,id\n1,x\n", "--keep id", "--keep needs a target"),
        ("A,status\n1,x\n", "-t C --keep status", "own column 'status'"),
        ("x,y\n1,1\n", "-t C", "none of the columns"),
        ("A,b\n1,1\n", "-t C", "'b' is spelt 'B'"),
        ("A\n1\n", "-t C -o d.csv", "will not replace it"),
    ],
)
def test_refusals(predict, content, flags, message):
    outcome = predict(content, *flags.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(
    ("name", "target", "accuracy"),
    [
        ("adult.data", "V15", 0.8),
        ("flying-etiquette.csv", "Gender", 0.6),
        ("mushroom.csv", "class", 0.95),
        ("skab-sensors.csv", "Thermocouple", None),
        ("soybean.csv", "class", 0.7),
        ("vote.csv", "Class", 0.9),
    ],
)
def test_real_tables_need_only_the_flags_that_messages_suggest(cli, corpus, name, target, accuracy):
    path, flags = corpus / "tables" / name, []
    while (outcome := cli("learn", path, "-o", "m.json", *flags)).status:
        assert "add: " in outcome.err and len(flags) < 6, outcome.err
        flags += shlex.split(outcome.err.rpartition("add: ")[2])
    layout = [flag for flag in flags if flag == "--no-header"]
    result = table(cli("predict", "m.json", path, "-t", target, "--keep", target, *layout))
    assert len(result) == bncli.read_network("m.json").learned["rows"]
    assert set(result["status"]) == {"ok"}
    if accuracy:
        known = result.dropna()
        assert (known[target] == known[f"{target}_predicted"]).mean() > accuracy
    filled = table(cli("predict", "m.json", path, *layout))
    assert filled.notna().all(axis=None) and not (filled == "?").any(axis=None)
