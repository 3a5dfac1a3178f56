"""Blocks of continuous variables, in the form that exported code conditions.

To the junction tree a block is one more child of a clique. Its message is the density of its
observed members for each joint state of its discrete parents, and the pass back replaces that by
their posterior: the weights of each member's mixture.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bncli.graph.dag import weight
from bncli.model.network import Network


class Gaussian(NamedTuple):
    """A member of a block. Each row of its table is an intercept, the slopes and a deviation."""

    variable: int
    start: int  # where its table begins in the coefficients
    axes: int  # bit k is set if the table has an axis for the block's k-th parent
    regressors: list[int]  # its continuous parents, by their places in the block


class ScheduledBlock(NamedTuple):
    parents: list[int]  # the one that runs fastest first; without those of one state
    message: int  # where it begins
    width: int  # of the message
    gaussians: list[Gaussian]  # parents before children


def schedule_blocks(
    network: Network, rank: Mapping[int, int]
) -> tuple[list[ScheduledBlock], np.ndarray]:
    """The blocks, whose messages come first of all, and the coefficients of all their members."""
    blocks: list[ScheduledBlock] = []
    coefficients: list[float] = []
    for block in network.blocks:
        parents = sorted(rank.keys() & set(block.parents), key=rank.__getitem__)
        places = {v: place for place, v in enumerate(block.members)}
        gaussians = []
        for v in block.members:
            family = network.parents[v]
            axes = sum(1 << k for k, u in enumerate(parents) if u in family)
            regressors = [places[u] for u in family if u in places]
            gaussians.append(Gaussian(v, len(coefficients), axes, regressors))
            coefficients += _rows(network, v, rank).ravel().tolist()
        start = blocks[-1].message + blocks[-1].width if blocks else 0
        blocks.append(ScheduledBlock(parents, start, weight(parents, network.cards), gaussians))
    return blocks, np.array(coefficients)


def _rows(network: Network, v: int, rank: Mapping[int, int]) -> np.ndarray:
    family = [u for u in network.parents[v] if u in rank]
    slowest_first = sorted(range(len(family)), key=lambda axis: -rank[family[axis]])
    table = network.tables[v].squeeze().transpose([*slowest_first, len(family)])
    return np.concatenate([table[..., :-1], np.sqrt(table[..., -1:])], axis=-1)
