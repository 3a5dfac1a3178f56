"""What only bncli's own format holds, and pickles, which hold that format."""

import copyreg
import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest

from bncli import InputError, Network, read_network
from bncli.formats import model_json
from bncli.formats.networks import check_output, needs_discrete, needs_unwarped
from bncli.model.experience import Experience
from tests.inference.naive_hybrid import random_hybrid

SAMPLES = Path(__file__).parent / "samples"
VERSION_3 = (SAMPLES / "garden_version_3.json").read_text()


def again(network):
    return model_json.loads(model_json.dumps(network))


def test_version_3_is_read_whole_and_written_the_same():
    network = model_json.loads(VERSION_3)
    assert (network.continuous, network.target, network.hidden) == ((2, 3), "growth", ("season",))
    assert network.tables[3][1].tolist() == [-1.5, 0.2, 0.5]
    assert network.variables[1].measurement.quantiles == ((0, 0), (0.2, 3, 31))
    assert model_json.dumps(network) == VERSION_3


@pytest.mark.parametrize("seed", range(10))
def test_a_pickle_is_the_json_and_loses_nothing(seed):
    network = random_hybrid(seed)
    stored = pickle.dumps(network)
    back = pickle.loads(stored)
    assert b"bncli-network" in stored and b"numpy" not in stored
    assert (back.variables, back.parents) == (network.variables, network.parents)
    assert [t.tolist() for t in back.tables] == [t.tolist() for t in network.tables]


def test_a_pickle_of_fields_finds_its_target_in_the_record():
    asia = read_network("asia")
    fields = {key: getattr(asia, key) for key in ("variables", "parents", "tables", "name")}

    class Old:
        def __reduce__(self):
            state = fields | {"order": None, "learned": {"options": {"target": "lung"}}}
            return copyreg._reconstructor, (Network, object, None), state

    assert again(pickle.loads(pickle.dumps(Old()))).target == "lung"


def test_a_changed_table_keeps_target_and_hidden_variables_but_not_the_counts():
    network = read_network(SAMPLES / "garden_version_2.json")
    network = replace(network, target="grass")
    network = replace(network, experience=Experience.of_counts(network.tables, 10, 1.0))
    assert again(network).experience.totals[2].shape == (2, 3)
    assert "experience" not in again(network).learned
    changed = network.with_table("rain", [0.5, 0.5])
    assert json.loads(model_json.dumps(changed))["version"] == 2
    for each in (changed, again(changed)):
        assert (each.target, each.hidden) == ("grass", ("season",))
        assert (each.learned, each.experience) == ({}, None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 3', '"version": 2', "'variables.1.measurement' is unknown"),
        ("[14.0, 9.0, 9.0, 16.0]", "[14.0, 9.0, 9.0, 0]", "'warmth' needs .* variances above 0"),
        ("[14.0, 9.0, 9.0, 16.0]", "[14.0, 9.0]", "'warmth': it has 2 numbers, but needs 4"),
        ("[10.0, 0.0]", "[1.0, 0.0]", "'growth': the knots of a warp must rise"),
        ("[10.0, 0.0]", '["a", 0.0]', "warp.1.0 must be a number"),
        ("[0.2, 3.0,", "[-0.2, 3.0,", "'rain': the quantiles of a bin must lie within"),
        ('"resolution": 0.5', '"resolution": 1e999', "'warmth': .* must be finite"),
        ('"resolution": 0.5', '"density": 1', "density must be true or false"),
        ('"measurement": {"resolution": 0.5}, ', "", "'warmth' has no states"),
    ],
)
def test_a_faulty_measurement_is_refused_by_name(old, new, message):
    assert old in VERSION_3
    with pytest.raises(InputError, match=message):
        model_json.loads(VERSION_3.replace(old, new))


def test_what_a_format_cannot_hold_is_known_before_learning():
    assert [needs_discrete(f"m.{end}") for end in ("json.gz", "net", "xml")] == [False, False, True]
    assert [needs_unwarped(f"m.{end}") for end in ("json", "net")] == [False, True]
    check_output("m.json", dynamic=True)
    with pytest.raises(InputError, match=r"m\.net: only \.json .*bncli\.unroll\(m, N\)"):
        check_output("m.net", dynamic=True)
