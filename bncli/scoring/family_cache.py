"""Family scores for kernels, in a table that threads share without a lock.

A slot holds a score's bits, and those bits XOR the family's hash, so a torn or foreign entry reads
as a miss. A score does not depend on who computed it, so neither does any result.
"""

from typing import NamedTuple

import numpy as np

from bncli.native.arrays import Float1, Int2
from bncli.native.kernels import inline, subkernel
from bncli.native.rng import mix
from bncli.scoring.counting import Rows, Scratch, new_scratch
from bncli.scoring.criteria import Criterion
from bncli.scoring.scorer import score_family

_SLOTS_PER_VARIABLE, _MOST_SLOTS = 100_000, 4_000_000


class FamilyScores(NamedTuple):
    """One thread's view. A family is an array of variables, the child first."""

    rows: Rows
    rule: Criterion
    slots: Int2
    scratch: Scratch
    counts: Float1


def slots_for(variables: int) -> np.ndarray:
    entries = min(_SLOTS_PER_VARIABLE * variables, _MOST_SLOTS)
    return np.zeros((1 << entries.bit_length(), 2), np.int64)


def view_of(slots: np.ndarray, rows: Rows, rule: Criterion, most_cells: int) -> FamilyScores:
    return FamilyScores(rows, rule, slots, new_scratch(), np.empty(most_cells))


@inline
def _key(family: np.ndarray) -> int:
    key = mix(-1 - family[0])
    for i in range(1, len(family)):
        key += mix(family[i])
    return key


@inline
def known_score(slots: np.ndarray, family: np.ndarray) -> float:
    """The family's score, or NaN if it is not in the table."""
    key = _key(family)
    slot = key & (len(slots) - 1)
    check, bits = slots[slot, 0], slots[slot, 1]
    return np.int64(bits).view(np.float64) if check ^ bits == key else np.nan


@inline
def sort_parents(family: np.ndarray) -> None:
    for i in range(2, len(family)):
        while i > 1 and family[i - 1] > family[i]:
            family[i - 1], family[i] = family[i], family[i - 1]
            i -= 1


@subkernel
def compute_score(scores: FamilyScores, family: np.ndarray) -> float:
    """Count, score and store the family. Its parents must be sorted, to fix the rounding."""
    value = score_family(scores.rows, scores.scratch, scores.rule, family, scores.counts)
    return store_score(scores.slots, family, value)


@inline
def store_score(slots: np.ndarray, family: np.ndarray, value: float) -> float:
    key, bits = _key(family), np.float64(value).view(np.int64)
    slot = key & (len(slots) - 1)
    slots[slot, 0], slots[slot, 1] = key ^ bits, bits
    return value
