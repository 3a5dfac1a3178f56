"""Fitting a mixture of experts by Adam, on rows whose inputs are partly hidden."""

import math

import numpy as np

from bncli.learning.constraints import Constraints
from bncli.learning.continuous.scales import Scales
from bncli.learning.deadline import Deadline
from bncli.learning.strategies.target.evidence import counts_of
from bncli.learning.strategies.target.number.experts import (
    Cases,
    Experts,
    States,
    gradient,
    softmax,
)
from bncli.learning.strategies.target.number.shapes import Shape
from bncli.model.dataset import Dataset
from bncli.model.network import Network

_MOST_EXPERTS, _ROWS_PER_EXPERT, _FEWEST_ROWS = 128, 2, 45
_BATCH, _RATE, _DROPOUT = 256, 0.03, 0.6
_STEPS_PER_ROOT, _MOST_STEPS = 25, 3000  # the steps grow as the square root of the rows
_DECAY = 0.05  # the strength of the priors, in rows
_USUAL_SPREAD = 0.3  # the variance of an input within a state, before any row is seen
_LEAST_SPREAD, _LEAST_NOISE, _MOST_TILT = 1e-3, 1e-7, 20.0


def experts_shape(data: Dataset, target: int, limits: Constraints) -> Shape | None:
    """None, if the constraints or too few rows rule it out."""
    sloped = [
        v
        for v in sorted(data.numbers)
        if data.variables[v].continuous and limits.allowed[target, v]
    ]
    shape = Shape(data.variables, ((),) * len(data.cards)).with_parents(target, sloped)
    required = zip(limits.required, shape.arcs, strict=True)
    if data.total_weight < _FEWEST_ROWS or any(set(a) - set(b) for a, b in required):
        return None
    shape = shape.widest(min(data.total_weight / _ROWS_PER_EXPERT, _MOST_EXPERTS), limits)
    return shape if shape.states > 1 else None


class Tuner:
    """`data` has the target in every row."""

    def __init__(self, data: Dataset, target: int, shape: Shape, seed: int) -> None:
        self._data, self._target, self._shape = data, target, shape
        self._random, self._scales = np.random.default_rng(seed), Scales(data)
        self._continuous = [v for v in self._scales.floors if v != target]
        self._discrete = [v for v, each in enumerate(data.variables) if not each.continuous]
        self._sloped = np.isin(self._continuous, shape.arcs[target])
        columns = [self._scales.numbers(data, v) for v in (*self._continuous, target)]
        self._numbers = np.array(columns, np.float32).T.copy()
        counts = [counts_of(data, [v]) + 0.5 for v in self._discrete]
        shares = [each / each.sum() for each in counts]
        cards = np.array([len(each) for each in shares], int)
        self._states = States(cards, np.concatenate([[], *shares], dtype=np.float32))
        self._ranks = data.row_weights().cumsum() / data.total_weight

    def fit(self, deadline: Deadline) -> Network:
        """The mean of the later steps' parameters, which is steadier than the last."""
        steps = min(_STEPS_PER_ROOT * math.sqrt(self._data.total_weight), _MOST_STEPS)
        model = self._start()
        first, second, mean = ([k * part for part in model] for k in (0, 0, 1))
        for step in range(1, int(steps) + 1):
            if not deadline.allows():
                break
            rate = _RATE * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
            for part, slope, m, v in zip(model, self._gradient(model), first, second, strict=True):
                m += 0.1 * (slope - m)
                v += 0.01 * (slope * slope - v)
                part += rate * m / (np.sqrt(v) + 1e-6)
            self._confine(model)
            for part, kept in zip(model, mean, strict=True):
                kept += (part - kept) * min(10 / step, 1)
        return self._network(Experts(*(part.astype(float) for part in mean)))

    def _cases(self, count: int, hiding: float) -> Cases:
        """Rows drawn by their weights. So large a share of them lose a random share of inputs."""
        draw = self._random.random
        rows = self._ranks[:-1].searchsorted(draw(count))
        rates = draw((count, 1)) * (draw((count, 1)) < hiding)
        x, codes = self._numbers[rows, :-1], self._data.codes[np.ix_(self._discrete, rows)].T
        known = (draw(x.shape) >= rates) & ~np.isnan(x)
        row, column = np.nonzero((draw(codes.shape) >= rates) & (codes >= 0))
        cards = self._states.cards
        states = np.zeros((count, cards.sum()), np.float32)
        states[row, (cards.cumsum() - cards)[column] + codes[row, column]] = 1
        answers, whole = self._numbers[rows, -1], known.all(1) & (states.sum(1) == len(cards))
        return Cases(np.where(known, x, 0), known.astype(np.float32), states, answers, whole)

    def _start(self) -> Experts:
        """Each expert near one row, with the slopes of a ridge regression."""
        seeds, x = self._cases(count := self._shape.states, 0), np.nan_to_num(self._numbers)
        gram = (x.T * self._data.row_weights()) @ x + np.diag(np.full(x.shape[1], x.shape[1]))
        shared = np.linalg.solve(gram[:-1, :-1], gram[:-1, -1])
        zeros, near = np.zeros(count), 0.7 * seeds.numbers
        parts = zeros, near, 0 * near - 0.5, seeds.states, 0.7 * seeds.answers, 0 * near, shared
        model = Experts(*(part.astype(np.float32) for part in (*parts, zeros - 1.5)))
        self._confine(model)
        return model

    def _gradient(self, model: Experts) -> Experts:
        absent = self._random.random((_BATCH, self._shape.states), np.float32) < _DROPOUT
        absent[absent.all(1)] = False
        found = gradient(model, self._states, self._cases(_BATCH, 0.5), absent)
        prior = _DECAY * _BATCH / self._data.total_weight
        return found._replace(
            weights=found.weights - 10 * prior * model.weights,
            spreads=found.spreads + prior * (_USUAL_SPREAD * np.exp(-model.spreads) - 1) / 2,
            tilts=found.tilts - 3 * prior * model.tilts,
            slopes=found.slopes - 4 * prior * model.slopes,
            noise=found.noise - prior * (model.noise - model.noise.mean()),
        )

    def _confine(self, model: Experts) -> None:
        floors = self._scales.floors
        least = np.log([max(floors[v], _LEAST_SPREAD) for v in self._continuous])
        np.maximum(model.spreads, least, out=model.spreads)
        model.noise.clip(math.log(max(floors[self._target], _LEAST_NOISE)), out=model.noise)
        model.tilts.clip(-_MOST_TILT, _MOST_TILT, out=model.tilts)
        model.slopes[:, ~self._sloped] = model.shared[~self._sloped] = 0

    def _network(self, model: Experts) -> Network:
        slopes, p = model.slopes + model.shared, self._states.probabilities(model.tilts)
        intercepts = model.levels - (slopes * model.centres).sum(1)
        tables = {self._target: np.c_[intercepts, slopes[:, self._sloped], np.exp(model.noise)]}
        for place, v in enumerate(self._continuous):
            tables[v] = np.c_[model.centres[:, place], np.exp(model.spreads[:, place])]
        tables |= zip(self._discrete, np.split(p, self._states.cards.cumsum(), 1), strict=False)
        ordered = [tables[v] for v in sorted(tables)]
        return self._shape.network([*ordered, softmax(model.weights)], self._scales)
