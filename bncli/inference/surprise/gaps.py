"""A row after a gap is hardly judged, so a log of such rows must not pass for a quiet one."""

from bncli.model.chronology import Run
from bncli.model.series import Timeline
from bncli.spelling import spelled

_FEWEST_GAPS = 10
_BLINDING_SHARE = 0.9


class Gaps:
    """Counts, batch by batch, the rows that follow a gap in their series."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._rows, self._gaps = timeline, 0, 0
        self._groups: set[int] = set()

    def add(self, runs: list[Run]) -> None:
        for run in runs if self._timeline.clock else ():
            starts = run.starts if run.group in self._groups else run.starts[1:]
            self._rows, self._gaps = self._rows + len(starts), self._gaps + int(starts.sum())
            self._groups.add(run.group)

    @property
    def blinding(self) -> bool:
        return self._gaps >= max(_FEWEST_GAPS, _BLINDING_SHARE * self._rows)

    def complaint(self) -> str:
        clock, rows = self._timeline.clock, self._rows + len(self._groups)
        step = f"{self._timeline.step:,.10g}{'' if clock and clock.counter else ' s'}"
        return (
            f"{self._gaps:,} of {rows:,} rows follow a gap and cannot be judged, as the model's "
            f"rows are {step} apart; learn it again, with this log's step for {spelled('every')}"
        )
