import io
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import bncli
from bncli import Network, Variable
from bncli.evaluation.summary import summary
from bncli.model.measurement import Measurement
from bncli.tables.readers import delimited

GARDEN = bncli.read_network(Path(__file__).parents[1] / "formats/samples/garden_version_3.json")
# The plan sets the minutes, and the bill is 3 plus half of them.
PHONE = Network(
    [
        Variable("plan", ("small", "large")),
        Variable("minutes", (), None, Measurement(1, 0, 200)),
        Variable("bill", (), None, Measurement(0.01, 0, 100)),
    ],
    [(), (0,), (1,)],
    [[0.6, 0.4], [[20.3, 25], [100, 25]], [3, 0.5, 4]],
    target="bill",
)


@pytest.fixture
def run(cli):
    def call(command, content, *flags, model=PHONE):
        bncli.write_network(model, "m.json")
        Path("d.csv").write_text(content)
        return cli(command, "m.json", "d.csv", *flags)

    return call


def table(outcome):
    assert outcome.status == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out))


def test_the_models_own_target_is_predicted_with_an_interval(run):
    result = table(run("predict", "plan,minutes,bill\n,30,99\nlarge,,\n", "--interval", "0.5"))
    assert list(result) == ["bill_predicted", "bill_low", "bill_high", "log_evidence", "status"]
    means, sds = np.array([18, 53]), np.sqrt([4, 4 + 25 / 4])
    expected = [means, norm.ppf(0.25, means, sds), norm.ppf(0.75, means, sds)]
    assert pytest.approx(np.array(expected)) == result.iloc[:, :3].to_numpy().T
    assert np.exp(result["log_evidence"]).tolist() == pytest.approx(
        [0.6 * norm.pdf(30, 20.3, 5), 0.4]
    )


def test_a_column_that_was_never_negative_is_not_predicted_so(run):
    content = "minutes,bill\n-4,1\n-20,0\n"
    result = table(run("predict", content)).iloc[:, :3].to_numpy()
    assert result == pytest.approx(np.array([[1, 0, norm.ppf(0.95, 1, 2)], [0, 0, 0]]))
    scores = json.loads(run("evaluate", content, "--json").out)
    assert (scores["rmse"], scores["coverage"]) == pytest.approx((0, 1))


def test_filled_numbers_have_the_columns_precision_and_other_cells_their_text(run):
    outcome = run(
        "predict", "id,plan,minutes,bill\n01,small,,\n02,,101.0,53.50\n03,,,-900\n", "--fill"
    )
    assert outcome.out.splitlines()[1:] == [
        "01,small,20,13.15",
        "02,large,101.0,53.50",
        "03,small,0,-900",
    ]


def test_several_labels_beside_a_number_are_filled_jointly():
    b = {"0": {"0": 1.0, "1": 0.0}, "1": [0.5, 0.5]}
    tables = {"a": {"0": 0.4, "1": 0.6}, "b": b, "x": {"intercept": 7, "variance": 1}}
    model = Network.from_tables(tables, parents={"b": ["a"]})
    frame = pd.DataFrame({"a": [None, None], "b": [None, "1"], "x": [None, 1.0]})
    assert bncli.predict(model, frame).to_numpy().tolist() == [["0", "0", 7], ["1", "1", 1]]


def test_filling_gives_numbers_to_frames_and_to_parquet(run):
    frame = pd.DataFrame({"minutes": [None, 7.25, 1e300], "bill": [53, 6, 7]}, index=[5, 3, 4])
    filled = bncli.predict(PHONE, frame, fill=True)
    assert filled.equals(frame.fillna({"minutes": 100.0}))
    assert run("predict", "minutes,bill\n,53\n7,\n", "--fill", "-o", "f.parquet").status == 0
    assert pd.read_parquet("f.parquet").to_numpy().tolist() == [[100, 53], [7, 6.5]]


def test_merged_rows_go_to_parquet_though_one_batch_alone_has_whole_numbers(run, monkeypatch):
    readings = np.random.default_rng(0).integers(100, 900, 300)
    log = pd.DataFrame({"t": pd.date_range("2020", periods=300, freq="min"), "x": readings})
    model = bncli.learn(log, time="t", every="1min")
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 2000)
    gapped = log.assign(x=log["x"].astype("Int64").mask(log.index == 250)).to_csv(index=False)
    assert run("predict", gapped, "-o", "f.parquet", model=model).status == 0
    filled = pd.read_parquet("f.parquet")["x"]
    assert np.flatnonzero(filled != readings).tolist() == [250] and 100 < filled[250] < 900


def test_a_binned_measurement_gives_numbers_and_the_chances_of_its_words(run):
    result = table(run("predict", "season\nfall\n", "-t", "rain", model=GARDEN)).iloc[0]
    assert list(result.index[:4]) == ["rain_predicted", "rain_low", "rain_high", "P(rain=trace)"]
    assert (result["rain_low"], result["P(rain=trace)"]) == pytest.approx((0, 0.1))
    assert result["rain_predicted"] == pytest.approx(7 / 9 * (1.6 + 17) / 2, rel=0.04)


