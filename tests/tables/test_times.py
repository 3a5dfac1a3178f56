"""Logs as they come: their times, long tables, and standard input."""

import io
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bncli import InputError, Variable
from bncli.model.clock import Clock
from bncli.model.measurement import Measurement
from bncli.tables.encoding.cases import CaseEncoder
from bncli.tables.encoding.encode import encode, timestamps_of
from bncli.tables.encoding.resampling import resampled_batches
from bncli.tables.files import read_batches, read_table

pytestmark = pytest.mark.usefixtures("flags", "cli")

START = datetime(2025, 3, 10)
MOMENTS = [START + timedelta(hours=5 * i) for i in range(40)]
FLOW = Variable("flow", (), measurement=Measurement(0.1, 0, 10))
MODE = Variable("mode", ("off", "on"))


def seconds(moments):
    return [(moment - datetime(1970, 1, 1)).total_seconds() for moment in moments]


def log(layout=None, **columns):
    rows = len(next(iter(columns.values())))
    pd.DataFrame({"flow": np.arange(rows) / 10} | columns).to_csv("log.csv", index=False)
    return read_table("log.csv", layout)


@pytest.mark.parametrize(
    "form",
    [
        *["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M", "%Y%m%d:%H%M", "%Y%m%d%H%M"],
        *["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%y %H.%M.%S", "%m/%d/%y %H:%M"],
        *["%d-%b-%Y %H:%M:%S", "%b %d, %Y %H:%M", "%a, %d %b %Y %H:%M:%S GMT", "%Y%m%dT%H%M%S"],
        *["%Y-%m-%d %H:%M:%S CET", "%Y-%m-%d %H:%M:%S,000", "%d%b%Y %H:%M"],
    ],
)
def test_dates_in_many_spellings(form):
    table = log(at=[moment.strftime(form) for moment in MOMENTS])
    data = encode(table, time="at", continuous=True)
    assert data.times.tolist() == seconds(MOMENTS) and timestamps_of(table) == ["at"]
    assert [(v.name, v.continuous) for v in data.variables] == [("flow", True)]


@pytest.mark.parametrize("scale", [1, 10**3, 10**9])
def test_seconds_since_1970(scale):
    table = log(time=[int(each) * scale for each in seconds(MOMENTS)])
    assert encode(table, time="time").times == pytest.approx(seconds(MOMENTS), abs=1e-3, rel=0)
    assert timestamps_of(table) == ["time"]


@pytest.mark.parametrize("form", ["%H:%M", "%I:%M:%S %p", "%H.%M.%S", "%H"])
def test_a_date_and_a_time_in_two_columns(form):
    table = log(d=[m.strftime("%d/%m/%Y") for m in MOMENTS], t=[m.strftime(form) for m in MOMENTS])
    assert encode(table, time=["d", "t"]).times.tolist() == seconds(MOMENTS)


def test_a_time_of_day_alone_goes_on_past_midnight():
    data = encode(log(t=["23:40", "23:50", "00:00", "00:10"]), time="t")
    assert np.diff(data.times).tolist() == [600] * 3


def test_a_counter_and_a_frame_of_datetimes():
    data = encode(log(n=[5, 6, None, 9]), time="n")
    np.testing.assert_array_equal(data.times, [5, 6, np.nan, 9])
    assert data.clock.counter
    frame = pd.DataFrame({"at": pd.DatetimeIndex(MOMENTS, tz="UTC").tz_convert("CET"), "x": "a"})
    assert encode(frame, time="at").times.tolist() == seconds(MOMENTS)


