"""A log of several series, whose rows share their times."""

import numpy as np
import pandas as pd
import pytest

import bncli

pytestmark = pytest.mark.usefixtures("flags", "cli")

DAYS = pd.date_range("2025-03-13", periods=60)


def walks(seed=0):
    """Two sensors of three machines: `[day, machine, sensor]`."""
    return (50 + np.random.default_rng(seed).normal(size=(60, 3, 2)).cumsum(0)).round(2)


def panel(names, values):
    frame = pd.DataFrame(values.reshape(-1, 2), columns=["flow", "heat"])
    return frame.assign(day=np.repeat(DAYS, 3), machine=names * 60)


@pytest.mark.parametrize("by", ["day", "machine"])
def test_the_hints_give_each_series_its_own_past(by, cli, hint):
    table = panel(["north", "east", "west"], walks()).sort_values(by, kind="stable")
    table.to_csv("t.csv", index=False)
    refused = cli("learn", "t.csv", "--time", "day", "-o", "m.json")
    assert refused.status == 2 and hint(refused.err) == ["--group", "machine"]
    flags = hint(cli("learn", "t.csv", "-o", "m.json").err)
    assert flags == ["--time", "day", "--group", "machine"]
    assert cli("learn", "t.csv", *flags, "-o", "m.json").status == 0
    ahead = bncli.predict(bncli.read_network("m.json"), table, ["flow"], ahead=1)
    found = ahead.set_index("machine")["flow_predicted"][["north", "east", "west"]]
    assert found.tolist() == pytest.approx(walks()[-1, :, 0], abs=1)


def test_numbered_series_of_different_lengths_are_found():
    random = np.random.default_rng(0)
    units = [
        pd.DataFrame({"unit": unit, "cycle": range(n), "wear": random.normal(size=n).cumsum()})
        for unit, n in enumerate(random.integers(30, 90, 40))
    ]
    with pytest.raises(bncli.InputError, match="--group unit"):
        bncli.learn(pd.concat(units), time="cycle")


def test_a_part_of_the_time_is_no_series():
    values = np.random.default_rng(0).normal(size=(180, 2)).cumsum(0)
    model = bncli.learn(panel(["early", "late", "night"], values), time="day")
    assert ("flow", 1, "flow") in model.series.lagged(model.names)


@pytest.mark.parametrize("modes", [2, 3, 8, 100])
def test_a_label_that_sets_the_readings_of_a_coarse_log_is_no_series(modes):
    random = np.random.default_rng(0)
    mode = random.integers(modes, size=400)
    table = pd.DataFrame({"second": np.arange(400) // 2, "mode": [f"m{k}" for k in mode]})
    model = bncli.learn(table.assign(flow=random.normal(10 * mode)), time="second")
    assert list(model.names) == ["mode", "flow"]
