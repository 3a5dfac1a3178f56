"""Scores of sets and families under one criterion, on one data set."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np

from bncli.graph.dag import Parents, weight
from bncli.native.arrays import Float1, Int1
from bncli.native.kernels import kernel, subkernel
from bncli.native.threads import map_threads, split, thread_count
from bncli.scoring.counting import Counter, Rows, Scratch, count
from bncli.scoring.criteria import Criterion, family_score, tabulated, term

_BATCH_CELLS = 1 << 15  # tables counted in one pass over the rows
_WORDS_WORTH_A_THREAD = 1_200_000
_ROWS_PER_SLICE = 100_000_000  # rows times candidates between chances for Ctrl-C


class FamilyScorer(Protocol):
    """What a search needs of a score."""

    def extensions(
        self, child: int, parents: Sequence[int], candidates: np.ndarray, threads: bool
    ) -> np.ndarray: ...

    def family(self, child: int, parents: Sequence[int]) -> float: ...


class Scorer:
    """Caches t(S) by set, so that one count serves every family that needs it."""

    def __init__(self, counter: Counter, rule: Criterion) -> None:
        self.counter = counter
        self.rule = tabulated(rule)
        self._terms: dict[frozenset[int], float] = {}

    def term(self, variables: Iterable[int]) -> float:
        """t(S)."""
        key = frozenset(variables)
        if key not in self._terms:
            self._terms[key] = term(self.rule, self.counter.table(sorted(key)).ravel(), 1)
        return self._terms[key]

    def family(self, child: int, parents: Iterable[int]) -> float:
        others = frozenset(parents)
        return self.term(others) - self.term(others | {child})

    def network(self, parents: Parents) -> float:
        """The score of a graph, less any charge for its junction tree."""
        return sum(self.family(v, others) for v, others in enumerate(parents))

    def extensions(
        self, child: int, parents: Sequence[int], candidates: np.ndarray, threads: bool = True
    ) -> np.ndarray:
        """The family's score with each of `candidates` as one more parent. Nothing is cached."""
        counter, family = self.counter, np.array([child, *parents], np.int64)
        scores, width = np.empty(len(candidates)), weight(family, counter.data.cards)
        cells = width * int(counter.rows.cards[candidates].max(initial=0))

        def score(part: slice) -> None:
            buffers = candidates[part], count_buffer(cells), scores[part]
            score_extensions(counter.rows, counter.scratch, self.rule, family, *buffers)

        self.share(score, len(candidates), width, threads)
        return scores

    def share(
        self, score: Callable[[slice], None], candidates: int, width: int, threads: bool
    ) -> None:
        """Score the candidates for a table of `width` cells in slices, on threads if that pays."""
        rows = self.counter.rows.codes.shape[1] * candidates
        shared = threads and width * rows > 64 * _WORDS_WORTH_A_THREAD
        if not shared and rows <= _ROWS_PER_SLICE:
            return score(slice(0, candidates))
        parts = max(thread_count() if shared else 1, rows // _ROWS_PER_SLICE)
        map_threads(score, split(candidates, parts), worthwhile=shared)


def count_buffer(cells: int) -> np.ndarray:
    """Where `score_extensions` counts tables of up to this many cells."""
    return np.empty(max(_BATCH_CELLS, cells))


@subkernel
def score_family(
    rows: Rows, scratch: Scratch, rule: Criterion, family: np.ndarray, counts: np.ndarray
) -> float:
    """The score of `family`, the child first."""
    last, cells = len(family) - 1, 1
    for v in family:
        cells *= rows.cards[v]
    count(rows, scratch, family[:last], family[last:], counts)
    return family_score(rule, counts[:cells], rows.cards[family[0]])


@kernel
def score_extensions(
    rows: Rows,
    scratch: Scratch,
    rule: Criterion,
    family: Int1,
    candidates: Int1,
    counts: Float1,
    scores: Float1,
) -> None:
    """Score `family` (the child first) with each candidate added, as many at once as fit."""
    width, start = 1, 0
    for v in family:
        width *= rows.cards[v]
    while start < len(candidates):
        stop, used = start + 1, width * rows.cards[candidates[start]]
        while stop < len(candidates) and used + width * rows.cards[candidates[stop]] <= len(counts):
            used += width * rows.cards[candidates[stop]]
            stop += 1
        count(rows, scratch, family, candidates[start:stop], counts)
        at = 0
        for i in range(start, stop):
            cells = width * rows.cards[candidates[i]]
            scores[i] = family_score(rule, counts[at : at + cells], rows.cards[family[0]])
            at += cells
        start = stop
