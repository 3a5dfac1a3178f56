"""What held-out rows say of a network for a number."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bncli.inference.numbers import NumberPosterior
from bncli.inference.propagator import Propagator, with_hidden_blank
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network

Fit = tuple[Network, Dataset]  # and the rows that were held out from it

_HIDDEN = 0.0, 0.4  # the shares of the inputs
_CELLS_PER_BATCH = 2**22


def squared_errors(fit: Fit, target: int, unit: float) -> np.ndarray:
    """`[share hidden, row]`, of the posterior mean."""
    found = [
        [(p.mean - y) / unit for p, y in posteriors_of(fit, target, share)] for share in _HIDDEN
    ]
    return np.array(list(map(np.concatenate, found))).clip(-1e100, 1e100) ** 2


def posteriors_of(
    fit: Fit, target: int, share: float
) -> Iterator[tuple[NumberPosterior, np.ndarray]]:
    """Of batches of rows, with their true numbers. Every network meets the same hidden cells."""
    network, rows = fit
    codes = np.where(np.random.default_rng(0).random(rows.codes.shape) < share, MISSING, rows.codes)
    codes[target] = MISSING
    cases, propagator = replace(rows, codes=codes), Propagator(network)
    step = 1 + _CELLS_PER_BATCH // (sum(network.cards) + network.tables[target].size)
    for start in range(0, rows.rows, step):
        batch = cases.take_rows(slice(start, start + step))
        found = propagator.posteriors(
            with_hidden_blank(network, batch.codes), batch.numbers, [target]
        )
        yield found.numbers[target], batch.numbers[target]
