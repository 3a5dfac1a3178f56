import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli.tables.readers import delimited

SENSORS = ["feed", "flow", "heat", "level", "vibration"]
FAULTS = {
    "spike": lambda x, random: x + 12 * x.std() * (np.arange(len(x)) == 0),
    "shift": lambda x, random: x + 1.5 * x.std(),
    "relation": lambda x, random: 2 * x.mean() - x,
    "noise": lambda x, random: x + 2 * x.std() * random.normal(size=len(x)),
    "frozen": lambda x, random: np.full(len(x), x[0]),
}


def plant(rows, seed):
    random, rows = np.random.default_rng(seed), rows + 20  # the first, from rest, are dropped
    errors, values, running = (
        random.normal(size=(rows, 5)),
        np.zeros((rows, 5)),
        np.ones(rows, bool),
    )
    for t in range(1, rows):
        running[t] = running[t - 1] ^ (random.random() < 0.05)
        values[t, 0] = feed = 0.6 * values[t - 1, 0] + errors[t, 0]
        values[t, 1] = flow = 0.8 * feed + 0.4 * errors[t, 1]
        values[t, 2] = 0.5 * values[t - 1, 2] + values[t - 1, 1] + 0.4 * errors[t, 2]
        values[t, 3] = feed + flow + 0.5 * errors[t, 3]
        values[t, 4] = 3 * running[t] + 0.5 * errors[t, 4]
    frame = pd.DataFrame((values + 50).round(3), columns=SENSORS)
    frame = frame.assign(pump=np.where(running, "on", "off"))[20:].reset_index(drop=True)
    return frame.assign(time=pd.date_range("2025-03-01", periods=len(frame), freq="10min"))


@pytest.fixture(scope="module")
def model():
    return bncli.learn(plant(1500, 0), time="time")


@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize("sensor", SENSORS)
def test_a_fault_in_one_sensor_raises_an_alarm_that_blames_it(model, kind, sensor):
    rows = plant(200, 1)
    rows.loc[100:, sensor] = FAULTS[kind](rows[sensor].to_numpy()[100:], np.random.default_rng(0))
    result = bncli.monitor(model, rows)
    assert result["alarm"][:100].sum() <= 2
    assert result[100 : 105 if kind == "spike" else None].query("alarm == 1")[
        "blame_1"
    ].mode().tolist() == [sensor]


def test_a_noisy_sensor_is_blamed_and_not_the_one_that_follows_it_closely_later():
    random = np.random.default_rng(0)
    cause = random.normal(size=1200)
    effect = np.roll(cause, 2) + random.normal(0, 0.1, 1200)
    rows = pd.DataFrame({"t": range(1200), "cause": cause, "effect": effect}).round(3)
    network = bncli.learn(rows[:1000], time="t")
    rows.loc[1100:, "cause"] += random.normal(size=100)
    result = bncli.monitor(network, rows)[1110:]
    assert result["alarm"].all() and (result["blame_1"] == "cause").mean() > 0.9


@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_normal_rows_raise_no_more_alarms_than_were_asked_for(model, rate):
    share = bncli.monitor(model, plant(10_000, 2), false_alarms=rate)["alarm"].mean()
    assert rate / 50 < share <= rate


def test_surprise_is_the_log_density_and_expected_is_given_the_rest_of_the_row(model):
    rows = plant(30, 3)
    result, lags = bncli.monitor(model, rows), model.series.lags
    assert result["surprise"][lags:].sum() == pytest.approx(
        lags * bncli.evaluate(model, rows[:lags])["ll"] - 30 * bncli.evaluate(model, rows)["ll"]
    )
    rows.loc[20, "flow"] += 9
    verdict = bncli.monitor(model, rows).loc[20]
    assert (verdict["blame_1"], verdict["observed"]) == ("flow", rows["flow"][20])
    predicted = bncli.predict(model, rows, ["flow"])["flow_predicted"][20]
    assert verdict["expected"] == pytest.approx(predicted, abs=0.05)


def test_a_new_label_is_an_alarm_but_blanks_and_status_words_are_not(model, caplog):
    rows = plant(400, 4).astype({"flow": object})
    rows.loc[50, "pump"] = "tripped"
    rows.loc[100:300, "flow"] = "Bad Input"
    rows.loc[320:324, [*SENSORS, "pump"]] = None
    result = bncli.monitor(model, rows)
    assert result.loc[50, ["alarm", "blame_1", "observed"]].tolist() == [1, "pump", "tripped"]
    assert result["alarm"][51:].sum() <= 3
    assert np.isfinite(result[["surprise", "score"]]).all(axis=None)
    assert not (result["blame_1"][100:300] == "flow").any()
    assert "unobserved" in caplog.text and "201" in caplog.text and "pump" not in caplog.text


def test_names_in_other_capitals_are_no_missing_header(model):
    with pytest.raises(bncli.InputError, match="capitals matter"):
        bncli.monitor(model, plant(30, 0).rename(columns=str.upper))


