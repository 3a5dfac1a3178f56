"""From a problem with a budget to the network that predicts best."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import cast

from bncli.errors import InputError
from bncli.evaluation.copies import weighted
from bncli.evaluation.splits import Fold, TooFewRows, together
from bncli.learning.finish import within_bins
from bncli.learning.fit.rows import TrainingRows, training_rows
from bncli.learning.hidden import beside_hidden
from bncli.learning.problem import Problem
from bncli.learning.strategies.best_fit.choice import Choice, has_time_to_choose
from bncli.learning.strategies.plain import learn_plain
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.record import BestFit, Learned
from bncli.progress import muted, note
from bncli.spelling import spelled

_MANY_BLANKS = 0.1  # as a share of the rows


def learn_best_fit(problem: Problem) -> Network:
    """Without `valid` rows a fifth is held out to choose on, and then taken back."""
    beside_hidden(problem.constraints, problem.options.hidden or 1)  # refuses too many at once
    rows = training_rows(problem.data)
    if not has_time_to_choose(rows, problem):
        return without_choice(rows, problem, learn_plain)
    network = chosen_network(problem, rows, Choice)
    if problem.data.numbers:
        in_data_units(network, problem, within_bins)
    return network


def in_data_units(network: Network, problem: Problem, missing: Callable[[Dataset], float]) -> None:
    """Add to the record's held-out fits what all candidates left out of the rows' log-density."""
    if record := network.learned.get("best_fit"):
        held = problem.valid or problem.splits.rows_of(together(problem.splits.holdout()))[1]
        shift = missing(held) / held.total_weight
        for each in (record, *record["candidates"]):
            if (fit := each["valid_ll"]) is not None:
                each["valid_ll"] = fit + shift


def chosen_network(problem: Problem, rows: TrainingRows, kind: type[Choice]) -> Network:
    valid, discount = problem.valid, 1.0
    if valid:
        choice = kind(problem, rows, TrainingRows(valid))
    else:
        parts = _held_out(problem)
        discount = _discount(problem, parts, kind)
        choice = _choice(problem, parts, kind, discount)
        rows = rows if discount == 1 else _discounted(problem.data, discount)
    # What befalls a candidate is of no concern if it loses.
    with problem.deadline.interruptible(lambda: choice.best), muted():
        choice.choose()
        choice.refine(None if valid else rows)
    assert choice.best is not None
    network = choice.best.fitted.network(problem, choice.steps)
    kept = network.learned if discount == 1 else Learned(steps=choice.steps)
    return replace(network, learned=kept | {"best_fit": _record(choice) | {"discount": discount}})


def _discount(problem: Problem, parts: list[Fold], kind: type[Choice]) -> float:
    """How many rows count as one case: 1, or more if that serves the plain model better.

    Rows that are alike say less than their number, and tables that trust them all rule out what
    the next group or day then does. They agree only in part, so the root of their span is tried.
    """
    if (span := problem.splits.order.span) == 1:
        return 1.0

    def plain_fit(discount: float) -> float:
        choice = _choice(problem.asking(lam=0.5, tables="counts", hidden=1), parts, kind, discount)
        with muted():
            choice.choose()
        return choice.valid_ll

    return max([1.0, math.sqrt(span)], key=plain_fit)


def _discounted(data: Dataset, discount: float) -> TrainingRows:
    return TrainingRows(weighted(data, data.row_weights() / discount))


def without_choice(
    rows: TrainingRows, problem: Problem, plain: Callable[[Problem], Network]
) -> Network:
    blanks = rows.partial.rows > _MANY_BLANKS * rows.data.rows
    cause = f"with blanks in {rows.partial.rows:,} rows, " if blanks else ""
    note(f"{cause}{spelled('time_limit')} leaves no time to choose: this is the best BIC found")
    problem.deadline.cut_short()
    with muted():
        return plain(problem)


def _held_out(problem: Problem) -> list[Fold]:
    if reason := problem.splits.reason:
        note(reason)
    try:
        return problem.splits.holdout()
    except TooFewRows:
        raise InputError(
            f"there are too few rows to hold a fifth of them out; give {spelled('valid')}"
        ) from None


def _choice(problem: Problem, parts: list[Fold], kind: type[Choice], discount: float) -> Choice:
    train, valid = problem.splits.rows_of(together(parts))
    stretches = [TrainingRows(weighted(problem.data, part.test)) for part in parts if parts[1:]]
    return kind(problem, _discounted(train, discount), TrainingRows(valid), stretches)


def _record(choice: Choice) -> BestFit:
    assert choice.best is not None
    tried = [
        each.recipe.record() | {"valid_ll": _finite(each.score), "finished": each.finished}
        for each in choice.tried
    ]
    place = [each.recipe for each in choice.tried].index(choice.best.recipe)
    return cast(BestFit, tried[place] | {"valid_ll": _finite(choice.valid_ll), "candidates": tried})


def _finite(score: float) -> float | None:
    return score if math.isfinite(score) else None