def test_an_ambiguous_date_is_refused_and_its_order_is_remembered():
    days = ["01/02/2025", "02/02/2025", "03/02/2025"]
    with pytest.raises(InputError, match=r"row 1, .*'01/02/2025'.*--dates dmy or --dates mdy"):
        encode(log(at=days), time="at")
    data = encode(log({"dates": "dmy"}, at=days), time="at")
    assert np.diff(data.times).tolist() == [86_400] * 2
    encoder = CaseEncoder([FLOW], clock=data.clock)
    times = encoder.encode(log(at=["04/02/2025"])).times
    assert encoder.times.labels(times) == ["2025-02-04 00:00:00"]
    with pytest.raises(InputError, match=r"row 2, .*'02/13/2025' is not a date.*dmy"):
        encoder.encode(log(at=["02/13/2025"]))
    with pytest.raises(InputError, match="--dates ymd"):
        encode(log(at=["25-03-01", "25-03-02"]), time="at")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M%z"])
def test_the_hour_that_autumn_repeats(form, step):
    moments = pd.date_range("2024-10-26 23:00", periods=24, freq="10min", tz="UTC")
    texts = moments.tz_convert("CET").strftime(form)[::step]
    data = encode(log(at=texts), time="at")
    assert set(np.diff(data.times)) == {600 * step}
    if not data.clock.utc:
        encoder = CaseEncoder([FLOW], clock=data.clock)
        times = np.concatenate(
            [encoder.encode(log(at=part)).times for part in (texts[:5], texts[5:])]
        )
        assert set(np.diff(times)) == {600 * step}
        assert encoder.times.labels(times) == [f"{text}:00" for text in texts]


def test_in_a_log_a_word_among_numbers_is_a_blank(caplog):
    table = log(n=range(6), flow=["1.5", "Bad Input", "2.5", "0.5", "1.5", "3"], on=[0, 1] * 3)
    data = encode(table, time="n", continuous=True)
    assert [v.continuous for v in data.variables] == [True, False]
    np.testing.assert_array_equal(data.numbers[0], [1.5, np.nan, 2.5, 0.5, 1.5, 3])
    assert data.codes[0, 1] == -1 and "blanks: 'Bad Input'" in caplog.text
    encoder = CaseEncoder(data.variables, "error", data.clock)
    assert (encoder.encode(table).codes == data.codes).all()
    with pytest.raises(InputError, match="'1,234' is not a plain number"):
        encoder.encode(log(n=[0], flow=["1,234"]))


def test_in_a_log_a_setting_of_two_fractions_is_a_number():
    data = encode(log(n=range(6), flow=[1.05, -0.06] * 3), time="n", continuous=True)
    assert data.variables[0].continuous


def test_every_gives_the_means_that_pandas_gives():
    random = np.random.default_rng(0)
    at = pd.Timestamp(START) + pd.to_timedelta(np.sort(random.integers(0, 9000, 200)), "s")
    frame = pd.DataFrame(
        {"at": at, "unit": random.choice([*"ab"], 200), "flow": random.random(200)}
    )
    frame["mode"] = random.choice(["off", "on"], 200)
    frame.loc[::7, "flow"] = None
    data = encode(frame, time="at", group="unit", every="10min", continuous=True)
    steps = frame.groupby([frame["at"].dt.floor("10min"), "unit"], sort=False)
    expected = steps.agg({"flow": "mean", "mode": "last"})
    encoder = CaseEncoder(data.variables, clock=data.clock, group="unit")
    parts = list(resampled_batches(encoder.encode(frame[i : i + 9]) for i in range(0, 200, 9)))
    for each in ([data], parts):
        times, flow, mode = np.hstack([[d.times, d.numbers[0], d.codes[1]] for d in each])
        assert times.tolist() == seconds(expected.index.get_level_values(0))
        np.testing.assert_allclose(flow, expected["flow"])
        assert mode.tolist() == (expected["mode"] == "on").tolist()
    with pytest.raises(InputError, match="--every takes a duration"):
        encode(frame, time="at", every=10)


