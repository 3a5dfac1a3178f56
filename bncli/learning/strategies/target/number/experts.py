"""A mixture of experts that is also a joint distribution, and the gradient that tunes it.

Given the hidden state the inputs are independent, and the target is linear in the continuous ones.
So whichever inputs a row lacks, the target's posterior is a few products of matrices.
"""

from typing import NamedTuple

import numpy as np

_SQUARED_ERROR = 4.0  # its weight beside the target's likelihood, which alone neglects the mean
_GENERATIVE = 0.15  # the weight of the inputs' likelihood, which keeps the states among the rows
_ABSENT = -1e3  # added to the log-weight of an expert that sits a row out


class Experts(NamedTuple):
    """Of standard scores. All but `shared` have the hidden state as their first axis."""

    weights: np.ndarray  # logarithms, less any constant
    centres: np.ndarray  # of the continuous inputs
    spreads: np.ndarray  # their log-variances
    tilts: np.ndarray  # added to the log-frequency of each state of the discrete inputs
    levels: np.ndarray  # the target at the centres
    slopes: np.ndarray  # less the `shared` ones
    shared: np.ndarray
    noise: np.ndarray  # the target's log-variance


class Cases(NamedTuple):
    """Rows, each along the first axis. What is blank or hidden is 0."""

    numbers: np.ndarray
    known: np.ndarray  # 1 for each number that is there
    states: np.ndarray  # 1 for the state of each discrete input
    answers: np.ndarray
    whole: np.ndarray  # whether it has all inputs


class States(NamedTuple):
    """Of the discrete inputs, one input after another."""

    cards: np.ndarray
    frequencies: np.ndarray

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each state, the sum over all states of its input."""
        return np.add.reduceat(values, self.cards.cumsum() - self.cards, 1).repeat(self.cards, 1)

    def probabilities(self, tilts: np.ndarray) -> np.ndarray:
        odds = self.frequencies * np.exp(tilts)
        return odds / self.sums(odds)


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp((logits - logits.max(-1, keepdims=True)).clip(-40))  # far from subnormal numbers
    return odds / odds.sum(-1, keepdims=True)


def gradient(model: Experts, states: States, cases: Cases, absent: np.ndarray) -> Experts:
    """Of the rows' score, which is to be raised. `absent[row, expert]` is dropout."""
    x, known, indicators, answers, whole = cases
    centres, slopes, variances = model.centres, model.slopes + model.shared, np.exp(model.spreads)
    p, squares, hidden = states.probabilities(model.tilts), x * x, 1 - known
    gates = model.weights + x @ (centres / variances).T + indicators @ np.log(p).T
    gates -= (squares @ (1 / variances).T + known @ (centres**2 / variances + model.spreads).T) / 2
    means = model.levels + x @ slopes.T - known @ (slopes * centres).T
    noises = np.exp(model.noise) + hidden @ (slopes**2 * variances).T

    by_gate, by_mean, by_noise = _by_expert(gates, means, noises, answers, whole, absent)

    # The chain rule, back through the products above.
    count, first, second = by_gate.T @ known, by_gate.T @ x, by_gate.T @ squares
    pull, widening, seen = by_mean.T @ known, by_noise.T @ hidden, by_gate.T @ indicators
    scatter = (second - 2 * first * centres + count * centres**2) / variances
    by_slope = by_mean.T @ x - pull * centres + 2 * widening * slopes * variances
    return Experts(
        weights=by_gate.sum(0) - _GENERATIVE * len(x) * softmax(model.weights),
        centres=(first - count * centres) / variances - pull * slopes,
        spreads=(scatter - count) / 2 + widening * slopes**2 * variances,
        tilts=seen - p * states.sums(seen),
        levels=by_mean.sum(0),
        slopes=by_slope,
        shared=by_slope.sum(0),
        noise=by_noise.sum(0) * np.exp(model.noise),
    )


def _by_expert(
    gates: np.ndarray,
    means: np.ndarray,
    noises: np.ndarray,
    answers: np.ndarray,
    whole: np.ndarray,
    absent: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The score's derivatives by each `[row, expert]`'s log-weight, mean and variance."""
    present, errors = gates + absent * np.float32(_ABSENT), answers[:, None] - means
    scores = errors / noises
    before, after = softmax(present), softmax(present - (errors * scores + np.log(noises)) / 2)
    missed = (before * errors).sum(1)
    # Whole rows and the others each add the logarithm of their mean squared error.
    usual = (np.bincount(whole, missed**2, 2) + 1e-9) / np.bincount(whole, None, 2).clip(1)
    push = before * (_SQUARED_ERROR * missed / usual.astype(missed.dtype)[1 * whole])[:, None]
    by_gate = after - before + push * (missed[:, None] - errors) + _GENERATIVE * softmax(gates)
    return by_gate, after * scores + push, after * (scores * scores - 1 / noises) / 2
