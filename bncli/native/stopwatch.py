"""Timing that leaves out the compiling and loading of kernels."""

import time
from collections.abc import Callable
from typing import TypeVar

from numba.core import event

T = TypeVar("T")

_SHORT_SECONDS = 0.01


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The result of `work` and its seconds. If it had to wait for a kernel, it is done again."""
    # numba takes this lock both to compile a kernel and to load one from its cache.
    with event.install_listener("numba:compiler_lock", event.TimingListener()) as compiler:
        result, seconds = _once(work)
    return _once(work) if compiler.done else (result, seconds)


def timed_steadily(work: Callable[[], T]) -> tuple[T, float]:
    """`timed`, but the best of three if the work is so short that one interruption would show."""
    result, seconds = timed(work)
    repeats = 2 if seconds < _SHORT_SECONDS else 0
    return result, min([seconds, *(_once(work)[1] for _ in range(repeats))])


def _once(work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    result = work()
    return result, time.perf_counter() - started
