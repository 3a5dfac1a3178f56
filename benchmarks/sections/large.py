from itertools import pairwise

import numpy as np

from benchmarks.jobs import agree, run
from benchmarks.rows import Row, cost, duration, limit

TITLE = "Wide and long tables"
_TIME_LIMIT = 3


def rows():
    yield from _greedy()
    wide = _copying(10_000, 1000)
    timing = run("bncli", "learn", data=wide, search="chow-liu", least=1)
    agree(len(timing.answer.arcs) == 9_999, "a tree spans all the columns")
    work = "Chow-Liu, 1,000 rows of 10,000 columns"
    yield Row(work, cost(timing), target="at most 1,500 MB", met=timing.megabytes <= 1500)
    yield _limited("300,000 rows of 30 columns, 40% blank", _copying(30, 300_000, blank=0.4))
    yield _limited("1,000 rows of 10,000 columns", wide)


def _copying(columns, count, blank=0.0):
    """Each column has three states, and copies one of two of the ten before it 70% of the time."""
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=(columns, count), dtype=np.int16)
    for v in range(1, columns):
        sources = rng.choice(np.arange(max(0, v - 10), v), 2, replace=v < 2)
        copies = codes[rng.choice(sources, count), np.arange(count)]
        codes[v] = np.where(rng.random(count) < 0.7, copies, codes[v])
    codes[rng.random(codes.shape) < blank] = -1
    return {"cards": [3] * columns, "codes": codes}


def _greedy():
    timings = {n: run("bncli", "learn", data=_copying(n, 2000)) for n in (125, 250, 500)}
    for (_, half), (columns, whole) in pairwise(timings.items()):
        ratio, work = whole.seconds / half.seconds, f"Greedy JTC, 2,000 rows of {columns} columns"
        against = f"half the columns: {cost(half)}"
        yield Row(work, cost(whole), against, f"{ratio:.1f}× as long", "at most 5×", ratio <= 5)
    yield limit("Its time for 500 columns", timings[500], 10)


def _limited(table, data):
    """Met if it is at most 10% and half a second late, and has at least the arcs of a tree."""
    timing = run("bncli", "learn", data=data, time_limit=_TIME_LIMIT, least=1)
    arcs, tree, latest = len(timing.answer.arcs), len(data["cards"]) - 1, 1.1 * _TIME_LIMIT + 0.5
    work, target = f"`--time-limit {_TIME_LIMIT}`, {table}", f"{duration(latest)}, {tree:,} arcs"
    met = timing.seconds <= latest and arcs >= tree
    return Row(work, cost(timing), "", f"{arcs:,} arcs", target, met)
