"""Which columns are warped, and standard scores."""

import numpy as np
import pytest
from scipy import stats

from bncli.learning.continuous.knots import _fit_each_knot
from bncli.learning.continuous.scales import Scales
from bncli.learning.continuous.warps import with_warps
from bncli.model.dataset import Dataset
from bncli.model.measurement import Measurement
from bncli.model.variable import Variable


def table(*columns, labels=(), weights=None, resolution=0.0):
    numbers = dict(enumerate(map(np.asarray, columns)))
    variables = [Variable(f"x{v}", (), None, Measurement(resolution)) for v in numbers]
    variables += [Variable(f"d{v}", tuple(range(each.max() + 1))) for v, each in enumerate(labels)]
    codes = [-np.isnan(column).astype(int) for column in columns] + list(labels)
    return Dataset(tuple(variables), np.array(codes), weights, numbers)


def warped(data, **keywords):
    variables = with_warps(data, **keywords).variables
    return [bool(each.measurement.warp) for each in variables if each.continuous]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_skewed_column_becomes_gaussian_and_a_gaussian_one_is_left(rng):
    data = with_warps(table(rng.lognormal(size=5000), rng.normal(size=5000)))
    assert not data.variables[1].measurement.warp
    assert stats.kstest(Scales(data).numbers(data, 0), "norm").statistic < 0.015


@pytest.mark.parametrize("blanks", [0, 0.1])
def test_an_exact_sum_is_not_broken(rng, blanks):
    a, b, other = rng.lognormal(size=(3, 3000))
    columns = np.where(rng.random((4, 3000)) < blanks, np.nan, [a, b, a + b, other])
    assert warped(table(*columns)) == [False, False, False, True]


def test_a_product_is_warped_all_together(rng):
    a, b = rng.lognormal(size=(2, 3000))
    assert warped(table(a, b, a * b)) == [True] * 3


def test_two_peaks_that_a_label_explains_are_left(rng):
    label = rng.integers(2, size=3000)
    column = 8 * label + rng.normal(size=3000)
    assert warped(table(column)) == [True]
    assert warped(table(column, labels=[label])) == [False]


def test_weights_count_as_copies(rng):
    column, copies = rng.lognormal(size=500), rng.integers(1, 4, 500)
    weighted, copied = table(column, weights=copies * 1.0), table(column.repeat(copies))
    assert with_warps(weighted).variables == with_warps(copied).variables


def test_one_outlier_takes_a_piece_of_its_own(rng):
    column = np.r_[rng.normal(size=5000), 1e9]
    knots = with_warps(table(column)).variables[0].measurement.warp
    assert (column > knots[-2][0]).sum() == 1


@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_numbers_that_cannot_be_squared_are_always_rescaled(rng, size):
    data = with_warps(table(size * rng.normal(size=100)), only_needed=True)
    assert Scales(data).numbers(data, 0).std() == pytest.approx(1)


def test_a_table_returns_to_the_units_of_the_data(rng):
    x = 1e6 + 30 * rng.normal(size=50)
    data = table(x, 7 - 2 * x, resolution=1.0)
    scales = Scales(data)
    found = scales.in_units(1, [0], np.array([0.0, -1.0, scales.floors[1]]))
    np.testing.assert_allclose(found, [7, -2, 1 / 12], rtol=1e-7)


def test_the_fit_of_a_knot_is_that_of_numbers_spread_between_the_points(rng):
    xs, zs = np.sort(rng.lognormal(size=12)), np.sort(rng.normal(size=12))
    masses, chosen, fits = rng.dirichlet(np.ones(11)), np.isin(range(12), [0, 4, 11]), np.empty(12)
    _fit_each_knot(xs, zs, masses, chosen, fits)
    numbers = (xs[:-1, None] + np.diff(xs)[:, None] * (np.arange(2000) + 0.5) / 2000).ravel()
    for added, fit in enumerate(fits):
        knots = np.c_[xs, zs][chosen | (np.arange(12) == added)]
        warp, weights = Measurement(warp=knots), masses.repeat(2000) / 2000
        variance = np.cov(warp.warped(numbers), aweights=weights, ddof=0)
        assert fit == pytest.approx(weights @ warp.log_slope(numbers) - np.log(variance) / 2)


def test_two_top_values_that_chance_put_together_make_no_steep_end(rng):
    column = np.sort(rng.lognormal(size=100))
    column[-2] = 0.9999 * column[-1]
    warp = with_warps(table(column)).variables[0].measurement
    assert warp.warp and 2.5 < warp.warped(np.array([1.25 * column[-1]]))[0] < 3.5


@pytest.mark.parametrize("way", [1, -1])
def test_a_reading_just_beyond_a_sharp_edge_is_unlikely_but_not_absurd(rng, way):
    warp = with_warps(table(way * rng.random(5000))).variables[0].measurement
    edge, beyond, far = way * warp.warped(way * np.array([1, 1.2, 5]))
    assert edge + 1 < beyond < edge + 5 < far


def test_rows_at_a_sharp_edge_keep_its_steep_slope(rng):
    column = 17 + rng.exponential(10, 5000).round()
    warp = with_warps(table(column, resolution=1.0)).variables[0].measurement
    below, at, above = warp.log_slope(np.array([16.9, 17, 17.1]))
    assert [below, above] == pytest.approx([at, at])
