"""The store under real processes: kills, a full disk, two writers, changed inputs."""

import resource
import shutil
import signal

import pytest
from pandas.testing import assert_frame_equal

from bncli import bundled
from bncli.api.experiments import run_stage
from bncli.experiment.execution import scheduler
from bncli.experiment.store import Store
from tests.experiment.helpers import (
    ASIA,
    ended,
    numbers,
    start,
    stored,
    table,
    wait_for,
    write_config,
)


def bench(config, folder, **options):
    [summary] = run_stage([config], "bench", folder, **options)
    return summary


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_bench_leaves_no_worker_and_loses_no_run(undisturbed, tmp_path, sent, status):
    config, expected = undisturbed
    process = start("bncli", "bench", config, "-o", tmp_path)
    wait_for(lambda: len(stored(tmp_path)) >= 10)
    [worker] = process.children()
    process.send_signal(sent)
    assert "Traceback" not in process.communicate()[1] and process.returncode == status
    wait_for(lambda: ended(worker))

    before = stored(tmp_path)
    assert 0 < bench(config, tmp_path).computed < len(expected)
    assert before.items() <= stored(tmp_path).items()
    assert_frame_equal(numbers(tmp_path), expected)


def test_a_full_disk_is_one_message_and_loses_no_run(undisturbed, tmp_path):
    config, expected = undisturbed
    process = start("bncli", "bench", config, "-o", tmp_path)
    wait_for(lambda: len(stored(tmp_path)) >= 10)
    process.rlimit(resource.RLIMIT_FSIZE, (100, 100))
    last = process.communicate()[1].splitlines()[-1]
    assert process.returncode == 2 and last.startswith(f"Error: {tmp_path}")
    assert bench(config, tmp_path).computed < len(expected)
    assert_frame_equal(numbers(tmp_path), expected)


def test_two_benches_share_a_folder_and_jobs_change_no_number(undisturbed, tmp_path):
    config, expected = undisturbed
    both = [start("bncli", "bench", config, "-o", tmp_path, "--jobs", 2) for _ in range(2)]
    errors = [process.communicate()[1] for process in both]
    assert [process.returncode for process in both] == [0, 0], errors
    assert_frame_equal(numbers(tmp_path), expected)
    assert not table(tmp_path).timed_alone.any()
    assert bench(config, tmp_path).computed == 0


def test_only_what_changed_is_done_again(tmp_path, monkeypatch):
    network, out = tmp_path / "gold.bif", tmp_path / "results"
    shutil.copy(bundled.names("networks")["asia"], network)
    source = ASIA.replace("asia", "gold.bif")
    config = write_config(tmp_path, source + "runs: [{lambda: 0.5}]")
    assert bench(config, out).computed == 2
    first = table(out)
    cases = (out / "study/data/r0-train.csv.gz").read_bytes()

    write_config(tmp_path, source + "runs: [{lambda: [0.2, 0.5]}]")
    assert bench(config, out).computed == 1
    assert_frame_equal(table(out).iloc[[0, 2]].reset_index(drop=True), first)

    original = network.read_text()
    network.write_text(original.replace("0.5, 0.5", "0.2, 0.8"))
    assert bench(config, out).computed == 3
    assert table(out).ll[0] != first.ll[0]
    assert (out / "study/data/r0-train.csv.gz").read_bytes() != cases

    network.write_text(original + "\n")
    write_config(tmp_path, source + "runs: [{lambda: 0.5}]")
    assert bench(config, out).computed == 0
    assert_frame_equal(table(out), first)
    assert {path.stem for path in out.glob("study/models/*")} == set(first.run_id)

    # The workers refuse this digest, so any row that is ok came from the store.
    monkeypatch.setattr(scheduler, "code_digest", lambda: "other code")
    assert {row["status"] for row in bench(config, out).rows} == {"failed"}


def test_a_stored_outcome_stands_only_under_limits_that_would_give_it_again(tmp_path):
    store = Store(tmp_path, {})
    store.put("done", {"result": 1, "seconds": 5, "memory": 9})
    store.put("late", {"status": "timeout", "exceeded": ["seconds", 10]})
    store.put("died", {"status": "failed", "seconds": 1, "memory": 1})
    (tmp_path / "short.json").write_text('{"result": ')

    def served(**limits):
        return [k for k in ("done", "late", "died", "short") if Store(tmp_path, limits).get(k)]

    assert served() == served(seconds=20) == ["done"]
    assert served(seconds=10) == ["done", "late"]
    assert served(seconds=2) == served(memory=8) == []
