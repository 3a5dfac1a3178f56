"""A block, compiled: from codes and numbers in the data's units to its kernels, and back."""

import math
from collections.abc import Container

import numpy as np

from bncli.inference import block_kernels
from bncli.inference.arc_reversal import BlockPlan, Equations, new_equations
from bncli.inference.block_kernels import BlockCases, Conditioned
from bncli.inference.findings import Numbers, observed
from bncli.model.blocks import Block
from bncli.model.measurement import Measurement
from bncli.model.network import Network
from bncli.model.number_sampling import random_for
from bncli.native.rng import Seed
from bncli.native.threads import split

_WIDEST = 128  # configurations side by side
_WORK_CELLS = 2**22  # fewer of them, where a large block's equations would take more than this
_SLICE_STEPS = 2**24


class Gaussians:
    def __init__(self, network: Network, block: Block) -> None:
        self.members, self.parents = block.members, list(block.parents)
        self.shape = [network.cards[u] for u in block.parents]
        self._cards = np.array(self.shape, np.int64)
        self.measurements: list[Measurement] = [
            network.variables[v].measurement or Measurement() for v in block.members
        ]
        place = {v: i for i, v in enumerate(block.members)}
        families = [[place[u] for u in network.parents[v] if u in place] for v in block.members]
        tables = [self._spread(network, v) for v in block.members]
        self._plan = BlockPlan(
            np.cumsum([0, *map(len, families)]),
            np.array([u for family in families for u in family], np.int64),
            np.ascontiguousarray(np.concatenate(tables)),
            np.log([table[-1] for table in tables]).sum(0),
        )
        self.steps = len(self._plan.coefficients) + len(place) ** 2  # roughly, for one entry
        self._width = min(_WIDEST, math.prod(self.shape), 1 + _WORK_CELLS // len(place) ** 2)

    def entries(self, codes: np.ndarray) -> np.ndarray:
        """For each row, the number of configurations that its codes allow."""
        return np.where(codes[self.parents] < 0, self._cards[:, None], 1).prod(0)

    def cases(self, codes: np.ndarray, numbers: Numbers) -> tuple[BlockCases, np.ndarray]:
        """The rows as the kernels take them, and what the warps add to their log-densities."""
        z, log_slopes = np.empty((codes.shape[1], len(self.members))), np.zeros(codes.shape[1])
        for place, (v, measurement) in enumerate(zip(self.members, self.measurements, strict=True)):
            x = observed(codes, numbers, v)
            with np.errstate(over="ignore"):
                z[:, place] = measurement.warped(x)
            if measurement.warp:
                log_slopes += np.where(np.isnan(x), 0, measurement.log_slope(x))
        first = np.concatenate([[0], self.entries(codes).cumsum()])
        cases = BlockCases(z, first, np.empty(first[-1], np.int64))
        parents = np.ascontiguousarray(codes[self.parents])
        block_kernels.list_configurations(self._cards, parents, cases)
        return cases, log_slopes

    def condition(self, cases: BlockCases, wanted: Container[int] = ()) -> Conditioned:
        """`wanted` are variables of the network."""
        places = np.array([i for i, v in enumerate(self.members) if v in wanted], np.int64)
        entries = len(cases.configurations)
        out = Conditioned(np.empty(entries), places, *np.empty((2, len(places), entries)))
        block_kernels.condition_entries(self._plan, self._work(), cases, out)
        return out

    def log_table(self, codes: np.ndarray, numbers: Numbers) -> np.ndarray:
        """One case's log-density, with an axis for each discrete parent."""
        cases, log_slopes = self.cases(codes, numbers)
        logs = np.full(self.shape, -np.inf)
        logs.flat[cases.configurations] = self.condition(cases).logs + log_slopes
        return logs

    def draw(self, codes: np.ndarray, numbers: Numbers, seed: Seed) -> dict[int, np.ndarray]:
        """The members' numbers, with blanks drawn, given a state of every discrete parent."""
        cases, rows = self.cases(codes, numbers)[0], codes.shape[1]
        normals = np.column_stack([random_for(seed, v).standard_normal(rows) for v in self.members])
        for part in split(rows, 1 + rows * self.steps // _SLICE_STEPS):
            first = cases.first[: part.stop - part.start + 1]
            some = BlockCases(cases.z[part], first, cases.configurations[part])
            block_kernels.draw(self._plan, self._work(), some, normals[part])
        drawn = {}
        for v, measurement, column in zip(self.members, self.measurements, cases.z.T, strict=True):
            given = observed(codes, numbers, v)
            drawn[v] = np.where(np.isnan(given), measurement.unwarped(column), given)
        return drawn

    def moments(self, cases: BlockCases, weights: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """Sums over the weighted entries, which `unpacked` turns into matrices."""
        count = len(self.members) + 1
        out = np.zeros((count * (count + 1) // 2, math.prod(self.shape)))
        means, own = np.ones((count, self._width)), centres[list(self.members)]
        block_kernels.add_moments(self._plan, self._work(), cases, weights, own, means, out)
        return out

    def unpacked(self, moments: np.ndarray) -> np.ndarray:
        count = len(self.members) + 1
        matrices, (a, b) = np.empty((moments.shape[1], count, count)), np.tril_indices(count)
        matrices[:, a, b] = matrices[:, b, a] = moments.T
        return matrices.reshape(*self.shape, count, count)

    def _spread(self, network: Network, v: int) -> np.ndarray:
        """A member's table as `[coefficient, configuration of the block's parents]`."""
        own = [u for u in network.parents[v] if not network.variables[u].continuous]
        table = network.tables[v].transpose(len(own), *np.argsort(own))
        shaped = table.reshape(-1, *(network.cards[u] if u in own else 1 for u in self.parents))
        return np.broadcast_to(shaped, (len(table), *self.shape)).reshape(len(table), -1)

    def _work(self) -> Equations:
        return new_equations(len(self.members), self._width)
