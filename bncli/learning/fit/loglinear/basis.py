"""From effects to logits and back, one axis of a table at a time.

A table lies as [child, parents..., hidden state], so that inner loops run over long stretches.
Along a parent's axis, the slot of the reference state holds the effects that lack this parent.
Each other slot holds the step from a state's predecessor, centred on the states' frequencies.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bncli.model.variable import Variable
from bncli.native.arrays import Float1, Int1
from bncli.native.intrinsics import fused
from bncli.native.kernels import inline, subkernel

_index = np.uint64  # spares numba's test for a negative index, which would rule out vectors


class Basis(NamedTuple):
    """The last three have an entry for each state of each variable."""

    cards: Int1
    bins: Int1  # how many of the first states are ordered
    reference: Int1
    first_state: Int1
    predecessor: Int1  # the bin before, or else the reference
    share: Float1  # of the rows that have this state or one that follows from it
    log_frequency: Float1


def new_basis(variables: Sequence[Variable], frequencies: Sequence[np.ndarray]) -> Basis:
    cards = np.array([len(variable.states) for variable in variables])
    bins = np.array([0 if v.edges is None else len(v.edges) + 1 for v in variables])
    reference = np.where(bins > 0, 0, [each.argmax() for each in frequencies])
    first_state = np.cumsum(cards) - cards
    predecessor, share = reference.repeat(cards), np.concatenate(frequencies)
    log_frequency = np.log(share)
    for v in np.flatnonzero(bins):
        steps = slice(first_state[v] + 1, first_state[v] + bins[v])
        predecessor[steps] = np.arange(bins[v] - 1)
        share[steps] = share[steps][::-1].cumsum()[::-1]
    return Basis(cards, bins, reference, first_state, predecessor, share, log_frequency)


def steps_of(states: int) -> int:
    """How many of a child's states have effects. Of two, the second says it all."""
    return 1 if states == 2 else states


@inline
def add_scaled(x: np.ndarray, target: int, source: int, length: int, factor: float) -> None:
    for i in range(length):
        x[_index(target + i)] = fused(factor, x[_index(source + i)], x[_index(target + i)])


@inline
def _reweigh(x: np.ndarray, target: int, whole: int, length: int, share: float) -> None:
    """A centred indicator, squared, is (1 - share)² inside its set and share² outside."""
    for i in range(length):
        inside = x[_index(target + i)]
        x[_index(target + i)] = (1 - 2 * share) * inside + share * share * x[_index(whole + i)]


@subkernel
def spread(basis: Basis, parents: np.ndarray, x: np.ndarray, slab: int) -> None:
    """Effects to logits, in place. `slab` entries belong to one state of the child."""
    for u in parents:
        states, first, reference = basis.cards[u], basis.first_state[u], basis.reference[u]
        slab //= states
        for start in range(0, len(x), slab * states):
            for j in range(states):
                if j != reference:
                    step = start + j * slab
                    add_scaled(x, start + reference * slab, step, slab, -basis.share[first + j])
            for j in range(states):
                if j != reference:
                    before = start + basis.predecessor[first + j] * slab
                    add_scaled(x, start + j * slab, before, slab, 1.0)


@subkernel
def gather(basis: Basis, parents: np.ndarray, x: np.ndarray, slab: int, squared: bool) -> None:
    """The transpose of `spread`, for gradients; with its entries `squared`, for curvatures."""
    for u in parents:
        states, first, reference = basis.cards[u], basis.first_state[u], basis.reference[u]
        slab //= states
        for start in range(0, len(x), slab * states):
            for j in range(states - 1, -1, -1):
                if j != reference:
                    before = start + basis.predecessor[first + j] * slab
                    add_scaled(x, before, start + j * slab, slab, 1.0)
            for j in range(states):
                step, whole = start + j * slab, start + reference * slab
                if j != reference and squared:
                    _reweigh(x, step, whole, slab, basis.share[first + j])
                elif j != reference:
                    add_scaled(x, step, whole, slab, -basis.share[first + j])


@inline
def sum_bins(x: np.ndarray, bins: int, slab: int, upwards: bool) -> None:
    """Along the child's axis: a bin's logit is the sum of the steps up to it, or the transpose."""
    for i in range(1, bins):
        j = i if upwards else bins - i
        target, source = (j, j - 1) if upwards else (j - 1, j)
        add_scaled(x, target * slab, source * slab, slab, 1.0)
