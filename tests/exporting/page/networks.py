"""Small networks of the kinds that the page must show."""

from itertools import pairwise

import numpy as np

import bncli
from bncli import Network, Variable
from bncli.model.measurement import Measurement

ASIA, ALARM = bncli.read_network("asia"), bncli.read_network("alarm")


def with_random_tables(variables, parents, **fields):
    random = np.random.default_rng(0)
    tables = [
        random.dirichlet([1] * variable.card, [variables[u].card for u in family])
        for variable, family in zip(variables, parents, strict=True)
    ]
    return Network(variables, parents, tables, **fields)


def binned(name, edges, low, high, resolution):
    states = [f"({a}, {b}]" for a, b in pairwise(["-inf", *edges])] + [f"({edges[-1]}, inf)"]
    quantiles = list(pairwise([low, *edges, high]))
    return Variable(name, states, edges, Measurement(resolution, low, high, quantiles=quantiles))


def passengers():
    """As `--target` makes them: counts, a measurement of 16 bins, and one stored without shapes."""
    fare = binned("fare", range(100, 1600, 100), 0, 2000, 0.01)
    variables = [
        Variable("sex", ("female", "male")),
        binned("siblings", (1, 4, 5), 1, 8, 1),
        binned("age", range(5, 80, 5), 0, 90, 0.5),
        Variable("fare", fare.states, fare.edges),
        Variable("survived", ("no", "yes")),
    ]
    return with_random_tables(variables, [[4], [4, 0], [4, 1], [4, 2], []], target="survived")


def pump(target=None):
    """Power is 2 + 3 × flow, give or take 1. Flow is 10 ± 2 if the pump is on, and else 1 ± 0.5."""
    variables = [
        Variable("mode", ("off", "on")),
        Variable("flow", (), measurement=Measurement(0.1, 0, 20)),
        Variable("power", (), measurement=Measurement(0.1, 0, 60)),
        Variable("site", ("north", "south")),
    ]
    tables = [[0.5, 0.5], [[1, 0.25], [10, 4]], [2, 3, 1], [0.5, 0.5]]
    return Network(variables, [[], [0], [1], []], tables, target=target)


def countries(target=None):
    country = Variable("country", [f"c{k}" for k in range(40)])
    return with_random_tables([Variable("sex", ("f", "m")), country], [[], [0]], target=target)
