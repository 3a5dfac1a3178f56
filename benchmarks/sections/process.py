from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.environments import python_of
from benchmarks.inputs import density_file
from benchmarks.jobs import agree, command, run
from benchmarks.rows import Row, cost, limit
from bncli import bundled

TITLE = "Whole processes"
_QUERY_IN_PYAGRUM = """
import sys, pyagrum as gum
engine = gum.LazyPropagation(gum.loadBN(sys.argv[1]))
engine.setEvidence({"HR": "HIGH"})
print(engine.posterior("BP"))
"""
_LEARN_IN_PYAGRUM = """
import sys, pyagrum as gum
learner = gum.BNLearner(sys.argv[1])
learner.useGreedyHillClimbing()
learner.useScoreBIC()
learner.useSmoothingPrior(1)
gum.saveBN(learner.learnBN(), sys.argv[2])
"""


def rows():
    with TemporaryDirectory() as name:
        folder = Path(name)
        yield limit("`bncli --help`", command("--help", repeats=15), 0.2)
        yield _query()
        yield from _learning(folder)
        yield from _interrupts(folder)


def _against_pyagrum(work, words, script, most, megabytes=None):
    ours = command(*words, repeats=15)
    peer = [str(word) for word in (python_of("pyagrum"), "-c", *script)]
    theirs = run("command", "execute", words=peer, repeats=15)
    ratio = ours.seconds / theirs.seconds
    target = f"at most {most:g}×" + (f", {megabytes} MB" if megabytes else "")
    met = ratio <= most and ours.megabytes <= (megabytes or ours.megabytes)
    return Row(work, cost(ours), f"pyAgrum: {cost(theirs)}", f"{ratio:.2f}× as long", target, met)


def _query():
    alarm = bundled.names("networks")["alarm"]
    words = "query", alarm, "-e", "HR=HIGH", "-t", "BP"
    return _against_pyagrum("`query` on alarm's BIF", words, (_QUERY_IN_PYAGRUM, alarm), 2, 100)


def _learning(folder):
    small, large, model = folder / "small.csv", folder / "large.csv", folder / "model.bif"
    command("sample", "alarm", "-n", 10_000, "-o", small, repeats=1)
    command("sample", "alarm", "-n", 1_000_000, "-o", large, repeats=1)
    learn, work = ("learn", small, "-o", model), "`learn --score bic`, alarm, 10,000 rows"
    yield _against_pyagrum(work, (*learn, "--score", "bic"), (_LEARN_IN_PYAGRUM, small, model), 1.5)
    timing = command("learn", large, "-o", model, repeats=3)
    yield limit("`learn`, alarm, 1,000,000 rows", timing, 6, 600)
    for flags, seconds in {"--max-size 800": 25, "--max-size 800 --best-fit": None}.items():
        no_kernels = {"BNCLI_CACHE_DIR": str(folder / flags)}
        first = command(*learn, *flags.split(), repeats=1, environment=no_kernels)
        agree(first.answer.count("compiling") == 1, "the first run must say once that it compiles")
        work = f"The first `learn {flags}`, which compiles"
        yield limit(work, first, seconds) if seconds else Row(work, cost(first))
    timing = command(*learn, "--max-size", 800, "--best-fit", repeats=1)
    yield limit("The same again", timing, 10)


def _interrupts(folder):
    learn = ["learn", density_file("ad", "train"), "--no-header", "-o", folder / "ad.json"]
    for search, flags in {
        "greedy": [],
        "annealing, saving its best": ["--max-size", 20_000],
        "best fit, saving its best": ["--max-size", 20_000, "--best-fit"],
    }.items():
        timing = command(*learn, *flags, interrupt_after=3, repeats=1)
        yield limit(f"From Ctrl-C to exit, ad, {search}", timing, 1)
