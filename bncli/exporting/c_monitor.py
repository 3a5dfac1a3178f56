"""The two structs of the exported C's monitor: its plan, and the state of one series."""

import numpy as np

from bncli.exporting.c_arrays import Array, Constant, sized, widest_first
from bncli.exporting.precision import Precision
from bncli.inference.surprise.plan import Plan, new_state
from bncli.model.series import SIGNS

_WHOLE = {"age": ("uint16_t", 2), "rows": ("uint32_t", 4), "stuck": ("uint8_t", 1)}
# So many numbers for each variable.
_WORK = {"signs": len(SIGNS), "sums": 4} | dict.fromkeys(
    ["rows", "errors", "weights", "stuck", "totals", "blames", "expected"], 1
)


def plan_arrays(plan: Plan, precision: Precision) -> tuple[list[Array], str]:
    """The plan's own arrays under their names, and the C type of its whole numbers."""
    constants = [
        Constant(name, "real" if values.dtype.kind == "f" else "place", "", values.ravel())
        for name, values in _centred(plan, precision)._asdict().items()
    ]
    return sized(constants, precision)


def state_arrays(plan: Plan, precision: Precision) -> list[Array]:
    """A step takes no work space, so the state holds that too."""
    real, kept = (precision.name, precision.bytes), new_state(plan)._asdict()
    sizes = {name: values.size for name, values in kept.items()}
    sizes |= {name: each * len(plan.cards) for name, each in _WORK.items()}
    return widest_first(
        [
            Array(name, *_WHOLE.get(name, real), size, "" if name in kept else "of one row")
            for name, size in sizes.items()
        ]
    )


def _centred(plan: Plan, precision: Precision) -> Plan:
    """With intercepts for numbers less their usual values, which leaves a float more digits."""
    usual, cells = plan.usual.astype(precision.dtype).astype(float), plan.cells.copy()
    for v in np.flatnonzero(plan.cards == 0):
        rows = cells[plan.first_cell[v] : plan.first_cell[v + 1]].reshape(-1, plan.widths[v])
        parents = plan.parents[plan.first_term[v] : plan.first_term[v + 1]]
        rows[:, 0] += rows[:, 1:-1] @ usual[parents[plan.cards[parents] == 0]] - usual[v]
    return plan._replace(usual=usual, cells=cells)
