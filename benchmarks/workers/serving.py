"""What the workers share. Variables are named v0, v1, ... and states s0, s1, ..."""

import pickle
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

_ENOUGH_SECONDS, _MOST_REPEATS = 1.0, 25
_LONG_SECONDS = 3.0  # such work is not repeated within a run


def serve(jobs: dict[str, Any]) -> None:
    """Run the job in the file that the command line names, and put the result in its place."""
    exchange = Path(sys.argv[1])
    job, arguments = pickle.loads(exchange.read_bytes())
    seconds, answer, *megabytes = jobs[job](**arguments)
    exchange.write_bytes(pickle.dumps((seconds, max(megabytes or [_peak_megabytes()]), answer)))


def _peak_megabytes() -> float:
    # Not getrusage, whose peak is inherited from the parent process.
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def median_time(work: Callable[[], Any], least: int = 3) -> tuple[float, Any]:
    """The median time of `work`, and its last answer."""
    times: list[float] = []
    while len(times) < least or (sum(times) < _ENOUGH_SECONDS and len(times) < _MOST_REPEATS):
        answer = None  # so that two answers are never in memory together
        began = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - began)
        if times[-1] > _LONG_SECONDS:
            break
    return statistics.median(times), answer


def states(count: int) -> list[str]:
    return [f"s{k}" for k in range(count)]


def frame_of(data: dict[str, Any]) -> Any:
    import pandas as pd

    columns = enumerate(zip(data["codes"], data["cards"], strict=True))
    return pd.DataFrame({f"v{v}": pd.Categorical.from_codes(c, states(r)) for v, (c, r) in columns})


def findings_of(data: dict[str, Any]) -> list[dict[str, str]]:
    cases = data["codes"].T.tolist()
    return [{f"v{v}": f"s{k}" for v, k in enumerate(case) if k >= 0} for case in cases]


def parents_of(count: int, arcs: Iterable[tuple[str, str]]) -> list[list[int]]:
    parents: list[list[int]] = [[] for _ in range(count)]
    for parent, child in arcs:
        parents[int(child[1:])].append(int(parent[1:]))
    return parents
