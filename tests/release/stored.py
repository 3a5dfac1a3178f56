"""What the tests keep of a release. Run under that release: `python stored.py FOLDER`."""

import json
import pickle
import sys
from pathlib import Path

import bncli


def described(network):
    """All that a model holds, as JSON values."""
    variables = [[v.name, v.states, v.edges] for v in network.variables]
    tables = [table.tolist() for table in network.tables]
    facts = [variables, network.parents, tables, network.order, network.jt_size, network.learned]
    keys = ["variables", "parents", "tables", "order", "jt_size", "learned"]
    described = dict(zip(keys, facts, strict=True))
    return json.loads(json.dumps(described | {"hidden": network.hidden, "target": network.target}))


def write_models(folder):
    cases = bncli.sample(bncli.read_network("asia"), 400, seed=0)[["smoke", "lung", "xray"]]
    cases["age in years"] = [20.5 + (7 * row) % 40 for row in range(400)]
    cases["age in years"] += 25 * (cases["smoke"] == "yes")
    for name, settings in {"hidden": {"hidden": 2}, "target": {"target": "smoke"}}.items():
        model, home = bncli.learn(cases, bins=3, **settings), Path(folder, name)
        home.mkdir(parents=True)
        bncli.write_network(model, home / "model.json")
        model = bncli.read_network(home / "model.json")
        (home / "model.pickle").write_bytes(pickle.dumps(model))
        (home / "expected.json").write_text(json.dumps(described(model)) + "\n")


if __name__ == "__main__":
    write_models(sys.argv[1])
