"""The structs of the exported C: its constants and its work space, and those of its monitor.

The source is written from these lists and the bytes are counted from them, so the two agree.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from bncli.exporting.c_arrays import Array, Constant, sized, struct_bytes, unsigned, widest_first
from bncli.exporting.c_monitor import plan_arrays, state_arrays
from bncli.exporting.c_numbers import number_constants, number_work
from bncli.exporting.measurements import takes_numbers
from bncli.exporting.precision import FLOAT
from bncli.exporting.schedule import Link, Schedule, make_schedule
from bncli.inference.surprise.plan import bare_plan
from bncli.model.network import Network

# In float, a plain sum of up to this many terms is good to 3e-5. Longer sums are compensated.
_PLAIN_TERMS = 512


class Memory(NamedTuple):
    constants: list[Array]
    work: list[Array]
    position: str  # the C type of the numbers in links and cliques
    scale: str  # and of scales
    plan: Sequence[Array] = ()
    state: Sequence[Array] = ()
    place: str = ""  # the C type of the plan's whole numbers

    @property
    def rom_bytes(self) -> int:
        return struct_bytes(self.constants) + struct_bytes(self.plan)

    @property
    def ram_bytes(self) -> int:
        return struct_bytes(self.work) + struct_bytes(self.state)


def float_bytes(network: Network) -> int:
    """ROM plus RAM of the export in float, with every variable a target."""
    schedule = make_schedule(network, range(len(network.names)), FLOAT)
    plan = bare_plan(network.variables, network.series) if network.series else None
    memory = memory_of(replace(schedule, monitor=plan))
    return memory.rom_bytes + memory.ram_bytes


def memory_of(schedule: Schedule) -> Memory:
    real = schedule.precision.name, schedule.precision.bytes
    # A far number can take a block's message below any whole number's reach.
    scale = real if schedule.blocks else unsigned(schedule.largest_scale)
    constants, work = _tree_constants(schedule), _work(schedule, scale)
    if takes_numbers(schedule.network):
        constants += number_constants(schedule)
        work += number_work(schedule)
    arrays, position = sized(constants, schedule.precision)
    memory = Memory(arrays, widest_first(work), position, scale[0])
    if schedule.monitor is None:
        return memory
    plan, place = plan_arrays(schedule.monitor, schedule.precision)
    state = state_arrays(schedule.monitor, schedule.precision)
    return memory._replace(plan=plan, state=state, place=place)


def _tree_constants(schedule: Schedule) -> list[Constant]:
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
    variables = schedule.network.variables
    constants = [
        Constant("cells", "real", "of all factors", schedule.cells),
        Constant("cliques", "clique", "children before parents", cliques),
        Constant("links", "table_link", "clique after clique", links),
        Constant("members", "position", "the one that runs fastest first", members),
        Constant("states", "position", "of each variable", [len(v.states) for v in variables]),
    ]
    if edges := [edge for v in variables for edge in v.edges or ()]:
        constants.append(Constant("edges", "real", "between bins", edges))
    bins = [0 if v.edges is None else len(v.edges) + 1 for v in variables]
    if any(bins):
        firsts = accumulate((max(count - 1, 0) for count in bins), initial=0)
        rows = list(zip(firsts, bins, strict=False))
        constants.append(Constant("binnings", "binning", "of each variable", rows))
    return constants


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
