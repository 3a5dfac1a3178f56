import json
import math
from dataclasses import replace

import pandas as pd
import pytest

import bncli
from bncli.experiment.results import load_results
from bncli.model.network import Network
from tests.experiment.helpers import ASIA, start, stored, table, wait_for, write_config

COLUMNS = """name run_id replicate seed search score lambda max_size status note learn_s steps
    cpt_size jt_size_search jt_size infer_s infer_full_s infer_full_cases kl_bits bic ll test_ll
    acc_test acc_train shd""".split()  # noqa: SIM905


def test_the_stages_build_on_each_other(cli, tmp_path):
    runs = """runs:
      - {score: jtc, incremental: [true, false]}
      - {search: anneal, max_size: [20, 30], iterations: 2000}
    """
    config, out = write_config(tmp_path, ASIA + runs), tmp_path / "results"
    assert cli("sample", config).status == 0 and not stored(out)
    assert pd.read_csv(out / "study/data/r0-train.csv.gz").shape == (300, 8)

    assert cli("learn", config).status == 0 and not (out / "study/results.csv").exists()
    learned = stored(out)
    assert cli("bench", config, "--replicates", 2).out.startswith("study: 10 ok")
    assert len(learned) == 5 and learned.items() < stored(out).items()

    [results] = load_results(out)
    rows = results.table
    assert list(rows.columns[:25]) == COLUMNS and rows.timed_alone.all()
    assert rows.score.tolist() == ["gold", "jtc", "jtc", "bic", "bic"] * 2
    assert rows.ll[1] == rows.ll[2] != rows.ll[6]
    budgeted = rows[rows.search == "anneal"]
    assert len(budgeted) == 4 and (budgeted.jt_size <= budgeted.max_size).all()
    for row in rows.itertuples():
        model = bncli.read_network(out / f"study/models/{row.run_id}.json")
        assert (model.jt_size, model.cpt_size) == (row.jt_size, row.cpt_size)
    assert results.about["hardware"].keys() == set(rows.timed_on)
    assert results.about["seeds"][1]["train"] == rows.seed[5]
    assert "numba" in results.about["versions"]


def test_too_large_is_no_failure(cli, tmp_path):
    config = write_config(tmp_path, ASIA + "runs: [{lambda: 0.1}]\nlimits: {jt_size: 39}")
    status, out, err = cli("bench", config)
    assert status == 0 and "1 too_large, 1 ok" in out and "40 entries" in err
    assert table("results").jt_size[0] == 40


def test_a_run_past_its_time_fails_the_bench_but_not_the_rest(cli, tmp_path):
    runs = "runs: [{search: anneal, time_limit: 600}, {}]\nlimits: {seconds: 2}"
    config = write_config(tmp_path, ASIA + runs)
    assert cli("bench", config).status == 1
    assert table("results").status.tolist() == ["ok", "timeout", "ok"]
    again = cli("bench", config)
    assert again.status == 1 and "0 computed now" in again.out


def test_a_killed_worker_becomes_a_row(tmp_path):
    config = write_config(tmp_path, ASIA + "runs: [{search: anneal, time_limit: 600}, {}]")
    process = start("bncli", "bench", config, "-o", tmp_path)
    wait_for(lambda: len(stored(tmp_path)) == 2)  # the gold standard's steps
    [worker] = process.children()
    idle = worker.cpu_times().user
    wait_for(lambda: worker.cpu_times().user > idle + 0.2)
    worker.kill()
    assert "the worker died of signal 9" in process.communicate()[1] and process.returncode == 1
    assert table(tmp_path).status.tolist() == ["ok", "failed", "ok"]


def test_a_data_set_with_blanks_has_no_gold_row(cli, tmp_path):
    cli("sample", "asia", "-n", 300, "--missing", 0.1, "-o", "a.csv")
    config = write_config(tmp_path, "dataset: {file: a.csv, split: {train: 200}}\nruns: [{}]")
    assert cli("bench", config).status == 0
    [row] = table("results").itertuples()
    assert pd.isna([row.kl_bits, row.shd]).all() and row.acc_test > 0.7 and row.test_ll < 0


