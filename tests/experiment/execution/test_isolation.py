"""Real worker processes, which are really killed."""

import os
import pickle
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from bncli.experiment.execution.executors import open_pool
from bncli.experiment.execution.isolation import Task
from bncli.experiment.provenance import code_digest
from bncli.progress import note
from bncli.spelling import spelled
from tests.experiment.helpers import ended, wait_for


def hoard():
    held = b"x" * 400_000_000
    time.sleep(600)
    return held


@pytest.fixture(scope="module")
def run():
    with open_pool(1, None) as pool:

        def call(work, warm_up=int, code=None, **limits):
            task = Task(pickle.dumps((warm_up, work)), code or code_digest(), 1, limits)
            return pool.submit(task).result()

        yield call


def test_a_worker_is_kept_between_tasks_even_after_an_error(run):
    first = run(os.getpid)["result"]
    failure = run(partial(int, "x"))
    assert failure["status"] == "failed" and failure["note"].startswith("ValueError at ")
    assert run(partial(print, "a stray line"))["result"] is None
    assert run(os.getpid)["result"] == first != os.getpid()


def test_a_task_past_its_time_is_killed(run):
    worker = psutil.Process(run(os.getpid)["result"])
    outcome = run(partial(time.sleep, 600), seconds=0.1)
    assert (outcome["status"], outcome["note"]) == ("timeout", "past the time limit of 0.1 s")
    assert ended(worker) and run(int)["result"] == 0


def test_a_task_past_its_memory_is_killed(run):
    outcome = run(hoard, memory=300e6)
    assert (outcome["status"], outcome["note"]) == ("failed", "past the memory limit of 300 MB")
    assert run(int, memory=300e6)["result"] == 0


HOARD = "import time; held = b'x' * 400_000_000; time.sleep(600)"


def test_a_child_counts_towards_the_memory(run):
    outcome = run(partial(subprocess.call, [sys.executable, "-c", HOARD]), memory=300e6, seconds=60)
    assert outcome["note"] == "past the memory limit of 300 MB"


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for a launcher is a shell script")
def test_a_worker_behind_a_launcher_is_measured_and_killed(run, tmp_path, monkeypatch):
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit\n')
    launcher.chmod(0o755)
    run(partial(os._exit, 0))  # so that the next task starts a worker
    monkeypatch.setattr(sys, "executable", str(launcher))
    worker = psutil.Process(run(os.getpid)["result"])
    assert worker.ppid() != os.getpid()
    assert run(hoard, memory=300e6, seconds=60)["note"] == "past the memory limit of 300 MB"
    wait_for(lambda: ended(worker))


def test_the_warm_up_does_not_count_against_the_time(run):
    assert run(int, warm_up=partial(time.sleep, 1.1), seconds=1)["result"] == 0


def test_a_death_fails_only_the_task_in_hand(run):
    outcome = run(partial(signal.raise_signal, signal.SIGKILL))
    assert (outcome["status"], outcome["note"]) == ("failed", "the worker died of signal 9")
    idle = psutil.Process(run(os.getpid)["result"])
    idle.kill()
    wait_for(lambda: ended(idle) and idle.num_threads() == 1)
    assert run(int)["result"] == 0


def test_a_worker_with_other_code_refuses(run):
    assert "is not the client's" in run(int, code="other")["note"]


def test_notes_reach_the_user(run, caplog):
    run(partial(note, "something was decided"))
    assert caplog.messages == ["something was decided"]


def test_a_worker_spells_options_as_a_config_does(run):
    assert run(partial(spelled, "max_size", 9))["result"] == "max_size: 9"
