"""The rows after the last that a filter has seen."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bncli.errors import listing
from bncli.graph.atoms import search_size
from bncli.inference.filtering.answers import (
    MOST_ENTRIES,
    Answers,
    WindowEngine,
    assembled,
    equal_mixture,
)
from bncli.inference.filtering.filter import Filter
from bncli.inference.filtering.past import Past
from bncli.inference.filtering.simulation import draw
from bncli.inference.propagator import Posteriors
from bncli.inference.surprise.plan import bare_plan
from bncli.model.blocks import tree_parents
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.number_sampling import random_for
from bncli.model.unrolling import series_of, stage_at, window
from bncli.progress import note

_MOST_UNROLLED = 2_000  # variables and arcs
_PATHS = 4_000
_FAR = 10.0  # deviations of the normal rows


def forecast(seen: Filter, group: int, rows: int) -> Posteriors:
    """Exact if the model has no labels, or is small when unrolled. Otherwise it is simulated."""
    network = seen.network
    past, offsets = _within_experience(network, seen.past_of(group))
    ages = range(seen.ages[group], seen.ages[group] + rows)
    if max(network.cards) == 1:
        answers = list(_by_kalman(seen, past, ages))
    else:
        answers = _unrolled(seen, past, ages) or list(_simulated(seen, past, ages))
    blank = Dataset(network.variables, np.full((len(network.names), rows), MISSING))
    parts = [
        (np.array([t]), part) for t, part in enumerate(_moved(each, offsets) for each in answers)
    ]
    return assembled(network, blank, parts, seen.wanted)


def _within_experience(network: Network, past: Past) -> tuple[Past, np.ndarray]:
    """The past with numbers that are far from all normal rows brought back, and how far each was.

    Slopes learned within a sensor's usual range say nothing of a reading a hundred times as far.
    So such a reading keeps its distance in its own forecast, and leaves the other sensors alone.
    """
    if (known := series_of(network).calibration) is None:
        return past, np.zeros(len(network.names))
    reach = np.where(known.variances > 0, _FAR * np.sqrt(known.variances), np.inf)
    distances = past.values[1] - known.usual
    offsets = np.where(abs(distances) > reach, distances, 0.0)
    values = past.values - offsets
    values = np.where(abs(values - known.usual) > reach, known.usual, values)
    if far := [network.names[v] for v in np.flatnonzero(offsets)]:
        note(f"far from the rows learned from, and forecast to stay so: {listing(far)}")
    return replace(past, values=values), offsets


def _moved(answers: Answers, offsets: np.ndarray) -> Answers:
    moved = {v: c._replace(means=c.means + offsets[v]) for v, c in answers.components.items()}
    return answers._replace(components=moved)


def _by_kalman(seen: Filter, past: Past, ages: range) -> Iterator[Answers]:
    row = np.array([np.nan if each.continuous else 0.0 for each in seen.network.variables])
    for age in ages:
        answers, past = seen.step(past, row, age)
        yield answers


def _unrolled(seen: Filter, past: Past, ages: range) -> list[Answers]:
    """Empty if that is too large, or the engine cannot take the past."""
    count, arcs = len(seen.network.names), sum(map(len, series_of(seen.network).parents))
    if len(past.blanks) or len(ages) * (count + arcs) > _MOST_UNROLLED:
        return []
    ahead = window(seen.network, len(ages), ages[0])
    unrolled = ahead.network
    size = sum(block.size for block in unrolled.blocks)
    graph = tree_parents(unrolled.variables, unrolled.parents)
    if size > MOST_ENTRIES or size + search_size(graph, unrolled.cards) > MOST_ENTRIES:
        return []
    return WindowEngine(ahead, seen.numbers, count).given(past, np.full(len(ages) * count, np.nan))


def _simulated(seen: Filter, past: Past, ages: range) -> Iterator[Answers]:
    network, count = seen.network, len(seen.network.names)
    note(f"the forecast is from {_PATHS:,} simulated series, since an exact one is out of reach")
    pasts = _drawn_pasts(past)
    streams = [random_for(0, v) for v in range(count)]
    for age in ages:
        plan = bare_plan(network.variables, stage_at(network, age))
        values, means, variances = (each[:, 0].T for each in draw(plan, pasts, 1, streams))
        shares = [
            np.bincount(values[v].astype(int), minlength=card) / _PATHS if card else [1.0]
            for v, card in enumerate(plan.cards)
        ]
        mixtures = {v: equal_mixture(means[v].copy(), variances[v].copy()) for v in seen.numbers}
        yield Answers(np.concatenate(shares)[None], np.zeros(1), mixtures)


def _drawn_pasts(past: Past) -> np.ndarray:
    random, pasts = np.random.default_rng(0), np.tile(np.nan_to_num(past.values), (_PATHS, 1, 1))
    spreads, axes = np.linalg.eigh(past.covariance)
    errors = random.standard_normal((_PATHS, len(spreads))) * np.sqrt(spreads.clip(0))
    pasts.reshape(_PATHS, -1)[:, past.blanks] += errors @ axes.T
    for (v, lag), belief in past.beliefs.items():
        pasts[:, lag, v] = random.choice(len(belief), _PATHS, p=belief / belief.sum())
    return pasts
