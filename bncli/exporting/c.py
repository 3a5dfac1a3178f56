"""A model as one C file and its header."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError
from bncli.exporting.c_arrays import Array
from bncli.exporting.c_float import LARGEST, check_float, to_float
from bncli.exporting.c_memory import memory_of
from bncli.exporting.c_names import is_system_header, prefix_of, state_words, variable_words
from bncli.exporting.measurements import takes_numbers
from bncli.exporting.monitor import step_constants
from bncli.exporting.precision import FLOAT, Precision
from bncli.exporting.rendering import in_lines, render
from bncli.exporting.schedule import Schedule
from bncli.model.variable import Variable

_SIGNATURE = b"Written by bncli export."  # ends the first line of a header


class Named(NamedTuple):
    """A variable with its identifiers."""

    variable: Variable
    word: str
    states: list[str]


def c_files(schedule: Schedule, path: Path) -> dict[Path, str]:
    header, precision, memory = path.with_suffix(".h"), schedule.precision, memory_of(schedule)
    network = schedule.network
    _check_header(header, path)
    if precision is FLOAT:
        check_float(network, takes_numbers(network))
    variables = _named(network.variables)
    targets = [variables[v] for v in schedule.targets]
    observable = [each for each in variables if each.variable.name not in network.hidden]
    values = {
        "schedule": schedule,
        "memory": memory,
        "header": header.name,
        "prefix": (prefix := prefix_of(path.stem)),
        "PREFIX": prefix.upper(),
        "real": precision.name,
        "variables": variables,
        "numbers": takes_numbers(network),
        "binned": any(v.measurement and v.states for v in network.variables),
        "outputs": [
            pair for pair in zip(targets, schedule.output_starts, strict=False) if pair[0].states
        ],
        "asked": targets[0],
        "given": next((each for each in observable[::-1] if each is not targets[0]), None),
        "constants": [array.name for array in memory.constants],
        "step_constants": step_constants,
        "largest": LARGEST if precision is FLOAT else math.inf,
        "initializer": lambda array: _initializer(array, precision),
        "literal": lambda number: _literal(number, precision),
        "tiny": _literal(precision.tiny, precision),
        "untiny": _literal(1 / precision.tiny, precision),
        "log_tiny": _literal(math.log(precision.tiny), precision),
    }
    return {path: render("model.c.jinja", **values), header: render("model.h.jinja", **values)}


def _check_header(header: Path, source: Path) -> None:
    """The user names only the source, so its header must not get in the way of another."""
    if not header.name.isprintable() or any(c in header.name for c in "\"'\\?"):
        raise InputError(f"{source}: C cannot include a file whose name has \", ', \\ or ?")
    other = f"choose another name, such as {source.with_stem(f'{source.stem}_model')}"
    if is_system_header(header.stem):
        raise InputError(f"{source}: its header would hide the system's <{header.name}>; {other}")
    if header.is_file():
        with header.open("rb") as lines:
            if not lines.readline().rstrip().endswith(_SIGNATURE):
                cause = f"its header would replace {header}, which bncli did not write"
                raise InputError(f"{source}: {cause}; {other}")


def _named(variables: tuple[Variable, ...]) -> list[Named]:
    states = iter(state_words(variables))
    return [
        Named(variable, word, [next(states) for _ in variable.states])
        for variable, word in zip(variables, variable_words(variables), strict=True)
    ]


def _initializer(array: Array, precision: Precision) -> str:
    values = np.asarray(array.values)
    if values.dtype.kind == "f":
        rounded = to_float(values) if precision is FLOAT else values
        numbers = (f"{number!s}{precision.suffix}" for number in rounded)
        return in_lines(numbers, 8, 24 // precision.bytes)
    if values.ndim == 1:
        return in_lines(map(str, values.tolist()), 8, 16)
    rows = ("{" + ", ".join(map(str, row)) + "}" for row in values.tolist())
    return in_lines(rows, 8, 16 // values.shape[1])


def _literal(number: float, precision: Precision) -> str:
    return f"{precision.dtype(number)!s}{precision.suffix}"
