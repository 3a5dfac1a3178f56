import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.jobs import agree, command
from benchmarks.rows import limit

TITLE = "Long tables of measurements"
_ROWS, _COLUMNS = 1_000_000, 30


def rows():
    with TemporaryDirectory() as name:
        table, model = Path(name, "measurements.csv"), Path(name, "model.json")
        _write_measurements(table)
        timing = command("learn", table, "--bins", 5, "-o", model, repeats=3)
        variables = json.loads(model.read_text())["variables"]
        agree([len(v["states"]) for v in variables] == [5] * _COLUMNS, "each column needs 5 bins")
        work = f"`learn --bins 5`, {_ROWS:,} rows of {_COLUMNS} measurements with all their digits"
        yield limit(work, timing, 10, 1000)


def _write_measurements(path):
    """Each column is noise plus a share of an earlier one."""
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(_COLUMNS, _ROWS))
    for i in range(1, _COLUMNS):
        columns[i] += 0.8 * columns[rng.integers(i)]
    csv.write_csv(pa.table({f"m{i}": column for i, column in enumerate(columns)}), path)
