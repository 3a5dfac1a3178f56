import numpy as np

from benchmarks.inputs import cases, network, plain_data, plain_network
from benchmarks.jobs import agree, run
from benchmarks.rows import duration, race

TITLE = "Inference: all marginals with 40% hidden, per case"
_SMALL = ["alarm", "insurance", "hailfinder", "hepar2", "win95pts"]
_CASES, _CASES_OF_PYAGRUM = 10_000, 300


def rows():
    for name in _SMALL:
        yield _batch(name, "compiled_knowledge", "compiled-knowledge", _CASES, 2)
    for name in ["andes", "pigs"]:
        yield _batch(name, "pyagrum", "pyAgrum", _CASES_OF_PYAGRUM, 30)
    job = {"network": plain_network(network("alarm")), "data": _cases("alarm", 1000)}
    ours, theirs = run("bncli", "query", **job), run("pyagrum", "marginals", **job)
    agree(np.allclose(ours.answer, theirs.answer, 0, 1e-9), "one query")
    yield race("One `engine.query`, alarm", ours, "pyAgrum", theirs, 10)


def _cases(name, count):
    return plain_data(cases(name, _CASES, missing=0.4).take_rows(slice(count)))


def _batch(name, tool, peer, their_cases, target):
    model = plain_network(network(name))
    job = {"network": model, "data": _cases(name, _CASES)}
    ours, alone = (run("bncli", "marginals", threads, **job) for threads in (None, 1))
    theirs = run(tool, "marginals", network=model, data=_cases(name, their_cases))
    posteriors, building = ours.answer
    agree(np.allclose(posteriors[: len(theirs.answer)], theirs.answer, 0, 1e-9), name)
    row = race(f"{_CASES:,} cases, {name}", ours, peer, theirs, target, alone)
    row = row._replace(ours=f"{row.ours}; built in {duration(building)}")
    if name in _SMALL:
        return row._replace(target=f"{row.target}; built within 1 s", met=row.met and building < 1)
    return row
