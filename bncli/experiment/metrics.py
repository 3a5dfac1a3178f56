"""How well, and how fast, a network answers queries about given cases."""

from typing import NamedTuple

import numpy as np

from bncli.experiment.alignment import visible_marginals, with_hidden
from bncli.inference.decisions import likeliest_states
from bncli.inference.propagator import Propagator, batches
from bncli.model.dataset import MISSING, Dataset

EVIDENCE_SHARE = 0.4  # of the variables, in the classification benchmark


class Reference(NamedTuple):
    """The gold standard's side of the divergence: Σ weights · (logs − log₂ q[cells])."""

    cells: np.ndarray
    weights: np.ndarray
    logs: np.ndarray
    cases: int

    def total_divergence(self, marginals: np.ndarray) -> float:
        # Evidence that the other network rules out gives NaN, which is as far off as a zero.
        q = np.nan_to_num(marginals.T.ravel()[self.cells], nan=0.0)
        with np.errstate(divide="ignore"):
            return float((self.weights * (self.logs - np.log2(q))).sum())


def reference(gold_marginals: np.ndarray, cases: Dataset) -> Reference:
    """Weigh each case alike, and within it each withheld variable alike.

    Cases with nothing withheld, or which the gold standard rules out, do not count.
    """
    gold = gold_marginals.T  # [state, case], which is how a propagator lays them out
    withheld = (cases.codes == MISSING) & ~np.isnan(gold[0])
    counts = withheld.sum(0)
    cells = np.flatnonzero(np.repeat(withheld, cases.cards, axis=0) & (gold > 0))
    p = gold.ravel()[cells]
    weights = p / counts[cells % cases.rows]
    return Reference(cells, weights, np.log2(p), int(np.count_nonzero(counts)))


class ClassificationCases(NamedTuple):
    """For each case some evidence, a class variable, and its true state."""

    evidence: Dataset
    targets: np.ndarray
    answers: np.ndarray


def classification_cases(data: Dataset, seed: int) -> ClassificationCases:
    """Give each case 40% of the variables as evidence, and one of the others as its class.

    The class is a cell that was observed. A case without such a cell is left out.
    """
    shown = round(EVIDENCE_SHARE * len(data.variables))
    variables = np.arange(len(data.variables), dtype=np.int16)
    cases = np.arange(data.rows)
    order = np.random.default_rng(seed).permuted(np.tile(variables, (data.rows, 1)), axis=1)
    others = order[:, shown:]
    targets = others[cases, (data.codes[others, cases[:, None]] != MISSING).argmax(1)]
    answers = data.codes[targets, cases]
    codes = data.codes.copy()
    codes[others, cases[:, None]] = MISSING
    asked = answers != MISSING
    return ClassificationCases(
        Dataset(data.variables, codes[:, asked]), targets[asked], answers[asked]
    )


def accuracy(propagator: Propagator, questions: ClassificationCases) -> float | None:
    """The share of cases whose class is the likeliest state. Impossible evidence is a miss."""
    evidence, targets, answers = questions
    cards = np.array(evidence.cards)
    starts = np.cumsum(cards) - cards
    network, correct = propagator.network, 0
    for rows in batches(evidence):
        codes = with_hidden(evidence.take_rows(rows), network).codes
        marginals = visible_marginals(propagator.marginals(codes)[0], network)
        for v in np.unique(targets[rows]):
            asked = targets[rows] == v
            p = marginals[asked, starts[v] : starts[v] + cards[v]]
            correct += int((likeliest_states(p) == answers[rows][asked]).sum())
    return correct / evidence.rows if evidence.rows else None
