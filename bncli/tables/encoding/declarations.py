"""The states and tiers that a user declares, as values or in YAML files."""

from collections.abc import Mapping, Sequence
from typing import Any

from bncli.errors import InputError, located
from bncli.files import PathLike
from bncli.model.variable import Variable
from bncli.tables.columns.labels import label_of, tidy


def declared_variables(states: Mapping[str, Sequence[str] | Variable]) -> dict[str, Variable]:
    return {str(name): _declared(str(name), labels) for name, labels in states.items()}


def _declared(name: str, states: Sequence[str] | Variable) -> Variable:
    if isinstance(states, Variable):
        return states
    if isinstance(states, str):
        raise InputError(f"the states of {name!r} must be a list, not {states!r}")
    return Variable(name, tuple(map(label_of, states)))


def read_states(path: PathLike) -> dict[str, Variable]:
    """A line for each column, such as `smoker: [no, yes]`."""
    from bncli.yaml_text import read_yaml  # loads PyYAML

    content = read_yaml(path)
    with located(str(path)):
        if not isinstance(content, dict):
            raise InputError(
                "this must give a list of states for each name, as in `rain: [no, yes]`"
            )
        return {
            tidy(name): Variable(
                tidy(name), _labels(states, f"the states of {name!r}", "[no, yes]")
            )
            for name, states in content.items()
        }


def read_edges(path: PathLike) -> dict[str, Any]:
    """A line for each column: its cuts, as in `age: [18, 40, 65]`, or its number of bins."""
    from bncli.yaml_text import read_yaml  # loads PyYAML

    if not isinstance(content := read_yaml(path), dict):
        raise InputError(f"{path}: this must have lines like `age: [18, 40, 65]` or `income: 8`")
    return {tidy(name): cuts for name, cuts in content.items()}


def read_tiers(path: PathLike) -> tuple[tuple[str, ...], ...]:
    """A line for each tier, earliest first, such as `- [age, sex]`."""
    from bncli.yaml_text import read_yaml  # loads PyYAML

    content = read_yaml(path)
    with located(str(path)):
        if not isinstance(content, list):
            raise InputError("this must list the tiers, earliest first, each as in `- [age, sex]`")
        return tuple(
            _labels(tier, f"tier {number}", "[age, sex]") for number, tier in enumerate(content, 1)
        )


def _labels(value: Any, what: str, example: str) -> tuple[str, ...]:
    if not (isinstance(value, list) and all(isinstance(x, str) and x.strip() for x in value)):
        raise InputError(f"{what} must be a list of names, as in {example}")
    return tuple(map(tidy, value))
