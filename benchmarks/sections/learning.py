from functools import cache
from statistics import median

import numpy as np

from benchmarks.inputs import bic, cases, network, plain_data, plain_network
from benchmarks.jobs import agree, run
from benchmarks.rows import Row, race

TITLE = "Learning and sampling"
_RACES = [
    ("alarm", 10_000, 10),
    ("hepar2", 10_000, 10),
    ("andes", 10_000, 30),
    ("pigs", 10_000, 30),
    ("alarm", 1_000_000, 30),
]


def rows():
    for name, count, target in _RACES:
        data, what = cases(name, count), f"{name}, {count:,} rows"
        ours, alone = (
            run("bncli", "learn", n, data=plain_data(data), score="bic") for n in (None, 1)
        )
        theirs = run("pybnesian", "learn", data=plain_data(data))
        agree(abs(bic(data, ours.answer.parents) / bic(data, theirs.answer) - 1) < 0.02, what)
        yield race(f"Greedy BIC, {what}", ours, "pybnesian", theirs, target, alone)
        if count == 10_000 and name != "pigs":
            ours, alone = (run("bncli", "learn", n, data=plain_data(data)) for n in (None, 1))
            yield race(f"Greedy JTC, {what}", ours, "pybnesian's BIC", theirs, 1, alone)
    yield from map(_fit, ["alarm", "hepar2"])
    yield from map(_incremental, ["hut", "hepar2"])
    yield _sampling(1_000_000)


@cache  # it is the same in every run
def _fit(name):
    data, rng = cases(name, 10_000), np.random.default_rng(0)
    shuffled = [data.take_variables(rng.permutation(len(data.cards)).tolist()) for _ in range(10)]

    def median_bic(tool):
        found = run(tool, "learn_orders", datasets=[plain_data(d) for d in shuffled]).answer
        return median(map(bic, shuffled, found))

    ours, first, second = map(median_bic, ["bncli", "pybnesian", "pyagrum"])
    lead = (ours - max(first, second)) / -max(first, second)
    against = f"pybnesian: {first:,.0f}; pyAgrum: {second:,.0f}"
    work = f"Median BIC of ten column orders, {name}"
    return Row(
        work,
        f"{ours:,.0f}",
        against,
        f"{lead:+.2%}",
        "no more than 0.3% below the better peer",
        lead >= -0.003,
    )


def _incremental(name):
    data = plain_data(cases(name, 10_000))
    ours, full = (run("bncli", "learn", data=data, incremental=flag) for flag in (True, False))
    agree(ours.answer.parents == full.answer.parents, f"incremental compilation on {name}")
    return race(f"Greedy JTC, {name}, 10,000 rows", ours, "`--no-incremental`", full, 3)


def _sampling(count):
    job = {"network": plain_network(network("alarm")), "rows": count}
    ours, alone = (run("bncli", "sample", threads, **job) for threads in (None, 1))
    theirs = run("pybnesian", "sample", **job)
    agree(abs(ours.answer - theirs.answer).max() < 4 * count**0.5, "the counts of the samples")
    return race(f"Sampling, alarm, {count:,} rows", ours, "pybnesian", theirs, 3, alone)
