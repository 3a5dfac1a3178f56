"""Measurements in other programs' formats."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bncli import InputError, Network, Variable, read_network, write_network
from bncli.model.measurement import Measurement

BOILER = Path(__file__).with_name("samples") / "boiler.net"


def test_hugins_continuous_nodes_are_read():
    network = read_network(BOILER)
    assert [v.name for v in network.variables if v.continuous] == ["steam", "fuel", "air"]
    steam, _, fuel, air, _ = network.tables
    assert (air.tolist(), fuel.tolist()) == ([-1.5, 0.04], [[2, 0.25], [5, 1]])
    assert steam.tolist() == [
        [[0, 0, 0, 0.5], [0, 1, 0, 1], [1, 2, -3, 1.5]],
        [[0, 0, -1, 2], [-10, 0, 0.5, 2.5], [7, -4, 3, 3]],
    ]


def with_fuel(measurement):
    network = read_network(BOILER)
    variables = list(network.variables)
    variables[2] = Variable("fuel (kg/h)", (), measurement=measurement)
    return replace(network, variables=variables, tables=[*map(scaled, network.tables)])


def scaled(table):
    return table if np.allclose(table.sum(-1), 1) else table * 1e-7 / 3


def test_continuous_nodes_come_back_whole(tmp_path):
    network = with_fuel(Measurement(0.1, 0, None))
    write_network(network, tmp_path / "a.net")
    back = read_network(tmp_path / "a.net")
    assert (back.variables, back.parents) == (network.variables, network.parents)
    assert all(map(np.array_equal, back.tables, network.tables))


@pytest.mark.parametrize("extension", ["net", "bif", "xml"])
def test_the_distributions_in_bins_come_back_whole(tmp_path, extension):
    measurement = Measurement(1, -5, 1e21, quantiles=((-5, 0), (0.5, 3, 1e21)), density=False)
    network = Network([Variable("rain", ("dry", "wet"), (0.25,), measurement)], [[]], [[0.9, 0.1]])
    write_network(network, path := tmp_path / f"a.{extension}")
    assert read_network(path).variables == network.variables
    path.write_text(path.read_text().replace("1e+21", "many"))
    with pytest.raises(InputError, match=r"variable 'rain': bncli_measurement or .* is damaged"):
        read_network(path)


@pytest.mark.parametrize(
    ("extension", "cause"),
    [
        ("net", r"only on a warped scale, here 'fuel \(kg/h\)'; write the model as .json"),
        ("bif", "BIF cannot hold continuous variables, here 'steam'"),
        ("xml", "cannot hold continuous variables"),
    ],
)
def test_a_format_refuses_what_it_cannot_hold(tmp_path, extension, cause):
    network = with_fuel(Measurement(warp=((0, 0), (1, 2), (3, 3))))
    with pytest.raises(InputError, match=cause):
        write_network(network, tmp_path / f"a.{extension}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("normal (5, 1)", "", "'fuel' .line 11.: it has 1 normal distributions, but needs 2"),
        ("normal (5, 1)", "normal (5, 0)", "the row for burner=high has the variance 0"),
        ("normal (5, 1)", "normal (5, one)", "'one' is not a number"),
        ("normal (5, 1)", "normal (1e999, 1)", "'fuel' needs finite coefficients"),
        ("normal (5, 1)", "normal (, 1)", "the mean '' is not a sum"),
        ("normal (5, 1)", "0.5", "expected 'normal .mean, variance.', but found '0.5'"),
        ("2 * fuel", "2 * load", "uses 'load', which is not a continuous parent"),
        ("2 * fuel", "air * fuel", "is not a sum like"),
        ("data = normal ( -1.5, 4E-2 );", "", "it has 0 normal distributions"),
        ("(load)", "(load | air)", "'air' is continuous, so it cannot be a parent"),
    ],
)
def test_a_faulty_continuous_node_is_named(tmp_path, old, new, cause):
    (path := tmp_path / "a.net").write_text(BOILER.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_network(path)
