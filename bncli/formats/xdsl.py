"""GeNIe's XDSL, with plain, deterministic and noisy-MAX nodes, and a temporal plate."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from bncli.errors import InputError, listing, suggestion
from bncli.formats.draft import Draft, TableMaker, numbers, renormalise, shape_of, unsupported
from bncli.formats.xml_tree import parse, words
from bncli.model.network import Network
from bncli.model.series import MAX_LAG, Lagged, Series
from bncli.model.variable import Variable
from bncli.progress import note

_KINDS = {"equation": "continuous", "mau": "utility"}


def loads(content: bytes | str) -> Network:
    root = parse(content, "smile", "XDSL")
    if _written_by_agrum(root, content):
        _refuse_two_parents(root)
    draft = Draft(root.get("id", ""))
    for node in root.findall("nodes/*"):
        make = _maker(node)
        draft.declare(Variable(_id(node), tuple(map(_id, node.findall("state")))))
        draft.define(_id(node), words(node, "parents"), make)
    network = draft.network()
    later = _temporal_definitions(root)
    if not root.findall("nodes/*[@dynamic='plate']"):
        return network
    *shorter, series = (_stage(root, network, later, age) for age in sorted({1, *later}))
    return replace(network, series=replace(series, shorter=tuple(shorter)))


def _maker(node: Element) -> TableMaker:
    makers = {"cpt": _plain, "deterministic": _deterministic, "noisymax": _noisy_max}
    if node.tag not in makers:
        raise unsupported(_KINDS.get(node.tag, node.tag), _id(node))
    return partial(makers[node.tag], node)


def _temporal_definitions(root: Element) -> dict[int, dict[str, Element]]:
    """By their order, which is the lag of the parents that each adds, and then by name."""
    plates = [_id(node) for node in root.findall("nodes/*[@dynamic='plate']")]
    later: dict[int, dict[str, Element]] = {}
    for node in root.findall("dynamic/*"):
        name, order = _id(node), node.get("order", "")
        for other in (name, *words(node, "parents")):
            if other not in plates:
                raise InputError(f"{other!r} has a temporal arc, but is not in the temporal plate")
        if not (re.fullmatch(r"[0-9]{1,4}", order) and 1 <= int(order) <= MAX_LAG):
            raise InputError(f"a temporal order of {name!r} is not from 1 to {MAX_LAG:,}")
        if name in later.setdefault(int(order), {}):
            raise InputError(f"{name!r} has two tables of temporal order {order}")
        later[int(order)][name] = node
    if several := [name for name in plates if sum(name in own for own in later.values()) > 1]:
        note(f"the parents of {listing(several)} were taken in rising temporal order")
    return later


def _stage(root: Element, first: Network, later: dict[int, dict[str, Element]], age: int) -> Series:
    """What follows so many rows. A table has the node's own parents, and then the temporal ones.

    A node that is outside the plate keeps its state, and only the first row depends on an anchor.
    """
    kinds = {_id(node): node.get("dynamic") for node in root.findall("nodes/*")}
    draft, cells = Draft(), {name: Lagged(v, 0) for v, name in enumerate(first.names)}
    for variable in first.variables:
        draft.declare(variable)

    def before(name: str, lag: int) -> str:
        if (earlier := f"{name} [t-{lag}]") not in cells:
            cells[earlier] = Lagged(v := cells[name].variable, lag)
            draft.declare(replace(first.variables[v], name=earlier))
            draft.define(earlier, (), lambda family: np.eye(family[0].card)[0])
        return earlier

    for node in root.findall("nodes/*"):
        name, place = _id(node), f"from row {age + 1}"
        if kinds[name] not in ("plate", "terminal"):
            draft.define(name, [before(name, 1)], lambda family: np.eye(family[0].card), place)
            continue
        parents, last = [u for u in words(node, "parents") if kinds[u] != "anchor"], node
        for order in sorted(order for order in later if order <= age and name in later[order]):
            last = later[order][name]
            parents += [before(u, order) for u in words(last, "parents")]
        draft.define(name, parents, _maker(last), place)
    row, count = draft.network(), len(first.names)
    families = (tuple(cells[row.names[u]] for u in family) for family in row.parents[:count])
    return Series(tuple(families), row.tables[:count])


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
