import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import bncli
from bncli.learning.strategies.series.learn import size_of


def log(rows=1200, seed=0):
    """x follows itself, y follows x three rows later, and a valve acts on z in the next row."""
    random = np.random.default_rng(seed)
    x, valve = np.zeros(rows), np.zeros(rows, int)
    for t in range(1, rows):
        x[t] = 0.7 * x[t - 1] + random.normal()
        valve[t] = valve[t - 1] ^ (random.random() < 0.2)
    y, z = np.array([2 * np.roll(x, 3), 4 * np.roll(valve, 1)]) + random.normal(0, 0.3, (2, rows))
    times = pd.date_range("2025-03-13", periods=rows, freq="15min")
    columns = {"x": x, "y": y, "z": z, "valve": np.array(["shut", "open"])[valve]}
    return pd.DataFrame({"time": times} | columns).round({"x": 3, "y": 3, "z": 3})


ARCS = [("x", 1, "x"), ("x", 3, "y"), ("valve", 1, "z"), ("valve", 1, "valve")]


def arcs(network):
    return network.series.lagged(network.names)


@pytest.fixture(scope="module")
def model():
    return bncli.learn(log(), time="time")


def test_the_lags_and_their_coefficients_are_found(model):
    assert arcs(model) == ARCS and not any(model.series.same_row)
    x, y, z, valve = model.series.tables
    assert x == pytest.approx([0, 0.7, 1], abs=0.1)
    assert y == pytest.approx([0, 2, 0.09], abs=0.03)
    assert z[:, 0] == pytest.approx([4, 0], abs=0.05)
    assert valve.diagonal() == pytest.approx([0.8, 0.8], abs=0.05)
    assert model.series.timeline.step == 900
    assert model.learned["ll"] == pytest.approx(1200 * bncli.evaluate(model, log())["ll"])


def test_options_bound_the_arcs():
    assert bncli.learn(log(), time="time", lags=2).series.lags <= 2
    network = bncli.learn(
        log(), time="time", forbid=[("x", "y")], require=[("z", "x")], max_parents=1
    )
    assert network.series.same_row[0] == (2,)
    assert all(len(family) <= 1 for family in network.series.parents)
    assert not [arc for arc in arcs(network) if arc[::2] == ("x", "y")]


@pytest.mark.parametrize(("budget", "count"), [(11, 0), (12, 1), (14, 2), (100, 4)])
def test_a_budget_keeps_the_strongest_arcs(budget, count):
    network = bncli.learn(log(), time="time", max_size=budget)
    assert max(network.jt_size, size_of(network.variables, network.series.parents)) <= budget
    assert len(arcs(network)) == count
    assert not count or ("x", 3, "y") in arcs(network)


LOGS = {
    "newest first": lambda f: f[::-1],
    "shuffled": lambda f: f.sample(frac=1, random_state=0),
    "rows twice": lambda f: pd.concat([f, f[300:500]]),
    "blank rows": lambda f: pd.concat(
        [f[:100], pd.DataFrame(index=[0, 1], columns=f.columns), f[100:]]
    ),
    "day first": lambda f: f.assign(time=f["time"].dt.strftime("%d/%m/%Y %H:%M")),
    "a counter": lambda f: f.assign(time=range(5, 5 + len(f))),
    "jitter": lambda f: f.assign(time=f["time"] + pd.to_timedelta(f.index * 37 % 90, "s")),
    "times repeat": lambda f: f.assign(time=f["time"].dt.floor("30min"))[::-1],
    "summer time ends": lambda f: f.assign(
        time=pd.date_range(
            "2025-10-20", periods=len(f), freq="15min", tz="Europe/Berlin"
        ).tz_localize(None)
    ),
}


@pytest.mark.parametrize("kind", LOGS)
def test_each_kind_of_log_gives_the_same_model(model, cli, kind):
    LOGS[kind](log()).to_csv("log.csv", index=False)
    assert cli("learn", "log.csv", "--time", "time", "-o", "m.json").status == 0
    network = bncli.read_network("m.json")
    assert arcs(network) == ARCS
    assert network.series.tables[1] == pytest.approx(model.series.tables[1])


