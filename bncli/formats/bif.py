"""The Bayesian Interchange Format, version 0.15, as JavaBayes, bnlearn and aGrUM use it."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError, located, suggestion
from bncli.formats import portable
from bncli.formats.draft import (
    Draft,
    as_rows,
    numbers,
    row_name,
    row_texts,
    shape_of,
    unsupported,
)
from bncli.formats.scanner import Scanner
from bncli.model.network import Network
from bncli.model.variable import Variable

_STRING = r'"[^"\n]*+"'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_WORD = re.compile(r'"([^"\n]*+)"|([^\s,|"]+)')  # commas and bars count as space
_KEYWORD = re.compile(r"(network|variable|probability)\b")
_FREE_TEXT = re.compile(r"[^\n]+")  # the format allows any text between blocks
_NAME = re.compile(rf'((?:{_STRING}|[^{{}};"\n])*+)\s*+\{{')
_FAMILY = re.compile(rf'\(((?:{_STRING}|[^(){{}};"])*+)\)\s*+\{{')
_TYPE = re.compile(r"type\s++(\w+)")
_STATES = re.compile(rf'\[\s*+([0-9]{{1,9}})\s*+\]\s*+\{{((?:{_STRING}|[^{{}};"])*+)\}}\s*+;?')
# Old files leave out the semicolon after some properties.
_PROPERTY = re.compile(rf'property\b((?:{_STRING}|[^;"\n])*+(?=;)|(?:"[^"]*+"|[^;"{{}}])*+);?')
_ENTRY = re.compile(rf'(?:(table|default)\b|\(((?:{_STRING}|[^(){{}};"])*+)\))([^;(){{}}]*+);')
_END = re.compile(r"\}\s*+;?")

_RESERVED = {
    "network",
    "variable",
    "probability",
    "property",
    "type",
    "discrete",
    "default",
    "table",
}


class _Entry(NamedTuple):
    keyword: str | None  # "table" or "default"; None for a labelled row
    labels: str
    values: str
    place: str


def loads(text: str) -> Network:
    scanner, draft = Scanner(text, _STRING_OR_COMMENT), Draft()
    blocks = {"network": _network, "variable": _variable, "probability": _probability}
    while not scanner.done:
        if keyword := scanner.take(_KEYWORD):
            blocks[keyword[1]](scanner, draft)
        else:
            scanner.take(_FREE_TEXT)
    return draft.network()


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WORD.findall(text)]


def _name(scanner: Scanner) -> str:
    return " ".join(_words(scanner.expect(_NAME, "a name and '{'")[1]))


def _properties(scanner: Scanner) -> dict[str, str]:
    properties = {}
    while found := scanner.take(_PROPERTY):
        key, _, value = " ".join(re.split(r'[\s="]+', found[1])).strip().partition(" ")
        properties[key] = value
    return properties


def _network(scanner: Scanner, draft: Draft) -> None:
    draft.name = _name(scanner)
    _properties(scanner)
    scanner.expect(_END, "a property or '}'")


def _variable(scanner: Scanner, draft: Draft) -> None:
    place, name = scanner.place, _name(scanner)
    properties = _properties(scanner)
    kind = scanner.expect(_TYPE, f"the type of {name!r}")[1]
    if kind != "discrete":
        raise InputError(f"{place}: {unsupported(kind, name)}")
    count, listed = scanner.expect(_STATES, f"the states of {name!r}, as [2] {{a, b}};").groups()
    properties |= _properties(scanner)
    scanner.expect(_END, "a property or '}'")
    states = tuple(_words(listed))
    with located(place):
        if len(states) != int(count):
            raise InputError(f"variable {name!r} declares {count} states but lists {len(states)}")
        draft.declare(Variable(name, states), properties)


def _probability(scanner: Scanner, draft: Draft) -> None:
    start = scanner.place
    child, *parents = _words(scanner.expect(_FAMILY, "( child | parents ) {")[1]) or [""]
    entries, properties = [], _properties(scanner)
    while not scanner.take(_END):
        place = scanner.place
        found = scanner.expect(_ENTRY, "a row of probabilities that ends in ';', or '}'")
        entries.append(_Entry(found[1], found[2], found[3], place))
        properties |= _properties(scanner)
    with located(start):
        draft.define(child, parents, partial(_table, entries, properties.get("function")), start)


def _table(entries: list[_Entry], function: str | None, family: Sequence[Variable]) -> np.ndarray:
    if function:
        raise InputError(f"it holds the parameters of the function {function!r}, not probabilities")
    if [entry.keyword for entry in entries] == ["table"]:  # here the child varies slowest
        rows = as_rows(_values(entries[0]), family)
        return rows.reshape(rows.shape[::-1]).T
    *cards, width = shape_of(family)
    given = _labelled_rows(entries, family)
    default = given.pop(None, None)
    if default is None and len(given) < math.prod(cards):
        absent = next(row for row in range(len(given) + 1) if row not in given)
        raise InputError(f"{row_name(family, absent)} is missing")
    rows = np.full((math.prod(cards), width), 0.0 if default is None else default)
    for row, values in given.items():
        rows[row] = values
    return rows


def _labelled_rows(
    entries: list[_Entry], family: Sequence[Variable]
) -> dict[int | None, np.ndarray]:
    """Each entry's numbers, by the row that its labels mean. The default is under None."""
    *parents, child = family
    codes = [{state: code for code, state in enumerate(parent.states)} for parent in parents]
    given: dict[int | None, np.ndarray] = {}
    for entry in entries:
        with located(entry.place):
            if entry.keyword == "table":
                raise InputError("a whole table cannot stand beside other entries")
            row = None if entry.keyword else _row(_words(entry.labels), parents, codes)
            if row in given:
                name = "the default" if row is None else row_name(family, row)
                raise InputError(f"{name} is given twice")
            values = given[row] = _values(entry)
            if len(values) != len(child.states):
                raise InputError(f"the row has {len(values)} numbers, not {len(child.states)}")
    return given


