import logging
from dataclasses import replace

import numpy as np

from benchmarks.fits import fit
from benchmarks.inputs import cases, corpus
from benchmarks.rows import Row
from bncli import bundled
from bncli.experiment.config import load_config
from bncli.experiment.trials import trials_of
from bncli.tables.encoding.encode import encode
from bncli.tables.files import read_table

TITLE = "Best fit against a plain budget search"
HEADINGS = ["Data, budget", "`--best-fit`", "Without it", "Gain", "Target", "Met"]
_TABLES = {
    "adult.data": ({"header": False}, {"bins": 5}),
    "flying-etiquette.csv": ({}, {"ignore": ["RespondentID"]}),
    "mushroom.csv": ({}, {}),
    "skab-sensors.csv": ({}, {"bins": 5, "ignore": ["datetime"]}),
    "soybean.csv": ({}, {}),
    "vote.csv": ({}, {}),
}


def rows():
    logging.getLogger("bncli").setLevel(logging.ERROR)
    for name, gain in {"hut": 0.3, "big_dense": 0.1}.items():
        yield _row(
            f"{name}, 10,000 rows", cases(name, 10_000), cases(name, 10_000, 1), 20_000, gain
        )
    for count in (1_000, 10_000):
        yield _row(f"alarm, {count:,} rows", cases("alarm", count), cases("alarm", 10_000, 1))
    plant = bundled.ROOT / "data" / "plant.csv.gz"
    days = trials_of(replace(load_config("plant"), replicates=1)).trial(0)
    yield _row("plant, in time order", days.train, days.test)
    yield _row("plant", *_at_random(plant, {}, bins=5, ignore=["time"]))
    for name, (layout, columns) in _TABLES.items():
        yield _row(name, *_at_random(corpus() / "tables" / name, layout, **columns))


def _at_random(path, layout, **columns):
    """Four fifths of the rows in the file's order, and a random fifth to test on."""
    table = read_table(path, layout)
    held = np.random.default_rng(0).permutation(table.rows) < table.rows // 5
    data = encode(table, fit_rows=np.flatnonzero(~held), **columns)
    return data.take_rows(~held), data.take_rows(held)


def _row(name, train, test, budget=10_000, least=None):
    ours, plain = (fit(train, test, budget, best_fit=flag) for flag in (True, False))
    gain, error = ours.ll - plain.ll, np.std(ours.logs - plain.logs, ddof=1) / np.sqrt(test.rows)
    return Row(
        f"{name}, {budget:,}",
        f"{ours.ll:.3f}; {ours.model}",
        f"{plain.ll:.3f}",
        f"{gain:+.3f} ± {error:.3f}",
        f"at least +{least}" if least else "no worse by 2 standard errors",
        gain >= (least or -2 * error),
    )
