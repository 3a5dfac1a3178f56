"""Parsing XML without expanding entities or fetching anything."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from bncli.errors import InputError


def parse(content: bytes | str, root: str, title: str) -> Element:
    """The root element, which must be `root`. Tags are put in lower case, as programs differ."""
    parser = DefusedXMLParser()
    parser.parser.specified_attributes = True  # a DTD's defaults would be copied to every element
    try:
        parser.feed(content)
        tree = parser.close()
    except DefusedXmlException:
        raise InputError("the XML declares entities, which bncli does not expand") from None
    except (ParseError, LookupError, ValueError) as error:  # the last two: an unusable encoding
        at = parser.parser.ErrorByteIndex
        if isinstance(content, bytes) and content[at : at + 1] >= b"\x80":
            content.decode()  # bytes that are not UTF-8 are the cause to report
        raise InputError(f"{title} must be well-formed XML, and this is not: {error}") from None
    for element in tree.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if tree.tag != root.lower():
        raise InputError(f"{title} starts with <{root}>, but this file starts with <{tree.tag}>")
    return tree


def texts(element: Element, tag: str) -> list[str]:
    """The text of each child with this tag."""
    return [(child.text or "").strip() for child in element.findall(tag)]


def words(element: Element, tag: str) -> list[str]:
    return " ".join(texts(element, tag)).split()
