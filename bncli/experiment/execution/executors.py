"""Where tasks run: on this machine, or on a Dask cluster."""

import uuid
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field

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
    try:
        import dask
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        hint = "pip install 'dask[distributed]'"
        raise InputError(f"{spelled('scheduler')} needs Dask: {hint}") from None
    try:
        get_address_host_port(address)  # a client with a malformed address hangs as it closes
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None
    # Tasks carry their data on purpose: data scattered beforehand dies with its worker.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
        slots = sum(client.nthreads().values())
        if not slots:
            note(f"the scheduler at {address} has no workers yet; waiting for them")
        pool = Pool(client.get_executor(pure=False), max(2 * slots, _LEAST_IN_FLIGHT), threads=1)
        try:
            yield pool
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.run(close_workers, pool.client, on_error="ignore")
