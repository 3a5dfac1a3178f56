"""A real Dask scheduler and two workers, all started here and on loopback."""

import json
import platform
import subprocess
import sys

import pytest
from pandas.testing import assert_frame_equal

from tests.experiment.helpers import ended, numbers, start, stored, table, wait_for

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


def test_a_scheduler_needs_the_extra_and_excludes_jobs(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install 'dask[distributed]'" in cli("bench", "asia", "--scheduler", "unused").err
    assert "not both" in cli("bench", "asia", "--scheduler", "unused", "--jobs", 2).err