def test_a_date_and_a_time_of_day_and_a_long_log(model, cli):
    rows = log()
    two = rows.assign(day=rows["time"].dt.date, time=rows["time"].dt.time)
    network = bncli.learn(two, time=["day", "time"])
    assert network.series.tables[1] == pytest.approx(model.series.tables[1])
    ahead = bncli.predict(network, two, ["x"], ahead=1)
    assert ahead.iloc[0, :2].tolist() == ["2025-03-25", "12:00:00"]
    rows.melt("time", var_name="tag").sort_values("time", kind="stable").to_csv(
        "long.csv", index=False
    )
    flags = "--long", "tag", "value"
    assert (
        cli(
            "learn", "long.csv", *flags, "--time", "time", "--every", "30min", "-o", "m.json"
        ).status
        == 0
    )
    lines = cli("monitor", "m.json", "long.csv", *flags).out.splitlines()
    assert len(lines) == 601 and lines[2].startswith("2025-03-13 00:30:00,")


@pytest.mark.parametrize("apart", ["gaps", "groups"])
def test_no_lag_reaches_into_another_series(apart):
    """Within a series x never changes by more than its noise; between them it jumps."""
    random, series = np.random.default_rng(0), np.arange(1200) // 12
    x = random.normal(0, 50, 100)[series] + random.normal(0, 0.1, (100, 12)).cumsum(1).ravel()
    rows = pd.DataFrame({"x": x.round(3), "t": np.arange(1200)})
    if apart == "gaps":
        network = bncli.learn(rows.assign(t=rows["t"] + series), time="t")
    else:
        network = bncli.learn(rows.assign(unit=series), time="t", group="unit")
    assert network.series.tables[0][-1] == pytest.approx(0.01, rel=0.2)


def test_blanks_do_not_bias_the_coefficients():
    rows = log(3000)
    rows[["x", "y"]] = rows[["x", "y"]].mask(np.random.default_rng(0).random((3000, 2)) < 0.15)
    network = bncli.learn(rows, time="time")
    slopes = dict(zip(network.series.parents[1], network.series.tables[1][1:-1], strict=True))
    assert slopes[0, 3] == pytest.approx(2, abs=0.03)
    assert network.series.tables[1][-1] == pytest.approx(0.09, rel=0.2)


def test_a_relation_between_drifting_sensors_is_kept_and_drift_goes_on():
    random = np.random.default_rng(0)
    walk = random.normal(0.1, 1, 1500).cumsum()
    rows = pd.DataFrame({"t": range(1500), "a": walk, "b": 3 * walk + random.normal(size=1500)})
    network = bncli.learn(rows[:1000].round(3), time="t")
    virtual = bncli.predict(network, rows[1000:].drop(columns="b"), ["b"])
    assert (virtual["b_predicted"] - rows["b"][1000:]).std() < 1.1
    ahead = bncli.predict(network, rows, ["a"], ahead=50)
    assert ahead["t"].tolist()[:2] == ["1500", "1501"]
    assert ahead["a_low"].iloc[-1] < walk[-1] + 5 < ahead["a_high"].iloc[-1]


def test_predict_fills_gaps_and_evaluate_scores_with_the_past(model):
    rows = log(400, 1)
    gappy = rows.assign(
        y=rows["y"].mask(rows.index % 7 == 6), valve=rows["valve"].mask(rows.index == 9)
    )
    filled = bncli.predict(model, gappy, fill=True)
    assert (filled["y"] - rows["y"]).abs().max() < 1.2 and filled["valve"][9] == rows["valve"][8]
    scores = bncli.evaluate(model, rows[3:], "y")
    assert scores["rmse"] < scores["prior"]["rmse"] / 5 and 0.85 < scores["coverage"] < 0.95
    assert (
        bncli.crossval(log(), time="time")["ll"]
        > bncli.crossval(log().drop(columns="time"))["ll"] + 2
    )


