"""Exact inference for batches of cases, given as `codes[variable, row]` with -1 unobserved.

Measurements also have `numbers`, in the data's units.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bncli.graph.dag import weight
from bncli.graph.junction_tree import JunctionTree
from bncli.inference.bins import Bins
from bncli.inference.discrete import Discrete
from bncli.inference.expectation import Expectation
from bncli.inference.findings import NO_NUMBERS, Numbers, observed
from bncli.inference.memory import capacity_for_cases, check_memory, whole_capacity
from bncli.inference.numbers import NumberPosterior
from bncli.inference.plan import Tables, flatten
from bncli.inference.sliced import Slicer
from bncli.model.blocks import tree_parents
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.network import Network, junction_tree
from bncli.native.rng import Seed

if TYPE_CHECKING:
    from bncli.inference.hybrid import Hybrid

_BATCH_CELLS = 2**23
_POSTERIOR_CELLS = 1_000_000


class Posteriors(NamedTuple):
    marginals: np.ndarray
    log_evidence: np.ndarray
    numbers: dict[int, NumberPosterior]


class Expected(NamedTuple):
    """Sums over weighted rows. `counts` have the shapes of the tables; a Gaussian's are zero.

    A block's `moments` have an axis for each of its discrete parents, and then hold E[y y'], where
    y is 1 and then each member's warped number less its centre.
    """

    counts: list[np.ndarray]
    moments: list[np.ndarray]
    ll: float


class Propagator:
    """A network compiled for inference. A tree that memory cannot hold is refused at once.

    Given the codes of `cases`, it takes memory for those alone, and must be asked about no others.
    """

    def __init__(
        self, network: Network, tree: JunctionTree | None = None, cases: np.ndarray | None = None
    ) -> None:
        self.network, cards = network, network.cards
        self.tree = tree = tree or junction_tree(network)
        capacity = (
            whole_capacity(tree, cards) if cases is None else capacity_for_cases(tree, cards, cases)
        )
        check_memory(capacity, tree, network.names)
        parents, tables = tree_parents(network.variables, network.parents), list(network.tables)
        for v in network.continuous:
            tables[v] = np.ones(weight(parents[v], cards))
        self._slicer = Slicer(parents, cards, tree, capacity)
        self._tables, self._starts = flatten(tables), np.cumsum([0, *(t.size for t in tables)])
        self._bins = Bins(network)
        self._route: Discrete | Hybrid = Discrete(network, tree, self._slicer, self._tables)
        if network.continuous:
            from bncli.inference import hybrid  # so that a discrete model compiles none of it

            self._route = hybrid.Hybrid(network, self._slicer, self._starts)

    def marginals(
        self, codes: np.ndarray, numbers: Numbers = NO_NUMBERS
    ) -> tuple[np.ndarray, np.ndarray]:
        """Posteriors as `[row, states of all variables in order]`, and log P(evidence).

        That is a density, where there are numbers. An impossible row gets NaN and -inf.
        """
        return self.posteriors(codes, numbers)[:2]

    def posteriors(
        self, codes: np.ndarray, numbers: Numbers = NO_NUMBERS, wanted: Sequence[int] = ()
    ) -> Posteriors:
        """`marginals`, and the posterior of each `wanted` measurement."""
        codes = self._checked(codes)
        out, logs, found = self._route.posteriors(self._tables, codes, numbers, wanted)
        if wanted:
            found |= self._bins.posteriors(out.T, codes, numbers, wanted)
        logs = self._bins.with_densities(logs, codes, numbers)
        return Posteriors(out.T, logs, {v: found[v] for v in wanted})

    def means(
        self, codes: np.ndarray, numbers: Numbers = NO_NUMBERS
    ) -> tuple[np.ndarray, np.ndarray, dict[int, np.ndarray]]:
        """As `posteriors`, but sooner: only the mean of every measurement, to six digits."""
        codes = self._checked(codes)
        out, logs, means = self._route.means(self._tables, codes, numbers)
        binned = self._bins.posteriors(out.T, codes, numbers, self._bins.positions)
        means |= {v: posterior.mean for v, posterior in binned.items()}
        return out.T, self._bins.with_densities(logs, codes, numbers), means

    @cached_property
    def batch_rows(self) -> int:
        """So many rows have posteriors that are small enough to hold."""
        cards, blocks = self.network.cards, self.network.blocks
        components = sum(weight(block.parents, cards) * len(block.members) for block in blocks)
        return max(1, min(_POSTERIOR_CELLS // sum(cards), _BATCH_CELLS // max(components, 1)))

    def marginals_whole(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`marginals` without numbers, by classic propagation, whose time follows the tree."""
        out, logs = self._slicer.marginals(self._tables, self._checked(codes), True)
        return out.T, logs

    def log_evidence(self, codes: np.ndarray, numbers: Numbers = NO_NUMBERS) -> np.ndarray:
        codes = self._checked(codes)
        logs = self._route.log_evidence(self._tables, codes, numbers)
        return self._bins.with_densities(logs, codes, numbers)

    def most_probable(
        self, codes: np.ndarray, numbers: Numbers = NO_NUMBERS
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's likeliest completion, and log P(evidence). Impossible rows keep blanks.

        Continuous variables that are blank are integrated out, and stay blank.
        """
        filled = self._route.completions(self._tables, self._checked(codes), numbers, None)
        return filled, self.log_evidence(codes, numbers)

    def draw(self, codes: np.ndarray, numbers: Numbers = NO_NUMBERS, seed: Seed = 0) -> Dataset:
        """The rows, with all blanks drawn from the posterior. Impossible rows keep theirs."""
        filled, drawn = self._route.draw(self._tables, self._checked(codes), numbers, seed)
        drawn |= self._bins.drawn(filled, {v: observed(codes, numbers, v) for v in numbers}, seed)
        return Dataset(self.network.variables, filled, numbers=drawn)

    def expected(self, data: Dataset, centres: np.ndarray | None = None) -> Expected:
        """The E step of EM. `centres` has a number for each variable, by default 0."""
        codes, weights = self._checked(data.codes), np.array(data.row_weights(), float)
        centres = np.zeros(len(codes)) if centres is None else np.asarray(centres, float)
        cells, ll, moments = self._route.expected(
            self._tables, codes, data.numbers, weights, centres
        )
        ll += float(weights @ self._bins.with_densities(np.zeros(data.rows), codes, data.numbers))
        network, parts = self.network, np.split(cells, self._starts[1:-1])
        counts = [
            np.zeros(table.shape) if variable.continuous else part.reshape(table.shape)
            for variable, table, part in zip(network.variables, network.tables, parts, strict=True)
        ]
        return Expected(counts, moments, ll)

    def family_posteriors(self, codes: np.ndarray, numbers: Numbers = NO_NUMBERS) -> np.ndarray:
        """P(family | evidence) of one possible case, for every cell of the tables, end to end."""
        if not self.network.continuous:
            return self._slicer.expected_counts(self._tables, self._checked(codes), np.ones(1))[0]
        counts = self.expected(Dataset(self.network.variables, codes, numbers=numbers)).counts
        return np.concatenate([table.ravel() for table in counts])

    def weighted(self, log_likelihoods: Mapping[int, np.ndarray]) -> tuple["Propagator", float]:
        """This propagator with likelihoods of discrete variables multiplied into its tables.

        They are scaled so that no entry exceeds 1. Add the number returned to log P(evidence).
        """
        if not log_likelihoods:
            return self, 0.0
        cells, logs, starts = self._tables.cells.copy(), self._tables.logs.copy(), self._starts
        for v, weights in log_likelihoods.items():
            rows = logs[starts[v] : starts[v + 1]].reshape(-1, len(weights))
            rows += weights - weights.max()
            cells[starts[v] : starts[v + 1]] = np.exp(rows).ravel()
        weighted = copy(self)
        weighted._tables = Tables(cells, logs)
        return weighted, sum(float(weights.max()) for weights in log_likelihoods.values())

    def _checked(self, codes: np.ndarray) -> np.ndarray:
        if len(codes) != (count := len(self.network.cards)):
            raise ValueError(f"the cases have {len(codes)} variables, not {count}")
        return np.require(codes, CODE, ["C", "W"])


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


def log_probabilities(
    network: Network, codes: np.ndarray, numbers: Numbers = NO_NUMBERS
) -> np.ndarray:
    """log P(row). Complete rows need no tree, and the others only the slices that they touch.

    `codes` and `numbers` may leave out the hidden variables, which are summed out.
    """
    if len(codes) < len(network.names):
        numbers = {network.visible[v]: column for v, column in numbers.items()}
    codes = with_hidden_blank(network, codes)
    if network.continuous:
        return Propagator(network, cases=codes).log_evidence(codes, numbers)
    logs, partial = np.zeros(codes.shape[1]), np.flatnonzero(codes.min(0) == MISSING)
    if len(partial) < len(logs):
        with np.errstate(divide="ignore"):
            for v, table in enumerate(network.tables):
                logs += np.log(table)[tuple(codes[u] for u in (*network.parents[v], v))]
    if len(partial):
        rows = Dataset(network.variables, codes[:, partial])
        expectation = Expectation(rows, network.parents, junction_tree(network))
        logs[partial] = expectation.log_evidence(network.tables)
    return Bins(network).with_densities(logs, codes, numbers)


def batches(data: Dataset) -> Iterator[slice]:
    """The rows, in pieces whose marginals are small enough to hold."""
    step = max(1, _BATCH_CELLS // sum(data.cards))
    return (slice(start, start + step) for start in range(0, data.rows, step))
