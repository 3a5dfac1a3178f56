"""The scores of continuous variables' families, on complete rows of standard scores."""

from functools import lru_cache

import numpy as np

from bncli.graph.dag import weight
from bncli.learning.constraints import Constraints
from bncli.learning.continuous.additive import MOST_EFFECTS, without_effects
from bncli.learning.continuous.scales import floor_of
from bncli.model.dataset import Dataset
from bncli.scoring.criteria import Criterion
from bncli.scoring.gaussian import toggled_scores
from bncli.scoring.moments import configurations_of, moments_of

_MOST_MOMENTS = 1 << 24  # for one set of discrete parents
_KEPT_MOMENTS, _KEPT_FAMILIES = 8, 10_000


class Families:
    """The discrete variables of `data` come first. `hidden` is a state for each row, of a variable
    that is a parent of all. With `additive`, a family is scored by the better of two models: a
    regression for each configuration, or one to which the discrete parents add an effect each.
    `arc_cost` is charged for each parent, beside what the rule charges."""

    def __init__(
        self,
        data: Dataset,
        constraints: Constraints,
        rule: Criterion,
        hidden: np.ndarray | None = None,
        additive: bool = False,
        arc_cost: float = 0.0,
    ) -> None:
        self._additive, self._arc_cost = additive, arc_cost
        self.data, self.constraints, self.rule = data, constraints, rule
        self.first = len(data.cards) - len(data.numbers)  # of the continuous variables
        self._numbers = np.array([data.numbers[v] for v in range(self.first, len(data.cards))])
        self._hidden, self._states = hidden, 1 if hidden is None else int(hidden.max()) + 1
        self._moments = lru_cache(_KEPT_MOMENTS)(self._moments_given)
        self.gains = lru_cache(_KEPT_FAMILIES)(self._gains)

    def _gains(self, child: int, parents: tuple[int, ...]) -> tuple[float, np.ndarray]:
        """The family's score, and what toggling each parent gains, or -inf if that is ruled out."""
        first, limits = self.first, self.constraints
        discrete = tuple(u for u in parents if u < first)
        columns = [u - first for u in parents if u >= first]
        floor = floor_of(self.data.variables[child].measurement)
        scores = np.full(len(limits.cards), -np.inf)
        score, scores[first:] = self._scores(self._moments(discrete), child - first, columns, floor)
        free = self._may_toggle(child, parents, weight(discrete, self.data.cards), len(columns))
        if free[:first].any():
            own, count = self._numbers[[*columns, child - first]], len(columns)
            for u in np.flatnonzero(free[:first]).tolist():
                moments = self._moments_given(tuple(sorted({*discrete} ^ {u})), own)
                scores[u] = self._scores(moments, count, list(range(count)), floor)[0]
        if score == -np.inf:  # required parents have used up the rows
            return 0.0, np.full(len(scores), -np.inf)
        gains = np.where(free, scores - score - self._arc_cost, -np.inf)
        gains[list(parents)] += 2 * self._arc_cost
        return score - self._arc_cost * len(parents), gains

    def _may_toggle(
        self, child: int, parents: tuple[int, ...], configurations: int, slopes: int
    ) -> np.ndarray:
        limits, grown = self.constraints, configurations * self.constraints.cards
        free = limits.allowed[child] & (len(parents) < limits.max_parents)
        free &= grown * (slopes + 2 + (limits.cards == 1)) <= limits.max_family_size
        moments = grown * self._states * (len(self._numbers) + 1) ** 2
        free &= (moments <= _MOST_MOMENTS) | (limits.cards == 1)
        free[list(parents)], free[list(limits.required[child])] = True, False
        return free

    def _scores(
        self, moments: np.ndarray, child: int, parents: list[int], floor: float
    ) -> tuple[float, np.ndarray]:
        flat = moments.reshape(-1, *moments.shape[-2:])
        score, toggled = toggled_scores(flat, child, parents, floor, self.rule)
        if not self._additive or not 0 < sum(moments.shape[:-3]) <= MOST_EFFECTS:
            return score, toggled
        left, effects = without_effects(moments)
        if 2 * effects > self.data.total_weight:
            return score, toggled
        simpler, others = toggled_scores(left, child, parents, floor, self.rule)
        cost = effects * self.rule.cell_cost
        return max(score, simpler - cost), np.maximum(toggled, others - cost)

    def _moments_given(
        self, discrete: tuple[int, ...], numbers: np.ndarray | None = None
    ) -> np.ndarray:
        """With an axis for each of these parents, and one for the hidden states."""
        data, numbers = self.data, self._numbers if numbers is None else numbers
        configurations, count = configurations_of(data.codes, data.cards, discrete)
        if self._hidden is not None:
            configurations = configurations * self._states + self._hidden
        moments = moments_of(numbers, data.weights, configurations, count * self._states)
        return moments.reshape(*(data.cards[u] for u in discrete), -1, *moments.shape[1:])
