"""A process that calls functions for its parent: a compiler, a resample's search, a bench run.

`multiprocessing` would import the caller's script again in each process, or fork its threads.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from bncli.progress import note

R = TypeVar("R")


class WorkerDied(ChildProcessError):
    def __init__(self, status: int) -> None:
        cause = f"of signal {-status}" if status < 0 else f"with exit status {status}"
        super().__init__(f"the worker died {cause}")
        self.status = status


class Worker:
    """The parent's end. Ctrl-C is for the parent to handle, unless the worker `hears` it too."""

    def __init__(self, hears: bool = False, **environment: str) -> None:
        optimized = ["-O"] * sys.flags.optimize  # which changes the bytecode, and so kernels' keys
        paths = os.pathsep.join(map(os.path.abspath, sys.path))
        self.process: Any = subprocess.Popen(
            [sys.executable, *optimized, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": paths} | environment,
            start_new_session=not hears,
        )

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """Its notes are given here, and its exception is raised here."""
        try:
            self.process.stdin.write(pickle.dumps(pickle.dumps((function, arguments))))
            self.process.stdin.flush()
            while (reply := pickle.load(self.process.stdout))[0] == "note":
                note(reply[1])
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.process.kill()
            raise WorkerDied(self.process.wait()) from None
        if reply[0] == "error":
            raise reply[1]
        return reply[1]

    def close(self) -> None:
        with suppress(OSError), self.process:  # closes the pipes, and waits
            self.process.kill()


class _Notes(logging.Handler):
    def __init__(self, send: Callable[[str, Any], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send("note", record.getMessage())


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # which leaves no traceback
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not garble the replies

    def send(kind: str, content: Any) -> None:
        replies.write(pickle.dumps((kind, content)))
        replies.flush()

    logging.getLogger("bncli").addHandler(_Notes(send))
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive, args=(calls,), daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(calls.get())
            send("result", function(*arguments))
        except Exception as error:
            send("error", error)


def _receive(calls: SimpleQueue[bytes]) -> None:
    try:
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)  # the parent is gone, even if by kill -9: do not outlive it


if __name__ == "__main__":
    _serve()
