"""Batches of cases in a network without blocks: in lanes, or else case by case."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bncli.graph.junction_tree import JunctionTree
from bncli.inference.circuit import compile_circuit
from bncli.inference.findings import Numbers
from bncli.inference.lanes import Lanes
from bncli.inference.numbers import NumberPosterior
from bncli.inference.passes import SAFE_EVIDENCE
from bncli.inference.plan import Tables
from bncli.inference.sliced import Slicer
from bncli.model.network import Network
from bncli.native.intrinsics import LANES
from bncli.native.rng import Seed

# Past these, a circuit falls out of cache, or takes a second to build.
_LANE_ENTRIES = 100_000
_LANE_VARIABLES = 1_000


class Discrete:
    """Has the methods of `Hybrid`. Lanes serve only the network's `own` tables, which they hold."""

    def __init__(self, network: Network, tree: JunctionTree, slicer: Slicer, own: Tables) -> None:
        self._network, self._tree, self._slicer = network, tree, slicer
        small = tree.size <= _LANE_ENTRIES and len(network.cards) <= _LANE_VARIABLES
        self._in_lanes = own if small else None

    def log_evidence(self, tables: Tables, codes: np.ndarray, numbers: Numbers) -> np.ndarray:
        return self._slicer.log_evidence(tables, codes)

    def posteriors(
        self, tables: Tables, codes: np.ndarray, numbers: Numbers, wanted: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray, dict[int, NumberPosterior]]:
        return *self._marginals(tables, codes), {}

    def means(
        self, tables: Tables, codes: np.ndarray, numbers: Numbers
    ) -> tuple[np.ndarray, np.ndarray, dict[int, np.ndarray]]:
        return *self._marginals(tables, codes), {}

    def completions(
        self, tables: Tables, codes: np.ndarray, numbers: Numbers, seed: Seed | None
    ) -> np.ndarray:
        return self._slicer.completions(tables, codes, seed)

    def draw(
        self, tables: Tables, codes: np.ndarray, numbers: Numbers, seed: Seed
    ) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        return self._slicer.completions(tables, codes, seed), {}

    def expected(
        self,
        tables: Tables,
        codes: np.ndarray,
        numbers: Numbers,
        weights: np.ndarray,
        centres: np.ndarray,
    ) -> tuple[np.ndarray, float, list[np.ndarray]]:
        return *self._slicer.expected_counts(tables, codes, weights), []

    def _marginals(self, tables: Tables, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self._suits_lanes(tables, codes):
            return self._slicer.marginals(tables, codes, False)
        out, evidence = self._lanes.marginals(codes)
        logs = np.log(evidence.clip(SAFE_EVIDENCE, 1.0))
        if len(doubtful := np.flatnonzero(evidence < SAFE_EVIDENCE)):
            cases = np.ascontiguousarray(codes[:, doubtful])
            out[:, doubtful], logs[doubtful] = self._slicer.marginals(tables, cases, False)
        return out, logs

    def _suits_lanes(self, tables: Tables, codes: np.ndarray) -> bool:
        if codes.shape[1] < LANES or tables is not self._in_lanes:
            return False
        return self._lanes.case_ns < self._slicer.case_ns(codes)

    @cached_property
    def _lanes(self) -> Lanes:
        return Lanes(compile_circuit(self._network, self._tree.order))
