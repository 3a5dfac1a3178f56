"""Exact inference for batches of cases, given as `codes[variable, row]` with -1 unobserved."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property

import numpy as np

from bncli.graph.junction_tree import JunctionTree
from bncli.inference.circuit import compile_circuit
from bncli.inference.expectation import Expectation
from bncli.inference.lanes import Lanes
from bncli.inference.memory import check_memory, whole_capacity
from bncli.inference.passes import SAFE_EVIDENCE
from bncli.inference.plan import Tables, flatten
from bncli.inference.sliced import Slicer
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.network import Network, junction_tree
from bncli.native.intrinsics import LANES

# Past these, a circuit falls out of cache, or takes a second to build.
_LANE_ENTRIES = 100_000
_LANE_VARIABLES = 1_000
_BATCH_CELLS = 2**23


class Propagator:
    """A network compiled for inference. A tree that memory cannot hold is refused at once."""

    def __init__(self, network: Network, tree: JunctionTree | None = None) -> None:
        self.network = network
        self.tree = tree or junction_tree(network)
        capacity = whole_capacity(self.tree, network.cards)
        check_memory(capacity, self.tree, network.names)
        self._slicer = Slicer(network.parents, network.cards, self.tree, capacity)
        self._tables = flatten(network.tables)
        small = self.tree.size <= _LANE_ENTRIES and len(network.cards) <= _LANE_VARIABLES
        self._lanes_allowed = small

    def marginals(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Posteriors as `[row, states of all variables in order]`, and log P(evidence).

        An impossible row gets NaN and -inf.
        """
        codes = self._checked(codes)
        if not self._suits_lanes(codes):
            out, logs = self._slicer.marginals(self._tables, codes, False)
            return out.T, logs
        out, evidence = self._lanes.marginals(codes)
        logs = np.log(evidence.clip(SAFE_EVIDENCE, 1.0))
        if len(doubtful := np.flatnonzero(evidence < SAFE_EVIDENCE)):
            cases = self._checked(codes[:, doubtful])
            out[:, doubtful], logs[doubtful] = self._slicer.marginals(self._tables, cases, False)
        return out.T, logs

    def marginals_whole(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`marginals` by classic propagation, whose time follows the size of the tree."""
        out, logs = self._slicer.marginals(self._tables, self._checked(codes), True)
        return out.T, logs

    def log_evidence(self, codes: np.ndarray) -> np.ndarray:
        return self._slicer.log_evidence(self._tables, self._checked(codes))

    def most_probable(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's likeliest completion, and log P(evidence). Impossible rows keep blanks."""
        filled = self._slicer.completions(self._tables, self._checked(codes), None)
        return filled, self.log_evidence(codes)

    def _checked(self, codes: np.ndarray) -> np.ndarray:
        if len(codes) != (count := len(self.network.cards)):
            raise ValueError(f"the cases have {len(codes)} variables, not {count}")
        return np.require(codes, CODE, ["C", "W"])

    def weighted(self, log_likelihoods: Mapping[int, np.ndarray]) -> tuple["Propagator", float]:
        """This propagator with likelihoods multiplied into its tables.

        They are scaled so that no entry exceeds 1. Add the number returned to log P(evidence).
        """
        if not log_likelihoods:
            return self, 0.0
        cells, logs = self._tables.cells.copy(), self._tables.logs.copy()
        starts = np.cumsum([0, *(table.size for table in self.network.tables)])
        for v, weights in log_likelihoods.items():
            rows = logs[starts[v] : starts[v + 1]].reshape(-1, len(weights))
            rows += weights - weights.max()
            cells[starts[v] : starts[v + 1]] = np.exp(rows).ravel()
        weighted = copy(self)
        weighted._tables, weighted._lanes_allowed = Tables(cells, logs), False
        return weighted, sum(float(weights.max()) for weights in log_likelihoods.values())

    def _suits_lanes(self, codes: np.ndarray) -> bool:
        if codes.shape[1] < LANES or not self._lanes_allowed:
            return False
        return self._lanes.case_ns < self._slicer.case_ns(codes)

    @cached_property
    def _lanes(self) -> Lanes:
        return Lanes(compile_circuit(self.network, self.tree.order))


def tree_bytes(tree: JunctionTree, cards: Sequence[int]) -> int:
    """The memory that one thread needs for the tree's tables."""
    return whole_capacity(tree, cards).bytes


def with_hidden_blank(network: Network, codes: np.ndarray) -> np.ndarray:
    """Codes of all variables, from those of all or of the visible ones."""
    if len(codes) == len(network.names):
        return codes
    whole = np.full((len(network.names), codes.shape[1]), MISSING, CODE)
    whole[list(network.visible)] = codes
    return whole


def log_probabilities(network: Network, codes: np.ndarray) -> np.ndarray:
    """log P(row). Complete rows need no tree, and the others only the slices that they touch.

    `codes` may leave out the hidden variables, which are summed out.
    """
    codes = with_hidden_blank(network, codes)
    logs, partial = np.zeros(codes.shape[1]), np.flatnonzero(codes.min(0) == MISSING)
    if len(partial) < len(logs):
        with np.errstate(divide="ignore"):
            for v, table in enumerate(network.tables):
                logs += np.log(table)[tuple(codes[u] for u in (*network.parents[v], v))]
    if len(partial):
        rows = Dataset(network.variables, codes[:, partial])
        expectation = Expectation(rows, network.parents, junction_tree(network))
        logs[partial] = expectation.log_evidence(network.tables)
    return logs


def batches(data: Dataset) -> Iterator[slice]:
    """The rows, in pieces whose marginals are small enough to hold."""
    step = max(1, _BATCH_CELLS // sum(data.cards))
    return (slice(start, start + step) for start in range(0, data.rows, step))
