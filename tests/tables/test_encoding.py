import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from bncli import InputError, Variable
from bncli.tables.columns.labels import label_order, number_of, numbers_of
from bncli.tables.columns.readings import Readings
from bncli.tables.encoding.bins import quantile_edges
from bncli.tables.encoding.cases import encode_cases
from bncli.tables.encoding.encode import encode
from bncli.tables.encoding.lookup import Lookup
from bncli.tables.frames import decode

pytestmark = pytest.mark.usefixtures("flags")


def one(values, **options):
    data = encode(pd.DataFrame({"x": values}), **options)
    return data.variables[0], data.codes[0].tolist()


def test_states_are_numbers_by_value_and_then_words():
    variable, codes = one(["b", "10", "9", None, "a", ""])
    assert (variable.states, codes) == (("9", "10", "a", "b"), [3, 1, 0, -1, 2, -1])


@given(st.lists(st.text("+-−.019eE x\n", max_size=6) | st.floats().map(repr), max_size=30))
def test_long_lists_of_labels_are_read_and_ordered_as_single_ones(labels):
    labels = [*labels, "+1", ".5", "1.", "1e999", "1\n", "−2E+1", *map(str, range(200))]
    numbers = [number_of(label) for label in labels]
    np.testing.assert_array_equal(numbers_of(labels), numbers)
    expected = sorted(zip(np.nan_to_num(numbers, nan=np.inf), labels, strict=True))
    assert [labels[i] for i in label_order(labels)] == [label for _, label in expected]


def test_a_categorical_keeps_its_order_and_its_unused_states():
    frame = pd.DataFrame({"x": pd.Categorical(["low", None, "high"], ["low", "mid", "high"])})
    data = encode(frame)
    assert (data.variables[0].states, data.codes.tolist()) == (("low", "mid", "high"), [[0, -1, 2]])
    assert decode(data).equals(frame)


def test_a_blank_does_not_turn_integers_into_fractions():
    assert one([1, np.nan, 0]) == one(["1", None, "0"]) == (Variable("x", ("0", "1")), [1, -1, 0])


@pytest.mark.parametrize(
    "labels", [["FALSE", "TRUE", "true"], ["01", "1", "1.0"], ["a", "b c", "b\xa0c"]]
)
def test_look_alike_labels_stay_apart_with_a_note_that_states_settles(labels, caplog):
    assert one(labels, states={"x": labels})[1] == [0, 1, 2]
    assert not caplog.text
    assert one(labels)[0].states == tuple(labels)
    assert "row 2" in caplog.text and "--states" in caplog.text


def test_ids_and_timestamps_are_left_out_with_a_note(caplog):
    frame = pd.DataFrame(
        {
            "id": range(300),
            "order no": [f"A-{i}" for i in range(300)],
            "at": pd.date_range("2024-01-01", periods=100, freq="h").repeat(3),
            "level": np.arange(300) % 200 / 7,
        }
    )
    assert encode(frame, bins=5).cards == (5,)
    assert "holding IDs: 'id', 'order no'" in caplog.text and "timestamps: 'at'" in caplog.text


def test_many_true_states_are_counted_correctly():
    labels = [f"s{i:04}" for i in range(1000)]
    assert one(labels * 2) == (Variable("x", tuple(labels)), [*range(1000)] * 2)
    assert one([*range(300)], states={"x": range(300)})[1] == [*range(300)]
    with pytest.raises(InputError, match="more labels than the limit of 10,000"):
        one([f"s{i}" for i in range(10_001)] * 2)


def test_bins_come_from_the_fitted_rows_and_words_from_all():
    values = [*(f"{i}.5" for i in range(100)), "1000", "Bad"]
    variable, codes = one(values, bins=4, fit_rows=slice(0, 40))
    assert variable.states == (
        "(-inf, 9.55]",
        "(9.55, 19.55]",
        "(19.55, 29.55]",
        "(29.55, inf)",
        "Bad",
    )
    assert np.bincount(codes).tolist() == [10, 10, 10, 71, 1]
    asked = [-1e9, "9.5", 9.6, "1e9", "Bad", "(9.55, 19.55]"]
    assert [Lookup(variable).code(value) for value in asked] == [0, 0, 1, 3, 4, 1]


def test_a_spike_has_its_own_bin_and_the_rest_share_the_others():
    rare = np.arange(1, 51) / 10
    assert one([*[0] * 450, *rare], bins=5)[0].edges == (0.05, 1.35, 2.55, 3.85)
    assert one([*[9] * 450, *rare], bins=5)[0].edges == (1.35, 2.55, 3.85, 8.95)
    assert np.bincount(one([*-rare, *[0] * 900, *rare], bins=5)[1]).tolist() == [
        25,
        25,
        900,
        25,
        25,
    ]
    assert one([*[0] * 450, *rare], bins=5, fit_rows=slice(0, 450))[0].states == ("(-inf, inf)",)


