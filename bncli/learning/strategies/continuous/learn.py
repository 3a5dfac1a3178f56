"""The strategy for data with continuous variables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bncli.learning.continuous.parts import graph_over, problem_over
from bncli.learning.continuous.scales import Scales
from bncli.learning.finish import within_bins
from bncli.learning.problem import Problem
from bncli.learning.strategies.continuous.plain import learn_one
from bncli.model.blocks import tree_parents
from bncli.model.dataset import Dataset
from bncli.model.network import Network

_BEFORE_WARPS = 0.95  # of a time limit


def learn_continuous(problem: Problem) -> Network:
    """Learning sees standard scores, with the discrete variables first."""
    data = problem.data
    order = sorted(range(len(data.cards)), key=lambda v: data.variables[v].continuous)
    problem = problem_over(problem, order)
    network = _best_fit(problem) if problem.options.best_fit else _by(learn_one, problem)
    return _reordered(
        network, np.argsort([*order, *range(len(order), len(network.cards))]).tolist()
    )


def _best_fit(problem: Problem) -> Network:
    from bncli.learning.strategies.best_fit.learn import in_data_units
    from bncli.learning.strategies.continuous.best_fit import learn_best_hybrid
    from bncli.learning.strategies.continuous.detail import with_finer_bins, with_matched_warps

    problem = with_finer_bins(problem)
    network = _by(learn_best_hybrid, problem.until(problem.deadline.share(_BEFORE_WARPS)))
    in_data_units(network, problem, partial(_log_scale, scales=Scales(problem.data)))
    with problem.deadline.interruptible():
        network = with_matched_warps(network, problem)
    return network


def _by(learn: Callable[[Problem], Network], problem: Problem) -> Network:
    """What `learn` makes of the standard scores, in the data's units."""
    scales = Scales(problem.data)
    valid = problem.valid and scales.standardised(problem.valid)
    network = learn(replace(problem, data=scales.standardised(problem.data), valid=valid))
    learned = network.learned.copy()
    if "ll" in learned:
        learned["ll"] += _log_scale(problem.data, scales)
    return _in_units(replace(network, learned=learned), scales)


def _log_scale(data: Dataset, scales: Scales) -> float:
    """What turns the log-likelihood of standard scores and codes into that of the numbers."""
    slopes = sum(data.row_weights() @ scales.log_slopes(data, v) for v in scales.floors)
    return float(slopes) + within_bins(data)


def _in_units(network: Network, scales: Scales) -> Network:
    families = enumerate(zip(network.parents, network.tables, strict=True))
    return replace(
        network,
        variables=scales.variables + network.variables[len(scales.variables) :],
        tables=tuple(scales.in_units(v, *family) for v, family in families),
    )


def _reordered(network: Network, chosen: Sequence[int]) -> Network:
    variables, parents = [network.variables[v] for v in chosen], graph_over(network.parents, chosen)
    order = network.order and tuple(np.argsort(chosen)[list(network.order)].tolist())
    if order:
        from bncli.graph.optimize import best_tree  # otherwise a tree is found when needed

        cards = [variable.card for variable in variables]
        order = best_tree(tree_parents(variables, parents), cards, start=order).order
    tables = tuple(network.tables[v] for v in chosen)
    return replace(network, variables=tuple(variables), parents=parents, tables=tables, order=order)
