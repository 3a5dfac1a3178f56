"""The E step: what rows say of a graph's cells, their blanks and hidden states summed out."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bncli.graph.atoms import search_tree
from bncli.graph.dag import Dag
from bncli.graph.junction_tree import tree_from_order
from bncli.inference.expectation import Expectation
from bncli.learning.fit import Tables
from bncli.learning.fit.cells import CellLayout
from bncli.learning.fit.counts import log_likelihood
from bncli.learning.fit.rows import TrainingRows
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.network import check_structure
from bncli.model.variable import Variable
from bncli.native.rng import Seed
from bncli.scoring.counting import Counter
from bncli.scoring.criteria import family_counts

if TYPE_CHECKING:
    from bncli.learning.fit.mixture import MixtureRows


class Graph(NamedTuple):
    """Arcs among the observed variables, and a hidden variable that is a parent of them all."""

    parents: Dag
    order: tuple[int, ...] | None = None  # of elimination
    states: int = 1  # of the hidden variable; with one there is none
    searched: tuple[int, ...] | None = None  # how many of each variable's parents, if not all

    def with_hidden(self, observed: tuple[Variable, ...]) -> tuple[tuple[Variable, ...], Dag]:
        """The variables and parents of the whole network, in which the hidden one is last."""
        if self.states == 1:
            return observed, self.parents
        name, taken = "hidden", {variable.name for variable in observed}
        while name in taken:
            name += "_"
        hidden = Variable(name, tuple(f"h{k + 1}" for k in range(self.states)))
        return (*observed, hidden), (*((*others, len(observed)) for others in self.parents), ())


class Completion(NamedTuple):
    """Rows whose blanks and hidden states were drawn. A row's copies share its weight."""

    data: Dataset
    hidden: np.ndarray


class EStep:
    """Complete rows are counted once or, under a hidden variable, by its own kernels.

    Rows with blanks go through the junction tree.
    """

    def __init__(self, rows: TrainingRows, graph: Graph) -> None:
        self.rows, self.graph = rows, graph
        self._variables, self._parents = graph.with_hidden(rows.data.variables)
        check_structure(self._variables, self._parents)
        # Without arcs, a row's blanks have no bearing on the cells that it has.
        alone = graph.states == 1 and not any(graph.parents)
        self.counts_are_known = alone or (graph.states == 1 and not rows.partial.rows)
        self._known = family_counts(rows.complete, graph.parents) if graph.states == 1 else []
        if alone:
            self._known = rows.available_counts(graph.parents)

    @cached_property
    def layout(self) -> CellLayout:
        return CellLayout(self.graph.parents, self.rows.data.cards, self.graph.states)

    @cached_property
    def partial(self) -> Expectation:
        graph, rows = self.graph, self.rows.partial
        order = graph.order or search_tree(graph.parents, rows.cards).order
        if graph.states > 1:
            codes = np.vstack([rows.codes, np.full(rows.rows, MISSING, CODE)])
            rows, order = Dataset(self._variables, codes, rows.weights), (*order, len(order))
        return Expectation(rows, self._parents, tree_from_order(self._parents, rows.cards, order))

    @cached_property
    def _mixture(self) -> "MixtureRows":
        return self._mixture_of(self.rows.distinct)

    def _mixture_of(self, data: Dataset) -> "MixtureRows":
        from bncli.learning.fit.mixture import MixtureRows  # plain EM need not compile its kernels

        return MixtureRows(data, self.layout)

    def __call__(self, tables: Tables) -> tuple[Tables, float]:
        """Expected counts, and the log-likelihood."""
        counts: Tables
        if self._known:
            counts, ll = self._known, self._complete_ll(tables)
        else:
            counts, ll = self._mixture.counts(tables)
        if self.counts_are_known or not self.rows.partial.rows:
            return counts, ll
        more, partial_ll = self.partial.counts(tables)
        return [a + b for a, b in zip(counts, more, strict=True)], ll + partial_ll

    def log_likelihood(self, tables: Tables) -> float:
        ll, rows = self._complete_ll(tables), self.rows.partial
        if self.counts_are_known or not rows.rows:
            return ll
        return ll + float(rows.row_weights() @ self.partial.log_evidence(tables))

    def _complete_ll(self, tables: Tables) -> float:
        if self._known:
            return log_likelihood(self._known, tables)
        return self._mixture.log_likelihood(tables)

    def counts_of(self, completion: Completion) -> Tables:
        if self.graph.states == 1:
            return family_counts(Counter(completion.data), self.graph.parents)
        return self._mixture_of(completion.data).counts_given(completion.hidden)

    def complete(self, tables: Tables, rate: float, seed: Seed) -> Completion:
        """Draw from the posterior, `rate` times for each unit of a row's weight."""
        whole, partial = self.rows.complete.data, self.rows.partial
        hidden = np.zeros(whole.rows, np.int64)
        if self.graph.states > 1:
            whole = _copies(whole, np.ceil(whole.row_weights() * min(rate, 1)))
            hidden = self._mixture_of(whole).draw(tables, seed)
        if not partial.rows:
            return Completion(whole, hidden)
        times = np.ceil(partial.row_weights() * rate).astype(np.int64)
        drawn, observed = self.partial.draw(tables, times, seed), len(whole.cards)
        codes = np.concatenate([whole.codes, drawn[:observed]], axis=1)
        weights = np.concatenate([whole.row_weights(), _copies(partial, times).row_weights()])
        states = drawn[observed:].sum(0)  # zeros, if there is no hidden variable
        return Completion(
            Dataset(whole.variables, codes, weights), np.concatenate([hidden, states])
        )


def _copies(data: Dataset, times: np.ndarray) -> Dataset:
    if data.weights is None and (times == 1).all():
        return data
    times = times.astype(np.int64)
    return Dataset(
        data.variables, data.codes.repeat(times, 1), (data.row_weights() / times).repeat(times)
    )
