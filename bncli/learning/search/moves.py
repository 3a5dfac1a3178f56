"""The legal edits of a DAG, and what each gains in the decomposable part of the score."""

import numpy as np

from bncli.graph.bitsets import empty_sets, has, next_member, to_bitsets, toggle, unite
from bncli.graph.dag import Dag, topological_order, weight
from bncli.graph.incremental import Edit
from bncli.graph.marking import ADD, DELETE, REVERSE
from bncli.learning.problem import TOLERANCE, Problem
from bncli.native.arrays import Bool1, Float1, Float2, Int1, Int2
from bncli.native.kernels import inline, kernel
from bncli.native.threads import map_threads, split
from bncli.scoring.counting import Rows, Scratch
from bncli.scoring.criteria import Criterion
from bncli.scoring.scorer import count_buffer, score_extensions, score_family

_ROWS_PER_TASK = 32_000_000  # rows times arcs
_ARCS_PER_BLOCK = 2_000_000


class Moves:
    """`gain[child, parent]` is what toggling that arc gains, or -inf if a constraint forbids it."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._parents = [list(others) for others in problem.start.parents]
        n = len(self._parents)
        self.gain = np.empty((n, n))
        self._peak = np.zeros(n)  # of each child's additions
        self._most_states = max(problem.data.cards)
        # The arcs that may be toggled.
        self._open = problem.constraints.allowed & ~problem.constraints.required_matrix()
        self._arcs = to_bitsets(self._parents, n)
        self._ancestors = empty_sets(n, n)
        self._edits, self._gains = np.empty((4 * n, 3), np.int64), np.empty(4 * n)
        _find_ancestors(self._arcs, np.array(topological_order(self._parents)), self._ancestors)
        self._score_all()

    def parents(self) -> Dag:
        return tuple(tuple(sorted(others)) for others in self._parents)

    def best(self) -> tuple[np.ndarray, np.ndarray]:
        """Edits and their gains, among them all that tie with the best."""
        return self._list(0.0, np.inf, True)

    def band(self, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
        """The additions that gain from `low` to below `high`; in the top band, all other edits."""
        return self._list(low, high, False)

    def peak(self) -> float:
        return float(self._peak.max())

    def apply(self, edit: Edit) -> None:
        child, parent, kind = edit
        self._toggle(child, parent)
        if kind == REVERSE:
            self._toggle(parent, child)

    def _toggle(self, child: int, parent: int) -> None:
        self._parents[child] = sorted(set(self._parents[child]) ^ {parent})
        self._arcs.view(np.uint8)[child, parent >> 3] ^= 1 << (parent & 7)
        self._score(child, self._open[child])
        if parent in self._parents[child]:
            _inherit(self._ancestors, child, parent)
        else:
            # A vertex had more ancestors than any of its parents, so this order is topological.
            order = np.bitwise_count(self._ancestors.view(np.uint64)).sum(axis=1).argsort()
            _find_ancestors(self._arcs, order, self._ancestors)

    def _list(self, low: float, high: float, chase: bool) -> tuple[np.ndarray, np.ndarray]:
        state = self.gain, self._peak, self._arcs, self._ancestors
        while (found := _list(*state, low, high, chase, self._edits, self._gains)) > len(
            self._gains
        ):
            self._edits, self._gains = np.empty((2 * found, 3), np.int64), np.empty(2 * found)
        return self._edits[:found], self._gains[:found]

    def _score_all(self) -> None:
        """A block of children at a time. Past the time limit, the gains are left unset."""
        n = len(self._parents)
        self._problem.scorer  # noqa: B018 - built here, not by two threads at once
        roots = np.array([not others for others in self._parents])
        for block in split(n, 1 + n * n // _ARCS_PER_BLOCK):
            if not self._problem.deadline.passed():
                self._score_block(block, roots)

    def _score_block(self, block: slice, roots: np.ndarray) -> None:
        """Between two roots an arc gains the same either way, so each such pair is counted once."""
        problem, first, size = self._problem, block.start, block.stop - block.start
        either_way = roots & roots[block, None] & self._open[block] & self._open[:, block].T
        mirrored = np.tril(either_way, first)
        counted = self._open[block] & ~mirrored

        def score(places: range) -> None:
            for place in places:
                if not problem.deadline.passed():
                    self._score(first + place, counted[place], threads=False)

        tasks = -(-counted.size * problem.data.rows // _ROWS_PER_TASK)
        map_threads(score, (range(task, size, tasks) for task in range(min(tasks, size))))
        self.gain[block][mirrored] = self.gain[:, block].T[mirrored]
        self._peak[block] = self.gain[block].max(axis=1)

    def _score(self, child: int, toggled: np.ndarray, threads: bool = True) -> None:
        """Fill in the child's row of gains, for the parents that may be `toggled`."""
        scorer, parents = self._problem.scorer, self._parents[child]
        counter, family = scorer.counter, np.array([child, *parents])
        width = weight((child, *parents), counter.data.cards)
        states = min(self._problem.constraints.most_states(len(parents), width), self._most_states)
        peaks = []

        def score(part: slice) -> None:
            counting = (
                counter.rows,
                counter.scratch,
                scorer.rule,
                count_buffer(width * states or width),
            )
            others = np.arange(part.start, part.stop)
            row = toggled, states, self.gain[child]
            peaks.append(
                _score_toggles(
                    *counting, family, family.copy(), others, np.empty(len(others)), *row
                )
            )

        scorer.share(score, len(self._parents), width, threads)
        self._peak[child] = max(peaks)


