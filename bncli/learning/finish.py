"""The last step of learning: from a strategy's network to the one that is saved."""

import math
from dataclasses import replace

import numpy as np

from bncli.graph.atoms import search_size
from bncli.learning.problem import Problem
from bncli.model.bin_densities import BinDensities
from bncli.model.blocks import tree_parents
from bncli.model.dataset import Dataset
from bncli.model.network import Network, described
from bncli.model.record import Learned


def finish(network: Network, problem: Problem, data: Dataset) -> Network:
    """`data` is what the problem was prepared from. A strategy's own `learned` is kept."""
    record = Learned(options=problem.options.record(), rows=data.rows, steps=0) | network.learned
    cases = problem.data.total_weight
    if abs(cases - data.total_weight) >= 0.5:
        record["cases"] = cases
    if "ll" in record:
        within = _within_bins(problem.data)
    else:
        record["ll"], within = _log_likelihood(network, problem.data), 0.0
    if "bic" not in record:
        record["bic"] = record["ll"] - max(math.log(cases), 0.0) / 2 * network.parameters
    record["ll"], record["bic"] = record["ll"] + within, record["bic"] + within
    if problem.constraints.constants:
        network = _with_constants(network, data)
    blocks = sum(block.size for block in network.blocks)
    graph = tree_parents(network.variables, network.parents)
    record["jt_size_search"] = search_size(graph, network.cards) + blocks
    if problem.deadline.timed_out:
        record["timed_out"] = True
    if problem.deadline.interrupted:
        record["interrupted"] = True
    columns = {variable.name for variable in data.variables}
    return described(
        network,
        name="learned",
        learned=record,
        hidden=tuple(name for name in network.names if name not in columns),
        target=problem.options.target or (problem.prior.target if problem.prior else None),
    )


def _log_likelihood(network: Network, data: Dataset) -> float:
    from bncli.inference.propagator import log_probabilities  # most strategies know it already

    return float(data.row_weights() @ log_probabilities(network, data.codes, data.numbers))


def _within_bins(data: Dataset) -> float:
    """The strategies for continuous variables and for series have counted that themselves."""
    counted = data.clock or any(variable.continuous for variable in data.variables)
    return 0.0 if counted else within_bins(data)


def within_bins(data: Dataset) -> float:
    """What densities within bins add to the log-likelihood of the codes."""
    total = 0.0
    for v, numbers in data.numbers.items():
        if (
            (measurement := data.variables[v].measurement)
            and measurement.quantiles
            and measurement.density
        ):
            seen = ~np.isnan(numbers)
            logs = BinDensities(data.variables[v]).log_density(numbers[seen])
            total += float(data.row_weights()[seen] @ logs)
    return total


def _with_constants(network: Network, data: Dataset) -> Network:
    """The columns in their order, and then any hidden variables."""
    variables = list(({v.name: v for v in data.variables + network.variables}).values())
    position = {variable.name: v for v, variable in enumerate(variables)}
    moved = [position[name] for name in network.names]

    def spread(own: tuple, constant: object) -> tuple:
        at = dict(zip(moved, own, strict=True))
        return tuple(at.get(v, constant) for v in range(len(variables)))

    constants, counted = sorted(set(range(len(variables))) - set(moved)), network.experience
    if counted:
        counted = replace(counted, totals=spread(counted.totals, np.array(counted.rows)))
    return replace(
        network,
        variables=tuple(variables),
        parents=spread(tuple(tuple(moved[u] for u in others) for others in network.parents), ()),
        tables=spread(network.tables, np.ones(1)),
        order=network.order and (*constants, *(moved[v] for v in network.order)),
        experience=counted,
        series=network.series and network.series.with_constants(moved, len(variables)),
    )
