"""Running the monitor's step over rows."""

import numpy as np

from bncli.inference.surprise.plan import Plan, State
from bncli.inference.surprise.step import Verdicts, watch
from bncli.inference.surprise.work import work_space
from bncli.model.chronology import Run
from bncli.native.threads import split

BLAMED = 3  # variables named for each row

_CELLS_PER_SLICE = 1 << 22  # between chances for Ctrl-C
_NO_SIGNS = np.empty((0, 0, 0))


def empty_verdicts(readings: np.ndarray) -> Verdicts:
    surprise, score = np.empty((2, len(readings)))
    blamed = np.empty((len(readings), BLAMED), np.int64)
    return Verdicts(surprise, score, blamed, np.empty(readings.shape))


def judge_run(
    plan: Plan,
    state: State,
    readings: np.ndarray,
    run: Run,
    found: Verdicts,
    signs: np.ndarray = _NO_SIGNS,
) -> None:
    """Step `state` through the run, and fill its rows of `found`, and `signs[step, sign, v]`."""
    terms, linear, work = work_space(plan, state, BLAMED)
    for part in split(len(run.rows), 1 + len(run.rows) * len(plan.cards) // _CELLS_PER_SLICE):
        rows, starts = np.array(run.rows[part], np.int64), np.array(run.starts[part])
        watch(plan, terms, state, linear, work, readings, rows, starts, found, signs[part])
