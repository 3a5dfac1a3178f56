"""The E step with continuous variables, whose moments stand where a discrete one has counts.

The rows are standard scores, with the discrete variables first.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bncli.graph.dag import Dag
from bncli.graph.junction_tree import JunctionTree, tree_from_order
from bncli.learning.fit import Tables
from bncli.learning.fit.counts import log_likelihood
from bncli.learning.fit.expectation import Completion, Graph
from bncli.model.blocks import Block, tree_parents
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.network import Network, check_structure
from bncli.scoring.moments import configurations_of, moments_among, moments_of

if TYPE_CHECKING:
    from bncli.inference.propagator import Propagator
    from bncli.learning.continuous.mixture import HybridMixture

_DRAWS, _MOST_DRAWS = 4, 20_000  # completions of a row with blanks, unless that makes more


class HybridEStep:
    """Complete rows are summed once or, under a hidden variable, by its own kernel. Rows with
    blanks go through the junction tree."""

    def __init__(self, data: Dataset, graph: Graph) -> None:
        self.data, self.graph = data, graph
        self.variables, self.parents = graph.with_hidden(data.variables)
        check_structure(self.variables, self.parents)
        self._blank = data.codes.min(0) == MISSING
        self._whole = data.take_rows(~self._blank) if self._blank.any() else data
        self._partial = self._with_states(data.take_rows(self._blank), MISSING)

    def __call__(self, tables: Tables) -> tuple[list[np.ndarray], float]:
        """Expected counts and moments, and the log-likelihood."""
        if self.graph.states == 1:
            statistics, ll = self._known, self._known_ll(tables)
        else:
            counts, moments, ll = self._mixture.expected(tables)
            statistics = [*counts[:-1], *[counts[-1]] * (len(self.data.numbers) + 1)]
            statistics = self._with_moments(statistics, moments, self._mixture.blocks)
        if not self._partial.rows:
            return statistics, ll
        more = (propagator := self._propagator(tables)).expected(self._partial)
        further = self._with_moments(more.counts, more.moments, propagator.network.blocks)
        return [a + b for a, b in zip(statistics, further, strict=True)], ll + more.ll

    def log_likelihood(self, tables: Tables) -> float:
        if self.graph.states > 1:
            return float(self.data.row_weights() @ self.log_likelihoods(tables))
        return self._known_ll(tables) + self._partial.row_weights() @ self._partial_logs(tables)

    def log_likelihoods(self, tables: Tables) -> np.ndarray:
        """Of each row, under a hidden variable."""
        logs = np.empty(self.data.rows)
        logs[~self._blank] = self._mixture.log_likelihoods(tables)
        logs[self._blank] = self._partial_logs(tables)
        return logs

    def statistics_of(self, completion: Completion) -> list[np.ndarray]:
        if completion.data is self._whole and self.graph.states == 1:
            return self._known
        return statistics_of(self._with_states(*completion), self.parents)

    def complete(self, tables: Tables, seed: int) -> Completion:
        """Blanks and hidden states drawn from the posterior. A row's copies share its weight."""
        whole, partial, rng = self._whole, self._partial, np.random.default_rng(seed)
        hidden = np.zeros(whole.rows, np.int64)
        if self.graph.states > 1:
            hidden = self._mixture.draw(tables, rng.random(whole.rows))
        if not partial.rows:
            return Completion(whole, hidden)
        times = int(np.clip(_MOST_DRAWS // partial.rows, 1, _DRAWS))
        copies = partial.take_rows(np.arange(partial.rows).repeat(times))
        drawn = self._propagator(tables).draw(copies.codes, copies.numbers, seed)
        observed = len(whole.cards)
        data = Dataset(
            whole.variables,
            np.c_[whole.codes, drawn.codes[:observed]],
            np.r_[whole.row_weights(), copies.row_weights() / times],
            {v: np.r_[column, drawn.numbers[v]] for v, column in whole.numbers.items()},
        )
        return Completion(data, np.r_[hidden, drawn.codes[observed:].sum(0)])

    def _with_states(self, data: Dataset, hidden: np.ndarray | int) -> Dataset:
        if self.graph.states == 1:
            return data
        codes = np.vstack([data.codes, np.full(data.rows, hidden, CODE)])
        return replace(data, variables=self.variables, codes=codes)

    @cached_property
    def _known(self) -> list[np.ndarray]:
        return statistics_of(self._whole, self.parents)

    def _known_ll(self, tables: Tables) -> float:
        first = len(self.data.cards) - len(self.data.numbers)
        discrete = log_likelihood(self._known[:first], tables[:first]) if first else 0.0
        return discrete + sum(map(_gaussian_ll, self._known[first:], tables[first:]))

    @cached_property
    def _mixture(self) -> "HybridMixture":
        from bncli.learning.continuous.mixture import HybridMixture  # compiled only if needed

        return HybridMixture(self._whole, self.graph.parents, self.graph.states)

    @cached_property
    def _tree(self) -> JunctionTree:
        from bncli.graph.atoms import search_tree

        parents, cards = tree_parents(self.variables, self.parents), self._partial.cards
        if self.graph.order is None:
            return search_tree(parents, cards)
        hidden = range(len(self.graph.order), len(cards))
        return tree_from_order(parents, cards, (*self.graph.order, *hidden))

    def _propagator(self, tables: Tables) -> "Propagator":
        from bncli.inference.propagator import Propagator  # complete rows need none

        network = Network(self.variables, self.parents, tuple(tables))
        return Propagator(network, self._tree, cases=self._partial.codes)

    def _partial_logs(self, tables: Tables) -> np.ndarray:
        if not self._partial.rows:
            return np.zeros(0)
        return self._propagator(tables).log_evidence(self._partial.codes, self._partial.numbers)

    def _with_moments(
        self, counts: Tables, moments: Sequence[np.ndarray], blocks: Sequence[Block]
    ) -> list[np.ndarray]:
        """Each continuous variable gets its family's part of its block's moments."""
        statistics = list(counts)
        for block, sums in zip(blocks, moments, strict=True):
            axes = sorted({*block.parents, *range(len(self.data.cards), len(self.variables))})
            for v in block.members:
                columns = [block.members.index(u) for u in (*self.parents[v], v) if u not in axes]
                own = [axes.index(u) for u in self.parents[v] if u in axes]
                family = np.moveaxis(moments_among(sums, columns), own, range(len(own)))
                statistics[v] = family.sum(tuple(range(len(own), len(axes))))
        return statistics


def statistics_of(data: Dataset, parents: Dag) -> list[np.ndarray]:
    """Of complete rows."""
    statistics = []
    for v, others in enumerate(parents):
        discrete = [u for u in (*others, v) if u not in data.numbers]
        configurations, count = configurations_of(data.codes, data.cards, discrete)
        if v in data.numbers:
            numbers = np.array([data.numbers[u] for u in (*others, v) if u in data.numbers])
            sums = moments_of(numbers, data.weights, configurations, count)
        else:
            sums = np.bincount(configurations, data.row_weights(), count).astype(float)
        statistics.append(sums.reshape(*(data.cards[u] for u in discrete), *sums.shape[1:]))
    return statistics


def _gaussian_ll(moments: np.ndarray, table: np.ndarray) -> float:
    error = -table
    error[..., -1] = 1.0
    squares = np.einsum("...i,...ij,...j", error, moments, error).clip(0)
    variances = table[..., -1]
    return (
        -float((moments[..., 0, 0] * np.log(2 * np.pi * variances) + squares / variances).sum()) / 2
    )
