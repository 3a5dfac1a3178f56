from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

import bncli
from benchmarks.inputs import corpus
from benchmarks.jobs import agree, run
from benchmarks.rows import Row, cost, race
from bncli.progress import muted

TITLE = "Learning Gaussian networks"
_ROWS = 100_000, 1_000_000


def rows():
    yield _same_fit()
    for name in ["ecoli70", "magic-irri"]:
        columns, what = _sample(name, 10_000), f"{name}, 10,000 rows"
        ours, alone = (
            run("gaussians", "learn", n, columns=columns, score="bic") for n in (None, 1)
        )
        theirs = run("pybnesian", "learn_gaussian", columns=columns)
        yield race(f"Greedy BIC, {what}", ours, "pybnesian", theirs, 5, alone)
        annealed = run("gaussians", "learn", columns=columns, search="anneal")
        graphs = [each.answer for each in (ours, annealed, theirs)]
        *scores, peer = run("pybnesian", "score_gaussian", columns=columns, graphs=graphs).answer
        works = f"Its BIC, {what}", f"Annealing's BIC, in {cost(annealed)}"
        for work, score in zip(works, scores, strict=True):
            lead = (score - peer) / abs(peer)
            figures = f"{score:,.0f}", f"pybnesian: {peer:,.0f}", f"{lead:+.2%}"
            yield Row(work, *figures, "no more than 0.1% below", lead >= -0.001)
    small, large = (run("gaussians", "learn", columns=_sample("ecoli70", n)) for n in _ROWS)
    ratios = large.seconds / small.seconds, large.megabytes / small.megabytes
    result = "{:.1f}× as long, {:.1f}× the memory".format(*ratios)
    work, against = f"No options, ecoli70, {_ROWS[1]:,} rows", f"a tenth of the rows: {cost(small)}"
    yield Row(work, cost(large), against, result, "at most 11×", max(ratios) <= 11)


def _sample(name, count):
    """The columns in the network's order, which is not that of its arcs."""
    families, rng = run("pgmpy", "network", name=name).answer, np.random.default_rng(0)
    order, columns = TopologicalSorter({v: each["parents"] for v, each in families.items()}), {}
    for v in order.static_order():
        slopes = {u: slope for u, (slope,) in families[v]["coefficients"].items()}
        noise = rng.normal(slopes.pop("(Intercept)"), families[v]["variance"][0] ** 0.5, count)
        columns[v] = noise + sum(slope * columns[u] for u, slope in slopes.items())
    return {v: columns[v] for v in families}


def _same_fit():
    """A fixed graph, with a discrete parent of every measurement."""
    table = pd.read_csv(corpus() / "numbers" / "magic.csv.gz")
    *numbers, label = table.columns
    arcs = [(label, v) for v in numbers] + [(u, v) for v in numbers[3:] for u in numbers[:3]]
    with muted():
        ours = bncli.learn(table, structure=arcs, pseudo_count=0).learned["ll"]
    theirs = run("pybnesian", "fit_hybrid", columns=table.to_dict("list"), arcs=arcs).answer
    agree(abs(ours / theirs - 1) < 1e-9, "the fits of a fixed graph")
    work = "Log-likelihood of magic on a fixed graph, `--pseudo-count 0`"
    return Row(work, f"{ours:,.4f}", f"pybnesian: {theirs:,.4f}")
