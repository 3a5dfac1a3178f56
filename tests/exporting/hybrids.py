"""Networks with measurements, and the naive answers that exported code must give for them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from bncli import Network
from bncli.model.bin_densities import BinDensities, fit_quantiles
from bncli.model.dataset import Dataset
from bncli.model.measurement import Measurement
from tests.inference import naive_hybrid

LEVELS, PROBES = (0.05, 0.5, 0.9), (-7.25, 0.0, 1.125)


class Job(NamedTuple):
    network: Network
    cases: Dataset
    targets: list[int]

    @property
    def names(self):
        return [self.network.names[v] for v in self.targets]


def with_bins(variable, random):
    """Bins with distributions, at times with a spike at 0, or a word after them."""
    bins = max(1, variable.card - (random.random() < 0.3))
    edges = np.sort(random.normal(0, 2, bins - 1)).round(3).tolist()
    values = random.normal(0, 2, 120) * (random.random(120) > random.choice([0, 0.4]))
    quantiles = fit_quantiles(values, None, edges)
    measurement = Measurement(
        random.choice([0, 0.1]), quantiles=quantiles, density=random.random() < 0.8
    )
    return replace(variable, edges=edges, measurement=measurement)


def random_job(seed, rows=6):
    random, network = np.random.default_rng(seed), naive_hybrid.random_hybrid(seed)
    data = naive_hybrid.random_hybrid_cases(network, rows, seed)
    variables, numbers = list(network.variables), dict(data.numbers)
    for v, variable in enumerate(variables):
        if variable.states and random.random() < 0.4:
            variables[v] = with_bins(variable, random)
            x = numbers[v] = random.choice([0, 1, 5, np.nan, np.nan], rows) * random.normal(
                size=rows
            )
            data.codes[v] = np.where(
                np.isnan(x), data.codes[v], np.searchsorted(variables[v].edges, x)
            )
    targets = list(range(len(variables)))[:: -3 if seed % 3 == 0 else 1]
    network = replace(network, variables=variables)
    return Job(network, Dataset(network.variables, data.codes, numbers=numbers), targets)


def job_of(network, *cases):
    """Each case maps the positions of continuous variables to numbers."""
    numbers = {v: np.array([case.get(v, np.nan) for case in cases]) for v in network.continuous}
    codes = np.full((len(network.names), len(cases)), -1)
    for v, x in numbers.items():
        codes[v, ~np.isnan(x)] = 0
    return Job(network, Dataset(network.variables, codes, numbers=numbers), [*range(len(codes))])


def check(job, lines, tolerance):
    """A line is what `numbers_driver.c` prints for a case."""
    network = job.network
    assert len(lines) == job.cases.rows
    for row, (status, log_evidence, *rest) in enumerate(lines):
        codes, numbers = naive_hybrid.case_of(job.cases, row)
        numbers = {v: x for v, x in numbers.items() if not np.isnan(x)}
        answer = naive_hybrid.answer(network, codes, numbers)
        if answer.log_evidence == -np.inf:
            assert (status, log_evidence) == (1, -np.inf)
            continue
        within = sum(
            BinDensities(network.variables[v]).log_density(np.array([x]))[0]
            for v, x in numbers.items()
            if network.variables[v].states and network.variables[v].measurement.density
        )
        assert (status, log_evidence) == (0, _near(answer.log_evidence + within, tolerance))
        marginals = np.split(answer.marginals(), np.cumsum(network.cards)[:-1])
        wanted = [p for v in job.targets if network.variables[v].states for p in marginals[v]]
        assert rest[: len(wanted)] == _near(wanted, tolerance)
        for v, said in enumerate(np.reshape(rest[len(wanted) :], (len(marginals), -1))):
            variable = network.variables[v]
            if v not in job.targets or not variable.measurement:
                assert np.isnan(said).all()
            elif v in numbers:
                assert said[[0, 1, 2, 5, 8]] == _near(
                    numbers[v] * np.array([1, 0, 1, 1, 1]), tolerance
                )
                assert list(said[3::3]) == [x >= numbers[v] for x in PROBES]
            elif variable.continuous:
                cdf, pdf = (lambda x, f=f, v=v: f(v, x) for f in (answer.cdf, answer.pdf))
                _check_number(said, answer.mean_and_sd(v), cdf, pdf, tolerance)
            else:
                _check_bins(said, BinDensities(variable), marginals[v], tolerance)


def _check_bins(said, shape, marginal, tolerance):
    weights = marginal[: len(shape.means)]
    if not weights.any():  # it is a word
        assert np.isnan(said).all()
        return
    weights = weights / weights.sum()
    mean = weights @ shape.means
    sd = (weights @ (shape.variances + (shape.means - mean) ** 2)) ** 0.5

    def pdf(x):
        return weights[np.searchsorted(shape.edges, x)] * np.exp(
            shape.log_density(np.array([x]))[0]
        )

    _check_number(said, (mean, sd), lambda x: shape.cdf(np.array(x)) @ weights, pdf, tolerance)


def _check_number(said, moments, cdf, pdf, tolerance):
    assert said[:2] == _near(moments, tolerance)
    for p, x, (quantile, below, density) in zip(
        LEVELS, PROBES, said[2:].reshape(3, 3), strict=True
    ):
        margin = tolerance * max(1, abs(quantile))
        assert (
            cdf(quantile - margin) - tolerance / 100
            <= p
            <= cdf(quantile + margin) + tolerance / 100
        )
        assert (below, density) == _near((cdf(x), pdf(x)), tolerance)


def _near(expected, tolerance):
    return pytest.approx(expected, abs=tolerance, rel=tolerance)