def _row(labels: list[str], parents: list[Variable], codes: list[dict[str, int]]) -> int:
    if len(labels) != len(parents):
        raise InputError(f"the row has {len(labels)} labels for {len(parents)} parents")
    row = 0
    for label, parent, code in zip(labels, parents, codes, strict=True):
        if label not in code:
            raise InputError(f"{parent.name!r} has no state {label!r}; {suggestion(label, code)}")
        row = row * len(code) + code[label]
    return row


def _values(entry: _Entry) -> np.ndarray:
    return numbers(entry.values.replace(",", " ").split())


def _is_name(name: str) -> bool:
    """R bnlearn drops a variable with a hyphen or a dot in its name."""
    return name not in _RESERVED and name.isascii() and name.isidentifier()


def _is_title(name: str) -> bool:
    return _is_name(name.replace("-", "_")) and not name.startswith("-")


def _is_state(name: str) -> bool:
    """Whether every reader takes this for one word. aGrUM's takes 1.5 and 1e5 for numbers."""
    word = r"[A-Za-z_][\w.-]*|-?\d+|\d+[A-DF-Za-df-z_]\w*"
    return name not in _RESERVED and bool(re.fullmatch(word, name, re.ASCII))


def dumps(network: Network) -> str:
    return "".join(f"{line}\n" for line in _lines(network))


def _lines(network: Network) -> Iterator[str]:
    variables = portable.export(network, "BIF", _is_name, _is_state)
    yield f"network {portable.fit_names([network.name], _is_title)[0]} {{\n}}"
    for name, states, properties in variables:
        yield f"variable {name} {{"
        yield f"  type discrete [ {len(states)} ] {{ {', '.join(states)} }};"
        yield from (f'  property {key} = "{value}";' for key, value in properties.items())
        yield "}"
    for child, family, table in zip(variables, network.parents, network.tables, strict=True):
        parents = [variables[parent] for parent in family]
        given = f" | {', '.join(parent.name for parent in parents)}" if parents else ""
        yield f"probability ( {child.name}{given} ) {{"
        labels = product(*(parent.states for parent in parents))
        for label, row in zip(labels, row_texts(table, ", "), strict=True):
            yield f"  ({', '.join(label)}) {row};" if parents else f"  table {row};"
        yield "}"
