"""How two models' numbers differ, against enumerating both joints."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

import bncli
from bncli.inference import divergence
from tests.inference import naive


def by_enumeration(truth, model):
    with np.errstate(divide="ignore"):
        return float(truth[truth > 0] @ np.log(truth[truth > 0] / model[truth > 0]))


def refitted(network, seed):
    """Another graph and other tables, with variables and states in the opposite order."""
    data = bncli.sample(network, 60, seed=seed).iloc[:, ::-1]
    states = {variable.name: variable.states[::-1] for variable in network.variables}
    arcs = [(b, a) for a, b in network.arcs[::2]] if seed % 2 else network.arcs
    return bncli.learn(data, structure=arcs, states=states, pseudo_count=seed % 5)


@pytest.mark.parametrize("seed", range(30))
def test_the_divergence_equals_enumeration(seed):
    truth = naive.random_network(seed, 6)
    model = refitted(truth, seed)
    expected = by_enumeration(naive.joint(truth), np.flip(naive.joint(model).T))
    found = bncli.compare(model, truth)
    assert found.divergence == pytest.approx(expected, abs=1e-10)
    assert found.divergence_error is None
    same = bncli.compare(truth, truth)
    assert (same.divergence, same.changed_rows) == (0, ())


def test_it_is_sampled_with_hidden_variables_and_in_large_trees(monkeypatch):
    asia = bncli.read_network("asia")
    model, truth = (naive.with_hidden_parent(asia, states, states) for states in (2, 3))
    found = bncli.compare(model, truth)
    expected = by_enumeration(naive.joint(truth).sum(-1), naive.joint(model).sum(-1))
    assert abs(found.divergence - expected) < 4 * found.divergence_error < expected / 10

    edited = asia.with_table("smoke", [0.2, 0.8])
    exact = bncli.compare(edited, asia).divergence
    monkeypatch.setattr(divergence, "_MOST_ENTRIES", 10)
    found = bncli.compare(edited, asia)
    assert abs(found.divergence - exact) < 4 * found.divergence_error < exact / 5


def test_changed_rows_are_found_whatever_the_order_of_parents():
    asia = bncli.read_network("asia")
    table = asia.table("dysp")
    table.loc[("yes", "no")] = [0.5, 0.5]
    edited = asia.with_table("dysp", table).with_table("smoke", [0.4, 0.6])
    turned = replace(
        edited,
        parents=(*edited.parents[:-1], edited.parents[-1][::-1]),
        tables=(*edited.tables[:-1], edited.tables[-1].swapaxes(0, 1)),
    )
    assert bncli.compare(turned, asia).changed_rows == (
        (
            "dysp",
            {"bronc": "yes", "either": "no"},
            {"yes": 0.5, "no": 0.5},
            {"yes": 0.8, "no": 0.2},
        ),
        ("smoke", {}, {"yes": 0.4, "no": 0.6}, {"yes": 0.5, "no": 0.5}),
    )


def test_the_command(cli):
    asia = bncli.read_network("asia")
    bncli.write_network(asia.with_table("smoke", [0.0, 1.0]), "edited.json")
    lines = cli("compare", "asia", "edited.json").out.splitlines()
    assert f"Divergence: {math.log(2):.4g} nats per case" in lines
    assert lines[-1].split() == ["P(smoke=yes)", "0.5000", "0.0000"]
    assert "infinite, as edited.json rules out" in cli("compare", "edited.json", "asia").out
    assert json.loads(cli("compare", "edited.json", "asia", "--json").out)["divergence"] == "inf"


def test_other_states_leave_only_the_graphs_to_compare(caplog):
    first, second = (bncli.Network.from_tables({"a": {s: 0.5, "z": 0.5}}) for s in "xy")
    found = bncli.compare(first, second)
    assert found.equivalent and found.divergence is None
    assert "the states differ for 'a'" in caplog.text
