"""Each row's posterior, given the row itself and the rows before it.

Rows whose past was read go to the engine together, and are exact. After a blank, rows are taken
one by one, with what is believed of it. That is exact too where only numbers are blank.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bncli.inference.filtering.answers import Answers, WindowEngine, assembled, equal_mixture
from bncli.inference.filtering.past import Kalman, Past, advanced
from bncli.inference.propagator import Posteriors
from bncli.model.chronology import Chronicle, Run, ages_of, readings_of
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.series import Lagged
from bncli.model.unrolling import series_of, stages, window


class _Stage(NamedTuple):
    engine: WindowEngine
    kalman: Kalman


class Filter:
    """Takes one batch of rows after another, and remembers each group's last rows.

    What a row says of the `withheld` variables is no evidence in that row, but is in later ones.
    The `wanted` measurements get a posterior of their own.
    """

    def __init__(
        self, network: Network, withheld: Collection[int] = (), wanted: Sequence[int] = ()
    ) -> None:
        self.network, self.wanted, self._withheld = network, list(wanted), list(withheld)
        series, count = series_of(network), len(network.names)
        self.chronicle = Chronicle(series.timeline)
        self.numbers = [v for v in wanted if network.variables[v].continuous]
        self._stages = {
            age: _Stage(
                WindowEngine(window(network, 1, age), self.numbers, count),
                Kalman(network.variables, each),
            )
            for age, each in stages(network).items()
        }
        self.batched = all(engine.whole for engine, _ in self._stages.values())
        self._depths = np.zeros(count, int)
        for engine, _ in self._stages.values():
            np.maximum.at(self._depths, engine.variables, engine.lags)
        self._lags, self._starts = max(series.lags, 1), np.cumsum([0, *network.cards])
        self._labels = np.array(network.cards) > 1
        self._constants = [v for v, each in enumerate(network.variables) if len(each.states) == 1]
        self._stage_ages = np.array(list(self._stages))
        self.ages: dict[int, int] = {}  # how many rows stand before each group's next
        self._read: dict[int, np.ndarray] = {}  # each group's last rows, the earliest first
        self._believed: dict[int, Past] = {}  # if they have blanks

    def posteriors(
        self, data: Dataset, sort: bool = True, asked: np.ndarray | slice = slice(None)
    ) -> Posteriors:
        """For the `asked` rows. Unless the rows may be sorted, an earlier time begins anew."""
        readings, codes = readings_of(data), data.codes.copy()
        codes[self._withheld] = MISSING
        parts = [
            (np.zeros(0, int), self._stages[0].engine.answers(readings[:0], readings[:0, :0])[0])
        ]
        for run in self.chronicle.runs(data, sort):
            parts += [
                (run.rows[rows], part) for rows, part in self._follow(run, readings[run.rows])
            ]
        return assembled(self.network, replace(data, codes=codes), parts, self.wanted, asked)

    def take_in(self, data: Dataset, sort: bool = True) -> None:
        """As `posteriors`, for rows that are only the past of others."""
        readings = readings_of(data)
        for run in self.chronicle.runs(data, sort):
            for _ in self._follow(run, readings[run.rows]):
                pass

    def past_of(self, group: int) -> Past:
        """Before the group's next row."""
        return self._believed.get(group) or _as_read(self._read[group])

    def _follow(self, run: Run, readings: np.ndarray) -> Iterator[tuple[np.ndarray, Answers]]:
        """The answers for some of the run's rows at a time."""
        readings[:, self._constants] = 0  # a blank there leaves no doubt
        lags, before = self._lags, min(self.ages.get(run.group, 0), self._lags)
        history = np.vstack(
            [self._read.get(run.group, np.zeros((lags, len(self._depths)))), readings]
        )
        ages = ages_of(np.concatenate([np.arange(before) == 0, run.starts, [False]]))[before:]
        blank = (np.isnan(history) & (self._depths > 0)).any(1)
        blanks, ends = np.append(0, blank.cumsum()), np.arange(lags, len(history) + 1)
        doubtful = blanks[ends] > blanks[ends - ages.clip(max=lags)]  # of the next row too
        stepped = doubtful[:-1] | (not self.batched)
        asked = readings.copy()
        asked[:, self._withheld] = np.nan
        stage_ages = self._stage_age(ages[:-1])
        for age, (engine, _) in self._stages.items():
            known = np.flatnonzero((stage_ages == age) & ~stepped)
            for start in range(0, len(known), engine.batch_rows):
                rows = known[start : start + engine.batch_rows]
                past = history[ends[rows, None] - engine.lags, engine.variables]
                yield rows, engine.answers(asked[rows], past)[0]
        believed = self._believed.pop(run.group, None)
        for t in np.flatnonzero(stepped | blank[lags:]).tolist():
            prior = believed if doubtful[t] and believed else _as_read(history[t : t + lags])
            answers, believed = self.step(prior, readings[t], ages[t])
            if stepped[t]:
                same = np.array_equal(asked[t], readings[t], equal_nan=True)
                yield np.array([t]), answers if same else self.step(prior, asked[t], ages[t])[0]
        self._read[run.group], self.ages[run.group] = history[-lags:].copy(), int(ages[-1])
        if doubtful[-1] and believed:
            self._believed[run.group] = believed

    def _stage_age(self, ages: np.ndarray | int) -> np.ndarray:
        return self._stage_ages[self._stage_ages.searchsorted(ages, "right") - 1]

    def step(self, past: Past, row: np.ndarray, age: int) -> tuple[Answers, Past]:
        """The answers for a row with `age` rows before it, and what is believed after it."""
        engine, kalman = self._stages[int(self._stage_age(age))]
        answers = engine.given(past, row)[0] if self._labels.any() else None
        beliefs = self._beliefs(answers, row)
        update = kalman.update(past, row, beliefs)
        if answers is None or len(past.blanks) or not engine.whole:
            log_evidence = np.array([update.log_density])
            if answers:
                labels = engine.given(past, np.where(self._labels, row, np.nan))[0]
                foreseen = (
                    kalman.update(past, row, self._beliefs(labels, row)) if beliefs else update
                )
                log_evidence = labels.log_evidence + foreseen.log_density
            means, variances = update.past.values[0], update.variances.clip(1e-300)
            answers = Answers(
                answers.marginals if answers else np.ones((1, len(row))),
                log_evidence,
                {v: equal_mixture(means[v : v + 1], variances[v : v + 1]) for v in self.numbers},
            )
        return answers, advanced(update.past, self._depths)

    def _beliefs(self, answers: Answers | None, row: np.ndarray) -> dict[Lagged, np.ndarray]:
        """About the row's blank labels. After an impossible row, all states are alike."""
        beliefs = {}
        for v in np.flatnonzero(self._labels & np.isnan(row)).tolist():
            assert answers
            belief = answers.marginals[0, self._starts[v] : self._starts[v + 1]]
            beliefs[Lagged(v, 0)] = np.nan_to_num(belief, nan=1 / len(belief))
        return beliefs


def _as_read(rows: np.ndarray) -> Past:
    """From the last rows, the earliest first."""
    return Past(np.vstack([rows[-1:], rows[::-1]]))
