"""One fit to one set of rows: a graph, and several accounts of the target's logits on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from bncli.graph.dag import weight
from bncli.inference.expectation import Expectation
from bncli.learning.constraints import Constraints
from bncli.learning.deadline import Deadline
from bncli.learning.strategies.target.cliques import Factors
from bncli.learning.strategies.target.evidence import (
    Candidate,
    by_relevance,
    counts_of,
    dependence,
    dependences,
    pairs_among,
    promising,
)
from bncli.learning.strategies.target.generative import generative_tables
from bncli.learning.strategies.target.graph import PerfectGraph, ordering
from bncli.learning.strategies.target.holdout import labelled
from bncli.learning.strategies.target.logistic import Logistic
from bncli.learning.strategies.target.selection import by_value, select_forward
from bncli.learning.strategies.target.terms import Term
from bncli.model.dataset import MISSING, Dataset

COMPONENTS = ("main_effects", "interactions", "selected_effects", "generative")

_MOST_DRAWS, _MOST_DRAWN_ROWS = 8, 40_000  # completions of one row with blanks, and of them all
_LEAST_EFFECT = 1e-3  # keeps inputs without any in the order of their dependence
_NEAR_COPY = 0.2  # nats for each row, that two inputs share given the target
_COSTLY = 10**6  # logits, of all rows together
_CELLS_PER_ROW = 2  # beyond a tree, a family of more cells than this would mostly be empty


class Predictor:
    """Usable at any moment: if `fit` is stopped, it holds what was found until then."""

    def __init__(self, data: Dataset, target: int, constraints: Constraints, seed: int) -> None:
        self.data, self._target, self._constraints, self._seed = data, target, constraints, seed
        self.labelled = labelled(data, target)
        self.logistic = Logistic(self.labelled, target)
        self._selected = Logistic(self.labelled, target)  # wins where few inputs matter
        self.graph = self._new_graph({})
        self._generative: list[np.ndarray] = []
        self._dependences: dict[Term, float] = {}
        self.has_all_inputs = False

    def fit(self, checkpoint: Callable[[], None]) -> None:
        """Spend the budget on inputs, then on their interactions, then on their dependence."""
        inputs = self._choose_inputs(checkpoint)
        self.logistic.fit(checkpoint)
        pairs = self._pairs(inputs)
        self._dependences = dependences(self.labelled, self._target, pairs, checkpoint)
        self._choose_pairs(inputs, promising(self.logistic, pairs, checkpoint))
        for tables in generative_tables(self.data, self.graph):
            self._generative = tables
            checkpoint()
        if not self.labelled.complete:
            self.logistic.data = self._selected.data = self.completed(self.labelled)[0]
        self.logistic.fit(checkpoint)
        select_forward(self._selected, inputs, checkpoint)

    def forget_target(self, deadline: Deadline) -> None:
        """Keep only the dependence among the inputs, which the target is then independent of."""
        self.logistic.effects.clear()
        self._selected.effects.clear()
        self.graph = self._new_graph(self._dependences)
        self._join_dependent()
        for tables in generative_tables(self.data, self.graph):
            self._generative = tables
            if not deadline.allows():
                break

    def generative(self) -> list[np.ndarray]:
        """The tables that fit the rows as a whole."""
        if not self._generative:  # `fit` was stopped early
            self._generative = next(generative_tables(self.data, self.graph))
        return self._generative

    def components(self) -> list[Factors]:
        """What each of `COMPONENTS` adds to the log prior of the target."""
        target, less_prior = self._target, [((self._target,), -self.logistic.log_prior)]
        tables = zip(self.graph.families(), self.generative(), strict=True)
        return [
            less_prior + self.logistic.factors(0, 1),
            self.logistic.factors(2),
            less_prior + self._selected.factors(0, 1) if self._selected.effects else [],
            less_prior + [(family, np.log(table)) for family, table in tables if target in family],
        ]

    def completed(self, data: Dataset) -> tuple[Dataset, np.ndarray]:
        """Rows with their blanks drawn from the generative tables, and the row that each was.

        A row with blanks is drawn several times, and shares its weight among the draws.
        """
        holed = (np.delete(data.codes, self._target, 0) == MISSING).any(0)
        draws = min(max(_MOST_DRAWN_ROWS // max(holed.sum(), 1), 1), _MOST_DRAWS)
        times = np.where(holed, draws, 1)
        codes = data.codes.repeat(times, 1)
        if holed.any():
            rows = Expectation(data.take_rows(holed), self.graph.dag(), self.graph.tree())
            drawn = rows.draw(self.generative(), times[holed], self._seed)
            codes[:, holed.repeat(times)] = drawn
        weights = (data.row_weights() / times).repeat(times)
        return replace(data, codes=codes, weights=weights), np.arange(data.rows).repeat(times)

    def _new_graph(self, strengths: dict[Term, float]) -> PerfectGraph:
        order = ordering(self._constraints, self._target, strengths)
        return PerfectGraph(self._constraints, order, self._target)

    def _choose_inputs(self, checkpoint: Callable[[], None]) -> list[int]:
        """All of them if they fit. Otherwise a few at a time, for what the others left unsaid."""
        allowed, trial = self._constraints.allowed, self._new_graph({})
        joinable = allowed[self._target] | allowed[:, self._target]
        wanted = [v for v in by_relevance(self.labelled, self._target) if joinable[v]]
        inputs = [v for v in wanted if trial.can_join(self._target, v)]
        all_fit = all(trial.join(self._target, v) for v in inputs)
        self.has_all_inputs = all_fit and inputs == wanted
        if not all_fit:
            select_forward(
                self.logistic, inputs, checkpoint, partial(self.graph.join, self._target)
            )
        elif self._worth_a_fit(inputs, checkpoint):
            self.graph = trial
            for v in inputs:
                self.logistic.add((v,))
        return [term[0] for term in self.logistic.effects]

    def _worth_a_fit(self, inputs: list[int], checkpoint: Callable[[], None]) -> bool:
        """A costly fit needs some sign: of all inputs together, or of one or two."""
        if self.labelled.rows * self.logistic.width < _COSTLY:
            return True
        tables = [counts_of(self.labelled, (self._target, v)) for v in inputs]
        terms = [*((v,) for v in inputs), *self._pairs(inputs)]
        return dependence(*tables) > 0 or bool(promising(self.logistic, terms, checkpoint))

    def _pairs(self, inputs: list[int]) -> list[Term]:
        cards, budget = self.data.cards, self._constraints.max_size or 0
        return pairs_among(inputs, cards, budget // cards[self._target])

    def _choose_pairs(self, inputs: list[int], interactions: list[Candidate]) -> None:
        """The graph is built anew, in an order that suits the pairs.

        Near copies come first: unless they are joined, their common effect would count twice.
        """
        interactions = by_value(interactions, self.data.cards)
        least = _NEAR_COPY * self.labelled.total_weight
        copies = {pair: gain for pair, gain in self._dependences.items() if gain > least}
        strengths = dict(self._dependences)
        for tier in {found.term: found.evidence for found in interactions}, copies:
            above = max(strengths.values(), default=0.0)
            strengths |= {pair: above + strength for pair, strength in tier.items()}
        graph = self._new_graph(strengths)
        if not all(graph.join(self._target, v) for v in inputs):
            graph = self.graph  # under constraints, the new order may cost more
        self._join_tree(graph, sorted(copies, key=copies.__getitem__, reverse=True))
        kept = [found for found in interactions if graph.join(*found.term)]
        self.graph = graph
        for found in kept:
            self.logistic.add(found.term, found.variance)
        self._join_dependent()

    def _join_tree(self, graph: PerfectGraph, pairs: list[Term]) -> None:
        for pair in pairs:
            if graph.parents[graph.last(pair)] <= {self._target}:
                graph.join(*pair)

    def _join_dependent(self) -> None:
        """First a tree, and then whatever pairs there are rows enough to fit.

        Inputs with large effects come first: when one is missing, the others must stand in for it.
        """
        sizes = self.logistic.effect_sizes() + _LEAST_EFFECT
        values = {
            pair: gain * sizes[list(pair)].sum() / weight(pair, self.data.cards)
            for pair, gain in self._dependences.items()
        }
        pairs = sorted(values, key=values.__getitem__, reverse=True)
        self._join_tree(self.graph, pairs)
        for pair in pairs:
            self.graph.join(*pair, most_cells=self.data.total_weight * _CELLS_PER_ROW)
