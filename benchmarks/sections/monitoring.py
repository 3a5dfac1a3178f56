import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import bncli
from benchmarks.inputs import corpus
from benchmarks.jobs import command, run
from benchmarks.logs import SENSORS, counted, normal_logs, tennessee
from benchmarks.rows import Row, cost, limit, race
from bncli.progress import muted

TITLE = "Watching a plant"
_ONSET = 160  # normal rows before each of Tennessee Eastman's faults
_FEED, _COOLING = {"XMEAS1", "XMV3"}, {"XMV10", "XMEAS9"}
_CONVENTIONAL = {
    1: _FEED,
    4: _COOLING,
    5: {"XMV11"},
    6: _FEED,
    7: {"XMV4"},
    11: _COOLING,
    14: _COOLING | {"XMEAS21"},
}
_SKAB_LEARNED = 400
_TRIALS, _BEFORE, _AFTER = 100, 60, 60
# What becomes of a sensor's readings x, given its normal ones.
_FAULTS = {
    "a spike of 8 sd": lambda x, normal, _: x + 8 * normal.std() * (np.arange(len(x)) == 0),
    "a shift of 2 sd": lambda x, normal, _: x + 2 * normal.std(),
    "another time's readings": lambda x, normal, random: _stretch(normal, len(x), random),
    "noise of 2 sd": lambda x, normal, random: x + random.normal(0, 2 * normal.std(), len(x)),
    "frozen": lambda x, normal, _: np.full(len(x), x[0]),
}


def rows():
    with muted():
        yield from _tennessee()
        yield _skab()
        for name, (normal, later) in normal_logs().items():
            yield from _one_sensor(name, normal, later)
        with TemporaryDirectory() as folder:
            yield from _costs(Path(folder))
            yield _stream(Path(folder))


def _tennessee():
    normal, tests = tennessee()
    model = bncli.learn(normal, time="t")
    quiet, *faulty = (bncli.monitor(model, test) for test in tests)
    detected = np.mean([result["alarm"][_ONSET:].mean() for result in faulty])
    early = np.mean([result["alarm"][:_ONSET].mean() for result in faulty])
    work = "Tennessee Eastman: faulty rows detected"
    yield Row(work, f"{detected:.3f}", "DPCA-DR, published: 0.835", "", "≥ 0.85", detected >= 0.85)
    false, before = quiet["alarm"].mean(), f"before the faults {early:.1%}"
    yield Row("… false alarms on `d00_te`", f"{false:.1%}", "", before, "≤ 1%", false <= 0.01)
    first = {fault: _most_blamed(faulty[fault - 1][_ONSET:]) for fault in _CONVENTIONAL}
    missed = [f"fault {f}: {name}" for f, name in first.items() if name not in _CONVENTIONAL[f]]
    work, right = "… a conventional sensor most often blamed first", 7 - len(missed)
    yield Row(work, f"{right} of 7", "", "; ".join(missed), "≥ 6", right >= 6)


def _most_blamed(result):
    return next(iter(result["blame_1"][result["alarm"] == 1].mode()), None)


def _skab():
    alarms, labels = [], []
    for path in sorted((corpus() / "skab").glob("*.csv.gz")):
        log = pd.read_csv(path, sep=";").drop(columns="changepoint")
        labels += list(log.pop("anomaly")[_SKAB_LEARNED:] > 0)
        model = bncli.learn(log[:_SKAB_LEARNED], time="datetime")
        alarms += list(bncli.monitor(model, log[_SKAB_LEARNED:])["alarm"] > 0)
    alarms, labels = np.array(alarms), np.array(labels)
    f1, false = 2 * (alarms & labels).sum() / (alarms.sum() + labels.sum()), alarms[~labels].mean()
    against = "Conv-AE, published on all 34: 0.78; 14%"
    met = f1 >= 0.8 and false <= 0.25
    return Row(
        "SKAB: F1; false alarms", f"{f1:.3f}; {false:.0%}", against, "", "≥ 0.80; ≤ 25%", met
    )


