"""Fitting a network into another program's format, and getting it back whole.

Names that other programs would reject are replaced. What they have no notion of (the true names,
bin edges, measurements, the elimination order, being hidden) goes into properties of each variable,
which they pass over. Property values hold only letters, digits, spaces and `%_.~+-`, so no format
needs to escape them.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from bncli.errors import InputError, listing
from bncli.model.measurement import Measurement
from bncli.model.network import Network
from bncli.model.variable import Variable
from bncli.progress import note

Rule = Callable[[str], object]  # true of the names that a format can carry

_NAME, _STATES, _EDGES = "bncli_name", "bncli_outcomes", "bncli_edges"
_STEP, _HIDDEN = "bncli_step", "bncli_hidden"
_MEASUREMENT, _QUANTILES = "bncli_measurement", "bncli_quantiles"
_FORMER_STATES = "bncli_states"  # read, but not written
# gRain takes any line with one of these words in it for that part of a NET node.
_KEYWORD_START = re.compile("s(?=tates)|l(?=abel)|n(?=ode)")
_SPELLED = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "=": "eq", "+": "plus", "&": "and"}
_SYMBOL = re.compile(r"[<>]=?|[=+&]")
_MINUS = re.compile(r"(?<![A-Za-z0-9])-(?=\d|inf)")
_MOST_SHOWN = 4


class Exported(NamedTuple):
    name: str
    states: list[str]
    properties: dict[str, str]


class Restored(NamedTuple):
    variables: tuple[Variable, ...]
    order: tuple[int, ...] | None
    hidden: tuple[str, ...]


def export(
    network: Network, title: str, name_rule: Rule, state_rule: Rule, continuous: bool = False
) -> list[Exported]:
    """The variables as the format `title` will hold them. It may have `continuous` ones."""
    _check_continuous(network, title, continuous)
    steps = {v: step for step, v in enumerate(network.order or ())}
    names = fit_names(network.names, name_rule)
    exported = []
    for v, (variable, name) in enumerate(zip(network.variables, names, strict=True)):
        states = fit_names(variable.states, state_rule)
        properties = {
            _NAME: _pairs_text([name], [variable.name]),
            _STATES: _pairs_text(states, variable.states),
            _EDGES: None if variable.edges is None else " ".join(map(repr, variable.edges)),
            **_measurement_texts(variable.measurement),
            _STEP: str(steps[v]) if steps else None,
            _HIDDEN: "true" if variable.name in network.hidden else None,
        }
        kept = {key: value for key, value in properties.items() if value is not None}
        exported.append(Exported(name, states, kept))
    _note_changes(network.variables, exported, title)
    return exported


def _check_continuous(network: Network, title: str, allowed: bool) -> None:
    unfit = [
        variable.name
        for variable in network.variables
        if variable.measurement
        and variable.continuous
        and (variable.measurement.warp or not allowed)
    ]
    if unfit:
        kind = (
            "variables that are Gaussian only on a warped scale"
            if allowed
            else "continuous variables"
        )
        raise InputError(
            f"{title} cannot hold {kind}, here {listing(unfit)}; write the model as .json, or run "
            "`bncli learn` with this file as its output, which learns a model that fits"
        )


def _measurement_texts(measurement: Measurement | None) -> dict[str, str | None]:
    if measurement is None:
        return {}
    facts = measurement.resolution, measurement.low, measurement.high, measurement.density
    return {
        _MEASUREMENT: " ".join("~" if fact is None else repr(float(fact)) for fact in facts),
        _QUANTILES: " ~ ".join(" ".join(map(repr, row)) for row in measurement.quantiles) or None,
    }


def _restore_measurement(properties: Mapping[str, str]) -> Measurement:
    facts = properties[_MEASUREMENT].split()
    resolution, low, high, density = (None if fact == "~" else float(fact) for fact in facts)
    rows = properties[_QUANTILES].split("~") if _QUANTILES in properties else []
    quantiles = tuple(tuple(map(float, row.split())) for row in rows)
    return Measurement(resolution or 0.0, low, high, quantiles=quantiles, density=bool(density))


def fit_names(names: Sequence[str], rule: Rule) -> list[str]:
    """Keep the names that pass the rule, and give each of the others a new one of its own."""
    taken = {name for name in names if rule(name)}
    copies: dict[str, int] = {}
    fitted = []
    for name in names:
        if not rule(name):
            stem = _identifier(name)
            name = stem = stem if rule(stem) else f"x_{stem}"
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
            taken.add(name)
        fitted.append(name)
    return fitted


def _identifier(name: str) -> str:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    spelled = _SYMBOL.sub(lambda found: f" {_SPELLED[found[0]]} ", _MINUS.sub(" minus ", letters))
    return "_".join(re.findall("[A-Za-z0-9]+", spelled)) or "x"


def _changes(written: Sequence[str], true: Sequence[str]) -> list[tuple[str, str]]:
    return [(new, old) for new, old in zip(written, true, strict=True) if new != old]


def _pairs_text(written: Sequence[str], true: Sequence[str]) -> str | None:
    words = [quote(name, safe="") for pair in _changes(written, true) for name in pair]
    text = " ".join(word or "+" for word in words)  # + stands for an empty name
    return _KEYWORD_START.sub(lambda letter: f"%{ord(letter[0]):X}", text) or None


def _pairs(text: str) -> dict[str, str]:
    words = [unquote(word.replace("+", "")) for word in text.split()]
    return dict(zip(words[::2], words[1::2], strict=False))


def _note_changes(variables: Sequence[Variable], exported: Sequence[Exported], title: str) -> None:
    renamed = dict.fromkeys(
        f"{old!r} to {new}"
        for variable, (name, states, _) in zip(variables, exported, strict=True)
        for new, old in _changes([name, *states], [variable.name, *variable.states])
    )
    if renamed:
        more = len(renamed) - _MOST_SHOWN
        shown = ", ".join(list(renamed)[:_MOST_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
        note(f"renamed for other programs that read {title}: {shown}; bncli restores the names")
    if any(variable.edges is not None for variable in variables):
        note(f"{title} has no bin edges: only bncli will take raw numbers for binned variables")


def restore(variables: Sequence[Variable], properties: Sequence[Mapping[str, str]]) -> Restored:
    """The true variables, and what else their properties keep."""
    restored = tuple(map(_restore_variable, variables, properties))
    marks = zip(restored, properties, strict=True)
    hidden = tuple(variable.name for variable, found in marks if found.get(_HIDDEN) == "true")
    return Restored(restored, _restore_order(properties), hidden)


def _restore_order(properties: Sequence[Mapping[str, str]]) -> tuple[int, ...] | None:
    steps = [found.get(_STEP, "") for found in properties]
    if all(re.fullmatch("[0-9]{1,9}", step) for step in steps):
        return tuple(sorted(range(len(steps)), key=lambda v: int(steps[v])))
    if any(steps):
        note("the saved elimination order leaves out some variables, so a new one will be found")
    return None


def _restore_variable(variable: Variable, properties: Mapping[str, str]) -> Variable:
    # Going by name, not by position, respects a name that was since edited in another program.
    name = _pairs(properties.get(_NAME, "")).get(variable.name, variable.name)
    true_states = _pairs(properties.get(_STATES) or properties.get(_FORMER_STATES, ""))
    states = tuple(true_states.get(state, state) for state in variable.states)
    binned = _EDGES in properties
    try:
        edges = tuple(map(float, properties[_EDGES].split())) if binned else variable.edges
    except ValueError:
        raise InputError(f"variable {name!r}: {_EDGES} must list numbers") from None
    try:
        measured = _MEASUREMENT in properties
        measurement = _restore_measurement(properties) if measured else variable.measurement
    except ValueError:
        raise InputError(f"variable {name!r}: {_MEASUREMENT} or {_QUANTILES} is damaged") from None
    return Variable(name, states, edges, measurement)
