"""A real Dask scheduler and two workers, all started here and on loopback."""

import json
import platform
import subprocess
import sys
from concurrent.futures import Future
from unittest.mock import MagicMock

import pytest
from pandas.testing import assert_frame_equal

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

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, its process, and the workers, each in an empty folder."""
    distributed = pytest.importorskip("distributed")
    processes = []

    def dask(*arguments):
        folder = tmp_path / f"dask{len(processes)}"
        folder.mkdir()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(start("dask", *arguments, *LOOPBACK, cwd=folder, **quiet))

    try:
        contact = tmp_path / "scheduler.json"
        dask("scheduler", "--port", 0, "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        for _ in range(2):
            dask("worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", ".")
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=300)
        yield address, *processes
    finally:
        for process in processes:
            if process.poll() is None:
                process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_table(undisturbed, cluster, tmp_path):
    config, expected = undisturbed
    address, _, victim, survivor = cluster
    out = tmp_path / "results"
    client = start("bncli", "bench", config, "-o", out, "--scheduler", address)
    wait_for(lambda: len(stored(out)) >= 10 and victim.children())
    [orphan], midway = victim.children(), len(stored(out))
    victim.kill()

    error = client.communicate()[1]
    assert client.returncode == 0, error
    assert len(stored(out)) > midway
    assert_frame_equal(numbers(out), expected)
    assert set(table(out).timed_on) == {platform.node()} and not table(out).timed_alone.any()
    wait_for(lambda: ended(orphan) and not survivor.children())


def test_a_learner_travels_with_its_task(cluster, tmp_path):
    file = tmp_path / "mine.py"
    # The client has read the file by the time it runs, so the workers can never find it.
    file.write_text(
        "import pathlib\npathlib.Path(__file__).unlink(missing_ok=True)\n"
        "one_arc = lambda data, seed: [('smoke', 'lung')]\n"
    )
    config = write_config(tmp_path, ASIA + "runs: [{learner: one_arc}]")
    flags = "--learners", file, "--scheduler", cluster[0]
    client = start("bncli", "bench", config, "-o", tmp_path / "results", *flags)
    error = client.communicate()[1]
    assert client.returncode == 0, error
    assert table(tmp_path / "results").parameters.tolist() == [18, 9]


def test_a_scheduler_needs_the_extra_and_excludes_jobs(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install 'dask[distributed]'" in cli("bench", "asia", "--scheduler", "unused").err
    assert "not both" in cli("bench", "asia", "--scheduler", "unused", "--jobs", 2).err


def cancelled(*_):
    future = Future()
    future.cancel()
    future.set_running_or_notify_cancel()
    return future


def test_an_older_client_is_told_the_versions(cli, monkeypatch):
    """A scheduler that cannot read an older client's request hangs up, which cancels its tasks."""
    distributed = pytest.importorskip("distributed")
    has = lambda version: {"packages": {"distributed": version}}  # noqa: E731
    workers = {"a": has("2026.2.0"), "b": has("2026.1.0"), "c": has("2026.1.0")}
    client = MagicMock(status="closed")
    client.__enter__.return_value = client
    client.nthreads.return_value = {"a": 1}
    client.get_executor().submit.side_effect = cancelled
    monkeypatch.setattr(distributed, "Client", lambda *_, **__: client)

    def last_line(ours, workers):
        versions = {"client": has(ours), "scheduler": has("2026.2.0"), "workers": workers}
        client.get_versions.return_value = versions
        return cli("bench", "asia", "--scheduler", "tcp://127.0.0.1:1").err.splitlines()[-1]

    assert last_line("2025.1.0", workers) == (
        "Error: the runs were dropped: the scheduler has Dask 2026.2.0, but this client has "
        "2025.1.0 and a worker has 2026.1.0; to match it: pip install 'dask[distributed]==2026.2.0'"
    )
    assert "the scheduler is gone" in last_line("2026.2.0", {})
