"""bncli's own model format, which loses nothing."""

import json
import re
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from bncli.errors import InputError, located
from bncli.formats import series_json
from bncli.formats.draft import Draft
from bncli.model.experience import Experience
from bncli.model.measurement import Measurement
from bncli.model.network import Network, recorded_target
from bncli.model.record import Learned
from bncli.model.variable import Variable, position_of

_FORMAT = "bncli-network"

# The shape of each value: a type, a list of one shape, or the shapes of an object's keys.
_VARIABLE = {"name": str, "states": [str], "edges": [float], "parents": [str], "table": [float]}
_HEADER = {"format": str, "version": int}
_VERSION_1 = _HEADER | {"name": str, "learned": dict, "order": [str], "variables": [_VARIABLE]}
_VERSION_2 = _VERSION_1 | {"hidden": [str]}
_MEASUREMENT: dict[str, Any] = {"resolution": float, "low": float, "high": float, "density": bool}
_MEASUREMENT |= {"warp": [[float]], "quantiles": [[float]]}
_VERSION_3 = _VERSION_2 | {"variables": [_VARIABLE | {"measurement": _MEASUREMENT}]}
_VERSION_3 |= {"series": series_json.SHAPE}
_VERSIONS = {1: _VERSION_1, 2: _VERSION_2, 3: _VERSION_3}
_OPTIONAL = {"edges", "learned", "order", "hidden", "measurement", *_MEASUREMENT}
_OPTIONAL |= series_json.OPTIONAL
_KINDS = {str: "text", int: "a whole number", float: "a number", list: "a list", dict: "an object"}
_KINDS[bool] = "true or false"


def loads(text: str) -> Network:
    stored = _parse(text)
    draft = Draft(stored["name"])
    for variable in stored["variables"]:
        draft.declare(_variable(variable))
        draft.define(variable["name"], variable["parents"], partial(_table, variable["table"]))
    positions = {variable["name"]: v for v, variable in enumerate(stored["variables"])}
    with located("order"):
        order = tuple(position_of(name, positions) for name in stored.get("order") or ())
    network = draft.network()
    learned: Any = stored.get("learned") or {}
    target, experience = recorded_target(learned, network.names), learned.pop("experience", None)
    return replace(
        network,
        order=order or None,
        learned=Learned() if learned == {"options": {"target": target}} else learned,
        hidden=stored.get("hidden") or (),
        target=target,
        experience=None if experience is None else Experience.from_json(experience, network.tables),
        series=series_json.series_from(stored.get("series"), network.variables),
    )


def _variable(stored: dict[str, Any]) -> Variable:
    measurement = None
    if (fields := stored.get("measurement")) is not None:
        with located(f"variable {stored['name']!r}"):
            measurement = Measurement(**{k: v for k, v in fields.items() if v is not None})
    return Variable(stored["name"], stored["states"], stored.get("edges"), measurement)


def _table(values: list[float], family: object) -> np.ndarray:
    return np.array(values, np.float64)


def _parse(text: str) -> dict[str, Any]:
    refusal = "this is not a model in bncli's JSON format"
    with located(refusal):
        stored = _json(text)
        if type(stored) is not dict or stored.get("format") != _FORMAT:
            raise InputError(f'it lacks "format": "{_FORMAT}"')
        _check(stored.get("version"), int, "version")
    if stored["version"] not in _VERSIONS:
        raise InputError(
            f"this model has format version {stored['version']}, and this bncli reads versions "
            f"up to {max(_VERSIONS)}; a newer bncli may read it"
        )
    with located(refusal):
        _check(stored, _VERSIONS[stored["version"]], "")
    return stored


def _json(text: str) -> Any:
    try:
        stored = json.loads(text, parse_int=_integer, parse_constant=_constant)
        if re.search(r"\\u[dD]", text):  # half of a surrogate pair could never be written again
            json.dumps(stored, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except UnicodeEncodeError:
        raise InputError("a \\u escape stands for no character") from None
    except RecursionError:
        raise InputError("its lists or objects are nested too deeply") from None
    return stored


def _integer(digits: str) -> int | float:
    """An integer past the range of floats becomes infinity, which is refused where it matters."""
    return int(digits) if len(digits) < 300 else float(digits)


def _constant(word: str) -> float | None:
    """Some stored models have NaN for a score, which no JSON output could carry."""
    return None if word == "NaN" else float(word)


def _check(value: Any, shape: Any, place: str) -> None:
    """Refuse a value that is not of this shape. `place` is its path, as in `variables.0.name`."""
    kind = shape if isinstance(shape, type) else type(shape)
    if type(value) not in _types(kind):
        raise InputError(f"{place} must be {_KINDS[kind]}")
    if isinstance(shape, dict):
        _check_keys(value, shape, f"{place}." if place else "")
    elif isinstance(shape, list) and not set(map(type, value)) <= _types(shape[0]):
        for index, item in enumerate(value):
            _check(item, shape[0], f"{place}.{index}")


def _types(shape: Any) -> set[type]:
    """The types whose every value has this shape."""
    return {int, float} if shape is float else {shape} if isinstance(shape, type) else set()


def _check_keys(value: dict[str, Any], shapes: dict[str, Any], prefix: str) -> None:
    if unknown := value.keys() - shapes.keys():
        raise InputError(f"the key {prefix + min(unknown)[:40]!r} is unknown")
    for key, shape in shapes.items():
        if value.get(key) is not None:
            _check(value[key], shape, prefix + key)
        elif key not in _OPTIONAL:
            raise InputError(f"{prefix}{key} is missing")


def dumps(network: Network) -> str:
    """JSON with one line for each variable, so that a person can read it and compare it."""
    names = network.names
    head = {
        "format": _FORMAT,
        "version": _earliest_version(network),
        "name": network.name,
        "learned": _record(network),
        "order": None if network.order is None else [names[v] for v in network.order],
    } | ({"hidden": network.hidden} if network.hidden else {})
    variables = (
        {"name": variable.name, "states": variable.states}
        | ({} if variable.edges is None else {"edges": variable.edges})
        | ({"measurement": _fields(variable.measurement)} if variable.measurement else {})
        | {"parents": [names[parent] for parent in family], "table": table.ravel().tolist()}
        for variable, family, table in zip(
            network.variables, network.parents, network.tables, strict=True
        )
    )
    text = partial(json.dumps, ensure_ascii=False)
    fields = "".join(f'  "{key}": {text(value)},\n' for key, value in head.items())
    lines = ",\n".join(f"    {text(variable)}" for variable in variables)
    series = series_json.series_text(network.series, names)
    return f'{{\n{fields}  "variables": [\n{lines}\n  ]{series}\n}}\n'


def _earliest_version(network: Network) -> int:
    if network.series or any(variable.measurement for variable in network.variables):
        return 3
    return 2 if network.hidden else 1


def _record(network: Network) -> dict[str, Any]:
    """`learned`, with the fields that every version keeps in it."""
    record: dict[str, Any] = dict(network.learned)
    if network.target != recorded_target(record, network.names):
        record["options"] = {**record.get("options", {}), "target": network.target}
    if network.experience:
        record["experience"] = network.experience.to_json()
    return record


def _fields(measurement: Measurement) -> dict[str, Any]:
    defaults = asdict(Measurement())
    return {key: value for key, value in asdict(measurement).items() if value != defaults[key]}
