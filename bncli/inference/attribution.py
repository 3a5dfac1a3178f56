"""What each finding did to a target's posterior."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from bncli.graph.dag import ancestral_set
from bncli.inference.findings import Findings
from bncli.inference.propagator import Propagator
from bncli.model.dataset import MISSING
from bncli.model.network import Network, junction_tree
from bncli.native.threads import split
from bncli.progress import Progress, silent

MOST_EXACT = 14  # findings; each of their subsets is one case to propagate
_FEWEST_PAIRS = 32  # of sampled orders
_BATCH_CELLS = 2**21  # posteriors held at once
_BATCH_ENTRIES = 2**30  # tree entries between two reports of progress

# From `[finding, subset]`, true where the subset has the finding, to the value of each subset.
Game = Callable[[np.ndarray], np.ndarray]


class Shapley(NamedTuple):
    values: np.ndarray
    standard_errors: np.ndarray | None  # None if the values are exact


def shapley_values(
    network: Network,
    findings: Findings,
    target: int,
    state: int | None,
    seed: int,
    progress: Progress = silent,
) -> Shapley:
    """Share out the change in `answers` among the findings, in model order."""
    # All other variables sum to one, under any of the findings.
    kept = sorted(ancestral_set(network.parents, [target, *findings.variables]))
    propagator = Propagator(_restricted(network, kept))
    numbers = {kept.index(v): x for v, x in findings.numbers.items()}
    case = Findings(findings.codes[kept], numbers=numbers)
    game = partial(answers, propagator, case, kept.index(target), state)
    players, batch = len(case.variables), batch_rows(propagator)
    if players <= MOST_EXACT:
        return _over_all_subsets(game, players, batch, progress)
    return _over_sampled_orders(game, players, batch, progress, seed)


def answers(
    propagator: Propagator, findings: Findings, target: int, state: int | None, subsets: np.ndarray
) -> np.ndarray:
    """P(target = state), or without a state the target's mean, given each subset of findings."""
    found, (codes, numbers) = findings.variables, findings.repeated(subsets.shape[1])
    codes[found] = np.where(subsets, codes[found], MISSING)
    if state is None:
        return propagator.posteriors(codes, numbers, wanted=[target]).numbers[target].mean
    column = sum(propagator.network.cards[:target]) + state
    return propagator.marginals(codes, numbers)[0][:, column].copy()


def _restricted(network: Network, kept: list[int]) -> Network:
    """The network of these variables, among which are all their parents."""
    place = {v: i for i, v in enumerate(kept)}
    return Network(
        tuple(network.variables[v] for v in kept),
        tuple(tuple(place[u] for u in network.parents[v]) for v in kept),
        tuple(network.tables[v] for v in kept),
        order=tuple(place[v] for v in junction_tree(network).order if v in place),
    )


def batch_rows(propagator: Propagator) -> int:
    states = sum(propagator.network.cards)
    return max(1, min(_BATCH_CELLS // states, _BATCH_ENTRIES // propagator.network.jt_size))


def _play(
    game: Game, subsets: Callable[[np.ndarray], np.ndarray], total: int, batch: int, tell: Progress
) -> np.ndarray:
    """The values of `total` numbered subsets, a batch at a time."""
    values = np.empty(total)
    for part in split(total, math.ceil(total / batch)):
        values[part] = game(subsets(np.arange(part.start, part.stop)))
        tell(part.stop, total, "")
    return values


def _over_all_subsets(game: Game, players: int, batch: int, progress: Progress) -> Shapley:
    bits, masks = 1 << np.arange(players), np.arange(2**players)
    values = _play(game, lambda some: some & bits[:, None] > 0, len(masks), batch, progress)
    # The chance that a random order puts exactly a given subset of this size before a player.
    chance = np.array([1 / (players * math.comb(players - 1, size)) for size in range(players)])
    shares = np.empty(players)
    for player, bit in enumerate(bits):
        others = masks[masks & bit == 0]
        shares[player] = chance[np.bitwise_count(others)] @ (values[others | bit] - values[others])
    return Shapley(shares, None)


def _over_sampled_orders(
    game: Game, players: int, batch: int, progress: Progress, seed: int
) -> Shapley:
    """Each order comes with its reverse, which cancels much of the noise."""
    pairs = max(_FEWEST_PAIRS, 2**MOST_EXACT // (2 * players))
    ranks = np.random.default_rng(seed).permuted(np.tile(np.arange(players), (pairs, 1)), axis=1)
    ranks = np.concatenate([ranks, players - 1 - ranks])

    def prefixes(numbers: np.ndarray) -> np.ndarray:
        order, length = np.divmod(numbers, players + 1)
        return length > ranks[order].T

    values = _play(game, prefixes, len(ranks) * (players + 1), batch, progress)
    gains = np.take_along_axis(np.diff(values.reshape(len(ranks), -1)), ranks, 1)
    of_pairs = (gains[:pairs] + gains[pairs:]) / 2
    return Shapley(of_pairs.mean(0), of_pairs.std(0, ddof=1) / math.sqrt(pairs))
