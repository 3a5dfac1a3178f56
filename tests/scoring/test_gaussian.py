"""Moments and Gaussian scores, against least squares on the rows themselves."""

import numpy as np
import pytest

from bncli.scoring.criteria import criterion
from bncli.scoring.gaussian import select_parents, toggled_scores
from bncli.scoring.moments import configurations_of, moments_among, moments_of


def correlated(seed, columns=5, rows=300):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(columns, columns)) @ rng.normal(size=(columns, rows)), rng


def naive_bic(numbers, child, parents):
    rows = numbers.shape[1]
    design = np.c_[np.ones(rows), numbers[list(parents)].T]
    errors = numbers[child] - design @ np.linalg.lstsq(design, numbers[child])[0]
    variance = errors @ errors / (rows - design.shape[1])
    ll = -(np.log(2 * np.pi * variance) + errors**2 / variance).sum() / 2
    return ll - np.log(rows) / 2 * (len(parents) + 2)


@pytest.mark.parametrize("parents", [(), (1,), (2, 0)])
def test_moments_are_weighted_sums_for_each_configuration(parents):
    numbers, rng = correlated(0)
    cards, weights = (2, 3, 4), rng.exponential(size=300)
    codes = np.array([rng.integers(card, size=300) for card in cards], np.int16)
    expected = np.zeros((*(cards[u] for u in parents), 6, 6))
    for row in range(300):
        z = np.r_[1, numbers[:, row]]
        expected[tuple(codes[list(parents), row])] += weights[row] * np.outer(z, z)
    found = moments_of(numbers, weights, *configurations_of(codes, cards, parents))
    np.testing.assert_allclose(found.reshape(expected.shape), expected, atol=1e-9)
    np.testing.assert_allclose(moments_among(found, [3, 1])[:, 1, 2], found[:, 4, 2])


@pytest.mark.parametrize("parents", [(), (3,), (4, 0, 1)])
def test_each_toggle_scores_as_its_own_regression(parents):
    numbers = correlated(1)[0]
    score, toggled = toggled_scores(moments_of(numbers), 2, parents, 1e-12, criterion("bic", 300))
    assert score == pytest.approx(naive_bic(numbers, 2, parents))
    expected = [naive_bic(numbers, 2, set(parents) ^ {u}) for u in (0, 1, 3, 4)]
    assert toggled[[0, 1, 3, 4]] == pytest.approx(expected)
    assert toggled[2] == -np.inf


def test_configurations_score_nearly_as_separate_tables():
    numbers, rng = correlated(2, rows=4000)
    halves, rule = rng.integers(2, size=4000), criterion("ll", 4000)
    numbers[2] *= 1 + halves
    apart = [moments_of(numbers[:, halves == half]) for half in (0, 1)]
    expected = sum(toggled_scores(each, 2, [0], 1e-12, rule)[0] for each in apart)
    found = toggled_scores(moments_of(numbers, None, halves, 2), 2, [0], 1e-12, rule)[0]
    assert found == pytest.approx(expected, abs=0.05)


def test_selection_finds_an_exact_sum_beside_a_duplicate():
    numbers = np.random.default_rng(3).normal(size=(6, 200))
    numbers[1], numbers[5] = numbers[0], numbers[0] + numbers[3]
    moments, rule = moments_of(numbers), criterion("bic", 200)
    parents, score = select_parents(moments, 5, range(5), 1e-8, rule)
    assert sorted(parents) in ([0, 3], [1, 3])
    assert score == pytest.approx(-100 * np.log(2e-8 * np.pi) - 2 * np.log(200), abs=1e-3)
    assert select_parents(moments, 5, range(5), 1e-8, rule, required=[4], most=2)[0][0] == 4
    assert len(select_parents(moments, 5, range(5), 1e-8, rule, most=1)[0]) == 1


def test_ten_rows_are_not_interpolated():
    numbers = np.random.default_rng(4).normal(size=(40, 10))
    parents, _ = select_parents(moments_of(numbers), 0, range(1, 40), 1e-9, criterion("ll", 10))
    assert len(parents) == 4