def backwards(network):
    """The same distribution, with variables and states in the opposite order."""
    last = len(network.variables) - 1
    return Network(
        [replace(variable, states=variable.states[::-1]) for variable in network.variables[::-1]],
        [[last - u for u in others] for others in network.parents[::-1]],
        [table[(slice(None, None, -1),) * table.ndim] for table in network.tables[::-1]],
    )


def test_a_model_meets_its_gold_standard_by_name(cli):
    cli("sample", "alarm", "-n", 200, "-o", "a.csv")
    bncli.write_network(backwards(bncli.read_network("alarm")), "model.json")
    arguments = "bench", "model.json", "--train", "a.csv", "--json"
    row = json.loads(cli(*arguments, "--test", "a.csv", "--gold", "alarm").out)
    assert (row["status"], row["shd"], row["cpt_size"]) == ("ok", 0, 752)
    assert row["kl_bits"] == pytest.approx(0, abs=1e-12)
    alone = json.loads(cli(*arguments).out)
    assert row.keys() - alone.keys() == {"kl_bits", "shd", "test_ll", "acc_test"}
    assert "do not both have" in cli(*arguments, "--gold", "asia").err


def test_cases_must_suit_the_model(cli, tmp_path):
    header = "asia,tub,smoke,lung,bronc,either,xray,dysp\n"
    (tmp_path / "odd.csv").write_text(header + "no,no,no,no,no,no,no,maybe\n")
    (tmp_path / "never.csv").write_text(header + "no,yes,no,no,no,no,no,no\n")
    (tmp_path / "narrow.csv").write_text("asia,tub\nno,no\n")
    assert "odd.csv: row 1, column 'dysp'" in cli("bench", "asia", "--train", "odd.csv").err
    assert cli("bench", "asia", "--train", "odd.csv", "--unknown", "missing").status == 0
    assert "no column for the model's 'smoke'" in cli("bench", "asia", "--train", "narrow.csv").err
    never = cli("bench", "asia", "--train", "never.csv", "--test", "never.csv", "--json")
    assert json.loads(never.out)["test_ll"] is None and "test_ll is -inf" in never.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bench asia --json", "--json goes with MODEL --train DATA"),
        ("bench asia --delimiter ;", "--delimiter goes with MODEL"),
        ("bench model.json", "give --train"),
        ("bench asia --train a.csv --jobs 2", "--jobs goes with a CONFIG"),
        ("bench a.yaml --train a.csv", "a config names its own data"),
        ("sample a.yaml -n 5", "--rows goes with a NETWORK"),
        ("sample asia --missing 1.5", "--missing"),
        ("sample asia --missing nan", "must be in [0, 1]"),
        ("sample asia -o absent/a.csv", "does not exist"),
    ],
)
def test_options_of_the_other_form_and_bad_values_are_refused(cli, arguments, message):
    status, _, err = cli(*arguments.split())
    assert status == 2 and message in err


def test_sample_prints_seeded_cases(cli):
    first, again, other = (cli("sample", "asia", "-n", 50, "--seed", s).out for s in (1, 1, 2))
    assert first == again != other
    assert first.startswith("asia,tub,") and len(first.splitlines()) == 51


@pytest.mark.parametrize(
    "flags",
    [
        "--score bic",
        "--search chow-liu --tables counts",
        "--structure asia",
        "--score bic --tables loglinear",
        "--score bic --hidden 2",
        "--target lung",
    ],
)
@pytest.mark.parametrize("missing", [0, 0.2])
def test_learn_and_bench_give_one_bic_and_bench_the_papers_likelihood(cli, flags, missing):
    cli("sample", "asia", "-n", 300, "--missing", missing, "-o", "a.csv")
    learned = json.loads(cli("learn", "a.csv", *flags.split(), "-o", "m.json", "--json").out)
    benched = json.loads(cli("bench", "m.json", "--train", "a.csv", "--json").out)
    record = bncli.read_network("m.json").learned
    model = bncli.read_network("m.json")
    assert learned["bic"] == record["bic"] == pytest.approx(benched["bic"], rel=1e-12)
    saved = 300 * bncli.evaluate(model, "a.csv")["ll"]
    assert learned["ll"] == record["ll"] == pytest.approx(saved, rel=1e-12)
    penalty = model.parameters * math.log(300) / 2
    assert benched["ll"] == pytest.approx(benched["bic"] + penalty, rel=1e-12)
    assert (record["options"] == {"search": None}) == ("structure" in flags)
