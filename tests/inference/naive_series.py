"""Random dynamic networks, and slow, obvious inference in them."""

from dataclasses import replace

import numpy as np

from bncli.model.dataset import MISSING, Dataset
from bncli.model.measurement import Measurement
from bncli.model.network import Network
from bncli.model.series import Lagged, Series
from bncli.model.variable import Variable


def random_series(seed, labels, numbers, lags=2):
    random = np.random.default_rng(seed)
    variables = [Variable(f"l{v}", ("a", "b", "c")[: 2 + v % 2]) for v in range(labels)]
    variables += [Variable(f"x{v}", (), None, Measurement()) for v in range(numbers)]

    def family(v, deepest):
        others = [
            Lagged(u, lag)
            for lag in range(deepest + 1)
            for u in range(labels if v < labels else len(variables))
            if lag or u < v
        ]
        return tuple(others[i] for i in random.permutation(len(others))[:3])

    def table(v, parents):
        cards = [variables[u].card for u, _ in parents if u < labels]
        if v < labels:
            return random.dirichlet(np.ones(variables[v].card), cards)
        lines = random.uniform(-0.5, 0.5, (*cards, len(parents) - len(cards) + 2))
        lines[..., 0] *= 6
        lines[..., -1] += 0.7
        return lines

    def stage(deepest):
        families = tuple(family(v, deepest) for v in range(len(variables)))
        return Series(families, tuple(table(*each) for each in enumerate(families)))

    first, second, series = stage(0), stage(1), stage(lags)
    series = replace(series, shorter=(second,) if series.lags > second.lags else ())
    return Network(variables, first.same_row, first.tables, series=series)


def as_data(variables, readings, times=None, groups=None):
    """From `[row, variable]`, with NaN for a blank."""
    columns = np.array(readings, float).T
    numbers = {v: columns[v].copy() for v, each in enumerate(variables) if each.continuous}
    codes = np.array([0 * x if v in numbers else x for v, x in enumerate(columns)])
    return Dataset(variables, np.nan_to_num(codes, nan=MISSING), None, numbers, groups, times)


def textbook_kalman(network, readings):
    """For numbers alone: each row's means, variances and log-density. The state has all lags."""
    count, lags = len(network.names), network.series.lags
    size = count * (lags + 1)

    def system(parents, tables):
        slopes = np.zeros((count, size))
        for v, family in enumerate(parents):
            for (u, lag), slope in zip(family, tables[v][1:-1], strict=True):
                slopes[v, lag * count + u] = slope
        solve = np.linalg.inv(np.eye(count) - slopes[:, :count])
        noise = solve @ np.diag([table[-1] for table in tables]) @ solve.T
        return solve @ [table[0] for table in tables], solve @ slopes[:, count:], noise

    mean, covariance, series = np.zeros(size), np.zeros((size, size)), network.series
    for t, row in enumerate(readings):
        if t == 0:
            stage = [[(u, 0) for u in each] for each in network.parents], network.tables
        else:
            following = series if t >= lags else series.shorter[0]
            stage = following.parents, following.tables
        offset, slopes, noise = system(*stage)
        transition = np.eye(size, k=-count)
        transition[:count, :-count] = slopes
        mean = transition @ mean + np.pad(offset, (0, size - count))
        covariance = transition @ covariance @ transition.T + np.pad(noise, (0, size - count))
        log_density = 0.0
        for v in np.flatnonzero(~np.isnan(row)):
            error, variance = row[v] - mean[v], covariance[v, v]
            log_density -= (error**2 / variance + np.log(2 * np.pi * variance)) / 2
            gain = covariance[v] / variance
            mean, covariance = mean + gain * error, covariance - np.outer(gain, covariance[v])
        yield mean[:count], covariance.diagonal()[:count].clip(0), log_density