def test_forecasts_keep_to_the_calendar_and_to_each_group():
    months = pd.date_range("2015-01-31", periods=120, freq="ME")
    rows = pd.concat([log(120, unit).assign(time=months, unit=f"u{unit}") for unit in range(2)])
    ahead = bncli.predict(bncli.learn(rows, time="time", group="unit"), rows, ahead=2)
    assert ahead[["unit", "time"]].to_numpy().tolist() == [
        [unit, f"2025-{day}"] for unit in ("u0", "u1") for day in ("01-31", "02-28")
    ]
    assert {"x_predicted", "y_high", "P(valve=open)"} < set(ahead)


def test_a_reading_far_from_all_normal_rows_is_forecast_to_stay_there(caplog):
    rows = log().assign(x=lambda own: own["x"] + 20)
    network, broken = bncli.learn(rows, time="time"), rows.copy()
    broken.loc[1190:, "x"] = -500.0
    ahead = bncli.predict(network, broken, ["x", "y"], ahead=10)
    assert ahead["x_predicted"].to_numpy() == pytest.approx(-500, abs=5)
    assert ahead["y_predicted"].abs().max() < 5
    assert "forecast to stay so: x" in caplog.text.replace("'", "")


@pytest.mark.parametrize("way", [1, -1])
def test_a_sensor_that_has_crossed_zero_is_followed_there(way):
    outside = 20 - np.arange(900) / 30 + np.random.default_rng(0).normal(0, 0.1, 900).cumsum()
    rows = pd.DataFrame({"t": range(900), "outside": outside.round(2)})
    network, gappy = bncli.learn(rows[:400], time="t"), rows.copy()
    gappy.loc[850, "outside"] = np.nan
    assert outside[:400].min() > 0 > outside[850] + 5
    filled = bncli.predict(network, gappy[::way], fill=True)["outside"][850]
    virtual = bncli.predict(network, rows[::way], ["outside"])["outside_predicted"][850]
    assert [filled, virtual] == pytest.approx([outside[850]] * 2, abs=0.5)


def jumping(rows=1600, seed=0):
    """Set points that are seldom moved, one of them only once, and readings that follow them."""
    random = np.random.default_rng(seed)
    moves = random.normal(size=(rows, 6)) * (random.random((rows, 6)) < 0.01)
    moves[:, 0] = 5 * (np.arange(rows) == 100)
    points = moves.cumsum(0) + random.normal(0, 1e-3, moves.shape)
    readings = points + random.normal(0, 0.05, moves.shape)
    frame = pd.DataFrame(np.hstack([points, readings]).round(5)).add_prefix("s")
    return frame.assign(t=range(rows))


@pytest.mark.parametrize("seed", range(3))
def test_rare_jumps_neither_widen_forecasts_nor_blind_the_monitor(seed):
    rows = jumping(seed=seed)
    network, sensors = bncli.learn(rows, time="t"), rows.columns[:-1]
    ahead = bncli.predict(network, rows, ahead=1)
    for name in sensors:
        width = (ahead[f"{name}_high"] - ahead[f"{name}_low"]).item()
        assert width < 2 * 3.3 * rows[name].diff().std()
    rows.loc[1500:, "s9"] += 0.5
    result = bncli.monitor(network, rows)[1510:]
    assert result["alarm"].mean() > 0.9 and result["blame_1"].mode().item() in ("s3", "s9")


def test_what_cannot_be_learned_or_forecast_is_said(model, caplog):
    with pytest.raises(bncli.InputError, match="only 11 rows follow another"):
        bncli.learn(log(12), time="time")
    with pytest.raises(bncli.InputError, match="knows no time"):
        bncli.predict(bncli.read_network("asia"), log(), ahead=1)
    with pytest.raises(bncli.InputError, match="takes 1 to"):
        bncli.predict(model, log(), ahead=0)
    noise = pd.DataFrame({"t": range(300), "x": np.random.default_rng(0).normal(size=300)})
    assert bncli.learn(noise, time="t").series.lags == 0
    assert "no variable depends on earlier rows" in caplog.text


