"""Annealing under the score that takes a hidden variable as given."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bncli.learning.problem import Problem
from bncli.learning.search.anneal.chain import Chain, Conditions, try_moves
from bncli.learning.search.anneal.proposals import ProposalRules, proposal_rules
from bncli.native.arrays import Int2
from bncli.native.kernels import kernel, subkernel
from bncli.scoring.family_cache import slots_for, store_score
from bncli.scoring.stratified import Strata, StratifiedScorer, StratifiedScratch, score_family


class _Scores(NamedTuple):
    rows: Strata
    slots: Int2
    scratch: StratifiedScratch


@subkernel
def _compute_score(scores: _Scores, family: np.ndarray) -> float:
    return store_score(scores.slots, family, score_family(scores.rows, scores.scratch, family))


@kernel
def _advance(
    chain: Chain, rules: ProposalRules, scores: _Scores, conditions: Conditions, iterations: int
) -> None:
    try_moves(_compute_score, chain, rules, scores, conditions, iterations)


class StratifiedSpace:
    """Like `SearchSpace`, for rows that each have a hidden state."""

    advance = staticmethod(_advance)

    def __init__(self, problem: Problem, hidden: np.ndarray) -> None:
        self._problem, self._slots = problem, slots_for(len(problem.data.variables))
        self.scorer = StratifiedScorer(problem.data, hidden, problem.options.seed)

    @cached_property
    def rules(self) -> ProposalRules:
        return proposal_rules(self._problem, self.scorer)

    def new_view(self) -> _Scores:
        return _Scores(self.scorer.strata, self._slots, self.scorer.new_scratch())
