"""The thread pool in which kernels run. Results never depend on its size."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from bncli.errors import InputError
from bncli.native.quotas import cpu_quota

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    """`BNCLI_THREADS`, or else the number of cores that this process may use."""
    given = os.environ.get("BNCLI_THREADS")
    if not given:
        affinity = getattr(os, "sched_getaffinity", None)
        cores = len(affinity(0)) if affinity else os.cpu_count() or 1
        return min(cores, cpu_quota() or cores)
    if not given.isdecimal() or int(given) < 1:
        raise InputError(f"BNCLI_THREADS must be a whole number of at least 1, not {given!r}")
    return int(given)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool without its threads.
    return ThreadPoolExecutor(threads, thread_name_prefix="bncli")


def map_threads(work: Callable[[T], R], items: Iterable[T], worthwhile: bool = True) -> list[R]:
    """`work` on each item, in parallel if `worthwhile`, with the results in order.

    Tasks must not nest.
    """
    items = list(items)
    threads = thread_count() if worthwhile else 1
    if threads == 1 or len(items) <= 1:
        return [work(item) for item in items]
    context = copy_context()  # so that messages keep their spelling
    pool = _pool(threads, os.getpid())
    return list(pool.map(lambda item: context.copy().run(work, item), items))


def split(count: int, parts: int) -> list[slice]:
    """`range(count)` as at most `parts` slices of nearly equal length."""
    parts = max(1, min(parts, count))
    return [slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)]
