"""Batches of cases in a network with blocks: the blocks' densities, and then the tree."""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from bncli.inference.block_kernels import BlockCases, Conditioned
from bncli.inference.factors import Factors, complete_factors, propagate_factors
from bncli.inference.findings import Numbers, observed, of_rows
from bncli.inference.gaussians import Gaussians
from bncli.inference.mixtures import Components, Mixture, joined, rough_means
from bncli.inference.numbers import NumberPosterior
from bncli.inference.plan import Tables
from bncli.inference.sliced import Results, Slicer, completion_keys
from bncli.model.network import Network
from bncli.native.rng import Seed
from bncli.native.threads import map_threads, split

T = TypeVar("T")

# Rough costs, which fix the length of a slice. Its memory follows from its entries.
_ENTRY_NS = 100.0
_STEP_NS = 0.3
_SLICE_NS = 3e7


class _Slice(NamedTuple):
    rows: slice
    cases: Sequence[BlockCases]
    conditioned: Sequence[Conditioned]
    factors: Factors
    log_slopes: np.ndarray

    def weights(self, block: int) -> np.ndarray:
        first = self.factors.first[block]
        return self.factors.weights[first[0] : first[-1]]


class Hybrid:
    """`starts` says where each variable's table begins in the `Tables` that the methods get."""

    def __init__(self, network: Network, slicer: Slicer, starts: np.ndarray) -> None:
        self.blocks = [Gaussians(network, block) for block in network.blocks]
        self._slicer, self._states = slicer, sum(network.cards)
        self._continuous = list(network.continuous)
        self._holders = np.array([block.members[0] for block in self.blocks])
        self._starts = starts[self._holders]

    def log_evidence(self, tables: Tables, codes: np.ndarray, numbers: Numbers) -> np.ndarray:
        results = Results(np.empty(codes.shape[1]))
        list(self._map(lambda part: self._propagate(tables, codes, part, results), codes, numbers))
        return results.logs

    def posteriors(
        self, tables: Tables, codes: np.ndarray, numbers: Numbers, wanted: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray, dict[int, NumberPosterior]]:
        """Marginals as `[state, row]`, log-evidence, and the mixtures of continuous variables."""
        results = self._for_marginals(codes)

        def run(part: _Slice) -> dict[int, Components]:
            self._propagate(tables, codes, part, results)
            return {v: found.packed() for v, found in self._components(part)}

        parts = list(self._map(run, codes, numbers, set(wanted)))
        mixtures: dict[int, NumberPosterior] = {
            v: Mixture(
                joined([part[v] for part in parts]), measurement, observed(codes, numbers, v)
            )
            for block in self.blocks
            for v, measurement in zip(block.members, block.measurements, strict=True)
            if v in parts[0]
        }
        return results.marginals, results.logs, mixtures

    def means(
        self, tables: Tables, codes: np.ndarray, numbers: Numbers
    ) -> tuple[np.ndarray, np.ndarray, dict[int, np.ndarray]]:
        """As `posteriors`, but with the mean of every continuous variable for its mixture."""
        results = self._for_marginals(codes)
        scales = {v: m for b in self.blocks for v, m in zip(b.members, b.measurements, strict=True)}
        means = {v: observed(codes, numbers, v) for v in scales}

        def run(part: _Slice) -> None:
            self._propagate(tables, codes, part, results)
            for v, found in self._components(part):
                known, mean = means[v][part.rows], rough_means(found, scales[v])
                means[v][part.rows] = np.where(np.isnan(known), mean, known)

        list(self._map(run, codes, numbers, scales))
        return results.marginals, results.logs, means

    def completions(
        self, tables: Tables, codes: np.ndarray, numbers: Numbers, seed: Seed | None
    ) -> np.ndarray:
        """As `Slicer.completions`. Continuous variables keep their blanks."""
        slicer, out = self._slicer, codes.copy()
        keys = completion_keys(slicer.plan, seed)

        def run(part: _Slice) -> None:
            complete_factors(
                slicer.plan, _own(tables), slicer.work(), codes, part.factors, keys, out
            )

        list(self._map(run, codes, numbers))
        out[self._continuous] = codes[self._continuous]
        return out

    def draw(
        self, tables: Tables, codes: np.ndarray, numbers: Numbers, seed: Seed
    ) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """The completed codes, and the numbers of the continuous variables."""
        filled, drawn = self.completions(tables, codes, numbers, seed), {}
        possible, states = self.log_evidence(tables, codes, numbers) > -np.inf, filled.clip(0)
        given = {v: observed(codes, numbers, v) for v in self._continuous}
        for block in self.blocks:
            for v, x in block.draw(states, given, seed).items():
                drawn[v], filled[v, possible] = np.where(possible, x, given[v]), 0
        return filled, drawn

    def expected(
        self,
        tables: Tables,
        codes: np.ndarray,
        numbers: Numbers,
        weights: np.ndarray,
        centres: np.ndarray,
    ) -> tuple[np.ndarray, float, list[np.ndarray]]:
        """The expected count of each cell, the log-likelihood, and each block's moments."""
        logs = np.empty(codes.shape[1])

        def run(part: _Slice) -> list[np.ndarray]:
            results = Results(logs, counts=np.zeros(len(tables.cells)), weights=weights)
            self._propagate(tables, codes, part, results)
            return [results.counts] + [
                block.moments(part.cases[b], part.weights(b), centres)
                for b, block in enumerate(self.blocks)
            ]

        parts = self._map(run, codes, numbers)
        totals = next(parts)
        for sums in parts:
            totals = list(map(np.add, totals, sums))
        matrices = [block.unpacked(m) for block, m in zip(self.blocks, totals[1:], strict=True)]
        return totals[0], float(weights @ logs), matrices

    def _for_marginals(self, codes: np.ndarray) -> Results:
        return Results(np.empty(codes.shape[1]), np.empty((self._states, codes.shape[1])))

    def _propagate(self, tables: Tables, codes: np.ndarray, part: _Slice, results: Results) -> None:
        slicer, factors = self._slicer, part.factors
        if not (len(results.marginals) or len(results.counts)):
            factors = factors._replace(weights=np.empty(0))
        propagate_factors(slicer.plan, _own(tables), slicer.work(), codes, factors, False, results)
        results.logs[part.rows] += part.log_slopes

    def _components(self, part: _Slice) -> Iterator[tuple[int, Components]]:
        for b, (cases, found) in enumerate(zip(part.cases, part.conditioned, strict=True)):
            starts, stops, members = cases.first[:-1], cases.first[1:], self.blocks[b].members
            for place, *gaussians in zip(found.members, found.means, found.variances, strict=True):
                ends = np.where(np.isnan(cases.z[:, place]), stops, starts)
                yield members[place], Components(starts, ends, part.weights(b), *gaussians)

    def _map(
        self,
        run: Callable[[_Slice], T],
        codes: np.ndarray,
        numbers: Numbers,
        wanted: Container[int] = (),
    ) -> Iterator[T]:
        """`run` on each slice of the rows, in order, with only a few results held at once."""

        def task(rows: slice) -> T:
            return run(self._prepared(rows.start, codes[:, rows], of_rows(numbers, rows), wanted))

        parts, threads = self._slices(codes), self._slicer.threads
        for wave in split(len(parts), 1 + len(parts) // (8 * threads)):
            yield from map_threads(task, parts[wave], threads > 1)

    def _slices(self, codes: np.ndarray) -> list[slice]:
        if (rows := codes.shape[1]) <= 1:
            return [slice(0, rows)]
        costs = sum(b.entries(codes) * (_ENTRY_NS + _STEP_NS * b.steps) for b in self.blocks)
        spent = np.cumsum(costs + self._slicer.case_ns(codes)) // _SLICE_NS
        cuts = [0, *(np.flatnonzero(np.diff(spent)) + 1).tolist(), rows]
        return [slice(start, stop) for start, stop in pairwise(cuts)]

    def _prepared(
        self, start: int, codes: np.ndarray, numbers: Numbers, wanted: Container[int]
    ) -> _Slice:
        cases, log_slopes = zip(*(b.cases(codes, numbers) for b in self.blocks), strict=True)
        found = [b.condition(c, wanted) for b, c in zip(self.blocks, cases, strict=True)]
        logs = np.concatenate([each.logs for each in found])
        first = np.array([each.first for each in cases])
        first += (first[:, -1].cumsum() - first[:, -1])[:, None]
        cells = [at + c.configurations for at, c in zip(self._starts, cases, strict=True)]
        weights, rows = np.zeros(len(logs)), slice(start, start + codes.shape[1])
        factors = Factors(start, self._holders, first, np.concatenate(cells), logs, weights)
        return _Slice(rows, cases, found, factors, np.sum(log_slopes, 0))


def _own(tables: Tables) -> Tables:
    return Tables(tables.cells.copy(), tables.logs.copy())
