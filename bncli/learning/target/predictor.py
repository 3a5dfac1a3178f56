"""One fit to one set of rows: a graph, and several accounts of the target's logits on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from bncli.graph.dag import weight
from bncli.inference.expectation import Expectation
from bncli.learning.constraints import Constraints
from bncli.learning.target.candidates import (
    Candidate,
    by_relevance,
    dependences,
    pairs_among,
    promising,
)
from bncli.learning.target.generative import generative_tables
from bncli.learning.target.graph import PerfectGraph, ordering
from bncli.learning.target.joint import Factors
from bncli.learning.target.logistic import Logistic
from bncli.learning.target.selection import by_value, select_forward
from bncli.learning.target.terms import Term
from bncli.model.dataset import MISSING, Dataset

COMPONENTS = ("main_effects", "interactions", "selected_effects", "generative")

_MOST_DRAWS, _MOST_DRAWN_ROWS = 8, 40_000  # completions of one row with blanks, and of them all
_LEAST_EFFECT = 1e-3  # keeps inputs without any in the order of their dependence
_CELLS_PER_ROW = 2  # beyond a tree, a family of more cells than this would mostly be empty


class Predictor:
    """Usable at any moment: if `fit` is stopped, it holds what was found until then."""

    def __init__(self, data: Dataset, target: int, constraints: Constraints, seed: int) -> None:
        self._data, self._target, self._constraints, self._seed = data, target, constraints, seed
        self._labelled = data.take_rows(data.codes[target] != MISSING)
        self.logistic = Logistic(self._labelled, target)
        self._selected = Logistic(self._labelled, target)  # wins where few inputs matter
        self.graph = self._new_graph({})
        self._generative: list[np.ndarray] = []
        self._dependences: dict[Term, float] = {}
        self.has_all_inputs = False

    def fit(self, checkpoint: Callable[[], None]) -> None:
        """Spend the budget on inputs, then on their interactions, then on their dependence."""
        inputs = self._choose_inputs(checkpoint)
        self.logistic.fit(checkpoint)
        cards = self._data.cards
        most_cells = (self._constraints.max_size or 0) // cards[self._target]
        pairs = pairs_among(inputs, cards, most_cells)
        self._dependences = dependences(self._labelled, self._target, pairs, checkpoint)
        self._choose_pairs(inputs, promising(self.logistic, pairs, checkpoint))
        for tables in generative_tables(self._data, self.graph):
            self._generative = tables
            checkpoint()
        if not self._labelled.complete:
            self.logistic.data = self._selected.data = self.completed(self._labelled)[0]
        self.logistic.fit(checkpoint)
        select_forward(self._selected, inputs, checkpoint)

    def forget_target(self) -> None:
        """Keep only the dependence among the inputs, which the target is then independent of."""
        self.logistic.effects.clear()
        self._selected.effects.clear()
        self.graph = self._new_graph(self._dependences)
        self._join_dependent()
        *_, self._generative = generative_tables(self._data, self.graph)

    def generative(self) -> list[np.ndarray]:
        """The tables that fit the rows as a whole."""
        if not self._generative:  # `fit` was stopped early
            self._generative = next(generative_tables(self._data, self.graph))
        return self._generative

    def components(self) -> list[Factors]:
        """What each of `COMPONENTS` adds to the log prior of the target."""
        target, less_prior = self._target, [((self._target,), -self.logistic.log_prior)]
        families = [self.graph.family(v) for v in range(len(self._data.cards))]
        tables = zip(families, self.generative(), strict=True)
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
        inputs = [v for v in by_relevance(self._labelled, self._target) if joinable[v]]
        if all(trial.join(self._target, v) for v in inputs):
            self.graph, self.has_all_inputs = trial, True
            for v in inputs:
                self.logistic.add((v,))
            return inputs
        select_forward(self.logistic, inputs, checkpoint, partial(self.graph.join, self._target))
        return [term[0] for term in self.logistic.effects]

    def _choose_pairs(self, inputs: list[int], interactions: list[Candidate]) -> None:
        """The graph is built anew, in an order that suits the pairs."""
        interactions = by_value(interactions, self._data.cards)
        above = max(self._dependences.values(), default=0.0)
        graph = self._new_graph(
            self._dependences | {found.term: above + found.evidence for found in interactions}
        )
        if not all(graph.join(self._target, v) for v in inputs):
            graph = self.graph  # under constraints, the new order may cost more
        kept = [found for found in interactions if graph.join(*found.term)]
        self.graph = graph
        for found in kept:
            self.logistic.add(found.term, found.variance)
        self._join_dependent()

    def _join_dependent(self) -> None:
        """First a tree, and then whatever pairs there are rows enough to fit.

        Inputs with large effects come first: when one is missing, the others must stand in for it.
        """
        sizes = self.logistic.effect_sizes() + _LEAST_EFFECT
        values = {
            pair: gain * sizes[list(pair)].sum() / weight(pair, self._data.cards)
            for pair, gain in self._dependences.items()
        }
        pairs = sorted(values, key=values.__getitem__, reverse=True)
        for pair in pairs:
            if self.graph.parents[self.graph.last(pair)] <= {self._target}:
                self.graph.join(*pair)
        for pair in pairs:
            self.graph.join(*pair, most_cells=self._data.total_weight * _CELLS_PER_ROW)
