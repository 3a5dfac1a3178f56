import os
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from bncli.learning.strategies.bootstrap import processes


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setenv("BNCLI_THREADS", "2")
    monkeypatch.setattr(processes, "_WORTH_A_PROCESS", 1e-9)


def task(parent, flag, dies, number):
    """The parent waits in its second task until another process has had one."""
    if os.getpid() != parent:
        flag.touch()
        if dies:
            os._exit(1)
    deadline = time.monotonic() + 60
    while number and not flag.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return number, os.getpid()


@pytest.mark.parametrize("dies", [False, True])
def test_each_task_is_done_once_even_if_a_worker_dies(tmp_path, dies):
    done = list(processes.run_numbered(partial(task, os.getpid(), tmp_path / "flag", dies), 20))
    assert (tmp_path / "flag").exists()
    assert sorted(number for number, _ in done) == list(range(20))
    assert len({pid for _, pid in done}) == (1 if dies else 2)


def test_closing_ends_the_workers(tmp_path):
    work = partial(task, os.getpid(), tmp_path / "flag", False)
    with closing(processes.run_numbered(work, 10**6)) as done:
        worker = next(pid for _, pid in done if pid != os.getpid())
    assert not psutil.pid_exists(worker)


def test_no_worker_starts_without_the_memory_for_it(monkeypatch):
    monkeypatch.setattr(processes, "_Worker", None)  # starting one would fail
    assert list(processes.run_numbered(str, 5, task_bytes=10**15)) == list("01234")
