"""The kernel of a mixture's E step. Hidden states go through in vectors, and a row adds its moments
only to the states that it has a share in."""

from typing import NamedTuple

import numpy as np

from bncli.native.arrays import Codes, Float1, Float2, Int1
from bncli.native.elementary import exp, log
from bncli.native.intrinsics import (
    LANES,
    accumulate,
    broadcast,
    load_lanes,
    multiply_add,
    store_lanes,
)
from bncli.native.kernels import inline, kernel

_NEGLIGIBLE = 1e-7  # of a row
_index = np.uint64


class Rows(NamedTuple):
    codes: Codes
    cards: Int1
    numbers: Float2  # [row, 1 and then the continuous variables]
    weights: Float1


class Sets(NamedTuple):
    """Families or blocks. The joint state of a set's discrete variables picks one of the runs of
    `widths` cells that begin at its `starts`."""

    first_discrete: Int1
    discrete: Int1
    first_place: Int1
    places: Int1  # in a row of numbers: of the 1, and of the set's continuous variables
    starts: Int1
    widths: Int1


class Layout(NamedTuple):
    families: Sets  # the discrete ones, and then the hidden variable's: a vector of logs each
    gaussians: Sets  # vectors: the log of the peak, then the standardised error's coefficients
    blocks: Sets  # for each hidden state, the lower triangle of the moments
    states: int


class Results(NamedTuple):
    """Whatever is empty is skipped."""

    logs: Float1
    counts: Float1 = np.empty(0)
    moments: Float1 = np.empty(0)
    uniforms: Float1 = np.empty(0)  # for each row, to be replaced by the state that it draws


@inline
def _start(sets: Sets, s: int, rows: Rows, row: int) -> int:
    configuration = 0
    for i in range(sets.first_discrete[s], sets.first_discrete[s + 1]):
        u = sets.discrete[i]
        configuration = configuration * rows.cards[u] + rows.codes[u, row]
    return sets.starts[s] + configuration * sets.widths[s]


@inline
def _add_family(cells: np.ndarray, start: int, shares: np.ndarray) -> None:
    one = broadcast(1.0)
    for k in range(0, len(shares), LANES):
        total = multiply_add(load_lanes(cells, start + k), one, load_lanes(shares, k))
        store_lanes(shares, k, total)


@inline
def _add_gaussian(
    sets: Sets, s: int, rows: Rows, row: int, terms: np.ndarray, shares: np.ndarray
) -> None:
    start, width = _start(sets, s, rows, row), len(shares)
    one, zero, half = broadcast(1.0), broadcast(0.0), broadcast(-0.5)
    for k in range(0, width, LANES):
        error, at = zero, start + k
        total = multiply_add(load_lanes(terms, at), one, load_lanes(shares, k))
        for i in range(sets.first_place[s], sets.first_place[s + 1]):
            at += width
            number = broadcast(rows.numbers[row, sets.places[i]])
            error = multiply_add(load_lanes(terms, at), number, error)
        store_lanes(shares, k, multiply_add(multiply_add(error, half, zero), error, total))


@inline
def _normalise(shares: np.ndarray, states: int) -> float:
    """From joint logs to the posterior. Returns the log of their sum."""
    peak, total = shares[0], 0.0
    for k in range(states):
        peak = max(peak, shares[k])
    for k in range(states):
        shares[k] = exp(max(shares[k] - peak, -200.0))
        total = accumulate(total, shares[k])
    inverse = 1 / total
    for k in range(states):
        shares[k] *= inverse
    return peak + log(total)


@inline
def _add_counts(counts: np.ndarray, start: int, shares: np.ndarray, weight: float) -> None:
    factor = broadcast(weight)
    for k in range(0, len(shares), LANES):
        total = multiply_add(load_lanes(shares, k), factor, load_lanes(counts, start + k))
        store_lanes(counts, start + k, total)


@inline
def _add_moments(
    layout: Layout,
    b: int,
    rows: Rows,
    row: int,
    shares: np.ndarray,
    products: np.ndarray,
    moments: np.ndarray,
) -> None:
    sets, count = layout.blocks, 0
    for i in range(sets.first_place[b], sets.first_place[b + 1]):
        weighted = rows.weights[row] * rows.numbers[row, sets.places[i]]
        for j in range(sets.first_place[b], i + 1):
            products[_index(count)] = weighted * rows.numbers[row, _index(sets.places[_index(j)])]
            count += 1
    start = _start(sets, b, rows, row)
    for k in range(layout.states):
        share = shares[k]
        if share > _NEGLIGIBLE:
            for i in range(count):
                moments[_index(start + k * count + i)] += share * products[_index(i)]


@inline
def _drawn(shares: np.ndarray, states: int, left: float) -> int:
    state = 0
    while state < states - 1 and left >= shares[state]:
        left -= shares[state]
        state += 1
    return state


@kernel
def expect_rows(
    rows: Rows,
    layout: Layout,
    cells: Float1,
    terms: Float1,
    first: int,
    last: int,
    results: Results,
    shares: Float1,
    products: Float1,
) -> None:
    """`shares` is as long as a vector of the states, padded to whole lanes."""
    families = layout.families
    for row in range(first, last):
        for k in range(len(shares)):
            shares[k] = 0.0
        for s in range(len(families.widths)):
            _add_family(cells, _start(families, s, rows, row), shares)
        for s in range(len(layout.gaussians.widths)):
            _add_gaussian(layout.gaussians, s, rows, row, terms, shares)
        results.logs[row] = _normalise(shares, layout.states)
        if len(results.uniforms):
            results.uniforms[row] = _drawn(shares, layout.states, results.uniforms[row])
        if len(results.counts):
            for s in range(len(families.widths)):
                _add_counts(
                    results.counts, _start(families, s, rows, row), shares, rows.weights[row]
                )
            for b in range(len(layout.blocks.widths)):
                _add_moments(layout, b, rows, row, shares, products, results.moments)
