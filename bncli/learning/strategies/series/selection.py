"""Choosing each variable's parents."""

import math
from collections.abc import Mapping
from functools import cached_property
from operator import itemgetter

import numpy as np

from bncli.inference.surprise.calibration import STRETCHES
from bncli.learning.problem import Problem
from bncli.learning.strategies.series.candidates import Candidates
from bncli.learning.strategies.series.design import JUMPING, Column, Design, kurtosis
from bncli.learning.strategies.series.regression import (
    Choice,
    Regression,
    configurations,
    family_of,
)
from bncli.model.dataset import Dataset
from bncli.model.series import Lagged
from bncli.scoring.counting import Counter
from bncli.scoring.criteria import Criterion
from bncli.scoring.gaussian import select_parents, toggled_scores
from bncli.scoring.moments import moments_of
from bncli.scoring.scorer import Scorer

_MOST_COLUMNS = 12
_MOST_STATES = 1_000  # of a number's label parents together
_RUNNERS_UP = 8  # columns that were not chosen without labels, but may be with them
_LABELS_TRIED = 2
# Nats a row. A slope that chance gave the level of a counter errs more and more in later rows.
_TREND_MARGIN = 0.05


class Selector:
    """Stepwise by BIC, on all the stretches of a design, or `without` one."""

    def __init__(
        self, problem: Problem, design: Design, floors: Mapping[int, float], without: int | None
    ) -> None:
        self._problem, self._design, self._floors = problem, design, floors
        self.without, self._weights = without, design.weights * (design.stretches != without)
        self._chosen: dict[tuple[int, float], list[Choice]] = {}
        self._candidates = Candidates(problem, design)
        self._moments = moments_of(design.numbers, self._weights)

    def choices(self, lags: int, penalty: float = 1.0) -> list[Choice]:
        """`penalty` multiplies the cost of a coefficient or a cell."""
        if (lags, penalty) not in self._chosen:
            self._chosen[lags, penalty] = self._choose(lags, penalty)
        return self._chosen[lags, penalty]

    def _choose(self, lags: int, penalty: float) -> list[Choice]:
        total = float(self._weights.sum())
        # Of many candidates some look good by chance, so their number counts too (extended BIC).
        cost = math.log(max(total, 2.0) * len(self._design.variables) * (lags + 1)) / 2
        rule = Criterion(total, cell_cost=penalty * cost)
        return [
            self._number(v, lags, rule) if each.continuous else self._label(v, lags, rule)
            for v, each in enumerate(self._design.variables)
        ]

    def regression(self, choice: Choice) -> Regression:
        floor = self._floors.get(choice.child.variable, 0.0)
        return Regression(self._design, choice, floor, self._problem.options.pseudo_count)

    @cached_property
    def _counter(self) -> Counter:
        return self._counter_of(self._weights)

    def _counter_of(self, weights: np.ndarray) -> Counter:
        design = self._design
        variables = tuple(design.variables[u] for u, _ in design.labels)
        data = Dataset(variables, np.array(list(design.codes.values())), weights)
        data = data.take_rows(weights > 0)
        return Counter(
            Dataset(variables, data.codes) if (weights[weights > 0] == 1).all() else data
        )

    def _label(self, v: int, lags: int, rule: Criterion) -> Choice:
        places = {label: place for place, label in enumerate(self._design.labels)}
        labels, child = self._candidates.required_labels(v), places[Lagged(v, 0)]
        weights = self._weights * self._design.known([Lagged(v, 0)])
        if not weights.any():
            return Choice(Column(v, 0), labels)
        whole = np.array_equal(weights, self._weights)
        scorer = Scorer(self._counter if whole else self._counter_of(weights), rule)
        cells = self._problem.constraints.max_family_size // self._problem.data.cards[v]
        while len(labels) < self._candidates.most_parents:
            parents = [places[u] for u in labels]
            further = self._candidates.further_labels(v, labels, lags, cells)
            if not further:
                break
            scores = scorer.extensions(child, parents, np.array([places[u] for u in further]))
            if scores.max() <= scorer.family(child, parents):
                break
            labels = (*labels, further[scores.argmax()])
        return Choice(Column(v, 0), labels)

    def _number(self, v: int, lags: int, rule: Criterion) -> Choice:
        """What drifts enters by its changes, unless its levels do better on every stretch."""
        design = self._design
        levels = self._on_columns(Column(v, 0), lags, rule, set())
        if lags and v in design.sparse:
            return self._sparse_number(levels)
        involved = {v, *(u for u, _ in family_of(design, levels))}
        if not (lags and design.drifting & involved):
            return levels
        changes = self._on_columns(Column(v, 0, v in design.drifting), lags, rule, design.drifting)
        if len(family_of(design, changes)) > self._candidates.most_parents:
            return levels
        return levels if self._is_better(levels, changes) else changes

    def _sparse_number(self, others: Choice) -> Choice:
        """The other variables or its own last reading, whichever foretells it better. The rows
        between its readings do not show how the two would act together."""
        design, v = self._design, others.child.variable
        if self._problem.constraints.required[v] or not self._candidates.most_parents:
            return others
        own = Choice(Column(v, 0), (), (design.columns.index(Column(v, 1)),))
        if v in design.drifting and not self._is_better(own, Choice(Column(v, 0, True))):
            own = Choice(Column(v, 0, True))
        return own if sum(self._losses(own)) < sum(self._losses(others)) else others

    def _is_better(self, levels: Choice, changes: Choice) -> bool:
        involved = {levels.child.variable, *(u for u, _ in family_of(self._design, levels))}
        margin = _TREND_MARGIN * bool(involved & self._design.trending)
        return bool((self._losses(levels) + margin < self._losses(changes)).all())

    def _losses(self, choice: Choice) -> np.ndarray:
        regression = self.regression(choice)
        return np.array([regression.loss(k) for k in range(STRETCHES) if k != self.without])

    def _on_columns(self, child: Column, lags: int, rule: Criterion, drifting: set[int]) -> Choice:
        design, v = self._design, child.variable
        target, floor = design.columns.index(child), self._floors[v]
        candidates = [
            c
            for c, column in enumerate(design.columns)
            if column.change == (column.variable in drifting)
            and self._candidates.allows(v, column, lags)
        ]
        wanted = self._problem.constraints.required[v]
        required = [
            c
            for c in candidates
            if design.columns[c].variable in wanted and not design.columns[c].lag
        ]
        read = design.known([Lagged(v, 0)])
        blank, weights = np.flatnonzero(~read), self._weights * read
        moments = self._moments
        if len(blank):
            moments = moments - moments_of(design.numbers[:, blank], self._weights[blank])
        labels = self._candidates.required_labels(v)
        most = min(self._candidates.most_parents - len(labels), _MOST_COLUMNS)
        columns, score = select_parents(moments, target, candidates, floor, rule, required, most)
        # Where a few jumps make up the errors, whatever jumped along by chance would pass.
        errors = _errors(design, Choice(child, (), tuple(columns)), weights)
        if weights.any() and (tails := kurtosis(errors, weights, floor)) > JUMPING:
            rule = rule._replace(cell_cost=rule.cell_cost * tails / 3)
            columns, score = select_parents(
                moments, target, candidates, floor, rule, required, most
            )
        choice = Choice(child, labels, tuple(sorted(columns)))
        if not design.labels:
            return choice
        gains = toggled_scores(moments, target, columns, floor, rule)[1][candidates]
        runners_up = [candidates[c] for c in np.argsort(-gains)[:_RUNNERS_UP]]
        shortlist = sorted({*columns, *runners_up})
        numbers = design.numbers[[*shortlist, target]]

        def given(labels: tuple[Lagged, ...]) -> tuple[float, Choice]:
            split = moments_of(numbers, weights, *configurations(design, labels))
            own, kept = len(shortlist), [shortlist.index(c) for c in required]
            most = min(self._candidates.most_parents - len(labels), _MOST_COLUMNS)
            found, score = select_parents(split, own, range(own), floor, rule, kept, most)
            return score, Choice(child, labels, tuple(shortlist[c] for c in sorted(found)))

        if labels:
            score, choice = given(labels)
        while further := self._promising_labels(choice, weights, lags):
            found = max((given((*choice.labels, label)) for label in further), key=itemgetter(0))
            if found[0] <= score:
                break
            score, choice = found
        return choice

    def _promising_labels(self, choice: Choice, weights: np.ndarray, lags: int) -> list[Lagged]:
        """The few whose states tell the errors apart best, by their means or their variances."""
        v, room = choice.child.variable, self._candidates.most_parents - len(choice.labels)
        if room <= len(set(self._problem.constraints.required[v]) & set(self._design.continuous)):
            return []
        cells = min(self._problem.constraints.max_family_size // (_MOST_COLUMNS + 2), _MOST_STATES)
        further = self._candidates.further_labels(v, choice.labels, lags, cells)
        if len(further) <= _LABELS_TRIED:
            return further
        errors = _errors(self._design, choice, weights)
        powers = weights, weights * errors, weights * errors**2

        def spread(label: Lagged) -> float:
            rows, sums, squares = (np.bincount(self._design.codes[label], x) for x in powers)
            within = squares - sums**2 / rows.clip(1e-300)
            lent = squares.sum() / max(rows.sum(), 1.0) + self._floors[v]  # by one more row
            return float(rows @ np.log((within.clip(0) + lent) / (rows + 1)))

        return sorted(further, key=spread)[:_LABELS_TRIED]


def _errors(design: Design, choice: Choice, weights: np.ndarray) -> np.ndarray:
    """Of least squares, with an intercept for each state of the labels."""
    places, count = configurations(design, choice.labels)
    numbers = design.numbers[[*choice.columns, design.columns.index(choice.child)]]
    rows = np.bincount(places, weights, count).clip(1e-300)
    numbers -= np.array([np.bincount(places, weights * x, count) / rows for x in numbers])[
        :, places
    ]
    squares = (numbers * weights) @ numbers.T
    return numbers[-1] - np.linalg.lstsq(squares[:-1, :-1], squares[:-1, -1])[0] @ numbers[:-1]
