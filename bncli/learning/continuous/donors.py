"""Predictive mean matching: a blank takes the value of a row that a regression rates alike."""

import math

import numpy as np

from bncli.model.dataset import Dataset
from bncli.scoring.criteria import Criterion
from bncli.scoring.gaussian import select_parents
from bncli.scoring.moments import moments_of

Term = tuple[int, int | None]  # a continuous variable, or whether a discrete one has this state

_FEWEST_ROWS, _MOST_ROWS = 10, 1_000
_MOST_STATES = 12
_SHORTLIST = 30
_NEAREST = 2  # donors on either side


def similar_donors(
    data: Dataset, v: int, blank: np.ndarray, rng: np.random.Generator
) -> np.ndarray | None:
    """A row for each in which v was `blank`, or None if the other variables tell nothing of it.

    The rows of `data` are complete. What labels tell of each other is left to their own search.
    """
    known = np.flatnonzero(~blank & (data.row_weights() > 0))
    rows = known[:: 1 + len(known) // _MOST_ROWS]
    numeric = data.variables[v].continuous
    others = [u for u, each in enumerate(data.variables) if u != v and (numeric or each.continuous)]
    terms = [term for u in others for term in _terms(data, u)]
    if len(rows) < _FEWEST_ROWS or not terms:
        return None
    inputs = np.array([_values(data, term, rows) for term in terms])
    fits = [_regression(inputs, _values(data, own, rows)) for own in _terms(data, v)]
    if not (slopes := max(fits, key=lambda fit: fit[0], default=(0.0, {}))[1]):
        return None
    guesses = np.sum([b * _values(data, terms[k], slice(None)) for k, b in slopes.items()], 0)
    guesses += 1e-9 * rng.random(data.rows)  # rows of equal labels must not all get one donor
    donors = known[guesses[known].argsort()]
    places = guesses[donors].searchsorted(guesses[blank])
    return donors[(places + rng.integers(-_NEAREST, _NEAREST, len(places))).clip(0, len(known) - 1)]


def _terms(data: Dataset, v: int) -> list[Term]:
    if data.variables[v].continuous:
        return [(v, None)]
    return [(v, state) for state in range(data.cards[v]) if data.cards[v] <= _MOST_STATES]


def _values(data: Dataset, term: Term, rows: np.ndarray | slice) -> np.ndarray:
    v, state = term
    return data.numbers[v][rows] if state is None else (data.codes[v, rows] == state) * 1.0


def _regression(inputs: np.ndarray, output: np.ndarray) -> tuple[float, dict[int, float]]:
    """Stepwise by extended BIC: the variance that it explains, and the slopes of chosen inputs."""
    centred, output = inputs - inputs.mean(1, keepdims=True), output - output.mean()
    likeness = abs(centred @ output) / (centred.std(1) + 1e-12)
    short = np.argsort(-likeness)[:_SHORTLIST]
    rule = Criterion(len(output), cell_cost=math.log(len(output) * len(inputs)) / 2)
    moments = moments_of(np.vstack([centred[short], output]), np.ones(len(output)))
    found = select_parents(moments, len(short), range(len(short)), 1e-6, rule)[0]
    if not len(chosen := short[found]):
        return 0.0, {}
    slopes = np.linalg.lstsq(centred[chosen].T, output)[0]
    return float((slopes @ centred[chosen]).var()), dict(zip(chosen.tolist(), slopes, strict=True))
