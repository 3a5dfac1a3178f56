from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import cases, density, network, plain_data, plain_network
from benchmarks.jobs import command, run
from benchmarks.rows import Row, cost, limit

TITLE = "Growth"
_ROWS = 100_000, 1_000_000


def rows():
    for score in ["bic", "jtc"]:
        samples = (plain_data(cases("alarm", count)) for count in _ROWS)
        timings = [run("bncli", "learn", data=data, score=score) for data in samples]
        yield _tenfold(f"Greedy {score.upper()}", *timings)
    yield _tenfold("All marginals", *map(_marginals, _ROWS))
    small, large = map(_predict, _ROWS)
    yield _tenfold("`bncli predict`", small, large)
    ratio = large.megabytes / small.megabytes
    memory = f"{large.megabytes:,.0f} MB", f"a tenth of the rows: {small.megabytes:,.0f} MB"
    yield Row("Its memory", *memory, f"{ratio:.2f}× as much", "at most 1.05×", ratio <= 1.05)
    ad = plain_data(density("ad")[0])
    for score in ["bic", "jtc"]:
        timing = run("bncli", "learn", data=ad, score=score, least=1)
        yield limit(f"Greedy {score.upper()}, ad, 1,556 columns", timing, 120, 2000)


def _tenfold(work, small, large):
    ratio, work = large.seconds / small.seconds, f"{work}, alarm, {_ROWS[1]:,} rows"
    return Row(
        work,
        cost(large),
        f"a tenth of the rows: {cost(small)}",
        f"{ratio:.1f}× as long",
        "at most 11×",
        ratio <= 11,
    )


def _marginals(count):
    data = plain_data(cases("alarm", count, missing=0.4))
    timing = run("bncli", "marginals", network=plain_network(network("alarm")), data=data)
    return timing._replace(seconds=timing.seconds * count)


def _predict(count):
    with TemporaryDirectory() as folder:
        table, output = Path(folder, "cases.csv"), Path(folder, "out.csv")
        command("sample", "alarm", "-n", count, "--missing", 0.4, "-o", table, repeats=1)
        return command("predict", "alarm", table, "-t", "HYPOVOLEMIA", "-o", output, repeats=3)