def test_an_absurd_number_is_an_alarm_from_which_the_monitor_recovers(model):
    rows = plant(300, 5)
    rows.loc[20, "feed"] = -1e300
    result = bncli.monitor(model, rows)
    assert result["alarm"][20] and np.isfinite(result["score"]).all()
    untouched = bncli.monitor(model, plant(300, 5))
    assert list(result["score"][200:]) == pytest.approx(list(untouched["score"][200:]), abs=0.01)


def test_a_sensor_that_drifts_in_normal_work_raises_no_alarms():
    rows = plant(3000, 6)
    rows["room"] = (20 + np.random.default_rng(0).normal(0.01, 0.1, 3000).cumsum()).round(3)
    result = bncli.monitor(bncli.learn(rows[:1000], time="time"), rows[1000:])
    assert result["alarm"].mean() <= 0.01


def test_normal_rows_set_the_threshold(model):
    def noisier(seed):
        rows = plant(1500, seed)
        return rows.assign(heat=rows["heat"] + np.random.default_rng(seed).normal(0, 0.8, 1500))

    assert bncli.monitor(model, noisier(7))["alarm"].mean() > 0.5
    assert bncli.monitor(model, noisier(7), normal=noisier(8))["alarm"].mean() <= 0.01


def test_stepping_gives_the_rows_of_monitor(model):
    rows = plant(80, 9).drop(range(40, 45)).astype({"heat": object})
    rows.loc[10, "pump"], rows.loc[20, "heat"], rows.loc[30, "feed"] = "new", "Bad", np.nan
    watch = bncli.Monitor(model)
    stepped = pd.DataFrame([watch.step(row) for _, row in rows.iterrows()], rows.index)
    whole = bncli.monitor(model, rows)
    assert list(stepped) == list(whole)
    for name in whole:
        assert stepped[name].dropna().tolist() == whole[name].dropna().tolist()


def test_order_gaps_and_groups(model):
    first, second = plant(60, 10), plant(60, 11)
    apart = pd.concat([bncli.monitor(model, rows) for rows in (first, second)])["score"].to_numpy()
    later = second.assign(time=second["time"] + pd.Timedelta("1D"))
    joined = pd.concat([first, later], ignore_index=True)
    shuffled = bncli.monitor(model, joined.sample(frac=1, random_state=0))
    assert shuffled.sort_index()["score"].to_numpy() == pytest.approx(apart)
    both = pd.concat([plant(700, seed).assign(unit=seed) for seed in (0, 1)])
    grouped = bncli.learn(both, time="time", group="unit")
    mixed = pd.concat([first.assign(unit="a"), second.assign(unit="b")]).sort_values("time")
    result = bncli.monitor(grouped, mixed)
    assert list(result)[:2] == ["unit", "time"]
    alone = bncli.monitor(grouped, second)["score"]
    assert list(result.query("unit == 'b'")["score"]) == list(alone)


@pytest.mark.parametrize("way", [1, -1])
def test_a_file_of_many_batches_gives_what_its_frame_gives(model, tmp_path, monkeypatch, way):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1 << 14)
    rows = plant(2000, 12)[::way]
    rows.to_csv(tmp_path / "log.csv", index=False)
    expected = list(bncli.monitor(model, rows)["score"])
    assert list(bncli.monitor(model, tmp_path / "log.csv")["score"]) == pytest.approx(expected)


def test_without_time_odd_rows_are_found():
    rows = plant(3000, 13)[["feed", "flow", "level", "pump", "vibration"]]
    network, new = bncli.learn(rows[:1000]), rows[2000:].reset_index(drop=True)
    new.loc[5, "flow"] += 5
    new.loc[6, "pump"] = "tripped"
    new.loc[500:, "level"] = np.nan
    for normal in (None, rows[1000:2000]):
        result = bncli.monitor(network, new, normal=normal, false_alarms=0.02)
        assert list(result.loc[5:6, "blame_1"]) == ["flow", "pump"] and result["alarm"][5:7].all()
        assert result["expected"][5] == pytest.approx(rows["flow"][2005], abs=1.2)
        assert 0.002 < result["alarm"][7:].mean() < 0.04


def test_the_command_writes_rows_and_lists_episodes(model, cli):
    bncli.write_network(model, "m.json")
    rows = plant(200, 1).assign(shift="=night")
    rows.loc[100:119, "heat"] += 6
    rows.to_csv("log.csv", index=False)
    printed = cli("monitor", "m.json", "log.csv", "--keep", "shift").out
    assert printed.startswith(
        "time,shift,surprise,score,alarm,blame_1,blame_2,blame_3,observed,exp"
    )
    assert pd.read_csv(io.StringIO(printed))["alarm"][100] == 1
    listed = cli("monitor", "m.json", "log.csv", "--keep", "shift", "-o", "out.csv").out
    assert Path("out.csv").read_text() == printed
    assert (
        "in 1 episode" in listed and "2025-03-01 16:40:00 to" in listed and "blame heat" in listed
    )
    assert cli("monitor", "m.json", "log.csv", "-o", "out.parquet").status == 0
    for flags, message in (
        (["--false-alarms", 1], "--false-alarms must be a share"),
        (["--keep", "shifts"], "did you mean 'shift'"),
        (["--keep", "score"], "its own column"),
        (["-o", "log.csv"], "log.csv"),
    ):
        status, _, err = cli("monitor", "m.json", "log.csv", *flags)
        assert status == 2 and message in err


