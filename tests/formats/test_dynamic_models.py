import json
import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli.formats import model_json, xdsl
from tests.inference.naive_series import random_series

PUMP = """<smile id="pump"><nodes>
<cpt id="site"><state id="dry"/><state id="wet"/><probabilities>0.6 0.4</probabilities></cpt>
<cpt id="new" dynamic="anchor"><state id="yes"/><state id="no"/>
  <probabilities>0.3 0.7</probabilities></cpt>
<cpt id="worn" dynamic="plate"><state id="yes"/><state id="no"/><parents>site new</parents>
  <probabilities>0 1 0.2 0.8 0.1 0.9 0.5 0.5</probabilities></cpt>
<cpt id="noise" dynamic="plate"><state id="yes"/><state id="no"/><parents>worn</parents>
  <probabilities>0.8 0.2 0.1 0.9</probabilities></cpt>
</nodes><dynamic numslices="4">
<cpt id="worn" order="1"><parents>worn</parents>
  <probabilities>0.9 0.1 0.05 0.95 1 0 0.3 0.7</probabilities></cpt>
<cpt id="noise" order="2"><parents>noise</parents>
  <probabilities>0.95 0.05 0.7 0.3 0.4 0.6 0.02 0.98</probabilities></cpt>
</dynamic></smile>"""


def test_a_temporal_plate_unrolls_as_in_genie():
    def chance(yes, state):
        return 1 - yes if state else yes

    joint = np.zeros([2] * 8)
    for cell in product(range(2), repeat=8):
        site, new, w0, n0, w1, n1, w2, n2 = cell
        wear = [[0.9, 0.05], [1, 0.3]][site]
        factors = [
            (0.6, site),
            (0.3, new),
            ([[0, 0.2], [0.1, 0.5]][site][new], w0),
            (wear[w0], w1),
            (wear[w1], w2),
            ([0.8, 0.1][w0], n0),
            ([0.8, 0.1][w1], n1),
            ([[0.95, 0.7], [0.4, 0.02]][w2][n0], n2),
        ]
        joint[cell] = np.prod([chance(*factor) for factor in factors])
    given = joint[:, :, :, 0, :, 1, :, 0]
    unrolled = bncli.unroll(xdsl.loads(PUMP), 3)
    answer = bncli.Engine(unrolled).query({"noise_0": "yes", "noise_1": "no", "noise_2": "yes"})
    assert answer.marginals["worn_2"]["yes"] == pytest.approx(given[..., 0].sum() / given.sum())
    assert answer.marginals["site_2"]["dry"] == pytest.approx(given[0].sum() / given.sum())


def test_a_model_from_genie_forecasts_and_monitors(cli):
    Path("pump.xdsl").write_text(PUMP)
    Path("rows.csv").write_text("site,worn\nwet,no\nwet,yes\nwet,no\n")
    network = bncli.read_network("pump.xdsl")
    ahead = bncli.predict(network, "rows.csv", ["worn"], ahead=2)
    assert list(ahead["P(worn=yes)"]) == pytest.approx([0.3, 0.3 + 0.7 * 0.3])
    assert list(bncli.monitor(network, pd.read_csv("rows.csv"))["alarm"]) == [0, 0, 1]
    assert cli("convert", "pump.xdsl", "pump.bif").status == 2
    assert cli("convert", "pump.xdsl", "pump.bif", "--unroll", 3).status == 0
    assert len(bncli.read_network("pump.bif").names) == 12
    assert "knows no time" in cli("convert", "asia", "x.json", "--unroll", 2).err
    assert "1 row or more" in cli("convert", "pump.xdsl", "x.json", "--unroll", 0).err
    assert "the limit is" in cli("convert", "pump.xdsl", "x.json", "--unroll", 10**9).err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('order="2"', 'order="0"', "temporal order of 'noise'"),
        ('id="noise" order="2"', 'id="worn" order="1"', "two tables"),
        ("<parents>noise</parents>", "<parents>site</parents>", "'site' has a temporal arc"),
        ("0.02 0.98", "", r"'noise' \(from row 3\): it has 6 numbers"),
    ],
)
def test_a_faulty_plate_is_refused(old, new, message):
    with pytest.raises(bncli.InputError, match=message):
        xdsl.loads(PUMP.replace(old, new))


@pytest.fixture(scope="module")
def stored():
    frame = bncli.sample(random_series(0, 1, 2), 300, seed=0).assign(t=range(300), same="x")
    return model_json.dumps(bncli.learn(frame, time="t"))


def test_json_and_pickle_lose_nothing_of_a_series(stored):
    network = model_json.loads(stored)
    assert network.series.shorter and network.series.calibration
    assert model_json.dumps(pickle.loads(pickle.dumps(network))) == stored


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("step",), 0, "step must be above 0"),
        (("variables", 1, "lags"), [], "a lag for each parent"),
        (("variables", 0, "name"), "other", "the model's variables"),
        (("monitor", "scales"), [[1.0], []], "differ in length"),
        (("monitor", "usual"), [0.0], "usual must be finite numbers"),
        (("monitor", "usual", 0), 7, "usual state"),
        (("clock", "columns"), [], "clock"),
        (("clock", "every"), -1, "clock"),
    ],
)
def test_a_damaged_series_is_refused(stored, path, value, message):
    model = json.loads(stored)
    place = model["series"]
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    with pytest.raises(bncli.InputError, match=message):
        model_json.loads(json.dumps(model))
