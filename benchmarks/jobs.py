"""Timing one job in a fresh process of the tool's own environment."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.environments import python_of


class Timing(NamedTuple):
    seconds: float  # the median
    megabytes: float  # the peak of the whole process
    answer: Any


def run(tool: str, job: str, threads: int | None = None, **arguments: Any) -> Timing:
    """Call the function `job` of `workers/with_TOOL.py`."""
    worker = Path(__file__).parent / "workers" / f"with_{tool}.py"
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "job.pickle")
        exchange.write_bytes(pickle.dumps((job, arguments)))
        environment = os.environ | ({"BNCLI_THREADS": str(threads)} if threads else {})
        words = [python_of(tool), worker, exchange]
        subprocess.run(words, env=environment, check=True, stdout=sys.stderr)
        return Timing(*pickle.loads(exchange.read_bytes()))


def command(*words: object, **options: Any) -> Timing:
    """Time `bncli WORDS` as a whole process. The answer is its standard error."""
    program = Path(sys.executable).with_name("bncli")
    return run("command", "execute", words=[str(word) for word in (program, *words)], **options)


def agree(condition: bool, what: str) -> None:
    if not condition:
        raise SystemExit(f"the answers differ: {what}")