@pytest.mark.parametrize("command", [["monitor"], ["predict", "-t", "heat"]])
def test_a_stream_is_answered_line_by_line_and_outlives_a_malformed_one(model, cli, command):
    bncli.write_network(model, "m.json")
    plant(12, 1).to_csv("log.csv", index=False)
    expected = cli(*command, "m.json", "log.csv").out.splitlines()
    header, *lines = Path("log.csv").read_text().splitlines(keepends=True)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    arguments = [sys.executable, "-m", "bncli", *command, "m.json", "-"]
    with subprocess.Popen(arguments, text=True, bufsize=1, **pipes) as process:
        process.stdin.write(header + lines[0])
        answers = [process.stdout.readline(), process.stdout.readline()]
        for number, line in enumerate(lines[1:]):
            process.stdin.write("1,2,3,4,5,6,7,8,9\n" * (number == 5) + line)
            answers.append(process.stdout.readline())
        assert "line 8" in process.communicate()[1]
    found, wanted = (pd.read_csv(io.StringIO("\n".join(x))) for x in (answers, expected))
    pd.testing.assert_frame_equal(found, wanted)


def test_counters_raise_no_alarms_as_they_leave_their_range():
    rates = []
    for seed in range(30):
        counts = np.random.default_rng(seed).poisson([5, 9], (3300, 2)).cumsum(0)
        rows = pd.DataFrame(counts, columns=["a", "b"]).assign(t=range(3300))
        rates.append(bncli.monitor(bncli.learn(rows[:300], time="t"), rows[300:])["alarm"].mean())
    assert np.mean(rates) < 0.015


@pytest.mark.parametrize("batch", ["B{:03}", "{}"])
def test_labels_that_never_return_are_no_alarm_when_new_ones_come(batch):
    rows = plant(2100, 0).assign(batch=[batch.format(t // 150) for t in range(2100)])
    network = bncli.learn(rows[:1050], time="time")
    assert "pump" in network.names
    assert bncli.monitor(network, rows[1050:])["alarm"].mean() < 0.03


@pytest.mark.parametrize("blank_in_training", [False, True])
def test_a_sensor_is_frozen_though_blanks_lie_between_its_readings(blank_in_training):
    rows = plant(1600, 0)
    rows.loc[1500:, ["pump", "vibration"]] = "off", 50.0  # just what is expected
    rows.loc[1 if blank_in_training else 1501 :: 2, "vibration"] = np.nan
    result = bncli.monitor(bncli.learn(rows[:1500], time="time"), rows[1500:])
    assert result["alarm"][40::2].all() and set(result["blame_1"][40::2]) == {"vibration"}


def test_a_word_in_place_of_a_switch_s_number_is_a_blank_but_a_new_number_is_an_alarm():
    rows = plant(1600, 0)
    rows["pump"] = rows["pump"].map({"on": "1", "off": "0"})
    network, later = bncli.learn(rows[:1500], time="time"), rows[1500:].copy()
    later.loc[[1520, 1540], "pump"] = "I/O Timeout", "2"
    watch = bncli.Monitor(network)
    stepped = pd.DataFrame(map(watch.step, later.to_dict("records")), later.index)
    for result in (bncli.monitor(network, later), stepped):
        assert result["alarm"][[1520, 1540]].tolist() == [0, 1]


def test_a_log_at_a_longer_step_is_refused_rather_than_called_quiet(model):
    with pytest.raises(bncli.InputError, match=r"49 of 50 rows follow a gap.* 600 s apart"):
        bncli.monitor(model, plant(100, 1)[::2])
    slower = bncli.learn(plant(1500, 0), time="time", every="20min")
    assert len(bncli.monitor(slower, plant(100, 1)[::2])) == 50


def test_series_without_their_column_are_not_merged():
    both = pd.concat([plant(300, seed).assign(unit=seed) for seed in (0, 1)])
    network = bncli.learn(both, time="time", group="unit")
    with pytest.raises(bncli.InputError, match="no column 'unit'"):
        bncli.monitor(network, both.rename(columns={"unit": "machine"}))


def test_the_hint_for_a_long_log_works(model, cli):
    bncli.write_network(model, "m.json")
    plant(30, 1).melt("time", var_name="point", value_name="v").to_csv("long.csv", index=False)
    hint = cli("monitor", "m.json", "long.csv").err.rpartition("add: ")[2].split()
    assert len(cli("monitor", "m.json", "long.csv", *hint).out.splitlines()) == 31
