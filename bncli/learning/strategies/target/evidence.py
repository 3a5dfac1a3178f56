"""Which arcs are worth their entries: of an input to the target, and of two inputs together."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bncli.learning.strategies.target.logistic import Logistic, along_inputs
from bncli.learning.strategies.target.terms import Term, Terms
from bncli.model.dataset import MISSING, Dataset

_MOST_PAIRED = 100  # pairs are sought among so many inputs, the most relevant ones
_VARIANCES = 4.0 ** np.arange(-4, 3)  # that are tried for a new effect
_LEAST_EVIDENCE = 3.0  # nats


class Candidate(NamedTuple):
    term: Term
    evidence: float  # the log Bayes factor against the model without it
    variance: float


def counts_of(data: Dataset, variables: Sequence[int]) -> np.ndarray:
    """The table of counts over these variables, from the rows that have them all."""
    codes, shape = data.codes[list(variables)], [data.cards[v] for v in variables]
    weights = data.weights
    if not data.complete:
        seen = (codes != MISSING).all(0)
        codes, weights = codes[:, seen], None if weights is None else weights[seen]
    cells = np.ravel_multi_index(tuple(codes), shape)
    return np.bincount(cells, weights, math.prod(shape)).reshape(shape).astype(float)


def dependence(*tables: np.ndarray) -> float:
    """The log-likelihood that joining the last two axes of each table gains, given any before them.

    Less what chance would gain, and two standard deviations of that.
    """
    gain = freedom = 0.0
    for counts in tables:
        rows, columns = counts.sum(-1), counts.sum(-2)
        gain += _xlogx(counts) + _xlogx(rows.sum(-1)) - _xlogx(rows) - _xlogx(columns)
        free = [((margin > 0).sum(-1) - 1).clip(0) for margin in (rows, columns)]
        freedom += float((free[0] * free[1]).sum())
    return gain - freedom / 2 - math.sqrt(2 * freedom)


def _xlogx(counts: np.ndarray) -> float:
    positive = np.asarray(counts)[counts > 0]
    return float(positive @ np.log(positive))


def by_relevance(data: Dataset, target: int) -> list[int]:
    """The inputs, first those that say most about the target for each of their states."""
    inputs = [v for v in range(len(data.cards)) if v != target]
    return sorted(inputs, key=lambda v: -dependence(counts_of(data, (target, v))) / data.cards[v])


def pairs_among(inputs: Sequence[int], cards: Sequence[int], most_cells: int) -> list[Term]:
    pairs = combinations(sorted(inputs[:_MOST_PAIRED]), 2)
    return [(a, b) for a, b in pairs if cards[a] * cards[b] <= most_cells]


def dependences(
    data: Dataset, target: int, pairs: Sequence[Term], checkpoint: Callable[[], None]
) -> dict[Term, float]:
    """The pairs that depend on each other given the target, and how much."""
    found = {}
    for pair in pairs:
        checkpoint()
        if (gain := dependence(counts_of(data, (target, *pair)))) > 0:
            found[pair] = gain
    return found


def promising(
    model: Logistic, terms: Sequence[Term], checkpoint: Callable[[], None]
) -> list[Candidate]:
    """The terms whose effects would explain the model's residuals.

    The evidence is Laplace's approximation at the present fit, with a diagonal Hessian.
    """
    if not terms:
        return []
    derivatives, found = np.hstack(model.derivatives()), []
    for term in terms:
        checkpoint()
        totals = Terms([term], model.data.cards).totals(derivatives, model.data.codes)[0]
        bases = [model.basis(v).T for v in term]
        slopes = along_inputs(bases, totals[..., : model.width]).ravel()
        curvatures = along_inputs([b**2 for b in bases], totals[..., model.width :]).ravel()
        widening = 1 + np.outer(_VARIANCES, curvatures)
        evidence = (np.outer(_VARIANCES, slopes**2) / widening - np.log(widening)).sum(1) / 2
        if evidence.max() > _LEAST_EVIDENCE:
            found.append(Candidate(term, evidence.max(), _VARIANCES[evidence.argmax()]))
    return found
