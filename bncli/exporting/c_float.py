"""What a float cannot hold of a model."""

import numpy as np

from bncli.errors import InputError, listing
from bncli.model.network import Network
from bncli.progress import note
from bncli.spelling import spelled

LARGEST = 1e18  # its square is still a float, and so is that of its inverse
_COARSEST = 0.1  # of a deviation: the most that rounding a reading may move it unremarked


def to_float(numbers: np.ndarray) -> np.ndarray:
    largest = float(np.finfo(np.float32).max)
    return numbers.clip(-largest, largest).astype(np.float32)


def check_float(network: Network, with_numbers: bool) -> None:
    """Refuse measurements that a float cannot reach, and note those that it blurs."""
    merged = [
        variable.name
        for variable in network.variables
        if variable.edges and len(set(to_float(np.array(variable.edges)))) < len(variable.edges)
    ]
    if merged:
        note(
            f"a float cannot tell some bin edges of {listing(merged)} apart, so the function for "
            "bins never gives the bins between them; as evidence those still work"
        )
    scales = {name: _scales(network, v) for v, name in enumerate(network.names) if with_numbers}
    remedy = f"export without {spelled('float', True)}"
    if far := [name for name, (size, sd) in scales.items() if max(size, 1 / sd) > LARGEST]:
        raise InputError(f"the numbers of {listing(far)} are beyond the range of float; {remedy}")
    step = float(np.finfo(np.float32).eps) / 2
    if blurred := [name for name, (size, sd) in scales.items() if size * step > _COARSEST * sd]:
        note(
            f"a float has too few digits for the small deviations of {listing(blurred)}, so "
            f"answers that use them are rough; {remedy}"
        )


def _scales(network: Network, v: int) -> tuple[float, float]:
    """How large a measurement's numbers are, and its least deviation, in the data's units."""
    variable, table = network.variables[v], network.tables[v]
    if not (measurement := variable.measurement):
        return 0, np.inf
    numbers = [measurement.low or 0, measurement.high or 0]
    if not variable.continuous:
        return float(np.abs(np.concatenate([numbers, *measurement.quantiles])).max()), np.inf
    deviations = np.sqrt(table[..., -1])
    if network.series:
        deviations = np.append(deviations, np.sqrt(network.series.tables[v][..., -1]))
    if not measurement.warp:
        return max(
            *map(abs, numbers), abs(table[..., :-1]).max(), deviations.max()
        ), deviations.min()
    xs, zs = np.transpose(measurement.warp)
    return abs(xs).max(), deviations.min() * np.median(np.diff(xs) / np.diff(zs))
