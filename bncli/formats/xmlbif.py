"""XMLBIF 0.3, as JavaBayes, Weka, SamIam, pgmpy and aGrUM write it."""

import re
from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element

from bncli.errors import InputError
from bncli.formats import portable
from bncli.formats.draft import Draft, listed, row_texts, unsupported
from bncli.formats.xml_tree import parse, texts, words
from bncli.model.network import Network
from bncli.model.variable import Variable

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def loads(content: bytes | str) -> Network:
    networks = parse(content, "BIF", "XMLBIF 0.3").findall("network")
    if len(networks) != 1:
        raise InputError(f"the file holds {len(networks)} <NETWORK> elements, and bncli needs one")
    [network] = networks
    if network.find("probability") is not None:  # whose tables are in another order
        raise InputError("<PROBABILITY> belongs to XMLBIF 0.2; bncli reads version 0.3")
    draft = Draft("".join(texts(network, "name")))
    for variable in network.findall("variable"):
        _declare(draft, variable)
    for definition in network.findall("definition"):
        table = listed(words(definition, "table"))
        draft.define(_only(definition, "for"), texts(definition, "given"), table)
    return draft.network()


def _only(element: Element, tag: str) -> str:
    found = texts(element, tag)
    if len(found) != 1:
        raise InputError(f"a <{element.tag.upper()}> has {len(found)} <{tag.upper()}>, not one")
    return found[0]


def _declare(draft: Draft, element: Element) -> None:
    name = _only(element, "name")
    kind = element.get("TYPE", element.get("type", "nature")).lower()
    if kind not in ("nature", "chance", "discrete"):
        raise unsupported(kind, name)
    pairs = (text.partition("=") for text in texts(element, "property"))
    properties = {key.strip(): value.strip() for key, _, value in pairs}
    draft.declare(Variable(name, tuple(texts(element, "outcome"))), properties)


def _is_name(name: str) -> bool:
    return bool(name) and name == name.strip() and not _NOT_XML.search(name)


def dumps(network: Network) -> str:
    return "".join(f"{line}\n" for line in _lines(network))


def _element(tag: str, text: str) -> str:
    return f"  <{tag}>{escape(text, quote=False)}</{tag}>"


def _lines(network: Network) -> Iterator[str]:
    variables = portable.export(network, "XMLBIF", _is_name, _is_name)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>'
    yield _element("NAME", portable.fit_names([network.name], _is_name)[0])
    for name, states, properties in variables:
        yield '<VARIABLE TYPE="nature">'
        yield _element("NAME", name)
        yield from (_element("OUTCOME", state) for state in states)
        yield from (_element("PROPERTY", f"{key} = {value}") for key, value in properties.items())
        yield "</VARIABLE>"
    for child, family, table in zip(variables, network.parents, network.tables, strict=True):
        yield "<DEFINITION>"
        yield _element("FOR", child.name)
        yield from (_element("GIVEN", variables[parent].name) for parent in family)
        yield _element("TABLE", "\n    ".join(row_texts(table)))
        yield "</DEFINITION>"
    yield "</NETWORK>\n</BIF>"
