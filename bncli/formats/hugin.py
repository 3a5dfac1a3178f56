"""Hugin's NET language, as Hugin, GeNIe, SamIam, bnlearn and aGrUM write it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from bncli.errors import InputError, listing, located
from bncli.formats import hugin_normals, portable
from bncli.formats.draft import Draft, numbers, row_texts, shape_of, unsupported
from bncli.formats.scanner import Scanner
from bncli.model.measurement import Measurement
from bncli.model.network import Network
from bncli.model.variable import Variable
from bncli.progress import note

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|%[^\n]*|\"[^\n]*")
_WORD = re.compile(rf'{_STRING}|[^\s(),"]+')
_CLASS = re.compile(r"class\s++([^\s{]++)\s*+\{")
_NET = re.compile(r"net\s*+\{")
_NODE = re.compile(
    r"(?:(discrete|continuous|temporal)\s++)?(node|decision|utility|function|instance)"
    r"\s++([^\s{:]++)\s*+\{?"
)
_POTENTIAL = re.compile(r"potential\s*+\(([^()|]*+)\|?([^()|]*+)\)\s*+\{")
_ATTRIBUTE = re.compile(rf'([\w.-]++)\s*+=((?:{_STRING}|[^;{{}}"]++)*+);')
_END = re.compile(r"\}")

_RESERVED = {
    "class", "continuous", "data", "decision", "discrete", "experience", "function", "instance",
    "net", "node", "potential", "temporal", "utility",
}  # fmt: skip


def loads(text: str) -> Network:
    scanner = Scanner(text, _STRING_OR_COMMENT)
    enclosing = scanner.take(_CLASS)
    draft = Draft(enclosing[1] if enclosing else "", weights=True)
    uniform: list[str] = []
    while not (scanner.take(_END) if enclosing else scanner.done):
        place = scanner.place
        if scanner.take(_NET):
            draft.name = _text(_attributes(scanner).get("name", ""))
        elif node := scanner.take(_NODE):
            _node(scanner, draft, node, place)
        elif not (enclosing and scanner.take(_ATTRIBUTE)):
            _potential(scanner, draft, place, uniform)
    if not scanner.done:
        raise InputError(f"{scanner.place}: bncli reads files of one class only")
    network = draft.network()
    if uniform:
        note(f"the potentials of {listing(uniform)} have no 'data', so their tables are uniform")
    return network


def _attributes(scanner: Scanner) -> dict[str, str]:
    attributes = {}
    while not scanner.take(_END):
        key, value = scanner.expect(_ATTRIBUTE, "'name = value;' or '}'").groups()
        attributes[key] = value
    return attributes


def _words(value: str) -> list[str]:
    return [
        re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word[0] == '"' else word
        for word in _WORD.findall(value)
    ]


def _text(value: str) -> str:
    return "".join(_words(value))


def _node(scanner: Scanner, draft: Draft, header: re.Match[str], place: str) -> None:
    prefix, keyword, name = header.groups()
    if keyword != "node" or prefix == "temporal":
        raise InputError(f"{place}: {unsupported(prefix if keyword == 'node' else keyword, name)}")
    attributes = _attributes(scanner)
    with located(place):
        properties = {key: _text(value) for key, value in attributes.items()}
        if prefix == "continuous":
            draft.declare(Variable(name, (), measurement=Measurement()), properties)
        else:
            draft.declare(Variable(name, _states(name, attributes)), properties)


def _states(name: str, attributes: dict[str, str]) -> tuple[str, ...]:
    """The labels. Numbered, interval and Boolean nodes may leave any of them empty."""
    labels = _words(attributes.get("states", ""))
    values = _words(attributes.get("state_values", ""))
    implied = {
        "number": values,
        "interval": [f"{low} - {high}" for low, high in pairwise(values)],
        "boolean": ["false", "true"],
    }.get(_text(attributes.get("subtype", "")), [str(code) for code in range(len(labels))])
    if all(labels) or not any(labels):
        return tuple(labels if any(labels) else implied)
    if len(implied) != len(labels):
        raise InputError(f"{name!r} has {len(labels)} labels, but values for {len(implied)} states")
    filled = listing(value for label, value in zip(labels, implied, strict=True) if not label)
    note(f"the states of {name!r} that have no label are named {filled}")
    return tuple(label or value for label, value in zip(labels, implied, strict=True))


def _potential(scanner: Scanner, draft: Draft, place: str, uniform: list[str]) -> None:
    """Define a table, and add its variable to `uniform` if the file gives no numbers."""
    header = scanner.expect(_POTENTIAL, "'node NAME {' or 'potential ( CHILD | PARENTS ) {'")
    children, parents = map(_words, header.groups())
    attributes = _attributes(scanner)
    with located(place):
        if len(children) != 1:
            raise InputError("a potential must have exactly one variable before the '|'")
        draft.define(children[0], parents, partial(_table, attributes), place)
    if "data" not in attributes:
        uniform.append(children[0])


def _table(attributes: dict[str, str], family: Sequence[Variable]) -> np.ndarray:
    if family[-1].continuous:
        return hugin_normals.table_of(attributes.get("data", ""), family)
    if "data" in attributes:
        return numbers(attributes["data"].replace("(", " ").replace(")", " ").split())
    if _words(attributes.get("model_data", "")):
        raise InputError("it has an expression and no 'data'; have Hugin generate the table")
    shape = shape_of(family)
    return np.full(shape, 1 / shape[-1])


def _is_name(name: str) -> bool:
    return name not in _RESERVED and name.isascii() and name.isidentifier()


def _is_state(name: str) -> bool:
    """Hugin takes any string, but pgmpy splits at spaces and brackets, and aGrUM needs ASCII."""
    return bool(re.fullmatch(r"[!-~]+", name)) and not re.search(r'["\\(){},;%]|/[/*]', name)


def dumps(network: Network) -> str:
    return "".join(f"{line}\n" for line in _lines(network))


def _lines(network: Network) -> Iterator[str]:
    variables = portable.export(network, "NET", _is_name, _is_state, continuous=True)
    yield f'net\n{{\n  name = "{portable.fit_names([network.name], _is_name)[0]}";\n}}'
    for name, states, properties in variables:
        quoted = " ".join(f'"{state}"' for state in states)
        yield (
            f"node {name}\n{{\n  states = ({quoted});" if states else f"continuous node {name}\n{{"
        )
        yield from (f'  {key} = "{value}";' for key, value in properties.items())
        yield "}"
    for child, family, table in zip(variables, network.parents, network.tables, strict=True):
        given = f" | {' '.join(variables[parent].name for parent in family)}" if family else ""
        if child.states:
            rows = [f"({row})" for row in row_texts(table)]
        else:
            continuous = [variables[u].name for u in family if not variables[u].states]
            rows = list(hugin_normals.row_texts(table, continuous))
        data = _nested(rows, table.shape[:-1])
        yield f"potential ({child.name}{given})\n{{\n  data = {data};\n}}"


def _nested(parts: list[str], cards: Sequence[int]) -> str:
    """The rows, with one level of brackets for each discrete parent."""
    gap = "\n    "
    for card in reversed(cards):
        parts = [f"({gap.join(parts[at : at + card])})" for at in range(0, len(parts), card)]
    return parts[0]
