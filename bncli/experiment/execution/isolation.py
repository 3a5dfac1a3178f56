"""Running a task in a process of its own, which can be stopped without harm to the rest.

Threads of the local executor and of a Dask worker both call `run_isolated`. Processes are kept
between tasks, because starting one costs more than most runs.
"""

import itertools
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil

from bncli.experiment.execution.worker import warm_up, work
from bncli.native.workers import Worker, WorkerDied

# Either "result", "host" and "hardware", or a "status" and "note" that say why there are none.
# Also "seconds" and "memory" as used, and "exceeded" with the name and value of a passed limit.
Outcome = dict[str, Any]

_WATCH_SECONDS = 0.02
_LOOKS_PER_LISTING = 10  # finding children means reading every process of the machine


@dataclass(frozen=True)
class Task:
    """`calls` is a pickled pair of functions: a warm-up, and the work that the limits bound."""

    calls: bytes
    code: str  # the client's `code_digest`
    threads: int
    limits: dict[str, float]  # "seconds" and "memory", where set


def exceeded(used: Outcome, limits: dict[str, float]) -> str | None:
    """The first limit that this use of time and memory is past."""
    return next((name for name, limit in limits.items() if used[name] > limit), None)


class _Worker(Worker):
    """With its descendants: in a Windows venv, the process that we start is only a launcher."""

    def run(self, task: Task) -> Outcome:
        watch = None
        try:
            outcome = self.call(warm_up, task.code, task.threads, task.calls)
            if "result" in outcome:
                watch = _Watch(self, task.limits)
                outcome = self.call(work)
        except WorkerDied as death:
            outcome = {"status": "failed", "note": str(death)}
        return watch.finish(outcome) if watch else outcome

    def processes(self) -> list[psutil.Process]:
        if self.process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                first = psutil.Process(self.process.pid)
                return [first, *first.children(recursive=True)]
        return []

    def kill(self) -> None:
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()

    def close(self) -> None:
        self.kill()
        super().close()


class _Watch:
    """Measures a worker's time, and its and its children's memory, and kills it past a limit."""

    def __init__(self, worker: _Worker, limits: dict[str, float]) -> None:
        self._worker, self._limits = worker, limits
        self._started, self._used = time.monotonic(), {"seconds": 0.0, "memory": 0}
        self._processes = worker.processes()
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def _watch(self) -> None:
        looks = itertools.count(1)
        while not self._finished.wait(_WATCH_SECONDS):
            if next(looks) % _LOOKS_PER_LISTING == 0:
                self._processes = self._worker.processes()
            if self._look():
                self._worker.kill()
                return

    def _look(self) -> str | None:
        self._used["seconds"] = time.monotonic() - self._started
        self._used["memory"] = max(self._used["memory"], sum(map(_resident, self._processes)))
        return exceeded(self._used, self._limits)

    def finish(self, outcome: Outcome) -> Outcome:
        self._finished.set()
        self._thread.join()
        if (name := exceeded(self._used, self._limits) or self._look()) is None:
            return outcome | self._used
        limit = self._limits[name]
        status, text = {
            "seconds": ("timeout", f"past the time limit of {limit:g} s"),
            "memory": ("failed", f"past the memory limit of {limit / 1e6:,.0f} MB"),
        }[name]
        return {"status": status, "note": text, "exceeded": [name, limit]}


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:  # it has ended
        return 0


_lock = threading.Lock()
_idle: list[_Worker] = []
_busy: dict[_Worker, str] = {}  # each with the client that it works for
_gone: set[str] = set()  # clients that have closed


def run_isolated(client: str, task: Task) -> Outcome:
    """Carry out a task in an idle worker, or in a new one."""
    with _lock:
        if client in _gone:
            return {"status": "failed", "note": "the client has closed"}
        while _idle and _idle[-1].process.poll() is not None:
            _idle.pop().close()
        worker = _idle.pop() if _idle else _Worker()
        _busy[worker] = client
    outcome = worker.run(task)
    with _lock:
        del _busy[worker]
        # A worker that passed a limit may be dying, or may still hold the memory.
        if client in _gone or "exceeded" in outcome or worker.process.poll() is not None:
            worker.close()
        else:
            _idle.append(worker)
    return outcome


def close_workers(client: str) -> None:
    """End the idle workers, and those that work for this client."""
    with _lock:
        _gone.add(client)
        for worker in (worker for worker, owner in _busy.items() if owner == client):
            worker.kill()
        while _idle:
            _idle.pop().close()
