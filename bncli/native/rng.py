"""Random numbers and hashes inside kernels, by SplitMix64.

A chain owns its generator, and a stream has no state, so no result depends on the threads.
"""

from collections.abc import Sequence

import numpy as np

from bncli.native.kernels import inline

Seed = int | Sequence[int]

_GOLDEN = 0x9E3779B97F4A7C15


def stream_keys(seed: Seed, count: int) -> np.ndarray:
    """Keys of `count` independent streams for `uniform_at`."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64)


def new_rng(*seed: int) -> np.ndarray:
    """The state of a generator for `uniform` and `below`."""
    return stream_keys(seed, 1).view(np.int64)


@inline
def _finalize(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def mix(value: int) -> int:
    """A 64-bit hash. Sums of these stand for sets in caches."""
    return np.int64(_finalize(np.uint64(value) + np.uint64(_GOLDEN)))  # type: ignore[return-value]


@inline
def uniform_at(key: np.uint64, position: int) -> float:
    """The number in [0, 1) at this position of a stream."""
    bits = _finalize(key + np.uint64(position) * np.uint64(_GOLDEN))
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inline
def uniform(rng: np.ndarray) -> float:
    """A number in [0, 1)."""
    rng[0] += 0x1E3779B97F4A7C15
    return (mix(rng[0]) & (2**53 - 1)) / 2**53


@inline
def below(rng: np.ndarray, count: int) -> int:
    return int(uniform(rng) * count)
