"""Best fit spends a little of a large budget on the shape of each measurement alone."""

import math
from dataclasses import replace

import numpy as np

from bncli.inference.propagator import Propagator, log_probabilities
from bncli.learning.continuous.knots import with_tails
from bncli.learning.deadline import Deadline
from bncli.learning.problem import Problem
from bncli.model.bin_densities import fit_quantiles
from bncli.model.dataset import MISSING, Dataset
from bncli.model.measurement import Measurement
from bncli.model.network import Network
from bncli.native.threads import split
from bncli.tables.columns.readings import Readings

_SHARE = 0.04  # of the budget's entries: so many quantiles, and so many knots
_MOST_PIECES = 256
_FEWEST_KNOTS, _MOST_KNOTS, _KNOTS_PER_ROOT = 20, 64, 0.6  # they grow as the root of the rows
_ROWS_PER_BATCH = 2000


def with_finer_bins(problem: Problem) -> Problem:
    """With more quantiles in the bins whose numbers come in heaps."""
    data, variables = problem.data, list(problem.data.variables)
    binned = {v: each for v in data.numbers if (each := variables[v].edges) is not None}
    pieces = min(_each(problem, sum(len(edges) + 1 for edges in binned.values())), _MOST_PIECES)
    for v, edges in binned.items():
        readings, own = Readings(data.numbers[v], data.weights), variables[v].measurement
        assert own
        quantiles = fit_quantiles(readings.values, readings.totals, edges, pieces)
        rows = (max(pair, key=len) for pair in zip(own.quantiles, quantiles, strict=True))
        variables[v] = replace(variables[v], measurement=replace(own, quantiles=tuple(rows)))
    valid = problem.valid and replace(problem.valid, variables=tuple(variables))
    return replace(problem, data=replace(data, variables=tuple(variables)), valid=valid)


def with_matched_warps(network: Network, problem: Problem) -> Network:
    """With warps that send the data's quantiles to the network's, if the likelihood rises.

    The first warps aimed at one Gaussian, and have too few knots for a gap or a sharp edge. The
    tables were fitted to them, which favours them on these rows, so the new knots pay no price.
    """
    data, variables = problem.data, list(network.variables)
    warped = {v: m for v in network.continuous if (m := variables[v].measurement) and m.warp}
    by_rows = int(_KNOTS_PER_ROOT * math.sqrt(data.total_weight))
    knots = min(_each(problem, len(warped)), by_rows, _MOST_KNOTS)
    if not warped or knots < _FEWEST_KNOTS or "ll" not in network.learned:
        return network
    nothing = np.full((len(variables), 1), MISSING)
    priors = Propagator(network, cases=nothing).posteriors(nothing, {}, list(warped)).numbers
    for v, own in warped.items():
        readings = Readings(data.numbers[v], data.weights)
        xs, ranks = _quantiles(readings, knots, own)
        zs = own.warped(priors[v].quantile(ranks))
        if len(xs) > len(own.warp) and np.isfinite(zs).all() and (np.diff(zs) > 0).all():
            warp = with_tails(tuple(zip(xs, zs, strict=True)), readings.seen, own)
            variables[v] = replace(variables[v], measurement=replace(own, warp=warp))
    matched, learned = replace(network, variables=tuple(variables)), network.learned.copy()
    learned["ll"] = _log_likelihood(matched, data, problem.deadline)
    better = learned["ll"] > network.learned["ll"]
    if better and (valid := problem.valid) and (record := learned.get("best_fit")):
        fit = _log_likelihood(matched, valid, problem.deadline) / valid.total_weight
        better = fit > (record["valid_ll"] or -math.inf)
        learned["best_fit"] = record | {"valid_ll": fit}
    return replace(matched, learned=learned) if better else network


def _log_likelihood(network: Network, data: Dataset, deadline: Deadline) -> float:
    """Minus infinity if the time runs out."""
    total = 0.0
    for rows in map(data.take_rows, split(data.rows, 1 + data.rows // _ROWS_PER_BATCH)):
        if not deadline.allows():
            return -math.inf
        total += float(rows.row_weights() @ log_probabilities(network, rows.codes, rows.numbers))
    return total


def _each(problem: Problem, count: int) -> int:
    return int(_SHARE * (problem.constraints.max_size or 0) / max(count, 1))


def _quantiles(readings: Readings, count: int, old: Measurement) -> tuple[np.ndarray, np.ndarray]:
    """Some values, closer together in the tails, and the middles of their ranks.

    The old inner knots are among them, since those mark any spike.
    """
    shares, (low, high) = readings.totals / readings.totals.sum(), readings.values[[0, -1]]
    kept = [x for x, _ in old.warp[1:-1] if low < x < high]
    levels = (1 - np.cos(np.linspace(0, np.pi, count + 2 - len(kept))[1:-1])) / 2
    places = np.union1d(
        shares.cumsum().searchsorted(levels), readings.values[:-1].searchsorted(kept)
    )
    return readings.values[places], (shares.cumsum() - shares / 2)[places]
