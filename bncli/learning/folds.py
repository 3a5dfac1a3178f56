"""Dividing rows into folds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bncli.model.dataset import Dataset


def stratified_folds(classes: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold. Folds differ by at most one row, in all and in each class."""
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    dealt = shuffled[classes[shuffled].argsort(kind="stable")]
    return dealt.argsort() % folds


def fold_weights(
    classes: np.ndarray, weights: np.ndarray | None, folds: int, seed: int
) -> Iterator[np.ndarray]:
    """For each fold, how much of each row it holds. A row of weight 3 is three rows."""
    fold_of = stratified_folds(classes, folds, seed)
    weights = np.ones(len(classes)) if weights is None else weights
    further = np.ceil(weights - 1).clip(0).astype(np.int64)  # copies after the first
    first, random = weights - further, np.random.default_rng([seed, 1])
    for fold in range(folds):
        drawn = random.binomial(further, 1 / (folds - fold))
        further -= drawn
        yield drawn + first * (fold_of == fold)


def weighted(data: Dataset, weights: np.ndarray) -> Dataset:
    """The rows that count under these weights."""
    counting = weights > 0
    plain = (weights[counting] == 1).all()
    return replace(data, weights=None if plain else weights).take_rows(counting)