def test_a_few_whole_numbers_stay_states_under_bins():
    assert one([*range(10)] * 5, bins=3)[0] == Variable("x", tuple("0123456789"))


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 4)), min_size=1), st.integers(2, 6))
def test_edges_are_the_quantiles_of_the_repeated_rows(pairs, bins):
    rows = sorted(number for number, count in pairs for _ in range(count))
    below_top = [number for number in rows if number < rows[-1]]
    cuts = {rows[-(-len(rows) * k // bins) - 1] for k in range(1, bins)}
    expected = sorted({min(cut, below_top[-1]) for cut in cuts}) if below_top else []
    readings = Readings(*np.array(pairs, float).T)
    assume(not (readings.far or readings.spikes(1 / bins)))
    assert list(quantile_edges(readings, bins)) == expected


@pytest.mark.parametrize("label", ["1.234,5", "12 kg", "5%"])
def test_a_misspelt_number_does_not_become_a_state(label):
    with pytest.raises(InputError, match=f"row 51, column 'x': '{label}' is not a plain number"):
        one([*(f"{i}.5" for i in range(50)), label], bins=3)


@pytest.mark.parametrize("weight", [-1, None, "heavy", np.inf])
def test_bad_weights(weight):
    with pytest.raises(InputError, match="row 2, column 'w': a weight"):
        encode(pd.DataFrame({"x": ["a", "b"], "w": [1, weight]}), weights="w")


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        ({"age": [1]}, {"ignore": ["agee"]}, "--ignore: .*did you mean 'age'"),
        ({"age": [1]}, {"ignore": ["age"]}, "no column with values"),
        ({"age": [1]}, {"bins": 1}, "bins must be"),
        ({"age": [1]}, {"states": {"age": ["2"]}}, "row 1, column 'age': '1' is not a state"),
        ({"age": []}, {}, "no rows"),
        ({"age": [[1]]}, {}, "lists"),
        ({1: ["a"], "1": ["b"]}, {}, "two columns are named '1'"),
        ({"x": ["a"], "w": [0]}, {"weights": "w"}, "sum must be"),
    ],
)
def test_refusals(frame, options, message):
    with pytest.raises(InputError, match=message):
        encode(pd.DataFrame(frame), **options)


VARIABLES = [Variable("colour", ("red", "blue")), Variable("on", ("FALSE", "TRUE"))]


def test_cases_are_matched_by_name_and_by_label():
    frame = pd.DataFrame({"other": 0, "colour": pd.Categorical(["blue", None, "red"])})
    assert encode_cases(frame, VARIABLES).codes.tolist() == [[1, -1, 0], [-1, -1, -1]]
    assert encode_cases(pd.DataFrame({"on": [True, False]}), VARIABLES).codes[1].tolist() == [1, 0]
    with pytest.raises(InputError, match="'Colour' is spelt 'colour'"):
        encode_cases(pd.DataFrame({"Colour": ["red"]}), VARIABLES)


def test_an_unknown_label_is_refused_or_counted(caplog):
    frame = pd.DataFrame({"colour": ["red", "green", "green"]})
    with pytest.raises(InputError, match=r"row 2, column 'colour': 'green'.*'red', 'blue'"):
        encode_cases(frame, VARIABLES)
    assert encode_cases(frame, VARIABLES, "missing").codes[0].tolist() == [0, -1, -1]
    assert "2 in 'colour'" in caplog.text


@pytest.mark.parametrize("value", [0, 1, "1", "", None])
def test_a_value_is_never_taken_as_a_position(value):
    assert Lookup(VARIABLES[0]).code(value) < 0


def test_a_frame_is_read_alike_by_the_public_way_to_its_columns(monkeypatch):
    numbers = np.random.default_rng(0).normal(size=100)
    frame = pd.DataFrame(
        {
            "float": numbers,
            "nullable": pd.array(np.arange(100) % 3, "Int64"),
            "truth": numbers > 0,
            "text": np.where(numbers > 1, "high", "low"),
            "declared": pd.Categorical(np.where(numbers > 0, "b", "a"), ["b", "c", "a"]),
            "day": pd.date_range("2024-01-01", periods=100),
        }
    )
    quick = encode(frame, continuous=True)
    monkeypatch.delattr(pd.DataFrame, "_iter_column_arrays", raising=False)
    public = encode(frame, continuous=True)
    assert quick.variables == public.variables and (quick.codes == public.codes).all()
