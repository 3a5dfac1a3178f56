"""Propagation case by case, over `codes[variable, row]`: the path that suits any tree."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bncli.graph.dag import Parents
from bncli.graph.junction_tree import JunctionTree
from bncli.inference.memory import threads_that_fit
from bncli.inference.passes import collect, collect_logs, distribute, load_case, trace
from bncli.inference.plan import Plan, Tables, make_plan
from bncli.inference.potentials import Capacity, Work, fill, new_work, observed_start, sum_into
from bncli.native.arrays import Codes, Float1, Float2, Keys
from bncli.native.kernels import inline, kernel
from bncli.native.rng import Seed, stream_keys
from bncli.native.threads import map_threads, split

# Rough costs, which choose the path and the length of a slice and never affect a result.
_LINK_NS = 30.0
_ENTRY_NS = 1.5
_SLICE_NS = 4e6


class Results(NamedTuple):
    """Where `propagate` writes. It skips whatever is empty."""

    logs: Float1
    marginals: Float2 = np.empty((0, 0))
    counts: Float1 = np.empty(0)  # added to, each row with its entry of `weights`
    weights: Float1 = np.empty(0)


class Slicer:
    """Runs the kernels on cases that need no more than `capacity`."""

    def __init__(
        self, parents: Parents, cards: Sequence[int], tree: JunctionTree, capacity: Capacity
    ) -> None:
        self.plan = make_plan(parents, cards, tree)
        self._states = sum(cards)
        self._sweeps = np.bincount(self.plan.links[:, 0]) + 2  # a separator is met twice
        self._capacity, self.threads = capacity, threads_that_fit(capacity)
        self._local = threading.local()

    def marginals(
        self, tables: Tables, codes: np.ndarray, whole: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Posteriors as `[state, row]`, and log P(evidence)."""
        out, logs = np.empty((self._states, codes.shape[1])), np.empty(codes.shape[1])
        self._run(propagate, tables, codes, whole, Results(logs, out), whole=whole)
        return out, logs

    def log_evidence(self, tables: Tables, codes: np.ndarray) -> np.ndarray:
        logs = np.empty(codes.shape[1])
        self._run(propagate, tables, codes, False, Results(logs))
        return logs

    def completions(self, tables: Tables, codes: np.ndarray, seed: Seed | None) -> np.ndarray:
        """Fill the blanks with a draw from the posterior or, given no seed, with its mode."""
        out = codes.copy()
        self._run(complete, tables, codes, completion_keys(self.plan, seed), out)
        return out

    def expected_counts(
        self, tables: Tables, codes: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The expected count of each cell of `tables`, and the log-likelihood."""
        logs = np.empty(codes.shape[1])

        def count(part: slice) -> np.ndarray:
            results = Results(logs, counts=np.zeros(len(tables.cells)), weights=weights)
            propagate(self.plan, tables, self.work(), codes, part.start, part.stop, False, results)
            return results.counts

        # Summed in the order of the slices, whatever the threads, and only a few held at once.
        total = np.zeros(len(tables.cells))
        parts = self._slices(codes, least_ns=20 * _ENTRY_NS * len(total))
        for wave in split(len(parts), 1 + len(parts) // (4 * self.threads)):
            for counts in map_threads(count, parts[wave], self.threads > 1):
                total += counts
        return total, float((weights * logs).sum())

    def case_ns(self, codes: np.ndarray, whole: bool = False) -> float:
        """About how long one of these cases takes, judging by a few dozen of them."""
        plan, some = self.plan, codes[:, :: 1 + codes.shape[1] // 64]
        states = np.where((some < 0) | whole, plan.cards[:, None], 1.0)
        sizes = np.multiply.reduceat(states[plan.members], plan.first_member[:-1])
        return float((self._sweeps * (_LINK_NS + _ENTRY_NS * sizes.mean(1))).sum())

    def _slices(self, codes: np.ndarray, whole: bool = False, least_ns: float = 0) -> list[slice]:
        rows = codes.shape[1]
        if rows <= 1:
            return [slice(0, rows)]
        return split(rows, int(rows * self.case_ns(codes, whole) / max(_SLICE_NS, least_ns)))

    def _run(
        self,
        function: Callable[..., None],
        tables: Tables,
        codes: np.ndarray,
        *rest: object,
        whole: bool = False,
    ) -> None:
        def run(part: slice) -> None:
            function(self.plan, tables, self.work(), codes, part.start, part.stop, *rest)

        parts = self._slices(codes, whole)
        map_threads(run, parts, len(parts) > 1 and self.threads > 1)

    def work(self) -> Work:
        """This thread's."""
        if not hasattr(self._local, "work"):
            self._local.work = new_work(self.plan, self._capacity)
        return self._local.work


def completion_keys(plan: Plan, seed: Seed | None) -> np.ndarray:
    return np.empty(0, np.uint64) if seed is None else stream_keys(seed, len(plan.up))


@inline
def _write_marginals(plan: Plan, work: Work, codes: np.ndarray, row: int, out: np.ndarray) -> None:
    count = len(plan.cards)
    fill(work.findings, 0.0)
    for v in range(count):
        first = plan.links[count + v, 2]
        if codes[v, row] < 0:
            sum_into(plan, work, count + v, work.findings, first)
        else:
            work.findings[first + codes[v, row]] = 1.0
    for state in range(len(out)):
        out[state, row] = min(work.findings[state], 1.0)


@kernel
def propagate(
    plan: Plan,
    tables: Tables,
    work: Work,
    codes: Codes,
    start: int,
    stop: int,
    whole: bool,
    results: Results,
) -> None:
    for row in range(start, stop):
        load_case(work, codes, row, whole)
        total = collect(plan, tables, work, codes, row)
        safe = not math.isnan(total)
        if not safe:
            # `safe` stands for False, a constant for which numba would compile a second copy.
            total = collect_logs(plan, tables, work, codes, row, safe)
        results.logs[row] = total
        if total == -np.inf:
            for state in range(len(results.marginals)):
                results.marginals[state, row] = np.nan
        elif len(results.marginals):
            distribute(plan, work, 1.0)
            _write_marginals(plan, work, codes, row, results.marginals)
        elif len(results.counts):
            distribute(plan, work, results.weights[row])
            for v in range(len(plan.cards)):
                sum_into(plan, work, v, results.counts, observed_start(plan, work, v))


@kernel
def complete(
    plan: Plan,
    tables: Tables,
    work: Work,
    codes: Codes,
    start: int,
    stop: int,
    keys: Keys,
    out: Codes,
) -> None:
    for row in range(start, stop):
        load_case(work, codes, row, False)
        if collect_logs(plan, tables, work, codes, row, len(keys) == 0) > -np.inf:
            trace(plan, work, keys, out, row)