def test_a_blank_gets_a_word_only_if_that_is_likelier_than_any_number(run):
    model = GARDEN.with_table("rain", [[0.3, 0.3, 0.4], [0.2, 0.2, 0.6]])
    outcome = run("predict", "season,rain\nspring,\nfall,\nfall,2.50\n", "--fill", model=model)
    assert outcome.out.split()[1:] == ["spring,4.8", "fall,trace", "fall,2.50"]


def test_an_impossible_row_has_no_numbers(run):
    model, content = PHONE.with_table("plan", [1, 0]), "plan,minutes\nlarge,\nsmall,\n"
    assert run("predict", content, model=model).out.split()[1] == ",,,-inf,impossible"
    outcome = run("predict", content, "--fill", model=model)
    assert outcome.out.split()[1:] == ["large,", "small,20"] and "first to row 1" in outcome.err


@pytest.mark.parametrize("cell", ["1e300", "-1e300", "1e9"])
def test_a_far_reading_gives_numbers(run, cell):
    for flags in (["-t", "plan", "-t", "bill"], ["--fill"]):
        outcome = run("predict", f"plan,minutes,bill\n,{cell},\n", *flags)
        assert table(outcome).notna().all(axis=None) and "inf" not in outcome.out
    scores = json.loads(run("evaluate", f"minutes,bill\n{cell},3\n5,{cell}\n", "--json").out)
    assert scores["ll"] < -1e15 and scores["rmse"] > 1e8 and scores["coverage"] == 0


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("minutes\n3\n", ["--interval", "90"], "--interval must be a share between 0 and 1"),
        ("minutes\n3\n", ["--interval", "nan"], "--interval must be a share"),
        ("minutes\n3\n", ["--fill", "-t", "bill"], "takes no target"),
        ("minutes\n3\n", ["--fill", "--interval", "0.5"], "--interval needs a target"),
        ("minutes\n3\nmany\n", [], "row 2, column 'minutes': 'many' is not a plain number"),
        ("minutes,bill_low\n3,1\n", ["--keep", "bill_low"], "its own column 'bill_low'"),
    ],
)
def test_refusals(run, content, flags, message):
    outcome = run("predict", content, *flags)
    assert outcome.status == 2 and message in outcome.err


def test_standard_input_is_answered_line_by_line(tmp_path):
    bncli.write_network(PHONE, tmp_path / "m.json")
    command = [sys.executable, "-m", "bncli", "predict", tmp_path / "m.json", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write("plan,minutes\nsmall,30\n")
        assert process.stdout.readline().startswith("bill_predicted,")
        assert process.stdout.readline().startswith("18,")
        process.stdin.write("large,oops\n")
        assert process.stdout.readline().startswith("53,")
    assert process.returncode == 0


def test_a_number_is_scored_as_the_formulas_say():
    random = np.random.default_rng(0)
    minutes, errors, weights = (
        random.normal(20, 5, 200),
        random.normal(0, 2, 200),
        random.random(200),
    )
    frame = pd.DataFrame({"plan": "small", "minutes": minutes, "bill": 3 + minutes / 2 + errors})
    model = replace(PHONE.with_table("plan", [1, 0]), target=None)
    scores = bncli.evaluate(model, frame.assign(w=weights), "bill", weights="w")
    logs = norm.logpdf(minutes, 20.3, 5) + norm.logpdf(errors, 0, 2)
    assert scores["ll"] == pytest.approx(np.average(logs, weights=weights))
    for found, error, sd in [
        (scores, errors, 2),
        (scores["prior"], frame["bill"] - 13.15, 10.25**0.5),
    ]:
        t = error / sd
        crps = sd * (t * (2 * norm.cdf(t) - 1) + 2 * norm.pdf(t) - np.pi**-0.5)
        expected = np.average([error**2, abs(error), crps, abs(t) < norm.ppf(0.95)], 1, weights)
        expected[0] **= 0.5
        assert [found[k] for k in ("rmse", "mae", "crps", "coverage")] == pytest.approx(expected)
    blind = bncli.evaluate(model, frame, "bill", hide=1.0)
    assert blind["rmse"] == pytest.approx(blind["prior"]["rmse"])


def test_scores_of_a_number_are_printed_and_summed_over_folds(run):
    outcome = run("evaluate", "minutes,bill\n20,14\n20,20\n20,\n")
    lines = [" ".join(line.split()) for line in outcome.out.splitlines()]
    assert lines[5].startswith("RMSE 5.000 ") and lines[8].startswith("In the 90% interval 50.0% ")
    assert "without the 1 rows that lack it" in outcome.err
    folds = [bncli.evaluate(PHONE, pd.DataFrame({"minutes": [20], "bill": [b]})) for b in (14, 20)]
    both = summary(folds, 2)
    assert (both["mae"], both["intervals"]["coverage"]) == (pytest.approx(4), [0, 1])
