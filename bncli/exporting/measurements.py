"""What exported code needs to know of a measurement: its warp, or the shape of each of its bins."""

from typing import NamedTuple

from bncli.model.bin_densities import BinDensities
from bncli.model.network import Network
from bncli.model.variable import Variable


class Bin(NamedTuple):
    """One bin of a `BinDensities`."""

    mean: float
    sd: float
    background: float  # its share of the bin
    height: float  # of the background
    low: float
    high: float
    quantiles: list[float]


class Bins(NamedTuple):
    step: float
    lower_tail: float  # its length
    upper_tail: float
    bins: list[Bin]


def bins_of(variable: Variable) -> Bins:
    shape = BinDensities(variable)
    columns = shape.means, shape.variances**0.5, shape.shares, shape.heights
    facts = zip(*(c.tolist() for c in (*columns, shape.ends[:-1], shape.ends[1:])), strict=True)
    bins = [
        Bin._make([*each, row.tolist()]) for each, row in zip(facts, shape.quantiles, strict=True)
    ]
    lower, upper = shape.scales.tolist()
    return Bins(float(shape.step), lower, upper, bins)


def has_density(variable: Variable) -> bool:
    """Whether its number, and not just its bin, counts in the likelihood."""
    return variable.continuous or bool(variable.measurement and variable.measurement.density)


def takes_numbers(network: Network) -> bool:
    """A network that is not purely discrete."""
    return any(map(has_density, network.variables))
