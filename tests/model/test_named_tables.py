import json
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli import InputError, Network
from tests.inference import naive

ASIA = bncli.read_network("asia")
DYSP = {
    ("no", "no"): [0.1, 0.9],
    ("yes", "no"): {"no": 0.2, "yes": 0.8},
    ("no", "yes"): {"yes": 1},
    ("yes", "yes"): (0.6, 0.4),
}


@pytest.mark.parametrize("seed", range(20))
def test_a_frame_labels_every_cell_and_builds_the_network_again(seed):
    network = naive.random_network(seed)
    frames = {name: network.table(name) for name in network.names}
    for frame, family, table in zip(frames.values(), network.parents, network.tables, strict=True):
        assert [name for name in frame.index.names if name] == [f"V{u}" for u in family]
        for (*row, column), p in np.ndenumerate(table):
            key = tuple(f"s{code}" for code in row)
            assert frame.loc[key if len(key) > 1 else (*key, 0)[0], f"s{column}"] == p
    again = Network.from_tables(frames)
    assert (again.variables, again.parents) == (network.variables, network.parents)
    assert all(map(np.array_equal, again.tables, network.tables))


def test_an_edited_frame_changes_only_the_copy():
    frame = ASIA.table("dysp")
    with warnings.catch_warnings(action="error"):
        frame.loc[("yes", "no")] = [0.25, 0.75]
    shuffled = frame.swaplevel().iloc[::-1, ::-1]
    changed = ASIA.with_table("dysp", shuffled)
    assert changed.table("dysp").equals(frame) and ASIA.tables[-1][0, 1].tolist() == [0.8, 0.2]
    assert all(map(np.array_equal, changed.tables[:-1], ASIA.tables[:-1]))


def test_every_form_gives_the_same_table():
    expected = [[[0.6, 0.4], [0.8, 0.2]], [[1, 0], [0.1, 0.9]]]
    for form in (DYSP, expected, np.reshape(expected, (4, 2))):
        assert ASIA.with_table("dysp", form).tables[-1].tolist() == expected
    assert ASIA.with_table("asia", pd.Series({"no": 0.75, "yes": 0.25})).tables[0][0] == 0.25


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({("yes", "no"): [0.5, 0.4]}, "row for bronc=yes, either=no: .* sum to 0.9, not 1"),
        ({("yes", "no"): [1.5, -0.5]}, "either=no: -0.5 is no probability"),
        ({("yes", "no"): [np.nan, 1]}, "either=no: nan is no probability"),
        ({("yes", "no"): [1]}, "either=no: give one probability for each of 'yes', 'no'"),
        ({("yes", "no"): "half"}, "either=no: 'half' is no list of numbers"),
        ({("yes", "no"): {"Yes": 1}}, "either=no: 'Yes' is not a state of 'dysp'"),
        ({("yes", "No"): [0, 1]}, r"row \('yes', 'No'\): 'No' is not a state of 'either'"),
        ({"yes": [0, 1]}, "row 'yes': name one state for each of 'bronc', 'either'"),
        ({("yes", "no"): None}, "there is no row for bronc=yes, either=no"),
    ],
)
def test_an_error_names_the_row(change, message):
    rows = {key: row for key, row in (DYSP | change).items() if row is not None}
    with pytest.raises(InputError, match=f"the table of 'dysp': .*{message}"):
        ASIA.with_table("dysp", rows)


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("dysp", [0.5, 0.5], "need 4 rows"),
        ("dysp", ASIA.table("either"), "its index names 'lung', 'tub'"),
        ("dysp", ASIA.table("dysp").iloc[[0, 1, 2, 3, 0]], "given twice"),
        ("asia", {"yes": [0.5, 0.5]}, "no parents"),
        ("Asia", [0.5, 0.5], "did you mean 'asia'"),
    ],
)
def test_a_table_of_another_shape_is_refused(name, table, message):
    with pytest.raises(InputError, match=message):
        ASIA.with_table(name, table)


def test_a_network_by_hand():
    tables = {"grass": {0: [0.2, 0.8], 1: [0.9, 0.1]}, "rain": {0: 0.7, 1: 0.3}}
    declared = {"parents": {"grass": "rain"}, "states": {"grass": ["wet", "dry"]}}
    garden = Network.from_tables(tables, **declared, name="garden")
    answer = bncli.Engine(garden).query({"grass": "wet"})
    assert answer.marginals["rain"]["1"] == pytest.approx(0.27 / 0.41)
    for change, message in [
        ({"states": {}}, "list the states of 'grass'"),
        ({"parents": {"grass": ["rian"]}}, "parents of 'grass': there is no variable 'rian'"),
        ({"parents": {"sun": []}}, "'sun' has parents but no table"),
        ({"parents": {"grass": ["grass"]}}, "cycle: grass -> grass"),
    ]:
        with pytest.raises(InputError, match=message):
            Network.from_tables(tables, **declared | change)


def test_a_network_needs_no_pandas():
    code = "import sys, bncli.model.network; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_info_lists_a_table(cli):
    assert cli("info", "asia", "--table", "dysp").out.splitlines()[-6:-2] == [
        "P(dysp | bronc, either)",
        "  bronc  either  |  yes     no",
        "  yes    yes     |  0.9000  0.1000",
        "  yes    no      |  0.8000  0.2000",
    ]
    table = json.loads(cli("info", "asia", "--table", "asia", "--json").out)["table"]
    assert table == {
        "variable": "asia",
        "parents": [],
        "columns": ["yes", "no"],
        "warped": [],
        "rows": [[[], [0.01, 0.99]]],
    }
