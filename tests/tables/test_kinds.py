"""What each column becomes: a number, bins, labels, codes, or nothing."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli import InputError
from bncli.tables.columns.readings import most_repeats
from bncli.tables.encoding.cases import CaseEncoder
from bncli.tables.encoding.encode import encode
from bncli.tables.encoding.lookup import Lookup
from bncli.tables.encoding.measurements import with_bins
from bncli.tables.files import read_batches, read_table
from bncli.tables.frames import decode
from bncli.tables.table import text_for

pytestmark = pytest.mark.usefixtures("flags", "cli")

SAMPLES = Path(__file__).parent / "samples"
NORMAL = np.random.default_rng(0).normal(size=200)
SMOOTH = (50 + 10 * NORMAL).round(1)
RAIN = np.where(NORMAL > 0.5, SMOOTH, 0)


def sample(name, layout=None, **options):
    return encode(read_table(SAMPLES / name, layout), continuous=True, **options)


def written(columns, layout=None, **options):
    pd.DataFrame(columns).assign(other="a").to_csv("t.csv", index=False)
    return encode(read_table("t.csv", layout), continuous=True, **options)


def forms(data):
    """A letter for each variable but the last: continuous, binned or labels."""
    return "".join("c" if v.continuous else "b" if v.edges else "l" for v in data.variables[:-1])


MIXED = {
    "smooth": SMOOTH,
    "rain": RAIN,
    "wordy": ["Bad", *SMOOTH[1:]],
    "rating": np.arange(200) % 7,
    "ill": NORMAL > 0,
}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "cbbll"),
        ({"bins": 4}, "bbbll"),
        ({"edges": {"rain": [1]}}, "bbbll"),
        ({"target": "ill"}, "bbbbl"),
        ({"target": "smooth"}, "ccbcl"),
        ({"target": "smooth", "edges": {"smooth": 5}}, "bbbbl"),
        ({"target": "rain"}, "bbbbl"),
    ],
)
def test_what_measurements_become(options, expected):
    data = written(MIXED, **options)
    assert forms(data) == expected
    measurement = data.variables[1].measurement
    assert measurement.density != bool(options.keys() & {"bins", "edges"})
    np.testing.assert_array_equal(data.numbers[1], RAIN)
    assert (0 in data.numbers) != ("smooth" in options.get("edges", ()))


def test_a_few_fractions_are_numbers_beside_measurements_or_if_they_hardly_repeat():
    levels, readings = np.arange(200) % 8 / 4, np.arange(200) % 30 / 10
    assert forms(written({"a": levels, "b": readings})) == "ll"
    data = written({"a": levels, "b": readings, "c": SMOOTH})
    assert forms(data) == "bcc" and data.cards[0] == 8
    assert forms(written({"ten": SMOOTH[:10]})) == "c"


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        (SMOOTH, (0.1, 26, 71)),
        (np.arange(50) ** 2 + 1, (1, 0, 2500)),
        (-abs(NORMAL), (0, -2.4, 0)),
        (SMOOTH.round() * 1e-9, (0, 2.6e-8, 7.1e-8)),
    ],
)
def test_resolution_and_range(numbers, expected):
    found = written({"x": numbers}).variables[0].measurement
    assert found.resolution in (expected[0], 1e-9 * (expected[2] == 7.1e-8))
    assert found.low <= numbers.min() and numbers.max() <= found.high
    assert (found.low, found.high) == pytest.approx(expected[1:], rel=0.05)


def test_numbers_come_back_and_can_be_binned_later():
    frame = pd.DataFrame({"x": [np.nan, *SMOOTH[1:]], "n": SMOOTH.round().astype(int)})
    data = encode(frame, continuous=True)
    pd.testing.assert_frame_equal(decode(data), frame)
    binned, expected = with_bins(data), encode(frame)
    assert binned.variables == expected.variables and (binned.codes == expected.codes).all()
    assert [v.continuous for v in with_bins(data, [1]).variables] == [True, False]
    assert decode(written(MIXED), bin_names=False)["wordy"][:2].tolist() == ["Bad", str(SMOOTH[1])]


def test_huge_numbers_are_refused_and_infinity_is_a_word(hint):
    with pytest.raises(InputError, match=r"row 1, column 'x': 1e\+300 is too large") as refusal:
        written({"x": [1e300, *SMOOTH]})
    assert (
        forms(written({"x": [1e300, *SMOOTH]}, {"na_values": hint(str(refusal.value))[1:]})) == "c"
    )
    assert written({"x": [np.inf, *SMOOTH]}).variables[0].states[-1] == "inf"


@pytest.mark.parametrize("options", [{"bins": 7}, {"bins": "auto"}, {"target": "y"}])
@pytest.mark.parametrize("places", [0, 1, 3, 5, 17])
def test_single_precision_changes_no_bin(options, places):
    numbers = (20 + 9 * NORMAL).round(places)
    data = encode(pd.DataFrame({"x": numbers, "y": NORMAL > 0.3}), **options)
    edges = np.array(data.variables[0].edges)
    for rounded in (edges, edges.astype("f4")):
        assert (np.searchsorted(rounded, numbers.astype("f4")) == data.codes[0]).all()
    assert max(len(str(edge)) for edge in edges) <= min(places + 5, 9)
    assert not (np.isin(edges, numbers).any() if places else (edges % 1).any())


@pytest.mark.parametrize(
    ("name", "options"), [("spike.csv", {"bins": 5}), ("rain.csv", {"target": "rain"})]
)
def test_a_spike_has_a_bin_to_itself(name, options):
    data = sample(name, **options)
    v = int(name == "rain.csv")
    zero = Lookup(data.variables[v]).code(0)
    assert ((data.codes[v] == zero) == (data.numbers[v] == 0)).all() and data.cards[v] >= 5


@pytest.mark.parametrize("layout", [{}, {"na_values": ["-9999"]}])
def test_negative_nines_are_missing(layout, caplog):
    data = sample("sentinel.csv", layout)
    assert np.isnan(data.numbers[0]).sum() == 6 and "'-9999' read as missing: 6" in caplog.text
    Path("new.csv").write_text("level\n-9999.0\n")
    (batch,) = read_batches("new.csv", layout, data.variables, text_for(data.variables))
    assert CaseEncoder(data.variables).encode(batch).codes[0, 0] == -1


def test_nines_among_their_like_are_numbers_and_a_useless_marker_is_noted(caplog):
    assert written({"x": [-99, *(60 * NORMAL).round()]}).numbers[0][0] == -99
    assert written({"x": [1, 2, -99, 3]}).variables[0].states == ("1", "2", "3")
    written({"x": [1, 2]}, {"na_values": ["-999"]})
    assert "names '-999', which no cell holds" in caplog.text


@pytest.mark.parametrize("options", [{}, {"bins": 3}, {"target": "y"}, {"target": "z"}])
@pytest.mark.parametrize("far", [-200, 99])
def test_a_far_repeated_value_is_kept_apart(far, options, caplog, hint):
    columns = {"x": np.r_[[far] * 4, SMOOTH[4:] / 10].round(2), "y": NORMAL > 0, "z": SMOOTH}
    data = written(columns, **options)
    assert (data.codes[0] == data.codes[0, 0]).sum() == 4 and f"{far} repeats far" in caplog.text
    assert Lookup(data.variables[0]).code(9) != data.codes[0, 0]
    again = written(columns, {"na_values": hint(caplog.text)[1:]})
    assert np.isnan(again.numbers[0]).sum() == 4 and again.variables[0].continuous


def test_no_hint_would_blank_a_value_that_another_column_holds(caplog):
    written({"x": np.r_[[99] * 4, SMOOTH[4:] / 10].round(2), "age": np.arange(200) % 100})
    assert "99 repeats far" in caplog.text and "--na-values" not in caplog.text


def test_a_count_with_a_long_tail_is_a_measurement_and_a_repeated_id_is_none():
    columns = {"visits": [*np.arange(195) % 12, 14, 17, 21, 30, 44], "hour": np.arange(200) % 24}
    data = written(columns | {"Bird ID": [f"N{i // 2}" for i in range(200)], "x": SMOOTH})
    assert forms(data) == "clc"


@pytest.mark.parametrize("rows", [10, 20, 32, 60])
def test_whole_numbers_that_seldom_recur_are_a_number_to_predict(rows):
    power = (100 + 8 * NORMAL[:rows]).round()
    table = pd.DataFrame({"weight": power + NORMAL[-rows:], "power": power})
    model = bncli.learn(table, target="power")
    found = bncli.predict(model, pd.DataFrame({"weight": [95.0, 104.0]}))["power_predicted"]
    assert found.tolist() == pytest.approx([95, 104], abs=2)


def test_whole_numbers_that_recur_or_are_codes_stay_labels():
    status = [200] * 80 + [201, 204, 301, 302, 304, 400, 401, 403] * 2 + [404, 429, 500, 503]
    assert forms(written({"status": status})) == "l"
    classes = [*np.arange(194) % 14, *range(14, 20)]  # numbered without gaps, and some are rare
    assert forms(written({"class": classes, "error code": status * 2, "x": SMOOTH})) == "llc"
    counted = pd.Series(status).value_counts().rename_axis("status").reset_index()
    assert forms(written(counted, weights="count")) == "l"


def test_codes_with_wide_gaps_stay_classes_though_a_few_are_rare():
    codes = [11, 12, 13, 21, 22, 31, 32, 33, 41, 51, 52, 61]
    job = [*np.resize(codes, 97), 71, 72, 81]
    assert forms(written({"job": job, "x": SMOOTH[:100]})) == "lc"


def test_a_short_run_of_settings_is_no_id():
    table = pd.DataFrame({"dose": range(1, 21), "effect": 2 * np.arange(1, 21) + NORMAL[:20]})
    assert bncli.learn(table, target="effect").arcs == [("dose", "effect")]


@pytest.mark.parametrize(
    "values", [[f"state {k}" for k in range(50)], [*range(18, 68)], [5.5, 6, 6.5, 7, 7.5, 8, 8.5]]
)
def test_a_frequency_table_of_one_column_has_the_variable_of_its_rows(values):
    counts = 20 + np.arange(len(values)) % 7
    rows = encode(pd.DataFrame({"x": np.repeat(values, counts)}), continuous=True)
    for weights in (counts, counts / counts.sum()):
        tally = encode(pd.DataFrame({"x": values, "n": weights}), weights="n", continuous=True)
        assert tally.variables[0].states == rows.variables[0].states


def test_a_short_table_s_ids_and_dates_do_not_stand_in_the_way_of_new_rows():
    table = pd.DataFrame({"no": range(24), "name": [f"car {k}" for k in range(24)]})
    table = table.assign(sold=pd.date_range("2025-03-01", periods=24), x=SMOOTH[:24])
    model = bncli.learn(table[:20].assign(y=2 * SMOOTH[:20] + NORMAL[-20:]), target="y")
    assert list(model.names) == ["no", "x", "y"]
    found = bncli.predict(model, table[20:])["y_predicted"]
    assert found.tolist() == pytest.approx(2 * SMOOTH[20:24], abs=3)


def test_a_word_among_a_few_numbers_is_noted(caplog, hint):
    assert "MM" in sample("word.csv").variables[0].states
    assert "states of their own: 'MM'" in caplog.text
    assert "MM" not in sample("word.csv", {"na_values": hint(caplog.text)[1:]}).variables[0].states


@pytest.mark.parametrize(
    ("name", "first"), [("money.csv", 1373.42), ("percent.csv", 13), ("thousands.csv", 23065.6)]
)
def test_amounts_in_files(name, first):
    data = sample(name)
    assert data.variables[0].continuous and data.numbers[0][0] == first
    (batch,) = read_batches(SAMPLES / name, {}, data.variables, text_for(data.variables))
    np.testing.assert_array_equal(
        CaseEncoder(data.variables).encode(batch).numbers[0], data.numbers[0]
    )


@pytest.mark.parametrize(
    "write",
    [
        lambda x: f"${x:,}" if x > 0 else f"(${-x:,})" if x else "$-",
        lambda x: f" $ {x:,}.00 " if x > 0 else f" $ ({-x:,}.00)" if x else " $ -   ",
        lambda x: f"{x:,}" if x >= 0 else f"({-x:,})",
        lambda x: f"{x / 1000:g}K" if abs(x) >= 1000 else str(x),
        lambda x: f"{x:,},00 €".replace(",", ".", int(abs(x) >= 1000)),
        lambda x: f"{x:,}".replace(",", " "),
        lambda x: f"{'-' * (x < 0)}£{abs(x)}",
        lambda x: f"{x} %",
        lambda x: f"{x} m/s",
        lambda x: f"{abs(x)}{'-' * (x < 0)}",
        lambda x: f"{x:,} €".replace(",", "."),
    ],
)
def test_amounts_written_one_way_are_numbers(write):
    numbers = [0, *(NORMAL * 2000).astype(int).tolist()]
    assert written({"x": list(map(write, numbers))}).numbers[0].tolist() == numbers


def test_amounts_that_could_be_read_two_ways_are_not_guessed(caplog):
    grouped = {"x": [f"{1000 + 37 * i:,}" for i in range(50)]}
    with pytest.raises(InputError, match=r"'1,000' is not a plain number.*--decimal \."):
        written(grouped)
    assert written(grouped, {"decimal": "."}).numbers[0][1] == 1037
    assert written(grouped, {"decimal": ","}).numbers[0][1] == 1.037
    prices = {"x": [f"${1000 + 37 * i:,}" for i in range(50)]}
    assert [written(prices, {"decimal": m}).numbers[0][1] for m in (None, ".", ",")] == [
        1037,
        1037,
        1.037,
    ]
    assert forms(written({"x": [f"{'$€'[i % 2]}{i}" for i in range(50)] * 2})) == "l"
    assert "not being plain numbers: 'x'" in caplog.text


@pytest.mark.parametrize(
    "form", ["%b %d, %Y", "%Y-%m", "%Y%m%d:0000", "%Y%m%d", "%b-%y", "%d %B %Y"]
)
def test_dates_are_left_out(form, caplog):
    days = pd.date_range("1964-01-01", periods=50, freq="MS").strftime(form).repeat(3)
    assert forms(written({"x": days})) == "" and "holding timestamps: 'x'" in caplog.text


STEPS = np.arange(200)


@pytest.mark.parametrize(
    "days",
    [
        (STEPS / 24).round(4),
        (STEPS[:20] / 24).round(4),
        (STEPS / 1440).round(4),
        (STEPS / 86_400).round(8),
        -STEPS / 96,
        STEPS * 7,
        STEPS // 4,  # several rows a day
        STEPS % 50,  # one shop after another
        STEPS // 2 + STEPS // 10 * 2,  # without weekends
        np.where(STEPS % 17, STEPS / 24, np.nan),
        (pd.date_range("2024-01-01", periods=60, freq="MS") - pd.Timestamp("2024-01-01")).days,
    ],
)
def test_serial_days_are_left_out_under_any_name(days, caplog):
    assert forms(written({"x": 45292 + days})) == "" and "holding timestamps: 'x'" in caplog.text


@pytest.mark.parametrize(
    "numbers",
    [
        45292 + (20 * NORMAL).round(),
        45292 + np.random.default_rng(0).choice([-1, 1, 0], 5000).cumsum(),  # a slow sensor
        45292 + abs(NORMAL).cumsum().round(1),  # a meter
        45292 + STEPS // 2 / 10,
        40_000 + STEPS * 30,  # sweeps
        40_000 + STEPS * 50,
        400 + STEPS / 2,
    ],
)
def test_numbers_that_only_resemble_serial_days_are_kept(numbers):
    assert forms(written({"x": numbers})) == "c"


def test_edges_take_serial_days_as_numbers():
    assert forms(written({"x": 45292 + STEPS / 24}, edges={"x": 4})) == "b"


@pytest.mark.parametrize("options", [{}, {"bins": 5}])
def test_codes_are_never_cut(options):
    assert [v.name for v in sample("ids.csv", **options).variables] == ["spend"]
    codes = np.arange(200) % 50 * 1871
    columns = {"area": [f"{c:05}" for c in codes], "postalCode": codes, "Acct No": codes + 100_000}
    data = written(columns | {"num_visits": codes, "Reynolds number": codes}, **options)
    assert forms(data)[:3] == "lll" and "l" not in forms(data)[3:]
    assert data.variables[0].states[:2] == ("00000", "01871")


@pytest.mark.parametrize(("learned", "asked"), [([False, True], [0, 1.0]), ([0, 1], [False, True])])
def test_truth_values_match_zero_and_one(learned, asked):
    variables = encode(pd.DataFrame({"x": learned})).variables
    assert CaseEncoder(variables).encode(pd.DataFrame({"x": asked})).codes.tolist() == [[0, 1]]


@pytest.mark.parametrize("value", ["7,25", "£7.25"])
def test_a_hint_names_no_flag_that_its_command_lacks(cli, value):
    pd.DataFrame({"fare": SMOOTH}).to_csv("t.csv", index=False)
    cli("learn", "t.csv", "--bins", 3, "-o", "m.json")
    status, _, err = cli("query", "m.json", "-e", f"fare={value}")
    assert status == 2 and "not a plain number" in err and "--" not in err


def test_percentages_are_not_taken_for_a_model_s_shares():
    encoder = CaseEncoder(encode(pd.DataFrame({"x": SMOOTH / 100}), continuous=True).variables)
    with pytest.raises(InputError, match="'13%' is not a plain number"):
        encoder.encode(pd.DataFrame({"x": ["13%"]}))


def test_a_few_dates_are_levels_only_in_a_table_of_labels():
    days = ["2025-03-01", "2025-03-02"] * 100
    assert (forms(written({"day": days})), forms(written({"day": days, "x": SMOOTH}))) == ("l", "c")


def test_a_row_of_totals_is_left_out_if_it_adds_up():
    shops = [*"ab" * 100, "Total"]
    assert written({"shop": shops, "x": [*SMOOTH, SMOOTH.sum()]}).rows == 200
    assert written({"shop": shops, "x": [*SMOOTH, 50]}).rows == 201


def test_only_rows_that_are_apart_guide_the_cuts():
    frame = pd.DataFrame({"x": SMOOTH, "y": NORMAL > 0}).loc[np.repeat(range(200), 10)]
    frame["y"] = np.repeat(np.random.default_rng(1).random(200) < 0.5, 10)
    first_visits = np.arange(2000) % 10 == 0
    assert (
        encode(frame, target="y", apart=first_visits).cards[0]
        <= 16
        < encode(frame, target="y").cards[0]
    )


def test_groups_and_weights_are_no_variables():
    data = written({"who": [*"abab"], "w": [0.25] * 4, "x": [*"uvuv"]}, group="who", weights="w")
    assert (forms(data), data.groups.tolist(), data.total_weight) == ("l", [0, 1, 0, 1], 1)


@pytest.mark.parametrize("numbers", [NORMAL, SMOOTH, RAIN, NORMAL * 0, np.arange(5000.0) % 700])
def test_no_value_repeats_more_often_than_its_hash(numbers):
    most = np.unique(numbers, return_counts=True)[1].max()
    assert most <= most_repeats(numbers) <= 4 * most
