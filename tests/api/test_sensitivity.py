"""Derivatives and smallest changes, against moving one cell and enumerating the joint."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bncli
from bncli.drawing import tornado
from tests.inference import naive


def moved(network, v, index, value):
    """With one cell at `value`, and the rest of its row in the old proportions."""
    table = network.tables[v].copy()
    table[index[:-1]] *= (1 - value) / (1 - table[index])
    table[index] = value
    return replace(network, tables=(*network.tables[:v], table, *network.tables[v + 1 :]))


def posterior(network, case, target):
    table = naive.margin(naive.joint(network, case), [target])
    return table / table.sum()


def question(seed):
    network, random = naive.random_network(seed, 5, 3), np.random.default_rng(seed)
    target, *others = np.argsort(-np.array(network.cards) + random.random(len(network.cards)))
    row, found = bncli.sample(network, 1, seed=seed).iloc[0], others[: seed % 4]
    case = [int(row.iloc[v][1:]) if v in found else -1 for v in range(len(row))]
    return network, target, case, {f"V{v}": row.iloc[v] for v in found}


def free_cells(network):
    for v, table in enumerate(network.tables):
        yield from ((v, index) for index, value in np.ndenumerate(table) if 0 < value < 1)


def cell_of(variable, state, parents):
    return int(variable[1:]), tuple(int(each[1:]) for each in (*parents.values(), state))


@pytest.mark.parametrize("seed", range(60))
def test_derivatives_equal_finite_differences(seed):
    network, target, case, evidence = question(seed)
    state = seed % network.cards[target]
    why = bncli.explain(network, f"V{target}=s{state}", evidence, sensitivity=True)
    assert why["posterior"] == pytest.approx(posterior(network, case, target)[state])
    sizes = [abs(row[4]) for row in why["sensitivity"]]
    assert sizes == pytest.approx(sorted(sizes, reverse=True)) and min(sizes, default=1) > 1e-12
    listed = {cell_of(*row[:3]): row[3:] for row in why["sensitivity"]}
    for v, index in free_cells(network):
        value = network.tables[v][index]
        low, high = (
            posterior(moved(network, v, index, value + step), case, target)[state]
            for step in (-1e-6, 1e-6)
        )
        expected = [value, (high - low) / 2e-6]
        assert listed.pop((v, index), [value, 0]) == pytest.approx(expected, rel=1e-5, abs=1e-8)
    assert not listed


@pytest.mark.parametrize("seed", range(60))
def test_no_smaller_change_makes_another_state_likeliest(seed):
    network, target, case, evidence = question(seed)
    why = bncli.explain(network, f"V{target}", evidence, sensitivity=True)

    def likeliest(v, index, value):
        value = np.clip(value, 1e-7, 1 - 1e-7)
        return f"s{posterior(moved(network, v, index, value), case, target).argmax()}"

    reach = 1.0
    if change := why["smallest_change"]:
        cell = cell_of(change["variable"], change["state"], change["parents"])
        step = change["threshold"] - change["value"]
        assert likeliest(*cell, change["value"] + step * 1.0001) == change["likeliest"]
        assert change["likeliest"] != why["state"]
        reach = abs(step) * 0.9999
    for v, index in free_cells(network):
        for step in (-reach, reach):
            assert likeliest(v, index, network.tables[v][index] + step) == why["state"]


def test_the_plot_shows_the_answers_of_changed_models(tmp_path, monkeypatch):
    drawn, asia = [], bncli.read_network("asia")
    monkeypatch.setattr(tornado, "save_tornado", lambda bars, *rest: drawn.extend(bars))
    bncli.explain(asia, "tub=yes", {"xray": "yes"}, sensitivity=True, output=tmp_path / "t.svg")
    bar = next(bar for bar in drawn if bar.label == "P(xray=yes | either=no) = 0.05")
    for value, answer in ((0.04, bar.lowered), (0.06, bar.raised)):
        changed = asia.with_table("xray", [[0.98, 0.02], [value, 1 - value]])
        marginals = bncli.Engine(changed).query({"xray": "yes"}).marginals
        assert answer == pytest.approx(marginals["tub"]["yes"])


def test_the_plot_keeps_names_as_text(tmp_path):
    network = bncli.Network.from_tables({"$a^{$ <b>": {"x": 0.3, "y": 0.7}})
    bncli.explain(network, network.names[0], sensitivity=True, output=tmp_path / "t.svg")
    assert "P($a^{$ &lt;b&gt;=x) = 0.3" in (tmp_path / "t.svg").read_text()


def test_the_command(cli):
    arguments = "explain", "asia", "-t", "lung=no", "-e", "smoke=yes", "-e", "xray=yes"
    lines = cli(*arguments, "--sensitivity", "-o", "t.png").out.splitlines()
    assert lines[0] == "lung = no (likeliest is yes)"
    assert lines[-1].startswith("  P(lung=yes | smoke=yes) from 0.1 to beyond 0.057")
    assert not any("P(xray=no" in line for line in lines)
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")
    first = json.loads(cli(*arguments, "--sensitivity", "--json").out)["sensitivity"][0]
    assert first[:4] == ["xray", "yes", {"either": "no"}, 0.05]


def test_the_target_is_the_models_own_by_default():
    asia = replace(bncli.read_network("asia"), target="lung")
    assert bncli.explain(asia, evidence={"xray": "yes"})["target"] == "lung"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name one with --target"),
        ("-t lung=maybe", "'maybe' is not a state of 'lung'"),
        ("-t lung -o t.svg", "--output is the plot of --sensitivity"),
        ("-t lung --sensitivity -o t.dot", "must end in one of .svg, .png, .pdf"),
    ],
)
def test_bad_questions_get_one_message(cli, arguments, message):
    outcome = cli("explain", "asia", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err
