"""From a number in each replicate to "holds", "fails" or "unclear"."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bncli.report.estimates import Estimate, geometric_mean_of, mean_of
from bncli.report.study import Study

HOLDS, FAILS, UNCLEAR, NOT_TESTED = "holds", "fails", "unclear", "not tested"

Quantity = float | str


class Rule(NamedTuple):
    """A claim that a quantity lies in a range.

    `quantity` compares runs within one replicate, which share their sample, so the comparison is
    paired. Where that replicate lacks the runs, it is text that names them.
    """

    text: str
    quantity: Callable[[Study, int], Quantity]
    at_least: float = -math.inf
    at_most: float = math.inf
    geometric: bool = False  # ratios and sizes are averaged on a log scale

    def estimate(self, study: Study) -> Estimate | None:
        average = geometric_mean_of if self.geometric else mean_of
        return average(each for each in self._quantities(study) if not isinstance(each, str))

    def lacks(self, study: Study) -> str:
        """The runs without which there is no estimate."""
        lacking = (each for each in self._quantities(study) if isinstance(each, str))
        return next(lacking, "runs whose values are finite and above zero")

    def _quantities(self, study: Study) -> list[Quantity]:
        return [self.quantity(study, replicate) for replicate in study.replicates]

    def verdict(self, estimate: Estimate | None) -> str:
        if estimate is None:
            return NOT_TESTED
        if self.at_least <= estimate.low and estimate.high <= self.at_most:
            return HOLDS
        return FAILS if estimate.high < self.at_least or estimate.low > self.at_most else UNCLEAR


class Observation(NamedTuple):
    number: int
    claim: str
    scope: str  # the kind of experiment that it speaks of, as in "experiment on a data set"
    applies: Callable[[Study], bool]
    rules: tuple[Rule, ...]
    somewhere: bool = False  # it claims that something happens, not that it always does


class Check(NamedTuple):
    study: Study
    rule: Rule
    estimate: Estimate | None
    verdict: str


class Finding(NamedTuple):
    observation: Observation
    verdict: str
    by_study: dict[str, str]  # by title
    checks: list[Check]


def judge(observation: Observation, studies: Sequence[Study]) -> Finding:
    checks, by_study = [], {}
    for study in filter(observation.applies, studies):
        verdicts = []
        for rule in observation.rules:
            estimate = rule.estimate(study)
            verdicts.append(rule.verdict(estimate))
            checks.append(Check(study, rule, estimate, verdicts[-1]))
        by_study[study.title] = _all_of(verdicts)
    combine = _any_of if observation.somewhere else _all_of
    return Finding(observation, combine(list(by_study.values())), by_study, checks)


def _all_of(verdicts: list[str]) -> str:
    if set(verdicts) <= {NOT_TESTED}:
        return NOT_TESTED
    return FAILS if FAILS in verdicts else HOLDS if set(verdicts) == {HOLDS} else UNCLEAR


def _any_of(verdicts: list[str]) -> str:
    if set(verdicts) <= {NOT_TESTED}:
        return NOT_TESTED
    return HOLDS if HOLDS in verdicts else FAILS if set(verdicts) == {FAILS} else UNCLEAR
