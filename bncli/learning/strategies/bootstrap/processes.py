"""Numbered tasks shared between this process and others, since searches hold Python's lock."""

import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from bncli.inference.memory import free_bytes
from bncli.native.clock import work_clock
from bncli.native.threads import thread_count
from bncli.native.workers import Worker
from bncli.progress import muted

R = TypeVar("R")

_WORTH_A_PROCESS = 0.5  # seconds of work; starting one takes most of that
_PROCESS_BYTES = 300_000_000  # with room to spare for a search's caches

_held: list[Callable[[int], Any]] = []


def run_numbered(
    task: Callable[[int], R], count: int, task_bytes: int = 0
) -> Generator[R, None, None]:
    """`task(0)` to `task(count - 1)`, in any order. Close the iterator to end the processes.

    This process works too. It does the first task alone, which shows whether others would pay, and
    compiles the kernels for them. No more start than memory holds, if each task takes `task_bytes`.
    """
    waiting, started = deque(range(1, count)), work_clock()
    yield task(0)
    worthwhile = int((work_clock() - started) * len(waiting) / _WORTH_A_PROCESS)
    room = 1 + free_bytes() // (_PROCESS_BYTES + task_bytes)
    finished: SimpleQueue[tuple[int, R | None]] = SimpleQueue()
    with ExitStack() as stack:
        for _ in range(min(thread_count(), worthwhile, room, len(waiting)) - 1):
            stack.callback(_Worker(task, waiting, finished).close)
        for _ in range(count - 1):
            number = _take(waiting) if finished.empty() else None
            number, result = finished.get() if number is None else (number, None)
            # What a worker failed at is done here, where an error reaches the caller.
            yield task(number) if result is None else result


def _take(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


class _Worker:
    """A process, and the thread that feeds it."""

    def __init__(self, task: Callable[[int], Any], waiting: deque[int], finished: SimpleQueue):
        self._worker = Worker(BNCLI_THREADS="1")
        self._thread = threading.Thread(target=self._feed, args=(task, waiting, finished))
        self._thread.start()

    def _feed(self, task: Callable[[int], Any], waiting: deque[int], finished: SimpleQueue) -> None:
        with suppress(Exception):
            self._worker.call(_hold, task)
            while (number := _take(waiting)) is not None:
                result = None
                try:
                    result = self._worker.call(_do, number)
                finally:
                    finished.put((number, result))

    def close(self) -> None:
        self._worker.process.kill()
        self._thread.join()
        self._worker.close()


def _hold(task: Callable[[int], Any]) -> None:
    """In a worker, so that the rows are sent to it once."""
    _held.append(task)


def _do(number: int) -> Any:
    with muted():  # the parent has said it of its own tasks
        return _held[0](number)
