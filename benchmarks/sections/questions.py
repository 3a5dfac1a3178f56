import numpy as np
import pandas as pd

from benchmarks.inputs import cases, corpus, network, plain_data, plain_network
from benchmarks.jobs import agree, run
from benchmarks.rows import limit, race
from bncli.tables.encoding.encode import encode

TITLE = "Further questions"
_RESAMPLES = 200
_FAR_APART = ["HISTORY", "MINVOLSET", "HREKG"]
_TARGET, _FINDINGS = "HYPOVOLEMIA", 12


def rows():
    yield from _bootstrap()
    alarm = network("alarm")
    leaves = [v for v in range(len(alarm.names)) if not any(v in p for p in alarm.parents)]
    inner = [v for v in range(len(alarm.names)) if v not in leaves and alarm.names[v] != _TARGET]
    job = {"network": plain_network(alarm), "data": _cases([*leaves, *inner[::-1]][:_FINDINGS], 1)}
    explained = run("bncli", "explain", target=alarm.names.index(_TARGET), **job)
    yield limit(f"`explain` with {_FINDINGS} findings, alarm, in a process", explained, 0.05)

    targets = [alarm.names.index(name) for name in _FAR_APART]
    others = [v for v in leaves if v not in targets]
    job |= {"data": _cases(others, 50)}
    ours, theirs = (run(tool, "joint", targets=targets, **job) for tool in ("bncli", "pyagrum"))
    agree(np.allclose(ours.answer, theirs.answer, 0, 1e-9), "a joint")
    work = f"A joint of three far-apart variables given {len(others)} findings, alarm"
    yield race(work, ours, "pyAgrum", theirs, 1)


def _cases(observed, count):
    data = cases("alarm", count)
    data.codes[np.setdiff1d(range(len(data.codes)), observed)] = -1
    return plain_data(data)


def _bootstrap():
    sachs = plain_data(encode(pd.read_csv(corpus() / "targets" / "sachs.csv.gz")))
    job, work = {"data": sachs, "bootstrap": _RESAMPLES}, f"{_RESAMPLES} resamples of sachs"
    yield limit(f"{work}, GES", run("bncli", "learn", search="ges", **job), 5)
    ours, theirs = run("bncli", "learn", score="bic", **job), run("bnlearn", "strength", **job)
    joined = {frozenset((a, b)): share for a, b, share, _ in ours.answer.learned["strength"]}
    gaps = [abs(joined.get(pair, 0) - share) for pair, share in theirs.answer.items()]
    agree(np.mean(gaps) < 0.03, "the strengths")
    yield race(f"{work}, greedy BIC", ours, "R bnlearn", theirs, 3)
