"""Bucket elimination (Dechter, 1999), for the questions that no clique of the tree answers.

Tables are sliced by the findings and held as logarithms, so nothing underflows. Variables that are
no ancestor of a target or a finding sum to one, and are left out.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bncli.errors import TooLarge
from bncli.graph.dag import ancestral_set
from bncli.inference.findings import Findings
from bncli.inference.memory import free_bytes
from bncli.inference.ordering import Ordering, order_stages
from bncli.model.network import Network, count_text, junction_tree

CHEAP = 100_000  # entries, below which no better plan is sought
_BYTES_PER_ENTRY = 40  # an entry, and the copies that summing or sampling makes of it
_FEW_CELLS = 256  # below this, the number of calls to numpy counts for more than their work


class Factor(NamedTuple):
    scope: tuple[int, ...]
    logs: np.ndarray


class Bucket(NamedTuple):
    """A product of factors, and what is left of it once its first variable is eliminated."""

    product: Factor
    message: np.ndarray

    def relative(self) -> np.ndarray:
        """The product over the message: for a sum, log P(first variable | the others)."""
        return self.product.logs - np.where(self.message > -np.inf, self.message, 0)


class Elimination:
    """A plan to sum out all variables but `maximized` and `kept`, and then to maximize.

    It knows its `entries` before any table exists. Variables whose state is certain, being observed
    or constant, are in `fixed` and in no factor. So are the continuous ones, which have one state.
    """

    def __init__(
        self,
        network: Network,
        findings: Findings,
        maximized: Sequence[int] = (),
        kept: Sequence[int] = (),
    ) -> None:
        self._network, cards = network, network.cards
        codes = enumerate(findings.codes.tolist())
        self.fixed = {v: max(code, 0) for v, code in codes if code >= 0 or cards[v] == 1}
        self.kept = tuple(v for v in kept if v not in self.fixed)
        self._maximized = set(maximized) - self.fixed.keys()
        densities = _densities(network, findings)
        asked = [*maximized, *kept, *findings.variables, *(v for f in densities for v in f.scope)]
        relevant = ancestral_set(network.parents, asked).difference(network.continuous)
        with np.errstate(divide="ignore"):
            self._factors = [self._table(v) for v in sorted(relevant)]
        self._factors += [Factor(*self._sliced(*factor)) for factor in densities]
        for v, logs in findings.log_likelihoods.items():
            self._factors.append(Factor(*self._sliced((v,), logs)))
        summed = relevant.difference(self.fixed, maximized, kept)
        self._order, self.entries = self._best_order([sorted(summed), sorted(self._maximized)])

    def run(self, keep_sums: bool = False) -> tuple[np.ndarray, list[Bucket]]:
        """The logarithms over `kept`, and in order the buckets that maximized, or all of them."""
        self._check_memory()
        step = {v: i for i, v in enumerate([*self._order, *self.kept])}
        last = len(self._order)
        waiting: list[list[Factor]] = [[] for _ in range(last + 1)]

        def file(factor: Factor) -> None:
            waiting[min(step[factor.scope[0]], last) if factor.scope else last].append(factor)

        for scope, logs in self._factors:
            axes = sorted(range(len(scope)), key=[step[v] for v in scope].__getitem__)
            file(Factor(tuple([scope[axis] for axis in axes]), logs.transpose(axes)))
        buckets = []
        for v, factors in zip(self._order, waiting, strict=False):
            scope = tuple(sorted({u for f in factors for u in f.scope}, key=step.__getitem__))
            logs = self._product(factors, scope)
            factors.clear()
            message = logs.max(0) if v in self._maximized else log_sum(logs, 0)
            file(Factor(scope[1:], message))
            if keep_sums or v in self._maximized:
                buckets.append(Bucket(Factor(scope, logs), message))
        return self._product(waiting[last], self.kept), buckets

    def _table(self, v: int) -> Factor:
        scope, cells = self._sliced((*self._network.parents[v], v), self._network.tables[v])
        return Factor(scope, np.log(cells))

    def _sliced(
        self, scope: tuple[int, ...], table: np.ndarray
    ) -> tuple[tuple[int, ...], np.ndarray]:
        if self.fixed.keys().isdisjoint(scope):
            return scope, table
        index = tuple([self.fixed.get(v, slice(None)) for v in scope])
        return tuple([v for v in scope if v not in self.fixed]), table[index]

    def _best_order(self, stages: list[list[int]]) -> Ordering:
        question = [factor.scope for factor in self._factors], self._network.cards, stages
        greedy = order_stages(*question, self.kept)
        if greedy.entries <= CHEAP:
            return greedy
        by_tree = order_stages(*question, self.kept, junction_tree(self._network).order)
        return min(greedy, by_tree, key=lambda ordering: ordering.entries)

    def _product(self, factors: Iterable[Factor], scope: tuple[int, ...]) -> np.ndarray:
        """Every factor's variables are in the order of `scope`, and together they cover it."""
        cards = self._network.cards
        shaped = [
            logs.reshape([cards[v] if v in part else 1 for v in scope]) for part, logs in factors
        ]
        first, *rest = sorted(shaped, key=lambda logs: logs.size) or [np.zeros(())]
        return sum(rest, first)

    def _check_memory(self) -> None:
        needed = self.entries * _BYTES_PER_ENTRY
        if self.entries > CHEAP and needed > (free := free_bytes()):
            raise TooLarge(
                f"an exact answer needs tables of at least {count_text(self.entries)} entries, or "
                f"{count_text(needed)} bytes of memory, and {free:,} are free"
            )


def _densities(network: Network, findings: Findings) -> list[Factor]:
    """A factor for each block of which some number is known."""
    blocks = [b for b in network.blocks if not findings.numbers.keys().isdisjoint(b.members)]
    if not blocks:
        return []
    from bncli.inference.gaussians import Gaussians  # so that a discrete model compiles none of it

    return [Factor(b.parents, Gaussians(network, b).log_table(*findings.case)) for b in blocks]


def log_sum(logs: np.ndarray, axis: int) -> np.ndarray:
    """The logarithm of the sum along an axis."""
    if logs.size <= _FEW_CELLS:
        return np.logaddexp.reduce(logs, axis)
    peaks = logs.max(axis, keepdims=True)
    peaks[peaks == -np.inf] = 0
    scaled = logs - peaks
    with np.errstate(divide="ignore"):
        return np.log(np.exp(scaled, out=scaled).sum(axis)) + peaks.squeeze(axis)
