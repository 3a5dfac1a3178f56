"""Running a circuit over `LANES` cases at once: the fast path for small trees."""

import threading
from typing import Any

import numpy as np

from bncli.inference.circuit import Circuit
from bncli.native.arrays import Codes, Float1, Float2, aligned_zeros
from bncli.native.intrinsics import LANES, broadcast, if_less, load_lanes, multiply_add, store_lanes
from bncli.native.kernels import inline, kernel
from bncli.native.threads import map_threads, split

_TERM_NS = 0.17  # a rough cost, which chooses the path and never affects a result
_SLICE_NS = 1e6
_index = np.uint64  # spares numba's test for a negative index


class Lanes:
    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._local = threading.local()
        self.case_ns = len(circuit.operands) / 2 * _TERM_NS

    def marginals(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Posteriors as `[state, row]`, and P(evidence), of at least `LANES` cases.

        Nothing is scaled on the way, so the caller must distrust a tiny P(evidence).
        """
        rows = codes.shape[1]
        out, evidence = np.empty((len(self._circuit.marginals), rows)), np.empty(rows)

        def run(part: slice) -> None:
            _marginals(self._circuit, self._slots(), codes, part.start, part.stop, out, evidence)

        map_threads(run, split(rows, min(rows // LANES, int(rows * self.case_ns / _SLICE_NS))))
        return out, evidence

    def _slots(self) -> np.ndarray:
        """This thread's slots."""
        if not hasattr(self._local, "slots"):
            self._local.slots = aligned_zeros((self._circuit.slots * LANES,))
        return self._local.slots


@inline
def _run_sums(circuit: Circuit, slots: np.ndarray, run: int, at: int) -> int:
    """Work out one run, whose operands begin at `at`. Returns where they end."""
    operands, (sums, terms, constant) = circuit.operands, circuit.runs[run]
    for _ in range(sums):
        target, total = operands[_index(at)], broadcast(0.0)
        for _ in range(terms):
            left, right = operands[_index(at + 1)], operands[_index(at + 2)]
            factor = (
                broadcast(circuit.constants[left]) if constant else load_lanes(slots, left * LANES)
            )
            total = multiply_add(factor, load_lanes(slots, right * LANES), total)
            at += 2
        store_lanes(slots, target * LANES, total)
        at += 1
    return at


@inline
def _unless_observed(case: Any, state: int, value: Any) -> Any:
    """`value` where the case has no finding, and elsewhere 1 or 0 as it has this state or not."""
    zero, wanted = broadcast(0.0), broadcast(state)
    found = if_less(case, wanted, zero, if_less(wanted, case, zero, broadcast(1.0)))
    return if_less(case, zero, value, found)


@kernel
def _marginals(
    circuit: Circuit,
    slots: Float1,
    codes: Codes,
    start: int,
    stop: int,
    out: Float2,
    evidence: Float1,
) -> None:
    rows, one = codes.shape[1], broadcast(1.0)
    for block in range(start, stop, LANES):
        first = min(block, stop - LANES)  # the last block overlaps the one before
        slot = 0
        for v in range(len(circuit.cards)):
            case = load_lanes(codes, v * rows + first)
            for state in range(circuit.cards[v]):
                store_lanes(slots, slot * LANES, _unless_observed(case, state, one))
                slot += 1
        at = 0
        for run in range(len(circuit.runs)):
            if run == circuit.forward_runs:
                for i in range(LANES):
                    evidence[first + i] = slots[circuit.evidence * LANES + i]
                    slots[circuit.seed * LANES + i] = 1 / evidence[first + i]
            at = _run_sums(circuit, slots, run, at)
        slot = 0
        for v in range(len(circuit.cards)):
            case = load_lanes(codes, v * rows + first)
            for state in range(circuit.cards[v]):
                p = load_lanes(slots, circuit.marginals[slot] * LANES)
                p = _unless_observed(case, state, if_less(p, one, p, one))
                store_lanes(out, slot * rows + first, p)
                slot += 1
