"""Credible intervals of posteriors, by the delta method (Van Allen et al. 2008).

Each row of a table has a Dirichlet posterior, independent of the others. An answer's variance is
taken to be that of its linear approximation in them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bncli.inference.derivatives import Cells, given_state
from bncli.inference.findings import Findings
from bncli.inference.propagator import Propagator
from bncli.model.experience import Experience
from bncli.model.network import Network, junction_tree

_DEVIATIONS = 1.6448536269514722  # that hold 90% of a normal distribution


class Intervals:
    """For a network that remembers its counts."""

    def __init__(self, network: Network, experience: Experience) -> None:
        tables, totals = _without_smoothing(network.tables, experience)
        self._network = replace(network, tables=tables, experience=None)
        self._propagator = Propagator(self._network, junction_tree(network))
        self._cells = Cells(self._network)
        self._totals = np.concatenate([each.ravel() for each in totals])

    def of(self, findings: Findings, targets: Sequence[int]) -> list[np.ndarray]:
        """`[state, (low, high)]` at 90% for each target. The findings must be possible."""
        propagator = self._propagator.weighted(findings.log_likelihoods)[0]
        before = propagator.family_posteriors(*findings.case)
        intervals = []
        for v in targets:
            posterior = self._cells.marginal(before, v)
            ends = np.column_stack([posterior, posterior])
            for state in np.flatnonzero((posterior > 0) & (posterior < 1)).tolist():
                shifts = given_state(propagator, findings, v, state) - before
                ends[state] = _interval(posterior[state], self._deviation_of_log(shifts))
            intervals.append(ends)
        return intervals

    def _deviation_of_log(self, shifts: np.ndarray) -> float:
        """`shifts` are the derivatives of log(answer) by the log of each cell."""
        cells = self._cells
        squares = np.divide(shifts**2, cells.values, np.zeros(len(shifts)), where=cells.values > 0)
        of_rows = (cells.row_sums(squares) - cells.row_sums(shifts) ** 2) / (self._totals + 1)
        return float(np.sqrt(max(of_rows.sum(), 0.0)))


def _without_smoothing(
    tables: Sequence[np.ndarray], experience: Experience
) -> tuple[tuple[np.ndarray, ...], Sequence[np.ndarray]]:
    """The tables and totals under a prior of one row, spread evenly over each table.

    A pseudo-count in every cell adds up to many invented rows. With few real ones, intervals
    about the smoothed answer would miss rare events more often than not.
    """
    if experience.pseudo_count is None:
        return tuple(tables), experience.totals
    counts = [
        (table * totals[..., None] - experience.pseudo_count).clip(0) + 1 / table.size
        for table, totals in zip(tables, experience.totals, strict=True)
    ]
    return tuple(c / c.sum(-1, keepdims=True) for c in counts), [c.sum(-1) for c in counts]


def _interval(p: float, deviation_of_log: float) -> np.ndarray:
    """Symmetric in arcsin √p, where the spread of a proportion does not depend on its size."""
    reach = _DEVIATIONS * deviation_of_log * np.sqrt(p / (1 - p)) / 2
    angle = np.arcsin(np.sqrt(p))
    return np.sin(np.clip([angle - reach, angle + reach], 0, np.pi / 2)) ** 2
