"""G² tests of conditional independence. Each test uses the rows that are complete for it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bncli.model.dataset import MISSING, Dataset
from bncli.model.variable import Variable
from bncli.native.arrays import Float1, Float2, Int1, Int2
from bncli.native.kernels import inline, kernel
from bncli.native.threads import map_threads, split, thread_count
from bncli.scoring.counting import Counter, Rows, Scratch, count

# A larger table is not counted, and shows no dependence: it has too few rows in each cell.
MAX_TEST_CELLS = 1 << 22
_WORK_PER_SLICE = 100_000_000  # rows and cells between chances for Ctrl-C


class Dependence(NamedTuple):
    """For each test: G², its degrees of freedom, and the weight of the rows it counted."""

    statistic: np.ndarray
    freedom: np.ndarray
    counted: np.ndarray

    def information(self) -> np.ndarray:
        """The conditional mutual information, in nats."""
        return self.statistic / (2 * np.where(self.counted > 0, self.counted, 1))

    def p_values(self) -> np.ndarray:
        from scipy.special import chdtrc  # slow to import, and most learners never need it

        return chdtrc(self.freedom, self.statistic)


class GSquared:
    """Tests on one data set, in which every variable has two states or more."""

    def __init__(self, data: Dataset) -> None:
        self._states = np.array(data.cards, np.int64)
        self._counter = Counter(with_missing_state(data))

    def dependence(self, tests: np.ndarray) -> Dependence:
        """Test each row of `tests`, which lists a pair and then the conditioning variables."""
        counter, tests = self._counter, np.ascontiguousarray(tests, np.int64)
        cells = counter.rows.cards[tests].prod(axis=1, dtype=float)
        countable = np.flatnonzero(cells <= MAX_TEST_CELLS)
        results = np.zeros((len(tests), 2))

        def run(part: slice) -> None:
            chosen = countable[part]
            table, found = np.empty(int(cells[chosen].max(initial=0))), results[chosen]
            buffers = table, np.empty(self._states.max()), found
            _g_squared(counter.rows, counter.scratch, self._states, tests[chosen], *buffers)
            results[chosen] = found

        work = int((cells[countable] + counter.data.rows).sum())
        map_threads(run, split(len(countable), max(thread_count(), work // _WORK_PER_SLICE)))
        shapes = self._states[tests].astype(float)
        freedom = (shapes[:, :2] - 1).prod(axis=1) * shapes[:, 2:].prod(axis=1)
        return Dependence(results[:, 0], freedom, results[:, 1])


def with_missing_state(data: Dataset) -> Dataset:
    """Complete data, in which a variable with blanks has one more state for them."""
    if data.complete:
        return data
    blank = data.codes == MISSING
    widths = data.cards + blank.any(axis=1)
    variables = [Variable(str(v), tuple(map(str, range(r)))) for v, r in enumerate(widths)]
    codes = np.where(blank, np.array(data.cards, data.codes.dtype)[:, None], data.codes)
    return replace(data, variables=tuple(variables), codes=codes)


@kernel
def _g_squared(
    rows: Rows,
    scratch: Scratch,
    states: Int1,
    tests: Int2,
    table: Float1,
    margin: Float1,
    results: Float2,
) -> None:
    for t in range(len(tests)):
        test, a, b = tests[t], tests[t, 0], tests[t, 1]
        count(rows, scratch, test[:-1], test[-1:], table)
        strata = 1
        for v in test[2:]:
            strata *= rows.cards[v]
        for stratum in range(strata):
            if _is_observed(stratum, test[2:], rows.cards, states):
                part = table[stratum * rows.cards[a] * rows.cards[b] :]
                statistic, total = _two_way(part, rows.cards[a], states[b], margin[: states[a]])
                results[t, 0] += max(statistic, 0.0)
                results[t, 1] += total


@inline
def _is_observed(stratum: int, given: np.ndarray, cards: np.ndarray, states: np.ndarray) -> bool:
    for v in given:
        if stratum % cards[v] == states[v]:
            return False
        stratum //= cards[v]
    return True


@inline
def _two_way(
    table: np.ndarray, stride: int, height: int, margin: np.ndarray
) -> tuple[float, float]:
    """G² and the total of a table's first `height` rows and first `len(margin)` columns."""
    total = statistic = 0.0
    for j in range(len(margin)):
        margin[j] = 0.0
        for i in range(height):
            margin[j] += table[i * stride + j]
        total += margin[j]
    for i in range(height):
        across = 0.0
        for j in range(len(margin)):
            across += table[i * stride + j]
        for j in range(len(margin)):
            n = table[i * stride + j]
            if n > 0:
                statistic += 2 * n * math.log(n / across * (total / margin[j]))
    return statistic, total