def _one_sensor(name, normal, later):
    """Faults go into a random sensor, at a random place where the untouched log has no alarm."""
    model, random = bncli.learn(normal, time="t"), np.random.default_rng(0)
    untouched = bncli.monitor(model, later)["alarm"].to_numpy()
    yield Row(f"{name}: alarms in the untouched later rows", f"{untouched.mean():.1%}")
    places = [
        t for t in range(_BEFORE, len(later) - _AFTER) if not untouched[t - 10 : t + _AFTER].any()
    ]
    sensors = [model.names[v] for v in model.continuous]
    for kind, fault in _FAULTS.items() if places else ():
        blamed, trials = [], 0
        while trials < _TRIALS:
            sensor, t = random.choice(sensors), random.choice(places)
            readings = later[sensor].to_numpy(float)[t : t + _AFTER]
            faulty = fault(readings, normal[sensor].dropna().to_numpy(), random)
            if np.array_equal(faulty, readings):  # a set point that stood still anyway
                continue
            part, trials = later[t - _BEFORE : t + _AFTER].astype({sensor: float}), trials + 1
            part.loc[t:, sensor] = faulty
            if (first := _most_blamed(bncli.monitor(model, part)[_BEFORE:])) is not None:
                blamed.append(first == sensor)
        ours, result = f"alarm in {len(blamed)} of {_TRIALS}", f"blamed first in {sum(blamed)}"
        yield Row(f"… {kind}", ours, "", result, "9 of 10", sum(blamed) >= 0.9 * _TRIALS)


def _stretch(values, length, random):
    return values[(start := random.integers(len(values) - length)) : start + length]


def _costs(folder):
    normal, tests = tennessee()
    normal.to_csv(folder / "normal.csv", index=False)
    flags = "--time", "t", "-o", folder / "model.json"
    yield limit("`learn --time`, 52 sensors", command("learn", folder / "normal.csv", *flags), 5)
    model, log = bncli.read_network(folder / "model.json"), counted(pd.concat(tests)[SENSORS])
    ours = run("monitor", "watch", model=model, rows=log)
    given = {"normal": normal[SENSORS].to_numpy(), "rows": log[SENSORS].to_numpy()}
    for use, learning in (("scoring only", False), ("scoring and learning, as usual", True)):
        theirs = run("river", "watch", **given, learning=learning)
        yield race(f"`monitor`, {len(log):,} rows", ours, f"HalfSpaceTrees, {use}", theirs, 20)
    made = bncli.export(model, folder / "model.c", float=True)
    cortex = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-Os"]
    subprocess.run(["arm-none-eabi-gcc", *cortex, "-c", "model.c"], cwd=folder, check=True)
    sizes = subprocess.check_output(["arm-none-eabi-size", "model.o"], cwd=folder, text=True)
    flash, ram = int(sizes.split()[6]), made["ram_bytes"]
    size, met = f"{flash / 1000:.1f} kB of flash, {ram / 1000:.1f} kB of RAM", flash + ram <= 32_000
    yield Row("Its C with `--float` for a Cortex-M4", size, target="at most 32 kB", met=met)


def _stream(folder):
    columns = ["t", "Current", "Voltage"]  # more would only take longer
    normal, later = (log[columns] for log in normal_logs()["skab-sensors"])
    bncli.write_network(bncli.learn(normal, time="t"), folder / "pump.json")
    lines = later.drop(columns="t").to_csv(index=False, header=False).encode().splitlines(True)
    given = {"model": str(folder / "pump.json"), "header": ",".join(later).encode() + b"\n"}
    few, many = (run("monitor", "stream", **given, lines=lines, rows=n) for n in (10**6, 10**7))
    growth = many.megabytes / few.megabytes - 1
    work, against = "Ten million streamed rows of 2 sensors", f"one million: {cost(few)}"
    return Row(work, cost(many), against, f"{growth:+.0%} memory", "flat", growth <= 0.1)
