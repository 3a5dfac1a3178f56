"""What a worker process does for a task: it warms up, and then does the work that limits bound."""

import os
import pickle
import platform
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bncli.errors import InputError, TooLarge
from bncli.experiment.learners import LearnerError
from bncli.experiment.provenance import code_digest, hardware
from bncli.spelling import spelling_for

_waiting: list[Callable[[], Any]] = []  # the work that has been warmed up for


def warm_up(code: str, threads: int, calls: bytes) -> dict[str, Any]:
    def prepare() -> None:
        if code != code_digest():
            raise InputError("the worker's bncli, numba, numpy or scipy is not the client's")
        os.environ["BNCLI_THREADS"] = str(threads)
        first, *_waiting[:] = pickle.loads(calls)
        first()

    return _outcome(prepare)


def work() -> dict[str, Any]:
    return _outcome(_waiting.pop())


def _outcome(call: Callable[[], Any]) -> dict[str, Any]:
    try:
        with spelling_for("config"):
            return {"result": call(), "host": platform.node(), "hardware": hardware()}
    except LearnerError as error:
        return {"status": "failed", "note": str(error)}
    except InputError as error:
        status = "too_large" if isinstance(error, TooLarge) else "failed"
        return {"status": status, "note": f"refused: {error}"}
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}, line {place.lineno}"
        return {"status": "failed", "note": f"{type(error).__name__} at {where}: {error}"}
