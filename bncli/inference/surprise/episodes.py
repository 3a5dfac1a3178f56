"""Alarms that belong together."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

QUIET_ROWS = 10  # so many rows without an alarm end an episode
_NAMED = 3


class Watched(NamedTuple):
    """Some rows of one group, the earliest first. Labels are given by their codes."""

    group: str
    times: np.ndarray  # text: as the table has it, or "row 17"
    score: np.ndarray
    blamed: np.ndarray  # [row, place]: variables, or -1
    observed: np.ndarray  # [row, variable]: NaN for a blank, `STRANGE` for a label never seen
    expected: np.ndarray  # [row, variable]; without time, NaN but for the first that is blamed


@dataclass
class Episode:
    group: str
    first: int  # rows of the group, counted from 0
    last: int
    start: str  # their times
    end: str
    alarms: int = 0
    peak: float = 0.0
    blames: Counter[int] = field(default_factory=Counter)  # alarms in which a variable came first

    def most_blamed(self) -> list[int]:
        """The variable that came first most often, and up to two that did in 5% of the alarms."""
        ranked = enumerate(self.blames.most_common(_NAMED))
        return [v for place, (v, count) in ranked if not place or count >= self.alarms / 20]


class Episodes:
    """Gathers them from one batch after another, and keeps only those that are still open.

    In a table without time, rows are not `joined`, and each alarm is an episode of its own.
    """

    def __init__(self, joined: bool = True) -> None:
        self._quiet = QUIET_ROWS if joined else 0
        self._rows: Counter[str] = Counter()
        self.open: dict[str, Episode] = {}

    def add(self, watched: Watched) -> Iterator[Episode]:
        """Those that have ended."""
        group, before = watched.group, self._rows[watched.group]
        alarms = np.flatnonzero(watched.score > 1)
        breaks = np.flatnonzero(np.diff(alarms) > self._quiet) + 1
        for rows in filter(len, np.split(alarms, breaks)):
            first, start = before + int(rows[0]), watched.times[rows[0]]
            if group in self.open and first - self.open[group].last > self._quiet:
                yield self.open.pop(group)
            episode = self.open.setdefault(group, Episode(group, first, first, start, start))
            episode.last, episode.end = before + int(rows[-1]), watched.times[rows[-1]]
            episode.alarms += len(rows)
            episode.peak = max(episode.peak, float(watched.score[rows].max()))
            episode.blames.update(v for v in watched.blamed[rows, 0].tolist() if v >= 0)
        self._rows[group] += len(watched.score)
        if group in self.open and self._rows[group] - self.open[group].last > self._quiet:
            yield self.open.pop(group)

    def finish(self) -> Iterator[Episode]:
        """Those that lasted to the end."""
        while self.open:
            yield self.open.pop(next(iter(self.open)))
