"""bncli's own model format, which loses nothing."""

import json
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from bncli.errors import InputError, located
from bncli.formats.draft import Draft
from bncli.model.network import Network
from bncli.model.variable import Variable, position_of

VERSION = 1


class _Header(BaseModel):
    format: Literal["bncli-network"]
    version: int


class _Variable(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: str
    states: tuple[str, ...]
    edges: tuple[float, ...] | None = None
    parents: list[str]
    table: list[float]  # the variable itself varies fastest, its first parent slowest


class _File(_Header):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: str
    learned: dict[str, Any] = {}
    order: list[str] | None = None
    variables: list[_Variable]


def loads(text: str) -> Network:
    stored = _validate(text)
    draft = Draft(stored.name)
    for variable in stored.variables:
        draft.declare(Variable(variable.name, variable.states, variable.edges))
        draft.define(variable.name, variable.parents, partial(_table, variable.table))
    positions = {variable.name: v for v, variable in enumerate(stored.variables)}
    with located("order"):
        order = tuple(position_of(name, positions) for name in stored.order or ())
    return replace(draft.network(), order=order or None, learned=stored.learned)


def _table(values: list[float], family: object) -> np.ndarray:
    return np.array(values)


def _validate(text: str) -> _File:
    try:
        version = _Header.model_validate_json(text).version
        if version != VERSION:
            raise InputError(
                f"this model has format version {version}, and this bncli reads version "
                f"{VERSION}; a newer bncli may read it"
            )
        return _File.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        cause = f"{place}: {first['msg']}" if place else first["msg"]
        raise InputError(f"this is not a model in bncli's JSON format: {cause}") from None


def dumps(network: Network) -> str:
    """JSON with one line for each variable, so that a person can read it and compare it."""
    names = network.names
    head = {
        "format": "bncli-network",
        "version": VERSION,
        "name": network.name,
        "learned": dict(network.learned),
        "order": None if network.order is None else [names[v] for v in network.order],
    }
    variables = (
        {"name": variable.name, "states": variable.states}
        | ({} if variable.edges is None else {"edges": variable.edges})
        | {"parents": [names[parent] for parent in family], "table": table.ravel().tolist()}
        for variable, family, table in zip(
            network.variables, network.parents, network.tables, strict=True
        )
    )
    text = partial(json.dumps, ensure_ascii=False)
    fields = "".join(f'  "{key}": {text(value)},\n' for key, value in head.items())
    lines = ",\n".join(f"    {text(variable)}" for variable in variables)
    return f'{{\n{fields}  "variables": [\n{lines}\n  ]\n}}\n'
