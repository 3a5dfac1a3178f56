"""The variable of a measurement, continuous or binned, and turning the one into the other."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bncli.limits import MAX_STATES
from bncli.model.bin_densities import fit_quantiles
from bncli.model.dataset import MISSING, Dataset
from bncli.model.measurement import Measurement
from bncli.model.variable import Variable
from bncli.tables.columns.readings import Readings
from bncli.tables.encoding.auto_bins import auto_edges
from bncli.tables.encoding.bins import bin_labels
from bncli.tables.encoding.lookup import bins_of


def continuous_variable(name: str, readings: Readings) -> Variable:
    return Variable(name, (), measurement=Measurement(readings.resolution, *readings.range))


def binned_variable(
    name: str,
    readings: Readings,
    edges: tuple[float, ...],
    words: Sequence[str] = (),
    density: bool = True,
) -> Variable:
    measurement = None
    if len(readings.values):
        quantiles = fit_quantiles(readings.values, readings.totals, edges)
        low, high = readings.range
        measurement = Measurement(readings.resolution, low, high, (), quantiles, density)
    return Variable(name, (*bin_labels(edges), *words), edges, measurement)


def with_bins(
    data: Dataset,
    chosen: Iterable[int] | None = None,
    *,
    classes: np.ndarray | None = None,
    most_bins: int = MAX_STATES,
    fit_rows: np.ndarray | slice | None = None,
) -> Dataset:
    """The data with the `chosen` continuous variables, by default all, cut into automatic bins.

    The cuts come from `fit_rows`, and serve the `classes`, which are a code for each row.
    """
    variables, codes = list(data.variables), data.codes.copy()
    weights = weights_within(fit_rows, data.weights, data.rows)
    for v in range(len(variables)) if chosen is None else chosen:
        if variables[v].continuous:
            readings = Readings(data.numbers[v], weights)
            edges = auto_edges(readings, classes, most_bins)
            variables[v] = binned_variable(variables[v].name, readings, edges)
            codes[v] = np.where(codes[v] == MISSING, MISSING, bins_of(data.numbers[v], edges))
    numbers = {v: column for v, column in data.numbers.items() if variables[v].measurement}
    return replace(data, variables=tuple(variables), codes=codes, numbers=numbers)


def weights_within(
    rows: np.ndarray | slice | None, weights: np.ndarray | None, length: int
) -> np.ndarray | None:
    """Row weights that are 0 outside `rows`. Fractions are scaled up to count as a row each."""
    if weights is not None and (used := np.count_nonzero(weights)) > weights.sum():
        weights = weights / weights.sum() * used
    if rows is None:
        return weights
    chosen = np.zeros(length)
    chosen[rows] = 1.0 if weights is None else weights[rows]
    return chosen
