"""The numbers of sampled cases, once their states are drawn."""

from dataclasses import replace

import numpy as np

from bncli.model.bin_densities import BinDensities
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.variable import Variable
from bncli.native.rng import Seed


def random_for(seed: Seed, v: int) -> "np.random.Generator":
    """Each variable has a stream of its own, so that a longer sample begins with the shorter."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[v]))


def drawn_numbers(network: Network, codes: np.ndarray, seed: Seed) -> dict[int, np.ndarray]:
    """For every measurement, given the states of all discrete variables."""
    warped: dict[int, np.ndarray] = {}
    for v in (v for block in network.blocks for v in block.members):
        given = [warped[u] for u in network.parents[v] if u in warped]
        row = tuple(codes[u] for u in network.parents[v] if u not in warped)
        intercept, *slopes, variance = np.moveaxis(network.tables[v], -1, 0)
        noise = np.sqrt(variance)[row] * random_for(seed, v).standard_normal(codes.shape[1])
        warped[v] = sum((s[row] * z for s, z in zip(slopes, given, strict=True)), intercept[row])
        warped[v] = warped[v] + noise
    return {
        v: variable.measurement.unwarped(warped[v])
        if variable.continuous
        else within_bins(variable, codes[v], random_for(seed, v))
        for v, variable in enumerate(network.variables)
        if variable.measurement
    }


def within_bins(variable: Variable, codes: np.ndarray, random: "np.random.Generator") -> np.ndarray:
    """A draw from each row's bin, or NaN where the code is that of a word or a blank."""
    densities = BinDensities(variable)
    drawn = densities.draw(codes, random.random(len(codes)))
    return np.where((codes >= 0) & (codes < len(densities.means)), drawn, np.nan)


def rounded(data: Dataset) -> Dataset:
    """With numbers in their column's precision and sign, and still within their bins."""
    numbers = {}
    for v, x in data.numbers.items():
        measurement, edges = data.variables[v].measurement, data.variables[v].edges
        assert measurement
        numbers[v] = measurement.rounded(x)
        if edges is not None:
            back = np.sign(data.codes[v] - np.searchsorted(edges, numbers[v]))
            numbers[v] = measurement.rounded(numbers[v] + back * measurement.resolution)
    return replace(data, numbers=numbers)
