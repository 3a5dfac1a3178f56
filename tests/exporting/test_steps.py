"""The exported step of a dynamic network, against the monitor's own."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli.exporting.c_memory import float_bytes
from bncli.inference.surprise.errors import STRANGE
from bncli.inference.surprise.limits import plan_for
from bncli.inference.surprise.plan import new_state
from bncli.inference.surprise.watcher import empty_verdicts, judge_run
from bncli.model.chronology import Run
from bncli.model.series import RATES, Calibration
from tests.exporting import models
from tests.exporting.programs import SANITIZED, STRICT, output_of
from tests.inference.naive_series import random_series

pytestmark = [models.needs("gcc", "node"), pytest.mark.usefixtures("scratch_folder")]

DRIVER = Path(__file__).with_name("steps_driver.c")

_STEP = """
import { readFileSync } from "node:fs";
import { reset, step } from "./m.mjs";
let state;
const results = JSON.parse(readFileSync(0, "utf8")).map(([start, row]) => {
  state = start ? reset(state) : JSON.parse(JSON.stringify(state));
  return step(state, row);
});
console.log(JSON.stringify(results));
"""


def calibrated(seed, labels, numbers, lags=2):
    network, random = random_series(seed, labels, numbers, lags), np.random.default_rng(seed)
    count = labels + numbers
    known = Calibration(
        usual=np.concatenate([random.integers(0, 2, labels), random.normal(0, 2, numbers)]),
        variances=random.uniform(0.5, 3, count),
        frozen=np.concatenate([np.zeros(labels), random.choice([0, 4], numbers)]),
        scales=random.uniform(1, 2, (4, count)),
        limits=np.outer(-np.log(RATES), random.uniform(10, 30, 8)),
    )
    return replace(network, series=replace(network.series, calibration=known))


def troubled_rows(network, seed, rows=120):
    """With gaps, blanks, a frozen sensor, a lasting shift, a spike and a label never seen."""
    random = np.random.default_rng(seed)
    columns = [
        random.normal(0, 1.5, rows) if v.continuous else random.integers(0, v.card, rows)
        for v in network.variables
    ]
    readings = np.array(columns, np.float32).T.astype(float)
    readings[random.random(readings.shape) < 0.08] = np.nan
    readings[20:23], readings[40:50, -1] = np.nan, 1
    readings[43, -1] = np.nan  # which does not thaw it
    if network.variables[-1].continuous:
        readings[60:80, -1] += 8
        readings[100, -1] = 4096
    if not network.variables[0].continuous:
        readings[90, 0] = STRANGE
    return readings, np.isin(np.arange(rows), [0, 30, 31])


def in_c(network, readings, starts, single=False, **options):
    bncli.export(network, "m.c", float=single, **options)
    flags = [*STRICT, "-Wdouble-promotion", *SANITIZED, f"-DREAL={'float' if single else 'double'}"]
    output_of("gcc", "-std=c99", *flags, "-I.", DRIVER, "m.c", "-lm")
    given = (
        f"{start:d} {' '.join(map(str, row))}" for start, row in zip(starts, readings, strict=True)
    )
    printed = output_of("./a.out", given="\n".join(given))
    return np.array([line.split() for line in printed.splitlines()], float)


def in_float(*arguments, **options):
    return in_c(*arguments, single=True, **options)


def step_javascript(network, rows, starts, **options):
    bncli.export(network, "m.mjs", **options)
    Path("main.mjs").write_text(_STEP)
    given = json.dumps(list(zip(map(bool, starts), rows, strict=True)))
    return json.loads(output_of("node", "main.mjs", given=given))


def in_javascript(network, readings, starts, **options):
    def value(variable, x):
        return (
            x if variable.continuous else "never seen" if x == STRANGE else variable.states[int(x)]
        )

    def line(surprise, score, alarm, observed, expected, **blames):
        blamed = [network.names.index(name) if name else -1 for name in blames.values()]
        states = network.variables[blamed[0]].states
        shown = [
            (states.index(x) if x in states else STRANGE) if isinstance(x, str) else x
            for x in (observed, expected)
        ]
        return [surprise, score, alarm, *blamed, *shown]

    rows = [
        {
            v.name: value(v, x)
            for v, x in zip(network.variables, row, strict=True)
            if not np.isnan(x)
        }
        for row in readings
    ]
    return np.array(
        [line(**each) for each in step_javascript(network, rows, starts, **options)], float
    )


def in_python(network, readings, starts, **options):
    plan, found = plan_for(network, **options), empty_verdicts(readings)
    run = Run(0, np.arange(len(readings)), starts)
    judge_run(plan, new_state(plan), np.ascontiguousarray(readings), run, found)
    return found


def check(run, network, readings, starts, **options):
    surprise, score, blamed, expected = in_python(network, readings, starts, **options)
    first = np.arange(len(readings)), blamed[:, 0]
    shown = np.where(blamed[:, 0] < 0, np.nan, [readings[first], expected[first]])
    wanted = np.column_stack([surprise, score, score > 1, blamed, *shown])
    tolerance = 2e-3 if run is in_float else 1e-9
    np.testing.assert_allclose(
        run(network, readings, starts, **options), wanted, tolerance, tolerance
    )
    return score > 1


everywhere = pytest.mark.parametrize("run", [in_c, in_float, in_javascript])


@everywhere
@pytest.mark.parametrize("shape", [(2, 4, 3), (0, 5, 1), (3, 0, 2), (1, 2, 0)], ids=str)
def test_steps_give_the_monitors_results(run, shape):
    network = calibrated(sum(shape), *shape)
    alarms = check(run, network, *troubled_rows(network, 0))
    assert 0 < alarms.mean() < 1


@pytest.mark.parametrize("run", [in_c, in_javascript])
def test_steps_agree_where_labels_and_blanks_seldom_change(run, monkeypatch):
    """There the kernel keeps its slopes and variances from row to row, and the exports do not."""
    monkeypatch.setattr("bncli.inference.surprise.watcher._CELLS_PER_SLICE", 101)
    network, random = calibrated(3, 2, 4, 3), np.random.default_rng(0)
    readings = random.normal(0, 1.5, (400, 6))
    readings[:, :2] = random.integers(0, 2, (16, 2)).repeat(25, 0)
    readings[random.random(readings.shape) < 0.008] = np.nan
    check(run, network, readings, np.isin(np.arange(400), [0, 210]))


@pytest.mark.parametrize("run", [in_c, in_javascript])
def test_the_rate_of_false_alarms_sets_the_threshold(run):
    network = calibrated(0, 0, 3)
    rows = troubled_rows(network, 0)
    assert check(run, network, *rows, false_alarms=0.3).sum() > check(run, network, *rows).sum()


@everywhere
def test_an_absurd_reading_is_blamed_and_leaves_no_nan(run):
    network = calibrated(0, 0, 3)
    readings, starts = troubled_rows(network, 0)
    readings[10, 1] = 1e300
    results = run(network, readings, starts)
    assert list(results[10, 2:4]) == [1, 1] and np.isfinite(results[:, :2]).all()


def test_a_float_keeps_the_digits_of_large_steady_numbers():
    network = calibrated(0, 0, 4)
    series, (readings, starts) = network.series, troubled_rows(network, 0)
    tables = [
        table + 3e4 * (1 - table[1:-1].sum()) * (np.arange(len(table)) == 0)
        for table in series.tables
    ]
    known = replace(series.calibration, usual=series.calibration.usual + 3e4)
    raised = replace(network, series=replace(series, tables=tuple(tables), calibration=known))
    check(in_float, raised, (readings + 3e4).astype(np.float32).astype(float), starts)


def test_javascript_takes_rows_as_logs_have_them():
    network = calibrated(0, 1, 2)
    rows = [{"l0": "a", "x0": 1.5}, {"l0": " a", "x0": "1.5", "x1": "Bad Input", "time": "noon"}]
    plain, logged = step_javascript(network, rows, [True, True])
    assert plain["surprise"] == logged["surprise"] > 0
    with pytest.raises(AssertionError, match="the row has no variable of the model"):
        step_javascript(network, [{"X0": 1}], [True])


def test_javascript_takes_a_word_among_numbered_states_for_a_blank():
    random = np.random.default_rng(0)
    rows = {"t": range(200), "on": random.integers(2, size=200), "x": random.normal(size=200)}
    network = bncli.learn(pd.DataFrame(rows), time="t")
    found = step_javascript(network, [{"on": on, "x": 0} for on in ("Timeout", "2")], [True, True])
    assert [verdict["alarm"] for verdict in found] == [0, 1]


def test_the_bytes_count_the_plan_and_the_state():
    network = calibrated(0, 2, 4)
    made = bncli.export(network, "m.c", float=True)
    Path("main.c").write_text(
        '#include <stdio.h>\n#include "m.c"\nint main(void) {'
        'printf("%zu %zu", sizeof model + sizeof plan, sizeof(m_work) + sizeof(m_state)); }'
    )
    output_of("gcc", "main.c", "-lm")
    assert output_of("./a.out") == f"{made['rom_bytes']} {made['ram_bytes']}"
    assert float_bytes(network) == made["rom_bytes"] + made["ram_bytes"]


def test_a_model_without_a_threshold_gets_one_and_says_so(caplog):
    network = random_series(0, 2, 0)
    assert len(in_c(network, *troubled_rows(network, 0))) == 120
    assert "simulated rows" in caplog.text and "normal" not in caplog.text


def test_only_a_step_takes_a_rate_of_false_alarms(cli):
    refused = cli("export", "asia", "-o", "a.c", "--false-alarms", "0.1")
    assert (
        refused.status == 2 and "--false-alarms is for the C or JavaScript of a dyn" in refused.err
    )
