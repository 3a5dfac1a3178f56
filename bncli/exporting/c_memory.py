"""The two structs of the exported C: its constants and its work space.

The source is written from these lists and the bytes are counted from them, so the two agree.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bncli.exporting.precision import FLOAT
from bncli.exporting.schedule import Link, Schedule, make_schedule
from bncli.model.network import Network

# In float, a plain sum of up to this many terms is good to 3e-5. Longer sums are compensated.
_PLAIN_TERMS = 512


class Array(NamedTuple):
    """A member of a struct. Constants have `values`, in which a row is one element."""

    name: str
    kind: str  # the C type of an element
    itemsize: int  # of the numbers in an element
    length: int
    remark: str
    values: np.ndarray | None = None

    @property
    def bytes(self) -> int:
        return self.itemsize * (self.length if self.values is None else self.values.size)


class Memory(NamedTuple):
    constants: list[Array]
    work: list[Array]
    position: str  # the C type of the numbers in links and cliques
    scale: str  # and of scales

    @property
    def rom_bytes(self) -> int:
        return _struct_bytes(self.constants)

    @property
    def ram_bytes(self) -> int:
        return _struct_bytes(self.work)


def float_bytes(network: Network) -> int:
    """ROM plus RAM of the export in float, with every variable a target."""
    memory = memory_of(make_schedule(network, range(len(network.names)), FLOAT))
    return memory.rom_bytes + memory.ram_bytes


def memory_of(schedule: Schedule) -> Memory:
    arrays, scale = _tree_arrays(schedule), _unsigned(schedule.largest_scale)
    position = _unsigned(max(int(values.max()) for _, _, _, values in arrays))
    real = schedule.precision.name, schedule.precision.bytes
    constants = [Array("cells", *real, len(schedule.cells), "of all factors", schedule.cells)]
    if edges := [edge for v in schedule.network.variables for edge in v.edges or ()]:
        constants.append(Array("edges", *real, len(edges), "between bins", np.array(edges)))
    constants += [
        Array(name, kind, position[1], len(values), remark, values)
        for name, kind, remark, values in arrays
    ]
    return Memory(constants, _work(schedule, scale), position[0], scale[0])


def _tree_arrays(schedule: Schedule) -> list[tuple[str, str, str, np.ndarray]]:
    members: list[int] = []
    links: list[Link] = []
    cliques = []
    for clique in schedule.cliques:
        cliques.append(row := [len(members)])
        members += clique.members
        for group in ([clique.message], clique.factors, clique.finished, clique.onward):
            links += group
            row.append(len(links))
        links += clique.outputs
    # The last row only marks where the members and the outputs of the row before it end.
    cliques.append([len(members), len(links) + 1, 0, 0, 0])
    arrays = [
        ("cliques", "clique", "children before parents", np.array(cliques)),
        ("links", "table_link", "clique after clique", np.array(links)),
        ("members", "position", "the one that runs fastest first", np.array(members or [0])),
        ("states", "position", "of each variable", np.array(schedule.network.cards)),
    ]
    bins = [0 if v.edges is None else len(v.edges) + 1 for v in schedule.network.variables]
    if any(bins):
        firsts = accumulate((max(count - 1, 0) for count in bins), initial=0)
        rows = np.array(list(zip(firsts, bins, strict=False)))
        arrays.append(("binnings", "binning", "of each variable", rows))
    return arrays


def _work(schedule: Schedule, scale: tuple[str, int]) -> list[Array]:
    real = schedule.precision.name, schedule.precision.bytes
    entries, messages = schedule.largest_clique, schedule.message_entries
    axes = max(len(clique.members) for clique in schedule.cliques)
    return [
        Array("table", *real, entries, "one clique's entries that agree with the evidence"),
        Array("messages", *real, messages, "over the separators"),
        Array("lost", *real, 1 + entries // _PLAIN_TERMS, "to rounding, in long sums"),
        Array("jumps", "uint32_t", 4, axes + 1, "in a linked table, when each axis advances"),
        Array("table_scales", *scale, entries, "powers of TINY"),
        Array("message_scales", *scale, messages, "the same"),
        Array("advances", "uint8_t", 1, entries, "the axis that advances after each entry"),
    ]


def _unsigned(largest: int) -> tuple[str, int]:
    """The narrowest C type that holds a number, and its bytes."""
    size = np.min_scalar_type(largest).itemsize
    return f"uint{8 * size}_t", size


def _struct_bytes(arrays: Sequence[Array]) -> int:
    """Members come widest first, so that only the end is padded."""
    size = sum(array.bytes for array in arrays)
    return size + -size % arrays[0].itemsize
