"""The Gaussian estimator, against least squares and known truths."""

import numpy as np
import pytest

from bncli.learning.continuous.estimator import fit_gaussian
from bncli.scoring.moments import configurations_of, moments_of


def fitted(numbers, codes, cards, floor=1e-12, pseudo_count=1.0):
    moments = moments_of(numbers, None, *configurations_of(codes, cards, range(len(cards))))
    return fit_gaussian(moments.reshape(*cards, *moments.shape[1:]), floor, pseudo_count)


def random_codes(rng, cards, rows):
    return np.array([rng.integers(card, size=rows) for card in cards]).reshape(-1, rows)


@pytest.mark.parametrize("cards", [(), (3,), (2, 3)])
@pytest.mark.parametrize("parents", [0, 2])
def test_without_a_prior_it_is_least_squares(cards, parents):
    rng = np.random.default_rng(parents)
    codes, numbers = random_codes(rng, cards, 200), rng.normal(1, 2, (parents + 1, 200))
    table = fitted(numbers, codes, cards, pseudo_count=0)
    for states in np.ndindex(cards):
        own = numbers[:, (states == codes.T).all(1)]
        design = np.c_[np.ones(own.shape[1]), own[:-1].T]
        solution, (squares,) = np.linalg.lstsq(design, own[-1])[:2]
        expected = [*solution, squares / (len(design) - parents - 1)]
        np.testing.assert_allclose(table[states], expected, rtol=1e-9)


def test_unseen_configurations_get_the_sum_of_the_effects():
    rng, cards = np.random.default_rng(0), (3,) * 6
    codes, effects, x = random_codes(rng, cards, 300), rng.normal(size=(6, 3)), rng.normal(size=300)
    y = np.take_along_axis(effects, codes, 1).sum(0) + 2 * x + rng.normal(0, 0.1, 300)
    table = fitted(np.array([x, y]), codes, cards)
    assert abs(table[..., 0] - sum(np.ix_(*effects))).max() < 0.15
    assert abs(table[..., 1] - 2).max() < 0.1
    assert 0.006 < table[..., 2].min() <= table[..., 2].max() < 0.016


def test_interactions_and_unequal_variances_survive():
    rng = np.random.default_rng(1)
    codes, x = random_codes(rng, (2, 2), 4000), rng.normal(size=4000)
    odd = codes[0] ^ codes[1]
    y = 3 * odd + (1 - 2 * odd) * x + rng.normal(size=4000) * (0.2 + odd)
    table = fitted(np.array([x, y]), codes, (2, 2))
    np.testing.assert_allclose(table[0, 0], [0, 1, 0.04], atol=0.02)
    np.testing.assert_allclose(table[0, 1], [3, -1, 1.44], atol=0.15)


@pytest.mark.parametrize("pseudo_count", [0, 1])
@pytest.mark.parametrize("cards", [(), (2,), (4, 5)])
@pytest.mark.parametrize("rows", [10, 500])
def test_an_exact_sum_of_duplicated_and_constant_parents(rows, cards, pseudo_count):
    rng = np.random.default_rng(rows)
    a, b = rng.normal(size=(2, rows))
    numbers, codes = np.array([a, a, b, 0 * a, a + b]), random_codes(rng, cards, rows)
    table = fitted(numbers, codes, cards, 1e-6, pseudo_count)
    own = table[tuple(codes)] if cards else table[None]
    predicted = own[:, 0] + (own[:, 1:-1] * numbers[:-1].T).sum(1)
    assert np.isfinite(table).all() and table[..., -1].min() >= 1e-6
    assert abs(predicted - a - b).max() < (1e-6 if rows > sum(cards) + 2 else 1.5)


@pytest.mark.parametrize("pseudo_count", [0, 1])
@pytest.mark.parametrize("seed", range(10))
def test_constant_parents_away_from_zero_get_no_slope(seed, pseudo_count):
    rng = np.random.default_rng(seed)
    numbers = np.r_[rng.normal(size=(2, 1)).repeat(300, 1), rng.normal(size=(1, 300))]
    table = fitted(numbers, random_codes(rng, (), 300), (), pseudo_count=pseudo_count)
    assert abs(table[1:3] * numbers[:2, 0]).max() < 0.05
    assert table[-1] == pytest.approx(numbers[2].var(), rel=0.02)


def test_no_rows_or_one_give_a_proper_table():
    assert fit_gaussian(np.zeros((2, 3, 3)), 0.1).tolist() == [[0, 0, 1]] * 2
    assert fit_gaussian(moments_of(np.array([[2.0], [5.0]]))[0], 0.1).tolist() == [5, 0, 0.1]
