"""The graph of a regression: the target's parents, and then the inputs' dependence."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from bncli.graph.dag import topological_order
from bncli.learning.continuous.scales import Scales
from bncli.learning.problem import Problem
from bncli.learning.strategies.target.evidence import counts_of, dependence
from bncli.learning.strategies.target.holdout import labelled, sample_of
from bncli.learning.strategies.target.number.shapes import Shape
from bncli.model.dataset import MISSING
from bncli.scoring.criteria import criterion
from bncli.scoring.gaussian import select_parents, toggled_scores
from bncli.scoring.moments import moments_of

_MOST_ROWS = 50_000
_MOST_STATES = 200  # of a discrete input that can have arcs
_MOST_PARTNERS = 50  # earlier discrete inputs, among which each seeks a parent


class Selection:
    """Chooses arcs by BIC. A discrete input enters as its states' indicators, a blank as a mean."""

    def __init__(self, problem: Problem, target: int) -> None:
        self._data = data = sample_of(
            labelled(problem.data, target), _MOST_ROWS, problem.options.seed
        )
        self._target, self._limits, self._deadline = target, problem.constraints, problem.deadline
        scales = Scales(data)
        self._floors, self._rule = scales.floors, criterion("bic", data.total_weight)
        blocks = {v: [np.nan_to_num(scales.numbers(data, v))] for v in scales.floors}
        for v, codes in enumerate(data.codes):
            if 1 < data.cards[v] <= _MOST_STATES:
                shares = (counts := counts_of(data, [v])) / max(counts.sum(), 1e-12)
                states = range(1, data.cards[v])
                blocks[v] = [((codes == s) - shares[s]) * (codes != MISSING) for s in states]
        ends = zip(blocks.items(), accumulate(map(len, blocks.values())), strict=True)
        self._columns = {v: list(range(end - len(block), end)) for (v, block), end in ends}
        self._moments = moments_of(np.vstack(list(blocks.values())), data.weights)

    def shape(self) -> Shape:
        shape, target = self.target_alone()[0], self._target
        order = topological_order(shape.with_parents(target, self._before_target()).arcs)
        for place, v in enumerate(order):
            if v != target and self._deadline.allows():
                alike = [u for u in order[:place] if (u in self._floors) == (v in self._floors)]
                grow = self._regressed if v in self._floors else self._partnered
                shape = grow(shape, v, alike)
        return shape

    def target_alone(self) -> tuple[Shape, float]:
        """The graph with only the target's parents added, and their score for each row."""
        start = Shape(self._data.variables, self._limits.required)
        shape = self._regressed(start, self._target, self._before_target())
        score = self._score(self._target, set(shape.arcs[self._target]))
        return shape, score / self._data.total_weight

    def _before_target(self) -> list[int]:
        """All but those that required arcs put after it."""
        found = {self._target}
        for v in topological_order(self._limits.required):
            found |= {v} if found.intersection(self._limits.required[v]) else set()
        return [v for v in range(len(self._data.cards)) if v not in found]

    def _regressed(self, shape: Shape, v: int, earlier: Sequence[int]) -> Shape:
        """Stepwise regression. Then the least useful parents go, until the rest pay and fit."""
        required = set(shape.arcs[v])
        allowed = [u for u in earlier if u in self._columns and self._limits.allowed[v, u]]
        (child,), floor = self._columns[v], self._floors[v]
        most = int(self._data.total_weight // 2)
        candidates, fixed = self._columns_of(allowed), self._columns_of(sorted(required))
        chosen, _ = select_parents(self._moments, child, candidates, floor, self._rule, fixed, most)
        parents = required | {u for u in allowed if set(self._columns[u]) & set(chosen)}
        while parents > required:
            used = self._columns_of(sorted(parents))
            score, without = toggled_scores(self._moments, child, used, floor, self._rule)
            rest = {
                u: without[self._columns[u][0]]
                if len(self._columns[u]) == 1
                else self._score(v, parents - {u})
                for u in sorted(parents - required)
            }
            weakest, grown = max(rest, key=rest.__getitem__), shape.with_parents(v, sorted(parents))
            if rest[weakest] < score and grown.fits(self._limits):
                return grown
            parents.remove(weakest)
        return shape

    def _score(self, v: int, parents: set[int]) -> float:
        used, (child,) = self._columns_of(sorted(parents)), self._columns[v]
        return toggled_scores(self._moments, child, used, self._floors[v], self._rule)[0]

    def _columns_of(self, variables: Sequence[int]) -> list[int]:
        return [column for v in variables for column in self._columns.get(v, ())]

    def _partnered(self, shape: Shape, v: int, earlier: Sequence[int]) -> Shape:
        """With the discrete input that tells most about this one."""
        allowed = [u for u in earlier[-_MOST_PARTNERS:] if self._limits.allowed[v, u]]
        small = [u for u in allowed if u in self._columns and v in self._columns]
        gains = {u: dependence(counts_of(self._data, (u, v))) for u in small}
        if max(gains.values(), default=0) <= 0:
            return shape
        grown = shape.with_parents(v, sorted({*shape.arcs[v], max(gains, key=gains.__getitem__)}))
        return grown if grown.fits(self._limits) else shape
