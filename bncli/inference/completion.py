"""Filling a row's blanks with their likeliest states, while hidden variables are summed out."""

from collections.abc import Sequence

import numpy as np

from bncli.inference.decisions import TIE, likeliest_states
from bncli.inference.findings import NO_NUMBERS, Numbers, observed, of_rows
from bncli.inference.propagator import Propagator
from bncli.model.dataset import MISSING

MOST_COMPLETIONS = 64  # that are tried for one row


def likeliest_completions(
    propagator: Propagator,
    codes: np.ndarray,
    numbers: Numbers = NO_NUMBERS,
    summed: Sequence[int] = (),
    known: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's likeliest completion, and log P(evidence). Impossible rows keep their blanks.

    So do the variables that are hidden, continuous or `summed`. With hidden or summed ones this
    is NP-hard. The result is exact where a good first guess leaves at most `MOST_COMPLETIONS`
    rivals, as it does with few blanks. Elsewhere it is that guess.

    It takes the rows' `Propagator.marginals`, unless those are `known`.
    """
    network = propagator.network
    summed = [*summed, *map(network.names.index, network.hidden)]
    if not (summed or known):
        return propagator.most_probable(codes, numbers)
    marginals, logs = known or propagator.marginals(codes, numbers)
    blank = (codes == MISSING) & (logs > -np.inf)
    blank[[*summed, *network.continuous]] = False
    given = {v: observed(codes, numbers, v) for v in numbers}
    search = _Search(propagator, codes, given, blank, marginals, logs)
    rows = search.unsettled(np.flatnonzero(blank.sum(0) > 1))
    search.offer(rows, search.best[:, rows])
    if len(hard := rows[search.ways(rows) > MOST_COMPLETIONS]):
        explanations = propagator.most_probable(codes[:, hard], of_rows(given, hard))[0]
        search.offer(hard, np.where(blank[:, hard], explanations, codes[:, hard]))
    rows = search.unsettled(rows)
    search.offer(*search.rivals(rows[search.ways(rows) <= MOST_COMPLETIONS]))
    return search.best, logs


class _Search:
    """Each row's `best` completion so far, which at first has the likeliest state of each blank.

    No completion is likelier than any one of its states. So a state is *open* only while it is at
    least as likely as the best completion is known to be.
    """

    def __init__(
        self,
        propagator: Propagator,
        codes: np.ndarray,
        numbers: Numbers,
        blank: np.ndarray,
        marginals: np.ndarray,
        logs: np.ndarray,
    ) -> None:
        self._propagator, self._numbers, self._blank, self._logs = propagator, numbers, blank, logs
        posteriors = np.split(marginals, np.cumsum(propagator.network.cards)[:-1], axis=1)
        self._posteriors = {v: posteriors[v] for v in np.flatnonzero(blank.any(1)).tolist()}
        self.best, self._scores = codes.copy(), np.full(len(logs), -np.inf)
        self._least = np.ones(len(logs))  # the best one's probability, or a bound below it
        for v, p in self._posteriors.items():
            own = p[blank[v]]
            self.best[v, blank[v]] = likeliest_states(own)
            self._least[blank[v]] -= 1 - own.max(1)  # Bonferroni's

    def ways(self, rows: np.ndarray) -> np.ndarray:
        """The number of each row's completions whose states are all open."""
        ways = np.ones(len(rows))
        with np.errstate(over="ignore"):
            for v, p in self._posteriors.items():
                own = self._blank[v, rows]
                ways[own] *= (p[rows[own]] >= self._least[rows[own], None] - TIE).sum(1)
        return ways

    def unsettled(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.ways(rows) > 1]

    def rivals(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The completions that may beat the best one: the row of each, and their codes."""
        branchings = []
        for v, p in self._posteriors.items():
            usual = np.arange(p.shape[1]) == self.best[v, rows, None].clip(0)
            # A state of the best completion must have room for both it and the rival.
            roomy = p[rows] >= self._least[rows, None] * (1 + usual) - TIE
            stems, states = np.nonzero(np.where(self._blank[v, rows, None], roomy, usual))
            rows = rows[stems]
            states = np.where(self._blank[v, rows], states, self.best[v, rows])
            branchings.append((v, stems, states))
        rivals, at = self.best[:, rows], np.arange(len(rows))
        for v, stems, states in reversed(branchings):
            rivals[v], at = states[at], stems[at]
        new = (rivals != self.best[:, rows]).any(0)
        return rows[new], rivals[:, new]

    def offer(self, rows: np.ndarray, completions: np.ndarray) -> None:
        """A row may come several times. Among equals, the first stays."""
        if not len(rows):
            return
        scores = self._propagator.log_evidence(completions, of_rows(self._numbers, rows))
        order = np.lexsort((-scores, rows))
        tops = order[np.unique(rows[order], return_index=True)[1]]
        tops = tops[scores[tops] > self._scores[rows[tops]]]
        rows = rows[tops]
        self.best[:, rows], self._scores[rows] = completions[:, tops], scores[tops]
        self._least[rows] = np.exp((scores[tops] - self._logs[rows]).clip(max=0))