@inline
def _copy_without(x: int, family: np.ndarray, rest: np.ndarray) -> bool:
    """Copy the family's other members, and say whether x was among them."""
    kept = 0
    for v in family:
        rest[kept] = v
        kept += v != x
    return kept < len(family)


@kernel
def _score_toggles(
    rows: Rows,
    scratch: Scratch,
    rule: Criterion,
    counts: Float1,
    family: Int1,
    rest: Int1,
    others: Int1,
    scores: Float1,
    toggled: Bool1,
    most_states: int,
    gain: Float1,
) -> float:
    """Set the gain of toggling each of `others` as a parent, and return the best addition's."""
    present, candidates, peak = score_family(rows, scratch, rule, family, counts), 0, -np.inf
    for x in others:
        gain[x] = -np.inf
        if toggled[x] and _copy_without(x, family, rest):
            gain[x] = score_family(rows, scratch, rule, rest[:-1], counts) - present
        elif toggled[x] and rows.cards[x] <= most_states:
            others[candidates] = x
            candidates += 1
    score_extensions(rows, scratch, rule, family, others[:candidates], counts, scores)
    for i in range(candidates):
        gain[others[i]] = scores[i] - present
        peak = max(peak, scores[i] - present)
    return peak


@kernel
def _find_ancestors(arcs: Int2, order: Int1, ancestors: Int2) -> None:
    """Each vertex counts among its own ancestors."""
    words = arcs.shape[1]
    for v in order:
        for i in range(words):
            ancestors[v, i] = 0
        toggle(ancestors[v], v)
        parent = next_member(arcs[v], -1, words)
        while parent >= 0:
            unite(ancestors[v], ancestors[parent], words)
            parent = next_member(arcs[v], parent, words)


@kernel
def _inherit(ancestors: Int2, child: int, parent: int) -> None:
    for v in range(len(ancestors)):
        if has(ancestors[v], child):
            unite(ancestors[v], ancestors[parent], ancestors.shape[1])


@inline
def _reversible(parents: np.ndarray, ancestors: np.ndarray, parent: int) -> bool:
    other = next_member(parents, -1, len(parents))
    while other >= 0 and (other == parent or not has(ancestors[other], parent)):
        other = next_member(parents, other, len(parents))
    return other < 0


@inline
def _put(
    edits: np.ndarray, gains: np.ndarray, at: int, edit: tuple[int, int, int], gain: float
) -> int:
    if at < len(gains):
        edits[at, 0], edits[at, 1], edits[at, 2], gains[at] = edit[0], edit[1], edit[2], gain
    return at + 1


@kernel
def _list(
    gain: Float2,
    peak: Float1,
    arcs: Int2,
    ancestors: Int2,
    low: float,
    high: float,
    chase: bool,
    edits: Int2,
    gains: Float1,
) -> int:
    """List legal edits, and return how many there are, even if the buffers hold fewer.

    With `chase`, `low` holds for every kind of edit and follows the best gain upwards.
    """
    found, words = 0, arcs.shape[1]
    for child in range(len(gain)):
        row = gain[child]
        parent = next_member(arcs[child], -1, words) if high == np.inf else -1
        while parent >= 0:
            for kind in range(DELETE, REVERSE + 1):
                value = row[parent] + (gain[parent, child] if kind == REVERSE else 0.0)
                wanted = value >= low if chase else value > -np.inf
                if wanted and (kind == DELETE or _reversible(arcs[child], ancestors, parent)):
                    found = _put(edits, gains, found, (child, parent, kind), value)
                    low = max(low, value - TOLERANCE) if chase else low
            parent = next_member(arcs[child], parent, words)
        for parent in range(len(gain) if peak[child] >= low else 0):
            value = row[parent]
            if low <= value < high and not (
                has(arcs[child], parent) or has(ancestors[parent], child)
            ):
                found = _put(edits, gains, found, (child, parent, ADD), value)
                low = max(low, value - TOLERANCE) if chase else low
    return found
