"""The rows on which models of a target are tried."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from bncli.evaluation.copies import counts_cases
from bncli.evaluation.splits import FOLDS, TooFewRows
from bncli.learning.problem import Problem
from bncli.model.dataset import MISSING, Dataset


def folds_of(problem: Problem, target: int, enough: int) -> list[tuple[Dataset, Dataset]]:
    """Training rows, and held-out rows that have the target, until about `enough` are held out.

    A handful of rows or groups gives fewer folds, or none.
    """
    splits, seed = problem.splits, problem.options.seed
    if problem.valid is not None:
        return [(problem.data, sample_of(labelled(problem.valid, target), 2 * enough, seed))]
    for count in range(FOLDS, 1, -1):
        with suppress(TooFewRows):
            last = splits.weights(count)[::-1]  # of a series, these fit the most rows
            wanted = math.ceil(enough * count / labelled(problem.data, target).rows)
            return [
                (train, sample_of(labelled(test, target), 2 * enough, seed))
                for train, test in map(splits.rows_of, islice(last, wanted))
                if labelled(train, target).rows and labelled(test, target).rows
            ]
    return []


def discounted(data: Dataset, span: float = 1.0) -> Dataset:
    """With weights that add up to what the rows are worth. Unequal ones lose (Kish's rule)."""
    weights = data.row_weights()
    if not counts_cases(data):
        span *= weights @ weights / weights.sum()
    return data if span == 1 else replace(data, weights=weights / span)


def labelled(data: Dataset, target: int) -> Dataset:
    known = data.codes[target] != MISSING
    return data if known.all() else data.take_rows(known)


def sample_of(data: Dataset, most: int, seed: int) -> Dataset:
    if data.rows <= most:
        return data
    return data.take_rows(np.random.default_rng(seed).choice(data.rows, most, replace=False))
