"""The likeliest joint state of some variables, with the rest summed out (marginal MAP).

Elimination must sum before it maximizes. Summing out a hidden parent of every variable would join
all the targets in one table, so such a variable is kept to the end instead. For each of its states
the buckets then give the best completion of any partial answer, and the sum of those bounds the
true value from above. Branch and bound does the rest.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bncli.inference.decisions import TIE
from bncli.inference.elimination import CHEAP, Bucket, Elimination, log_sum
from bncli.inference.findings import Findings
from bncli.model.dataset import CODE
from bncli.model.network import Network
from bncli.progress import note

_WIDENING = 8
_MOST_WORK = 1_000_000_000  # cells in one pass of the search: some seconds
_MOST_HELD = 20_000_000  # cells in one step of it


class _Pass(NamedTuple):
    states: dict[int, int]
    log_p: float  # -inf if nothing beat the best of earlier passes
    unexplored: float  # no state that the pass had no room for is likelier than this
    work: int
    held: int


def likeliest_joint_state(
    network: Network, targets: Sequence[int], findings: Findings
) -> list[int] | None:
    """A state for each target, or None if the findings are impossible."""
    elimination = _plan(network, targets, findings)
    logs, buckets = elimination.run()
    if logs.max() == -np.inf:
        return None
    states = elimination.fixed | _search(logs, buckets, elimination.kept)
    return [states[v] for v in targets]


def _plan(network: Network, targets: Sequence[int], findings: Findings) -> Elimination:
    direct = Elimination(network, findings, targets)
    hidden = sorted(set(map(network.names.index, network.hidden)) - set(targets))
    if direct.entries <= CHEAP or not hidden:
        return direct
    deferred = Elimination(network, findings, targets, hidden)
    return min(direct, deferred, key=lambda plan: plan.entries)


def _search(logs: np.ndarray, buckets: list[Bucket], kept: tuple[int, ...]) -> dict[int, int]:
    """Ever wider beams, until one proves the best. With nothing `kept`, the first does."""
    steps = [_step(bucket, kept, logs.shape) for bucket in reversed(buckets)]
    best = last = _beam(logs, steps, 1, -math.inf)
    width = 1
    while last.unexplored > best.log_p + TIE:
        if last.work * _WIDENING > _MOST_WORK or last.held * _WIDENING > _MOST_HELD:
            ratio = math.exp(last.unexplored - best.log_p)
            note(
                "the search for the likeliest state was cut short: this is the best found, and "
                f"another may be up to {math.ceil(ratio * 100) / 100:g} times as likely"
            )
            break
        width *= _WIDENING
        last = _beam(logs, steps, width, best.log_p + TIE)
        best = max(best, last, key=lambda found: found.log_p)
    return best.states


class _Step(NamedTuple):
    variable: int
    given: list[int]  # variables of earlier steps
    losses: np.ndarray  # [*given, variable, *kept]: the log of what each state gives up


def _step(bucket: Bucket, kept: tuple[int, ...], kept_shape: tuple[int, ...]) -> _Step:
    v, *others = bucket.product.scope
    given = [u for u in others if u not in kept]
    losses = np.moveaxis(bucket.relative(), 0, len(given))
    ends = [states if u in others else 1 for u, states in zip(kept, kept_shape, strict=True)]
    return _Step(v, given, losses.reshape([*losses.shape[: len(given) + 1], *ends]))


def _beam(logs: np.ndarray, steps: list[_Step], width: int, to_beat: float) -> _Pass:
    """Fix one variable after another, in the `width` partial answers with the highest bounds."""
    column = {step.variable: i for i, step in enumerate(steps)}
    partial, scores = np.zeros((1, len(steps)), CODE), logs[None]
    unexplored, work, held = -math.inf, 0, 0
    for v, given, losses in steps:
        extended = scores[:, None] + losses[tuple(partial[:, column[u]] for u in given)]
        bounds = log_sum(extended.reshape(-1, logs.size), 1)
        cells = extended.size + partial.size
        work, held = work + cells, max(held, cells)
        # Rounded, so that of tied states the earliest comes first.
        ranked = np.argsort(-np.round(bounds / TIE), kind="stable")
        ranked = ranked[bounds[ranked] > to_beat]
        unexplored = max(unexplored, bounds[ranked[width:]].max(initial=-math.inf))
        if not len(ranked):
            return _Pass({}, -math.inf, unexplored, work, held)
        rows, states = np.divmod(ranked[:width], extended.shape[1])
        partial, scores = partial[rows], extended[rows, states]
        partial[:, column[v]] = states
    best = dict(zip(column, partial[0].tolist(), strict=True))
    return _Pass(best, float(log_sum(scores[0].ravel(), 0)), unexplored, work, held)
