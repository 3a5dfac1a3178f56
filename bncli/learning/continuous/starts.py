"""Where EM starts: a first guess at the blanks, and at each row's hidden state."""

from dataclasses import replace

import numpy as np

from bncli.learning.continuous.donors import similar_donors
from bncli.model.dataset import MISSING, Dataset
from bncli.native.threads import split

_CELLS_PER_SLICE = 1 << 21
_MOSTLY = 0.5  # of a column; so many values from random rows would drown what the real ones show


def first_completion(data: Dataset, seed: int) -> Dataset:
    """Each blank takes the value of another row. A variable that has none gets clusters' numbers,
    or noise if it is continuous: EM would never leave a start in which its states are alike."""
    if data.complete:
        return data
    rng, codes = np.random.default_rng(seed), data.codes.copy()
    numbers = {v: column.copy() for v, column in data.numbers.items()}
    unobserved = data.codes.max(1) == MISSING
    for v in np.flatnonzero(data.codes.min(1) == MISSING).tolist():
        blank = codes[v] == MISSING
        if unobserved[v]:
            codes[v] = 0
            numbers.get(v, np.empty(data.rows))[:] = rng.normal(size=data.rows)
            continue
        chances = data.row_weights() * ~blank
        donors = rng.choice(data.rows, blank.sum(), p=chances / chances.sum())
        for column in (codes[v], numbers.get(v, codes[v])):
            column[blank] = column[donors]
    completed = replace(data, codes=codes, numbers=numbers)
    for v in np.flatnonzero((data.codes == MISSING).mean(1) > _MOSTLY).tolist():
        blank = data.codes[v] == MISSING
        if (donors := similar_donors(completed, v, blank, rng)) is not None:
            for column in (codes[v], numbers.get(v, codes[v])):
                column[blank] = column[donors]
    for v in np.flatnonzero(unobserved).tolist():
        codes[v] = nearest_seeds(completed, data.cards[v], rng)
    return replace(completed, codes=codes)


def nearest_seeds(data: Dataset, count: int, rng: np.random.Generator) -> np.ndarray:
    """For each complete row, the nearest of so many random ones.

    Each variable has a random say in the distance, so that fits from different starts differ.
    """
    chances = data.row_weights() / data.total_weight
    seeds = rng.choice(data.rows, count, replace=count > data.rows, p=chances)
    says, nearest = rng.gamma(2.0, size=len(data.cards)), np.empty(data.rows, np.int64)
    for part in split(data.rows, 1 + data.rows * count // _CELLS_PER_SLICE):
        distances = 1e-6 * rng.random((part.stop - part.start, count), np.float32)
        for v, say in enumerate(says.astype(np.float32)):
            if v in data.numbers:
                column = data.numbers[v]
                distances += say * np.subtract.outer(column[part], column[seeds], dtype="f") ** 2
            else:
                distances += 2 * say * (data.codes[v, part, None] != data.codes[v, seeds])
        nearest[part] = distances.argmin(1)
    return nearest
