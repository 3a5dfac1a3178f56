"""For each measurement, the choice between continuous, warped and binned."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from bncli.errors import listing
from bncli.graph.dag import Dag, ancestral_set, arcs_of, from_arcs
from bncli.learning.continuous.scales import Scales
from bncli.learning.continuous.warps import unexplained, with_warps
from bncli.learning.options.declarations import Options
from bncli.model.bin_densities import BinDensities
from bncli.model.dataset import MISSING, Dataset
from bncli.progress import note
from bncli.tables.columns.readings import most_repeats
from bncli.tables.encoding.lookup import bins_of
from bncli.tables.encoding.measurements import with_bins

_MOST_ROWS, _FEWEST_ROWS = 10_000, 200  # on which bins are judged
_LUMP = 0.02  # of the rows have one value, or bins are not tried
_CELLS_PER_DEVIATION = 20  # finer detail than this does not count in favour of bins
_WORTHWHILE = 0.1  # nats per row


def with_kinds_chosen(
    data: Dataset, options: Options, given: Dag | None = None, settled: bool = False
) -> Dataset:
    """The rows, with some continuous variables warped and some binned. Notes say which.

    Only what must be is changed if the variables are `settled`, as those of a model are, or if
    a pseudo-count of 0 asks for the textbook's fit.
    """
    free = not settled and options.pseudo_count > 0
    data = with_warps(data, only_needed=not (free and options.warp))
    if free and given is None:
        data = _binned(data, _lumpy(data), "their values come in lumps")
    forced = _before_discrete(data, options, given)
    data = _binned(data, forced, "no continuous variable can be a parent of a discrete one")
    warped = [each.name for each in data.variables if each.measurement and each.measurement.warp]
    if warped and not settled:
        note(f"Gaussian on a warped scale, which fits better: {listing(warped)}")
    return data


def like(rows: Dataset, data: Dataset) -> Dataset:
    """Other rows of the same columns, with the kinds that were chosen for `data`."""
    codes = rows.codes.copy()
    for v, (old, new) in enumerate(zip(rows.variables, data.variables, strict=False)):
        if old.continuous and new.edges is not None:
            codes[v] = np.where(codes[v] == MISSING, MISSING, bins_of(rows.numbers[v], new.edges))
    return replace(rows, variables=data.variables[: len(codes)], codes=codes)


def _binned(data: Dataset, chosen: Iterable[int], cause: str) -> Dataset:
    if not (chosen := sorted(chosen)):
        return data
    note(f"cut into bins, as {cause}: {listing(data.variables[v].name for v in chosen)}")
    return with_bins(data, chosen)


def _before_discrete(data: Dataset, options: Options, given: Dag | None) -> set[int]:
    """The continuous variables that a given arc, or the tiers, put before a discrete one.

    Left continuous, one in an earlier tier could have no arc with that variable either way.
    """
    position = {variable.name: v for v, variable in enumerate(data.variables)}
    named = [*options.require]
    for later, tier in enumerate(options.tiers):
        named += [(a, b) for earlier in options.tiers[:later] for a in earlier for b in tier]
    arcs = [(position[a], position[b]) for a, b in named if a in position and b in position]
    parents = from_arcs(len(position), arcs + arcs_of(given or ()))
    discrete = [v for v, states in enumerate(data.cards) if states > 1]
    return {v for v in ancestral_set(parents, discrete) if data.variables[v].continuous}


def _lumpy(data: Dataset) -> list[int]:
    """Those whose shape bins fit so much better that it outweighs the coarser dependences."""
    sample = data.take_rows(slice(None, None, 1 + data.rows // _MOST_ROWS))
    tried = [v for v, each in enumerate(data.variables) if each.continuous and _has_lump(sample, v)]
    if not tried:
        return []
    fitted = np.random.default_rng(0).random(sample.rows) < 0.5
    binned, scales = with_bins(sample, tried, fit_rows=fitted), Scales(sample)
    left, lumpy = unexplained(sample), []
    for v in tried:
        known = sample.codes[v] != MISSING
        bins, z = binned.codes[v, known], scales.numbers(sample, v)[known]
        counts = np.bincount(bins, minlength=binned.cards[v])
        within = (z - (np.bincount(bins, z, len(counts)) / counts.clip(1))[bins]).var()
        loss = np.log1p(within * (1 - left[v]) / left[v]) / 2
        held = sample.take_rows(known & ~fitted)
        by_bins = BinDensities(binned.variables[v]), (counts + 1) / (counts + 1).sum()
        if _gain_of_bins(held, v, scales, *by_bins) > loss + _WORTHWHILE:
            lumpy.append(v)
    return lumpy


def _has_lump(data: Dataset, v: int) -> bool:
    known = data.numbers[v][data.codes[v] != MISSING]
    apart = int(_LUMP * len(known))
    if len(known) < _FEWEST_ROWS or most_repeats(known) <= apart:
        return False
    known.sort()
    return bool((known[apart:] == known[:-apart]).any())


def _gain_of_bins(
    held: Dataset, v: int, scales: Scales, densities: BinDensities, shares: np.ndarray
) -> float:
    """The mean log-ratio of the chances that bins and a Gaussian give to a number's cell."""
    x, measurement = held.numbers[v], held.variables[v].measurement
    assert measurement is not None
    deviation = np.ptp(np.quantile(x, [0.16, 0.84])) / 2
    step = max(measurement.resolution, deviation / _CELLS_PER_DEVIATION)
    ends = x - step / 2, x + step / 2
    by_bins = np.diff([densities.cdf(end) @ shares for end in ends], axis=0)
    scores = [scales.numbers(replace(held, numbers={v: end}), v) for end in ends]
    by_gaussian = np.diff(np.vectorize(NormalDist().cdf)(scores), axis=0)
    ratios = np.log(by_bins.clip(1e-6)) - np.log(by_gaussian.clip(1e-6))
    return float(np.average(ratios[0], weights=held.weights))