@pytest.mark.parametrize(("rows", "later"), [(1200, [1, 1, 1, 1, 2]), (1197, [0, 0, 0, 1, 1])])
def test_rows_that_share_a_time_are_forecast_and_simulated_so(rows, later, tmp_path):
    data = log()[:rows].assign(time=lambda frame: frame["time"].dt.floor("h"))
    bncli.write_network(bncli.learn(data, time="time"), tmp_path / "m.json")
    network = bncli.read_network(tmp_path / "m.json")
    ahead = pd.to_datetime(bncli.predict(network, data, ahead=5)["time"])
    assert ((ahead - data["time"].max()) / pd.Timedelta("1h")).tolist() == later
    assert bncli.sample(network, 10)["time"].value_counts(sort=False).tolist() == [4, 4, 2]


@pytest.mark.parametrize(
    "step", ["28D", "30D", "91D", "364D", "MS", "ME", "QS", "QE", "YS", pd.DateOffset(months=1)]
)
def test_times_follow_the_calendar_only_if_the_log_did(step):
    times = pd.date_range("1990-01-15 06:00", periods=43, freq=step)
    data = log(40).assign(time=times[:40])
    network = bncli.learn(data, time="time")
    assert list(pd.to_datetime(bncli.predict(network, data, ahead=3)["time"])) == list(times[40:])
    days = pd.to_datetime(bncli.sample(network, 12)["time"]).dt.day
    assert (days == 1).all() != str(step).endswith("D")


def test_months_in_six_digits_are_dates():
    data = log(36).assign(time=pd.date_range("2023-01", periods=36, freq="MS").strftime("%Y%m"))
    ahead = bncli.predict(bncli.learn(data, time="time"), data, ahead=2)
    assert ahead["time"].tolist() == ["2026-01-01", "2026-02-01"]


@pytest.mark.parametrize("read", ["every 2nd row", "every 10th row", "a tenth, at random"])
@pytest.mark.parametrize(("slope", "rise"), [(1.0, 5.0), (0.95, 0.0)])
def test_a_sensor_that_is_seldom_read_moves_at_its_own_pace(read, slope, rise):
    random, rows = np.random.default_rng(0), np.arange(6000)
    truth = lfilter([1], [1, -slope], random.normal(rise, 1, 6000))
    kept = (
        random.random(6000) < 0.1 if "random" in read else rows % (10 if "10" in read else 2) == 0
    )
    data = log(6000)[["time", "x"]].assign(slow=np.where(kept, truth, np.nan))
    network = bncli.learn(data[:4000], time="time")
    assert network.series.tables[1] == pytest.approx([rise, slope, 1], rel=0.02, abs=0.25)
    assert network.series.tables[1][1] == pytest.approx(slope, abs=0.02)
    assert 0.85 <= bncli.evaluate(network, data[4000:], target="slow")["coverage"] <= 0.95


def test_a_sensor_that_is_seldom_read_follows_those_that_tell_more_than_its_past():
    data = log().assign(y=lambda frame: frame["y"].where(frame.index % 10 == 0))
    assert [arc for arc in arcs(bncli.learn(data, time="time")) if arc[2] == "y"] == [("x", 3, "y")]


def test_a_counter_with_many_blanks_keeps_its_rate():
    data = log(3000).assign(total=np.random.default_rng(0).poisson(5, 3000).cumsum())
    data["total"] = data["total"].where(np.random.default_rng(1).random(3000) < 0.3)
    ahead = bncli.predict(bncli.learn(data, time="time"), data, ["total"], ahead=100)
    assert ahead["total_predicted"].diff().mean() == pytest.approx(5, abs=0.4)


def test_empty_rows_do_not_move_a_forecast(model, tmp_path):
    (tmp_path / "log.csv").write_text(log().to_csv(index=False) + ",,,,\n" * 3)
    found, expected = (bncli.predict(model, x, ahead=2) for x in (tmp_path / "log.csv", log()))
    pd.testing.assert_frame_equal(found, expected)
