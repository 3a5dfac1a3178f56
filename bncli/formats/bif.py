"""The Bayesian Interchange Format, version 0.15, as JavaBayes, bnlearn and aGrUM use it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError, located
from bncli.formats import portable
from bncli.formats.draft import Draft, as_rows, counted_variable, row_texts, unsupported
from bncli.formats.rows import Row, refuse_function, table_of_rows, values_of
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


def _phrases(text: str) -> list[str]:
    """What stands between commas or bars. R bnlearn writes names with spaces, and no quotes."""
    return [phrase.strip() for phrase in re.split("[,|]", text)]


def _listed(text: str, count: int) -> list[str]:
    """The names in a list that should hold `count` of them."""
    words = _words(text)
    if len(words) > count and '"' not in text and len(phrases := _phrases(text)) == count:
        return phrases
    return words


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
    with located(place):
        draft.declare(counted_variable(name, _listed(listed, int(count)), int(count)), properties)


def _probability(scanner: Scanner, draft: Draft) -> None:
    start = scanner.place
    family = scanner.expect(_FAMILY, "( child | parents ) {")[1]
    declared = all(map(draft.declares, _phrases(family)))
    child, *parents = (_phrases(family) if declared else _words(family)) or [""]
    entries, properties = [], _properties(scanner)
    while not scanner.take(_END):
        place = scanner.place
        found = scanner.expect(_ENTRY, "a row of probabilities that ends in ';', or '}'")
        entries.append(_Entry(found[1], found[2], found[3], place))
        properties |= _properties(scanner)
    with located(start):
        draft.define(child, parents, partial(_table, entries, properties.get("function")), start)


def _table(entries: list[_Entry], function: str | None, family: Sequence[Variable]) -> np.ndarray:
    refuse_function(function)
    if [entry.keyword for entry in entries] == ["table"]:  # here the child varies slowest
        table = as_rows(values_of(entries[0].values), family)
        return table.reshape(table.shape[::-1]).T
    rows = []
    for keyword, labels, values, place in entries:
        if keyword == "table":
            raise InputError(f"{place}: a whole table cannot stand beside other entries")
        rows.append(Row(None if keyword else _listed(labels, len(family) - 1), values, place))
    return table_of_rows(rows, family, [parent.states for parent in family[:-1]])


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
