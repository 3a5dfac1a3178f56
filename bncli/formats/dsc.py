"""Microsoft's DSC, as R bnlearn, GeNIe and MSBN write it."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from bncli.errors import InputError, located
from bncli.formats.draft import Draft, counted_variable, shape_of, unsupported
from bncli.formats.rows import Row, refuse_function, table_of_rows
from bncli.formats.scanner import Scanner
from bncli.model.network import Network
from bncli.model.variable import Variable

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(rf'{_STRING}|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|"[^\n]*')
_ITEM = re.compile(rf'{_STRING}|[^\s,|"]++(?: ++[^\s,|"]++)*+')  # bnlearn leaves spaces in names
_BANNER = re.compile(rf"(?:(?:belief|trouble)\s++)?network\b[ \t]*+({_STRING}|[\w.-]*+)")
_NODE = re.compile(rf'node\s++((?:{_STRING}|[^{{}};"\n])++)\s*+\{{')
_FAMILY = re.compile(rf'probability\s*+\(((?:{_STRING}|[^{{}};"])*)\)\s*+\{{')
_TYPE = re.compile(r"type\b\s*+[:=]?\s*+(\w+)")
_STATES = re.compile(
    rf'\[\s*+([0-9]{{1,9}})\s*+\]\s*+[:=]?\s*+\{{((?:{_STRING}|[^{{}};"])*+)\}}\s*+;?'
)
_ATTRIBUTE = re.compile(rf'(?!default\b|type\b)([A-Za-z_]\w*+)\s*+[:=]((?:{_STRING}|[^;{{}}"])*+);')
_ROW = re.compile(r"(?:(default)\b|\(([^(){};]*+)\))?\s*+[:=]?([^;(){}]*+);")
_END = re.compile(r"\}\s*+;?")
# Layout, costs and the like. Their blocks hold at most one level of further blocks.
_PLAIN = rf'{_STRING}|[^{{}}"]'
_OTHER_BLOCK = re.compile(
    rf"(?:properties|service|partitions)?\s*+\{{(?:{_PLAIN}|\{{(?:{_PLAIN})*+\}})*+\}}"
)


def loads(text: str) -> Network:
    scanner = Scanner(text, _STRING_OR_COMMENT)
    draft = Draft("".join(_items(scanner.expect(_BANNER, "'belief network \"NAME\"'")[1])))
    while not scanner.done:
        place = scanner.place
        if node := scanner.take(_NODE):
            _node(scanner, draft, " ".join(_items(node[1])), place)
        elif not scanner.take(_OTHER_BLOCK):
            _probability(scanner, draft, place)
    return draft.network()


def _items(text: str) -> list[str]:
    return [
        re.sub(r'\\(["\\])', r"\1", item[1:-1]) if item[0] == '"' else item
        for item in _ITEM.findall(text)
    ]


def _attributes(scanner: Scanner) -> dict[str, str]:
    attributes = {}
    while found := scanner.take(_ATTRIBUTE):
        attributes[found[1]] = found[2].strip()
    return attributes


def _node(scanner: Scanner, draft: Draft, name: str, place: str) -> None:
    _attributes(scanner)
    kind = scanner.expect(_TYPE, f"the type of {name!r}")[1]
    if kind != "discrete":
        raise InputError(f"{place}: {unsupported(kind, name)}")
    found = scanner.expect(_STATES, f'the states of {name!r}, as [2] = {{"a", "b"}};')
    _attributes(scanner)
    scanner.expect(_END, "'name : value;' or '}'")
    with located(place):
        draft.declare(counted_variable(name, _items(found[2]), int(found[1])))


def _probability(scanner: Scanner, draft: Draft, start: str) -> None:
    family = scanner.expect(_FAMILY, "'node NAME {' or 'probability ( CHILD | PARENTS ) {'")
    child, *parents = _items(family[1]) or [""]
    rows, attributes = [], _attributes(scanner)
    while not scanner.take(_END):
        place = scanner.place
        found = scanner.expect(_ROW, "a row of probabilities that ends in ';', or '}'")
        labels = None if found[1] else (found[2] or "").replace(",", " ").split()
        rows.append(Row(labels, found[3], place))
        attributes |= _attributes(scanner)
    with located(start):
        draft.define(child, parents, partial(_table, rows, attributes.get("function")), start)


def _table(rows: list[Row], function: str | None, family: Sequence[Variable]) -> np.ndarray:
    """Rows name the parents' states by their positions, from 0."""
    refuse_function(function)
    positions = [list(map(str, range(card))) for card in shape_of(family[:-1])]
    return table_of_rows(rows, family, positions)
