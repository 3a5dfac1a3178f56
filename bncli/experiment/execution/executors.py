"""Where tasks run: on this machine, or on a Dask cluster."""

import logging
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from bncli.errors import InputError
from bncli.experiment.execution.isolation import Outcome, Task, close_workers, run_isolated
from bncli.native.threads import thread_count
from bncli.progress import note
from bncli.spelling import spelled

_CONNECT_SECONDS = 10
_LEAST_IN_FLIGHT = 32  # so that workers which join a cluster later find work


@dataclass(frozen=True)
class Pool:
    """An executor, how many tasks to keep in it, and the threads that each task may use."""

    executor: Executor
    in_flight: int
    threads: int
    mismatch: str = ""  # how the cluster's versions of Dask differ, if they do
    client: str = field(default_factory=lambda: uuid.uuid4().hex)

    def submit(self, task: Task) -> Future[Outcome]:
        return self.executor.submit(run_isolated, self.client, task)


def open_pool(jobs: int, scheduler: str | None) -> AbstractContextManager[Pool]:
    if scheduler is not None and jobs != 1:
        raise InputError(
            f"give {spelled('jobs')} or {spelled('scheduler')}, not both: "
            "a cluster has its own workers"
        )
    return _local(jobs) if scheduler is None else _cluster(scheduler)


@contextmanager
def _local(jobs: int) -> Iterator[Pool]:
    """Each thread only waits on its worker process."""
    with ThreadPoolExecutor(jobs) as executor:
        pool = Pool(executor, jobs, max(1, thread_count() // jobs))
        try:
            yield pool
        finally:
            close_workers(pool.client)


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    with ExitStack() as stack:
        client = _connect(address, stack)
        slots = sum(client.nthreads().values())
        if not slots:
            note(f"the scheduler at {address} has no workers yet; waiting for them")
        in_flight = max(2 * slots, _LEAST_IN_FLIGHT)
        mismatch = version_mismatch(client.get_versions())
        if mismatch:  # near versions often work together, so this is no refusal yet
            note(mismatch)
        pool = Pool(client.get_executor(pure=False), in_flight, 1, mismatch)
        try:
            yield pool
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.run(close_workers, pool.client, on_error="ignore")


def _connect(address: str, stack: ExitStack) -> Any:
    """A Dask client, which `stack` closes."""
    try:
        import dask
        from distributed import Client
        from distributed.comm import get_address_host_port
        from distributed.versions import VersionMismatchWarning
    except ImportError:
        hint = "pip install 'dask[distributed]'"
        raise InputError(f"{spelled('scheduler')} needs Dask: {hint}") from None
    # A client that loses its scheduler logs tracebacks, and warns, about what we say in a line.
    for logger in map(logging.getLogger, ("distributed", "distributed.client")):
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
    stack.enter_context(warnings.catch_warnings(action="ignore", category=VersionMismatchWarning))
    # Tasks carry their data on purpose: data scattered beforehand dies with its worker.
    stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}))
    try:
        get_address_host_port(address)  # a client with a malformed address hangs as it closes
        return stack.enter_context(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None


def version_mismatch(versions: dict[str, Any]) -> str:
    """From what `Client.get_versions` returns, who has another Dask than the scheduler."""

    def version(machine: dict[str, Any]) -> str:
        return machine["packages"]["distributed"]

    theirs = version(versions["scheduler"])
    machines = [("this client", versions["client"])]
    machines += [("a worker", worker) for worker in versions["workers"].values()]
    others = [f"{who} has {version(its)}" for who, its in machines if version(its) != theirs]
    if not others:
        return ""
    return (
        f"the scheduler has Dask {theirs}, but {' and '.join(dict.fromkeys(others))}; "
        f"to match it: pip install 'dask[distributed]=={theirs}'"
    )
