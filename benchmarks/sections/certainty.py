"""How often credible intervals hold the truth, and what derivatives cost."""

import timeit

import numpy as np

import bncli
from benchmarks.inputs import network
from benchmarks.rows import Row, duration
from bncli.api.evidence import EvidenceReader
from bncli.inference.derivatives import Cells, Sensitivity
from bncli.inference.propagator import Propagator

TITLE = "Credible intervals and derivatives"
_DATA_SETS = 100
_FINDINGS = (0, 1, 2, 3, 5, 10, 15)  # each data set is asked once with each of these many
_TARGETS = 3  # of each question
_TIMED_CASES = 200


def rows():
    for name in ("alarm", "child"):
        truth = network(name)
        for count in (200, 5000):
            share, width = _coverage(truth, count, structure=truth.arcs)
            work = f"90% intervals, {name}, {count:,} rows, true arcs"
            yield Row(work, _text(share, width), target="85 to 95%", met=0.85 <= share <= 0.95)
            for score in ("bic", "jtc"):
                learned = _coverage(truth, count, score=score)
                yield Row(f"The same, with arcs learned by {score.upper()}", _text(*learned))
    yield _derivatives()


def _text(share, width):
    return f"{share:.1%} hold the truth; mean width {width:.3f}"


def _coverage(truth, count, **how):
    """Findings are those of a new case, on random variables, as are the targets."""
    exact, random, found = bncli.Engine(truth), np.random.default_rng(0), []
    for seed in range(_DATA_SETS):
        cases = bncli.sample(truth, count + len(_FINDINGS), seed=seed)
        engine = bncli.Engine(bncli.learn(cases[:count], **how))
        for findings, case in zip(_FINDINGS, cases[count:].to_dict("records"), strict=True):
            names = random.permutation(truth.names).tolist()
            evidence, targets = {name: case[name] for name in names[:findings]}, names[-_TARGETS:]
            marginals = exact.query(evidence, targets).marginals
            for name, states in engine.intervals(evidence, targets).items():
                found += [(marginals[name][state], *ends) for state, ends in states.items()]
    p, low, high = np.transpose(found)
    return np.mean((low <= p) & (p <= high)), np.mean(high - low)


def _derivatives():
    """Both begin with findings by name and a compiled network."""
    alarm = network("alarm")
    frame = bncli.sample(alarm, _TIMED_CASES, missing=0.6).drop(columns="HYPOVOLEMIA")
    cases = [row.dropna().to_dict() for _, row in frame.iterrows()]
    engine, propagator, reader = bncli.Engine(alarm), Propagator(alarm), EvidenceReader(alarm)
    cells, target = Cells(alarm), reader.position("HYPOVOLEMIA")

    def differentiate(case):
        return Sensitivity(propagator, cells, reader.findings(case), target).derivatives(0)

    def seconds(work):
        return np.median(timeit.repeat(lambda: list(map(work, cases)), number=1, repeat=15)) / len(
            cases
        )

    ours, query = seconds(differentiate), seconds(engine.query)
    work = f"A posterior's derivatives by all {alarm.cpt_size} cells, alarm"
    against, ratio = f"one query: {duration(query)}", ours / query
    return Row(work, duration(ours), against, f"{ratio:.1f}× as long", "at most 5×", ratio <= 5)
