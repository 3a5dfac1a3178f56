"""The monitor of a model without time: a row is odd if normal rows are seldom so improbable."""

import math

import numpy as np

from bncli.errors import InputError
from bncli.inference.propagator import Propagator
from bncli.inference.surprise.calibration import FEWEST_ROWS
from bncli.inference.surprise.errors import LEAST_PROBABILITY, STRANGE
from bncli.inference.surprise.limits import SIMULATED_ROWS, note_simulated
from bncli.inference.surprise.signs import STRANGE_SCORE
from bncli.inference.surprise.step import Verdicts
from bncli.inference.surprise.watcher import BLAMED
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.sampling import forward_sample

_TYPICAL_ROWS = 1_000  # of the normal ones, for each cell's typical surprise
_TAIL_ROWS = 10  # fewer false alarms than so many rows show are extrapolated from them
_STRANGE_SURPRISE = -math.log(LEAST_PROBABILITY)


class OddRows:
    """A cell is blamed by its surprise given the rest of its row, beyond what is typical of it.

    A blank counts as typical, so that blanks neither raise nor hide an alarm.
    """

    def __init__(self, network: Network, false_alarms: float, normal: Dataset | None) -> None:
        self._network, self._propagator = network, Propagator(network)
        if normal is None:
            note_simulated()
            normal = forward_sample(network, SIMULATED_ROWS, 0)
        codes = self._evidence(normal)
        surprise = self._surprise(codes, normal)
        if len(possible := np.flatnonzero(np.isfinite(surprise))) < FEWEST_ROWS:
            raise InputError(
                f"only {len(possible):,} normal rows are possible in the model, "
                f"and at least {FEWEST_ROWS} are needed"
            )
        some = possible[:: 1 + len(possible) // _TYPICAL_ROWS]
        cells = self._cell_surprises(codes[:, some], normal.take_rows(some), surprise[some])
        self._typical = np.nansum(cells, 1) / np.isfinite(cells).sum(1).clip(1)
        levels = np.sort((surprise + self._typical @ (codes == MISSING))[possible])
        self._threshold = _upper_limit(levels, false_alarms) + 1e-9  # equal rows, less rounding
        self._unit = max(self._threshold - float(np.median(levels)), 1.0)

    def verdicts(self, data: Dataset) -> Verdicts:
        codes, strange = self._evidence(data), data.codes == STRANGE
        surprise = self._surprise(codes, data)
        level = surprise + self._typical @ (codes == MISSING)
        score = np.where(np.isinf(level), STRANGE_SCORE, 1 + (level - self._threshold) / self._unit)
        score = np.maximum(score, STRANGE_SCORE * strange.any(0))
        blames = self._cell_surprises(codes, data, surprise) - self._typical[:, None]
        blames = np.where(strange, np.inf, np.nan_to_num(blames, nan=-np.inf, posinf=1e300)).T
        blamed = np.full((data.rows, BLAMED), -1)
        ranked = np.argsort(-blames, 1, "stable")[:, :BLAMED]
        read = np.take_along_axis(blames, ranked, 1) > -np.inf
        blamed[:, : ranked.shape[1]] = np.where(read, ranked, -1)
        surprise = surprise + _STRANGE_SURPRISE * strange.sum(0)
        return Verdicts(surprise, score, blamed, self._expected(codes, data, blamed[:, 0]))

    def _evidence(self, data: Dataset) -> np.ndarray:
        codes = data.codes.clip(MISSING)
        codes[[self._network.names.index(name) for name in self._network.hidden]] = MISSING
        return codes

    def _surprise(self, codes: np.ndarray, data: Dataset) -> np.ndarray:
        return 0.0 - self._propagator.log_evidence(codes, data.numbers)

    def _cell_surprises(self, codes: np.ndarray, data: Dataset, whole: np.ndarray) -> np.ndarray:
        """`[variable, row]`. NaN for a blank, and where the row is impossible even without it."""
        cells, others = np.full(codes.shape, np.nan), codes.copy()
        for v in np.flatnonzero((codes != MISSING).any(1)):
            others[v] = MISSING
            with np.errstate(invalid="ignore"):
                cells[v] = np.where(
                    codes[v] == MISSING, np.nan, whole - self._surprise(others, data)
                )
            others[v] = codes[v]
        return cells

    def _expected(self, codes: np.ndarray, data: Dataset, first: np.ndarray) -> np.ndarray:
        """Of the variable that is blamed first, given the rest of its row."""
        expected, starts = np.full((data.rows, len(codes)), np.nan), np.cumsum([0, *data.cards])
        step = self._propagator.batch_rows
        for v in np.unique(first[first >= 0]).tolist():
            wanted, own = [v] if data.variables[v].measurement else [], np.flatnonzero(first == v)
            for rows in np.split(own, range(step, len(own), step)):
                others = codes[:, rows]
                others[v] = MISSING
                found = self._propagator.posteriors(others, data.take_rows(rows).numbers, wanted)
                states = found.marginals[:, starts[v] : starts[v + 1]]
                guess = found.numbers[v].mean if wanted else states.argmax(1)
                expected[rows, v] = np.where(np.isfinite(found.log_evidence), guess, np.nan)
        return expected


def _upper_limit(levels: np.ndarray, share: float) -> float:
    """What a further row passes with at most this chance, from rising `levels`. Far out, the tail
    is taken to be exponential."""
    above = share * (len(levels) + 1)
    if above >= _TAIL_ROWS:
        return float(levels[-int(above)])
    base = levels[-_TAIL_ROWS]
    return float(base + (levels[1 - _TAIL_ROWS :] - base).mean() * math.log(_TAIL_ROWS / above))
