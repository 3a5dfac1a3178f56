"""Timing that leaves out the compiling and loading of kernels."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_SHORT_SECONDS = 0.01
_preparing_seconds = 0.0


@contextmanager
def preparing() -> Iterator[None]:
    """Marks the compiling or loading of a kernel, which one thread does at a time."""
    global _preparing_seconds
    started = time.monotonic()
    try:
        yield
    finally:
        _preparing_seconds += time.monotonic() - started


def work_clock() -> float:
    """Seconds on a clock that stands still while kernels compile or load, for time limits."""
    return time.monotonic() - _preparing_seconds


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The result of `work` and its seconds. If it had to wait for a kernel, it is done again."""
    before = _preparing_seconds
    result, seconds = _once(work)
    return (result, seconds) if _preparing_seconds == before else _once(work)


def timed_steadily(work: Callable[[], T]) -> tuple[T, float]:
    """`timed`, but the best of three if the work is so short that one interruption would show."""
    result, seconds = timed(work)
    repeats = 2 if seconds < _SHORT_SECONDS else 0
    return result, min([seconds, *(_once(work)[1] for _ in range(repeats))])


def _once(work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    result = work()
    return result, time.perf_counter() - started