@pytest.mark.parametrize("by", [["at", "site"], ["tag", "at"]])
def test_a_long_table_is_the_wide_one(by, learn, hint):
    random = np.random.default_rng(0)
    wide = pd.DataFrame({"at": np.repeat(MOMENTS, 2), "site": ["n", "s"] * 40})
    wide = wide.assign(bar=random.normal(3, 1, 80).round(2), flow=random.normal(99, 9, 80).round(1))
    long = wide.melt(["at", "site"], var_name="tag").sort_values(by, kind="stable")
    long["unit"] = long["tag"].map({"bar": "bar", "flow": "l/s"})
    long.assign(quality=random.choice(["good", "fair"], 160)).to_csv("long.csv", index=False)
    wide.to_csv("wide.csv", index=False)
    assert hint(learn("long.csv")[2]) == ["--long", "tag", "value"]
    found = encode(read_table("long.csv", {"long": ("tag", "value")}), time="at", continuous=True)
    expected = encode(read_table("wide.csv"), time="at", continuous=True)
    assert found.variables == expected.variables
    for part in (lambda d: d.codes, lambda d: d.times, lambda d: [*d.numbers.values()]):
        np.testing.assert_array_equal(part(found), part(expected))


class Pipe(io.BytesIO):
    """Gives one piece at each read."""

    def __init__(self, pieces):
        self.pieces = [p if isinstance(p, bytes) else p.encode() for p in pieces]

    def read1(self, size):
        return self.pieces.pop(0) if self.pieces else b""


@pytest.fixture
def stream(monkeypatch):
    def batches(*pieces, clock=None, **layout):
        """The flows of each batch that has rows, with the number of pieces still to come."""
        pipe, encoder = Pipe(pieces), CaseEncoder([FLOW, MODE], "error", clock)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
        cases = map(encoder.encode, read_batches("-", layout, [FLOW, MODE], "mode".__eq__))
        return [(np.nan_to_num(c.numbers[0]).tolist(), len(pipe.pieces)) for c in cases if c.rows]

    return batches


def test_each_line_is_given_before_the_next_is_read(stream):
    pieces = ["flow;mode\r\n", "1;on\r\n", "2,", "5;off\r", "\n3;on\r\n4;on\r\n", "5;on"]
    assert stream(*pieces) == [([1], 4), ([2.5, 3, 4], 1), ([5], 0)]


@pytest.mark.parametrize("others", [0, 60])
@pytest.mark.parametrize(
    "line", [b"7", b"7,on,8", b'"7,on', b"7,\xff", b"\0\0\0", b"flow,mode", b"7,on7,on7,on"]
)
def test_a_faulty_line_is_noted_and_skipped(stream, caplog, line, others):
    batches = stream(b"flow,mode\n" + b"1,on\n" * others + line + b"\n", "2,off\n")
    assert [flow for flows, _ in batches for flow in flows] == [1] * others + [2]
    assert f"standard input, line {others + 2}: skipped" in caplog.text


def test_a_faulty_cell_does_not_stop_a_stream(stream, caplog):
    pieces = ["at,flow,mode\n2025-03-01,1,on\n", "soon,Bad Input,odd\n", "2025-03-03,-9999,on\n"]
    assert [flows for flows, _ in stream(*pieces, clock=Clock(("at",)))] == [[1], [0], [0]]
    assert all(word in caplog.text for word in ("'soon'", "'Bad Input'", "'odd'", "'-9999'"))


def test_a_long_stream(stream):
    lines = ["at,tag,v\n1,flow,1\n", "1,mode,on\n", "2,flow,2\n2,other,9\n", "3,flow,3\n"]
    assert stream(*lines, long=("tag", "v")) == [([1], 2), ([2], 0), ([3], 0)]


def test_a_long_file_of_cases_may_be_in_any_order():
    Path("t.csv").write_text("at,tag,v\n1,flow,1.5\n2,flow,2.5\n2,mode,on\n1,mode,off\n")
    (batch,) = read_batches("t.csv", {"long": ("tag", "v")}, [FLOW, MODE], "mode".__eq__)
    cases = CaseEncoder([FLOW, MODE]).encode(batch)
    assert (cases.numbers[0].tolist(), cases.codes[1].tolist()) == ([1.5, 2.5], [0, 1])
