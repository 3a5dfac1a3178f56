import math
from collections import defaultdict

import numpy as np
import pytest

from bncli import Variable
from bncli.model.dataset import Dataset
from bncli.scoring import stratified
from bncli.scoring.stratified import StratifiedScorer


def slow_score(data, hidden, child, parents):
    states, weights = data.cards[child], data.row_weights()
    counts = np.zeros((hidden.max() + 1, states))
    for stratum, state, weight in zip(hidden, data.codes[child], weights, strict=True):
        counts[stratum, state] += weight
    counts += stratified._STRATUM_PRIOR * (counts.sum(0) + 0.5) / (counts.sum() + 0.5 * states)
    cells = defaultdict(lambda: np.zeros((2, states)))
    for row, weight in enumerate(weights):
        cell = cells[tuple(data.codes[parents, row])]
        cell[0, data.codes[child, row]] += weight
        cell[1] += weight * counts[hidden[row]] / counts[hidden[row]].sum()
    score = -stratified._ARC_COST * len(parents)
    for observed, expected in cells.values():
        total = observed.sum()
        prior = stratified._CELL_PRIOR * (states - 1) * expected / (total - expected.max())
        for state in np.flatnonzero(observed):
            left_out = (observed[state] - 1 + prior[state]) / (total - 1 + prior.sum())
            score += observed[state] * math.log(left_out / (expected[state] / total))
    return score


@pytest.mark.parametrize("seed", range(12))
def test_scores_equal_a_slow_count(seed):
    rng = np.random.default_rng(seed)
    cards, rows = rng.choice([2, 3, 20], 5), int(rng.choice([5, 300, 1500]))
    variables = tuple(Variable(f"V{v}", tuple(map(str, range(r)))) for v, r in enumerate(cards))
    weights = rng.integers(1, 9, rows).astype(float) if seed % 2 else None
    data = Dataset(variables, rng.integers(cards[:, None], size=(5, rows)), weights)
    hidden = rng.integers(1 + seed % 4, size=rows)
    scorer = StratifiedScorer(data, hidden, 0)
    for count in range(1, 5):
        child, *parents = rng.permutation(5)[: count + 1].tolist()
        expected = slow_score(data, hidden, child, parents)
        assert scorer.family(child, parents) == pytest.approx(expected, rel=1e-9, abs=1e-7)


def test_a_dependence_that_the_strata_explain_earns_nothing():
    rng = np.random.default_rng(0)
    hidden = rng.integers(2, size=4000)
    codes = hidden ^ (rng.random((2, 4000)) < 0.1)
    data = Dataset((Variable("a", ("0", "1")), Variable("b", ("0", "1"))), codes)
    assert StratifiedScorer(data, 0 * hidden, 0).family(0, [1]) > 500
    assert StratifiedScorer(data, hidden, 0).family(0, [1]) < 0
