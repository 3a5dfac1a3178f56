"""The monitor of any model, which remembers each series from one batch of rows to the next."""

import numpy as np

from bncli.inference.surprise.limits import plan_for
from bncli.inference.surprise.plan import State, new_state
from bncli.inference.surprise.step import Verdicts
from bncli.inference.surprise.watcher import empty_verdicts, judge_run
from bncli.model.chronology import Chronicle, Run
from bncli.model.dataset import Dataset
from bncli.model.network import Network


class Judge:
    """The threshold is from the `normal` rows, if there are any."""

    def __init__(self, network: Network, false_alarms: float, normal: Dataset | None) -> None:
        self.network = network
        self._states: dict[int, State] = {}
        if network.series:
            self._plan = plan_for(network, false_alarms, normal)
            self._chronicle = Chronicle(network.series.timeline)
        else:
            from bncli.inference.surprise.odd_rows import OddRows  # which needs the whole engine

            self._odd_rows = OddRows(network, false_alarms, normal)

    def verdicts(
        self, data: Dataset, readings: np.ndarray, sort: bool
    ) -> tuple[Verdicts, list[Run]]:
        """For the rows as they stand, and the order in which they were judged."""
        if not self.network.series:
            run = Run(0, np.arange(data.rows), np.ones(data.rows, bool))
            return self._odd_rows.verdicts(data), [run]
        found, runs = empty_verdicts(readings), list(self._chronicle.runs(data, sort))
        for run in runs:
            if run.group not in self._states:
                self._states[run.group] = new_state(self._plan)
            judge_run(self._plan, self._states[run.group], readings, run, found)
        return found, runs
