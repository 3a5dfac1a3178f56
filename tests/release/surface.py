"""What a program can rely on: names, parameters, flags, JSON keys and columns.

Run as a script with a release on PYTHONPATH, this writes that release's samples:

    PYTHONPATH=path/to/release python tests/release/surface.py tests/release/fbb136f
"""

import contextlib
import dataclasses
import inspect
import io
import json
import pickle
import platform
import shutil
import sys
import tempfile
from pathlib import Path
from typing import get_args, get_type_hints

import bncli
from bncli.cli import bncli as commands
from bncli.cli import run

FORMATS = ("json", "bif", "net", "xml", "json.gz")
CONFIGS = ("sampled", "split", "given")
_JSON_COMMANDS = (
    "learn asia.csv --max-size 30 --iterations 500 -o model.json --json",
    "info model.json --essential --imset --json",
    "query asia -e xray=yes --mpe --json",
    "compare model.json asia --json",
    "bench model.json --train asia.csv --test asia.csv --gold asia --json",
)


def surface():
    """Facts by name. A later version may add facts, and must change none."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return dict([*_names(), *_flags(), *_outputs()])


def _names():
    for name in bncli.__all__:
        thing = getattr(bncli, name)
        if inspect.isfunction(thing):
            yield from _parameters(name, thing)
            continue
        yield f"{name} is a ValueError", issubclass(thing, ValueError)
        yield f"{name} is an InputError", issubclass(thing, bncli.InputError)
        if issubclass(thing, tuple):
            yield f"{name} unpacks to", list(thing._fields)
        elif not issubclass(thing, Exception):
            yield from _parameters(name, thing)
            yield from _members(name, thing)


def _members(name, kind):
    for member in (member for member in dir(kind) if not member.startswith("_")):
        value = getattr(kind, member)
        yield f"{name}.{member}", "method" if callable(value) else "attribute"
        if callable(value):
            yield from _parameters(f"{name}.{member}", value)


def _parameters(name, function):
    parameters = inspect.signature(function).parameters.values()
    yield f"{name}() needs", [p.name for p in parameters if _is_needed(p)]
    for place, parameter in enumerate(parameters):
        if parameter.kind is parameter.VAR_KEYWORD and get_args(parameter.annotation):
            for keyword in get_type_hints(get_args(parameter.annotation)[0]):
                yield f"{name}({keyword}=)", "taken"
            continue
        yield f"{name}({parameter.name}=)", "taken"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({parameter.name}=) is at", place
        if isinstance(parameter.default, str | int | float | tuple | None):
            yield f"{name}({parameter.name}=) defaults to", repr(parameter.default)


def _is_needed(parameter):
    return parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD


def _flags():
    for name, command in commands.commands.items():
        yield f"bncli {name} needs", [p.opts[-1] for p in command.params if p.required]
        for option in (p for p in command.params if p.param_type_name == "option"):
            for flag in option.opts:
                values = 0 if option.is_flag else option.nargs
                yield f"bncli {name} {flag}", f"{values} values{', repeated' * option.multiple}"
                if not option.is_flag and isinstance(option.default, str | int | float):
                    yield f"bncli {name} {flag} defaults to", option.default


def _outputs():
    asia = bncli.read_network("asia")
    _cli("sample asia -n 300 -o asia.csv")
    for line in _JSON_COMMANDS:
        for key, value in json.loads(_cli(line)).items():
            yield f"bncli {line.split()[0]} --json: {key}", _json_type(value)
    cases = bncli.read_data("asia.csv")
    yield "predict() columns", list(bncli.predict(asia, cases, ["lung"], keep=["smoke"]))
    for column in bncli.frontier(cases, max_size=20, iterations=200):
        yield f"frontier() column {column}", "there"
    for key in bncli.info(asia):
        yield f"info() key {key}", "there"
    for field in dataclasses.fields(bncli.compare(asia, asia)):
        yield f"compare().{field.name}", "there"
    learned = bncli.read_network("model.json").learned
    yield from ((f"learned[{key}]", _json_type(value)) for key, value in learned.items())
    yield "learned[options] holds", list(map(list, learned["options"].items()))


def _json_type(value):
    return "number" if type(value) in (int, float) else type(value).__name__


def _cli(line):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert run(line.split()) == 0, line
    return printed.getvalue()


def described(network):
    """All that a model holds, as JSON values."""
    variables = [[v.name, v.states, v.edges] for v in network.variables]
    tables = [table.tolist() for table in network.tables]
    facts = [variables, network.parents, tables, network.order, network.jt_size, network.learned]
    keys = ["variables", "parents", "tables", "order", "jt_size", "learned"]
    return json.loads(json.dumps(dict(zip(keys, facts, strict=True))))


def _write_models():
    cases = bncli.sample(bncli.read_network("asia"), 400, seed=0)[["smoke", "lung", "xray"]]
    cases["age in years"] = [20.5 + (7 * row) % 30 for row in range(400)]
    cases["age in years"] += 25 * (cases["smoke"] == "yes")
    model = bncli.learn(cases, bins=3, max_size=30, iterations=500, forbid=[("xray", "lung")])
    Path("models").mkdir(exist_ok=True)
    for extension in FORMATS:
        bncli.write_network(model, f"models/model.{extension}")
    Path("models/fresh.pickle").write_bytes(pickle.dumps(bncli.read_network("models/model.json")))
    Path("models/expected.json").write_text(json.dumps(described(model)) + "\n")
    Path("models/with_tree.pickle").write_bytes(pickle.dumps(model))


def _write_results():
    _cli("bench " + " ".join(f"../configs/{name}.yaml" for name in CONFIGS))
    for folder in Path("results").glob("*/*/"):
        if folder.is_dir():
            shutil.rmtree(folder)
    for path in Path("results").glob("*/*"):
        path.write_text(path.read_text().replace(platform.node(), "example"))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    with contextlib.chdir(sys.argv[1]):
        facts = ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in surface().items())
        Path("surface.json").write_text(f"{{\n{facts}\n}}\n")
        _write_models()
        _write_results()
