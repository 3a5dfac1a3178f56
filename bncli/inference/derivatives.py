"""How a posterior depends on every cell of the tables.

P(evidence) is linear in each cell θ, and θ ∂P(evidence)/∂θ = P(cell, evidence) (Darwiche 2003).
So the backward pass that gives the families' posteriors gives all derivatives too.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bncli.inference.findings import Findings
from bncli.inference.propagator import Propagator
from bncli.model.network import Network

_ROUNDING = 1e-11  # a difference below this share of its terms is no derivative


class Cells:
    """The cells of all tables, end to end. A Gaussian's are no probabilities, and count as 0."""

    def __init__(self, network: Network) -> None:
        self._network = network
        tables = list(network.tables)
        for v in network.continuous:
            tables[v] = np.zeros(tables[v].shape)
        self.values = np.concatenate([table.ravel() for table in tables])
        sizes, lengths = np.transpose([(table.size, table.shape[-1]) for table in tables])
        self._table_starts = np.cumsum(sizes) - sizes
        self._row_lengths = lengths.repeat(sizes // lengths)
        self._row_starts = np.cumsum(self._row_lengths) - self._row_lengths

    @cached_property
    def reciprocals(self) -> np.ndarray:
        """1 / θ and 1 / (1 - θ), or zeros for a cell that is 0 or 1."""
        both = np.array([self.values, 1 - self.values])
        return np.divide(1, both, np.zeros(both.shape), where=both.min(0) > 0)

    def marginal(self, posteriors: np.ndarray, v: int) -> np.ndarray:
        """A variable's posterior, from those of all cells."""
        table = self._network.tables[v]
        own = posteriors[self._table_starts[v] :][: table.size]
        return own.reshape(-1, table.shape[-1]).sum(0).clip(max=1)

    def row_sums(self, numbers: np.ndarray) -> np.ndarray:
        """From one number for each cell to one for each row."""
        return np.add.reduceat(numbers, self._row_starts)

    def of_rows(self, numbers: np.ndarray) -> np.ndarray:
        """From one number for each row to one for each cell."""
        return numbers.repeat(self._row_lengths)

    def place(self, cell: int) -> tuple[int, tuple[int, ...]]:
        """The cell's variable, and its index in that variable's table."""
        v = int(np.searchsorted(self._table_starts, cell, "right")) - 1
        index = np.unravel_index(cell - self._table_starts[v], self._network.tables[v].shape)
        return v, tuple(map(int, index))


def given_state(propagator: Propagator, findings: Findings, target: int, state: int) -> np.ndarray:
    """P(cell | findings, target = state) for every cell. The state must be possible."""
    codes, numbers = findings.case
    codes[target] = state
    return propagator.family_posteriors(codes, numbers)


class Change(NamedTuple):
    """A value for one cell, at which the state `rival` draws level with the likeliest."""

    cell: int
    value: float
    rival: int


class Sensitivity:
    """One target's posterior as a function of any one cell (Chan and Darwiche 2002).

    As the cell moves, the rest of its row keeps its proportions. Cells of 0 and 1 state logic,
    and stay: no finite change of odds leads from them.
    """

    def __init__(
        self, propagator: Propagator, cells: Cells, findings: Findings, target: int
    ) -> None:
        """`cells` are those of the propagator's network. The findings must be possible."""
        self.cells, self._question = cells, (propagator, findings, target)
        posteriors = propagator.family_posteriors(*findings.case)
        self._posterior = cells.marginal(posteriors, target)
        self._evidence = self._terms(posteriors)

    def derivatives(self, state: int) -> np.ndarray:
        """Of P(target = state | findings), by each cell."""
        (gain, loss), p = self._evidence, self._posterior[state]
        found = self._slopes(state) - p * (gain - loss)
        return np.where(abs(found) > _ROUNDING * p * (gain + loss), found, 0.0)

    def posteriors_at(self, state: int, cells: np.ndarray, values: np.ndarray) -> np.ndarray:
        """P(target = state | findings) if each of `cells`, alone, had that value."""
        steps, (gain, loss) = values - self.cells.values[cells], self._evidence
        joint = self._posterior[state] + steps * self._slopes(state)[cells]
        return (joint / (1 + steps * (gain - loss)[cells])).clip(0, 1)

    def smallest_change(self, likeliest: int) -> Change | None:
        """The shortest move of one cell past which another state is likelier, if there is one."""
        values, ahead = self.cells.values, self._slopes(likeliest)
        best, shortest = None, np.inf
        for rival in np.flatnonzero(self._posterior).tolist():
            if rival == likeliest:
                continue
            lead = self._posterior[likeliest] - self._posterior[rival]
            closing = self._slopes(rival) - ahead
            moves = abs(closing) > _ROUNDING * sum(self._evidence)
            steps = np.divide(lead, closing, np.full(len(values), np.inf), where=moves)
            # At the very end of its range a cell leaves no room to pass.
            room = np.where(closing > 0, 1 - values, values) * (1 - 1e-9)
            lengths = np.where(abs(steps) < room, abs(steps), np.inf)
            cell = int(np.argmax(lengths <= lengths.min() * (1 + 1e-9)))  # the first of equals
            if lengths[cell] < shortest:
                best = Change(cell, float(values[cell] + steps[cell]), rival)
                shortest = lengths[cell]
        return best

    def _slopes(self, state: int) -> np.ndarray:
        """Of P(target = state, findings), over P(findings) as it now is."""
        if not (p := self._posterior[state]):
            return np.zeros(len(self.cells.values))
        gain, loss = self._terms(given_state(*self._question, state))
        return p * (gain - loss)

    def _terms(self, posteriors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What a rising cell adds to a probability, and what the rest of its row gives up."""
        rest = self.cells.of_rows(self.cells.row_sums(posteriors)) - posteriors
        return posteriors * self.cells.reciprocals[0], rest * self.cells.reciprocals[1]
