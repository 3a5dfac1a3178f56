from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.jobs import agree, command
from benchmarks.rows import limit

TITLE = "Experiments"
_EXPERIMENTS = ["asia", "alarm", "hut", "big_dense", "plant"]
_CONFIG = f"""
network: asia
cases: {{train: 200, test: 200}}
replicates: 10
runs: [{{score: [jtc, bic], lambda: {[step / 50 for step in range(1, 51)]}}}]
"""


def rows():
    with TemporaryDirectory() as name:
        yield from _report(Path(name))
    yield from _grid()


def _report(folder):
    """The two commands of `make report`. The memory is that of their largest process."""
    for kernels, cache in {
        "compiled": {},
        "not yet compiled": {"BNCLI_CACHE_DIR": str(folder / "k")},
    }.items():
        results, once = folder / kernels, {"repeats": 1, "environment": cache}
        bench = command("bench", *_EXPERIMENTS, "-o", results, **once)
        report = command("report", results, **once)
        both = bench._replace(
            seconds=bench.seconds + report.seconds, megabytes=max(bench.megabytes, report.megabytes)
        )
        yield limit(f"`make report`, kernels {kernels}", both, 240, 4000)


def _grid():
    with TemporaryDirectory() as folder:
        config, results = Path(folder, "grid.yaml"), Path(folder, "results")
        config.write_text(_CONFIG)
        first = command("bench", config, "-o", results, fresh=results, repeats=3)
        table = pd.read_csv(results / "grid" / "results.csv").query("score != 'gold'")
        agree(list(table["status"]) == ["ok"] * 1000, "not every run of the grid ended well")
        overhead = (first.seconds - table["learn_s"].sum()) / len(table)
        yield limit(
            "A grid of 1,000 small runs: all but learning, per run",
            first._replace(seconds=overhead),
            0.02,
        )
        yield limit("A second `bench` of that grid", command("bench", config, "-o", results), 5)
