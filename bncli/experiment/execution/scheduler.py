"""Seeing runs through their steps: from the store where it can, else through the executor."""

import pickle
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from typing import Any, NamedTuple

from bncli.errors import InputError
from bncli.experiment.execution.executors import Pool
from bncli.experiment.execution.isolation import Outcome, Task
from bncli.experiment.provenance import code_digest, digest
from bncli.experiment.store import Store


class Step(NamedTuple):
    """`inputs` are JSON values that, with the code, determine the result of `work`."""

    inputs: tuple[object, ...]
    warm_up: Callable[[], None]
    work: Callable[[], dict[str, Any]]


Job = Generator[Step, Outcome, None]  # yields each step, and is sent its outcome


class Runner:
    def __init__(self, pool: Pool, store: Store) -> None:
        self._pool, self._store = pool, store
        self._running: dict[Future[Outcome], tuple[str, Task | None]] = {}  # None: a retry
        self._waiting: dict[str, list[tuple[int, Job]]] = {}
        self.computed: set[int] = set()  # jobs, by number, that the store did not have

    def run(self, jobs: Iterable[Job]) -> None:
        """Jobs are drawn only as tasks finish, so few replicates' data is held at a time."""
        for number, job in enumerate(jobs):
            self._advance(number, job, None)
            while len(self._running) >= self._pool.in_flight:
                self._collect()
        while self._running:
            self._collect()

    def _advance(self, number: int, job: Job, outcome: Outcome | None) -> None:
        """Take a job to its end, or to the first step that must be computed."""
        while True:
            try:
                step = next(job) if outcome is None else job.send(outcome)
            except StopIteration:
                return
            key = digest(code_digest(), *step.inputs)
            if key in self._waiting:
                break
            if (outcome := self._store.get(key)) is None:
                self._submit(key, step)
                break
        self._waiting.setdefault(key, []).append((number, job))
        self.computed.add(number)

    def _submit(self, key: str, step: Step) -> None:
        calls = pickle.dumps((step.warm_up, step.work))
        task = Task(calls, code_digest(), self._pool.threads, self._store.limits)
        self._running[self._pool.submit(task)] = key, task

    def _collect(self) -> None:
        for future in wait(self._running, return_when=FIRST_COMPLETED).done:
            key, task = self._running.pop(future)
            if task and not future.cancelled() and isinstance(future.exception(), ValueError):
                # Dask's executor raises this if a worker dies just after its result was fetched.
                self._running[self._pool.submit(task)] = key, None
                continue
            outcome = _outcome(future, self._pool.mismatch) | {"alone": self._pool.in_flight == 1}
            self._store.put(key, outcome)
            for number, job in self._waiting.pop(key):
                self._advance(number, job, outcome)


def _outcome(future: Future[Outcome], mismatch: str) -> Outcome:
    try:
        return future.result()
    except CancelledError:
        gone = "the scheduler is gone; run this again to do what is missing"
        raise InputError(f"the runs were dropped: {mismatch}" if mismatch else gone) from None
    except Exception as error:  # such as Dask giving up on a task whose workers keep dying
        return {"status": "failed", "note": f"{type(error).__name__}: {error}"}
