"""Filling a row's blanks with their likeliest states, while hidden variables are summed out."""

import math
from itertools import product

import numpy as np

from bncli.inference.decisions import TIE, likeliest_states
from bncli.inference.propagator import Propagator
from bncli.model.dataset import CODE

MOST_COMPLETIONS = 64  # that are tried for one row


def likeliest_completions(
    propagator: Propagator, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's likeliest completion, and log P(evidence). Impossible rows keep their blanks.

    With hidden variables that is NP-hard. The result is exact where a good first guess leaves at
    most `MOST_COMPLETIONS` rivals, as it does with few blanks. Elsewhere it is that guess.
    """
    network = propagator.network
    filled, logs = propagator.most_probable(codes)
    if not network.hidden:
        return filled, logs
    hidden = [network.names.index(name) for name in network.hidden]
    filled[hidden] = codes[hidden]
    rows = np.flatnonzero((filled != codes).any(0))
    if len(rows):
        filled[:, rows] = _improved(propagator, codes[:, rows], filled[:, rows])
    return filled, logs


def _improved(propagator: Propagator, codes: np.ndarray, explanations: np.ndarray) -> np.ndarray:
    marginals, log_evidence = propagator.marginals(codes)
    posteriors = np.split(marginals, np.cumsum(propagator.network.cards)[:-1], axis=1)
    blank = explanations != codes
    modes = np.where(blank, [likeliest_states(p) for p in posteriors], codes).astype(CODE)
    logs = [propagator.log_evidence(guess) for guess in (modes, explanations)]
    best = np.where(logs[0] >= logs[1], modes, explanations)
    # No completion is likelier than any one of its states, so less likely states are out.
    least = np.exp(np.maximum(*logs) - log_evidence) - TIE
    for row in np.flatnonzero(blank.sum(0) > 1):
        blanks = np.flatnonzero(blank[:, row])
        states = [np.flatnonzero(posteriors[v][row] >= least[row]) for v in blanks]
        if 1 < (count := math.prod(map(len, states))) <= MOST_COMPLETIONS:
            rivals = best[:, [row] * count]
            rivals[blanks] = np.transpose(list(product(*states)))
            best[:, row] = rivals[:, propagator.log_evidence(rivals).argmax()]
    return best
