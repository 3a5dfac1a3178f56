"""Real logs, each as normal rows to learn from and later rows, with a counter `t` as the time."""

from functools import cache

import pandas as pd

from benchmarks.inputs import corpus
from benchmarks.jobs import run
from bncli import bundled

SENSORS = [f"XMEAS{i}" for i in range(1, 42)] + [f"XMV{i}" for i in range(1, 12)]
_LEARNED = 0.6  # of a log that is one run


@cache
def tennessee() -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """The normal run, and the test runs: a normal one, then faults 1 to 21."""
    normal, tests = run("bibmon", "tennessee").answer
    normal, *tests = (counted(pd.DataFrame(x, columns=SENSORS)) for x in (normal, *tests))
    return normal, tests


def normal_logs() -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    pump = pd.read_csv(corpus() / "tables" / "skab-sensors.csv", sep=";").iloc[:, 1:]
    plant = pd.read_csv(bundled.ROOT / "data" / "plant.csv.gz").iloc[:, 1:]
    logs = {"Tennessee Eastman": (tennessee()[0], tennessee()[1][0])}
    for name, log in {"skab-sensors": pump, "plant": plant}.items():
        log, cut = counted(log.apply(pd.to_numeric, errors="coerce")), int(_LEARNED * len(log))
        logs[name] = log[:cut], log[cut:].reset_index(drop=True)
    return logs


def counted(log: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([pd.Series(range(len(log)), name="t"), log.reset_index(drop=True)], axis=1)
