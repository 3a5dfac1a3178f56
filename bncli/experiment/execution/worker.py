"""A worker process: tasks come pickled on standard input, and messages go to standard output.

For each task it sends "started" once it has warmed up, then "done" with the outcome. A "note"
for the user can come at any time.
"""

import logging
import os
import pickle
import platform
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from bncli.errors import InputError, TooLarge
from bncli.experiment.learners import LearnerError
from bncli.experiment.provenance import code_digest, hardware
from bncli.spelling import spelling_for

Send = Callable[[str, Any], None]


class _Notes(logging.Handler):
    def __init__(self, send: Send) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send("note", record.getMessage())


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not garble the replies

    def send(kind: str, content: Any) -> None:
        replies.write(pickle.dumps((kind, content)))
        replies.flush()

    logging.getLogger("bncli").addHandler(_Notes(send))
    tasks: queue.SimpleQueue[tuple[str, int, bytes]] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(sys.stdin.buffer, tasks), daemon=True).start()
    with spelling_for("config"):
        while True:
            send("done", _outcome(*tasks.get(), send))


def _receive(requests: IO[bytes], tasks: queue.SimpleQueue) -> None:
    try:
        while True:
            tasks.put(pickle.load(requests))
    finally:
        os._exit(0)  # the parent is gone, even if by kill -9: do not outlive it


def _outcome(code: str, threads: int, calls: bytes, send: Send) -> dict[str, Any]:
    try:
        if code != code_digest():
            raise InputError("the worker's bncli, numba, numpy or scipy is not the client's")
        os.environ["BNCLI_THREADS"] = str(threads)
        warm_up, work = pickle.loads(calls)
        warm_up()
        send("started", None)
        return {"result": work(), "host": platform.node(), "hardware": hardware()}
    except LearnerError as error:
        return {"status": "failed", "note": str(error)}
    except InputError as error:
        status = "too_large" if isinstance(error, TooLarge) else "failed"
        return {"status": status, "note": f"refused: {error}"}
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}, line {place.lineno}"
        return {"status": "failed", "note": f"{type(error).__name__} at {where}: {error}"}


if __name__ == "__main__":
    serve()
