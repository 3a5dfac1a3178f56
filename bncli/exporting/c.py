"""A model as one C file and its header."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError, listing
from bncli.exporting.c_memory import Array, memory_of
from bncli.exporting.c_names import prefix_of, state_words, variable_words
from bncli.exporting.precision import Precision
from bncli.exporting.rendering import in_lines, render
from bncli.exporting.schedule import Schedule
from bncli.model.variable import Variable
from bncli.progress import note


class Named(NamedTuple):
    """A variable with its identifiers."""

    variable: Variable
    word: str
    states: list[str]


def c_files(schedule: Schedule, path: Path) -> dict[Path, str]:
    header, precision, memory = path.with_suffix(".h"), schedule.precision, memory_of(schedule)
    if not header.name.isprintable() or any(c in header.name for c in "\"'\\?"):
        raise InputError(f"{path}: C cannot include a file whose name has \", ', \\ or ?")
    _note_merged_edges(schedule)
    variables = _named(schedule.network.variables)
    targets = [variables[v] for v in schedule.targets]
    observable = [each for each in variables if each.variable.name not in schedule.network.hidden]
    values = {
        "schedule": schedule,
        "memory": memory,
        "header": header.name,
        "prefix": (prefix := prefix_of(path.stem)),
        "PREFIX": prefix.upper(),
        "real": precision.name,
        "variables": variables,
        "outputs": list(zip(targets, schedule.output_starts, strict=False)),
        "asked": targets[0],
        "given": next((each for each in observable[::-1] if each is not targets[0]), None),
        "constants": {array.name: _initializer(array, precision) for array in memory.constants},
        "tiny": _literal(precision.tiny, precision),
        "untiny": _literal(1 / precision.tiny, precision),
        "log_tiny": _literal(math.log(precision.tiny), precision),
    }
    return {path: render("model.c.jinja", **values), header: render("model.h.jinja", **values)}


def _named(variables: tuple[Variable, ...]) -> list[Named]:
    states = iter(state_words(variables))
    return [
        Named(variable, word, [next(states) for _ in variable.states])
        for variable, word in zip(variables, variable_words(variables), strict=True)
    ]


def _initializer(array: Array, precision: Precision) -> str:
    values = np.asarray(array.values)
    if values.dtype.kind == "f":
        numbers = (f"{number!s}{precision.suffix}" for number in _rounded(values, precision))
        return in_lines(numbers, 8, 24 // precision.bytes)
    if values.ndim == 1:
        return in_lines(map(str, values.tolist()), 8, 16)
    rows = ("{" + ", ".join(map(str, row)) + "}" for row in values.tolist())
    return in_lines(rows, 8, 16 // values.shape[1])


def _literal(number: float, precision: Precision) -> str:
    return f"{precision.dtype(number)!s}{precision.suffix}"


def _rounded(numbers: np.ndarray, precision: Precision) -> np.ndarray:
    largest = float(np.finfo(precision.dtype).max)
    return numbers.clip(-largest, largest).astype(precision.dtype)


def _note_merged_edges(schedule: Schedule) -> None:
    merged = [
        variable.name
        for variable in schedule.network.variables
        if variable.edges
        and len(set(_rounded(np.array(variable.edges), schedule.precision))) < len(variable.edges)
    ]
    if merged:
        note(
            f"a float cannot tell some bin edges of {listing(merged)} apart, so the function for "
            "bins never gives the bins between them; as evidence those still work"
        )
