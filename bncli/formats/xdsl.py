"""GeNIe's XDSL, with plain, deterministic and noisy-MAX nodes."""

import math
import re
from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from bncli.errors import InputError, suggestion
from bncli.formats.draft import Draft, numbers, renormalise, shape_of, unsupported
from bncli.formats.xml_tree import parse, words
from bncli.model.network import Network
from bncli.model.variable import Variable

_KINDS = {"equation": "continuous", "mau": "utility"}


def loads(content: bytes | str) -> Network:
    root = parse(content, "smile", "XDSL")
    if root.find("dynamic") is not None:
        raise InputError("this is a dynamic network; unroll it in GeNIe, and save the result")
    if _written_by_agrum(root, content):
        _refuse_two_parents(root)
    makers = {"cpt": _plain, "deterministic": _deterministic, "noisymax": _noisy_max}
    draft = Draft(root.get("id", ""))
    for node in root.findall("nodes/*"):
        name = _id(node)
        if node.tag not in makers:
            raise unsupported(_KINDS.get(node.tag, node.tag), name)
        draft.declare(Variable(name, tuple(map(_id, node.findall("state")))))
        draft.define(name, words(node, "parents"), partial(makers[node.tag], node))
    return draft.network()


def _written_by_agrum(root: Element, content: bytes | str) -> bool:
    programs = (genie.get("app", "") for genie in root.findall("extensions/genie"))
    commented = re.search(r"<!--[^>]*created (by|in) \S*agrum", str(content[:500]), re.IGNORECASE)
    return bool(commented) or any("agrum" in program.lower() for program in programs)


def _refuse_two_parents(root: Element) -> None:
    """Not reordered, since nothing tells a file of a version with this fault from one without."""
    for node in root.findall("nodes/*"):
        if len(words(node, "parents")) > 1:
            raise InputError(
                "aGrUM wrote this file, and it lists parents in another order than its tables "
                f"have them, so the table of {_id(node)!r} would be wrong; "
                "save the model from pyAgrum as BIF or NET"
            )


def _id(element: Element) -> str:
    if "id" not in element.attrib:
        raise InputError(f"a <{element.tag}> has no id")
    return element.attrib["id"]


def _plain(node: Element, family: Sequence[Variable]) -> np.ndarray:
    return numbers(words(node, "probabilities"))


def _deterministic(node: Element, family: Sequence[Variable]) -> np.ndarray:
    codes = {state: code for code, state in enumerate(family[-1].states)}
    results, needed = words(node, "resultingstates"), math.prod(shape_of(family[:-1]))
    if len(results) != needed:
        raise InputError(f"it has {len(results):,} resulting states, but needs {needed:,}")
    for state in results:
        if state not in codes:
            raise InputError(f"there is no state {state!r}; {suggestion(state, codes)}")
    return np.equal.outer([codes[state] for state in results], range(len(codes))).astype(float)


def _noisy_max(node: Element, family: Sequence[Variable]) -> np.ndarray:
    """Each parent, and the leak, draws a state; the child takes the earliest of those drawn.

    The parameters hold one row for each state of each parent, in the order that `strengths`
    gives to that parent's states, and a last row for the leak.
    """
    *cards, width = shape_of(family)
    values, needed = numbers(words(node, "parameters")), (sum(cards) + 1) * width
    if values.size != needed:
        raise InputError(f"it has {values.size:,} noisy-MAX parameters, but needs {needed:,}")
    rows = values.reshape(-1, width)
    renormalise(rows, lambda row: f"noisy-MAX row {row + 1}")
    no_earlier = rows[:, ::-1].cumsum(1)[:, ::-1]  # the chance of this state or a later one
    joint = no_earlier[-1:]
    for parent_rows in _rows_by_state(node, cards):
        joint = (joint[:, None] * no_earlier[parent_rows]).reshape(-1, width)
    return joint - np.pad(joint[:, 1:], ((0, 0), (0, 1)))


def _rows_by_state(node: Element, cards: list[int]) -> list[np.ndarray]:
    """For each parent, the row of parameters that belongs to each of its states."""
    strengths = numbers(words(node, "strengths"))
    starts = np.cumsum([0, *cards])
    orders = np.split(strengths, starts[1:])[:-1]
    if len(strengths) != sum(cards) or any(sorted(o) != list(range(len(o))) for o in orders):
        raise InputError("its strengths must list each state of each parent once")
    return [start + np.argsort(order) for start, order in zip(starts, orders, strict=False)]
