"""From data and a budget to the network that predicts best."""

import math
from typing import Any

from bncli.errors import InputError
from bncli.learning.best_fit.choice import Choice
from bncli.learning.best_fit.stretches import STRETCHES, held_out_stretches, neighbours_are_alike
from bncli.learning.constraints import searched_variables
from bncli.learning.fit.incomplete import Incomplete, incomplete_rows
from bncli.learning.hidden import beside_hidden
from bncli.learning.holdout import held_out_rows, split_copies
from bncli.learning.learn import Learned
from bncli.learning.problem import Problem
from bncli.learning.refit import assemble_fitted
from bncli.model.dataset import MISSING, Dataset
from bncli.progress import muted, note
from bncli.spelling import spelled


def learn_best_fit(
    data: Dataset, problem: Problem, valid: Dataset | None, started: float
) -> Learned:
    """Without `valid` rows a fifth is held out to choose on, and then taken back."""
    beside_hidden(problem.constraints, problem.options.hidden or 1)  # refuses too many at once
    rows = incomplete_rows(problem.data)
    if valid is None:
        choice = _choice_on_held_out(problem)
    else:
        valid = valid.take_variables(searched_variables(data.variables))
        if not (valid.codes[:, valid.row_weights() > 0] != MISSING).any():
            raise InputError(f"{spelled('valid')} has no values to choose on")
        choice = Choice(problem, rows, Incomplete(valid))
    interrupted = False
    try:
        with muted():  # what befalls a candidate is of no concern if it loses
            choice.choose()
            choice.refine(rows if valid is None else None)
    except KeyboardInterrupt:
        if choice.best is None:
            raise
        interrupted = True
    assert choice.best is not None
    if choice.cut_short:
        graph = choice.best.fitted.graph
        related = graph.states > 1 or any(graph.parents)
        found = "the best network so far" if related else "a network without arcs"
        note(
            f"{spelled('time_limit')} cut the choice short: this is {found}; "
            f"more time may fit better, and so may leaving out {spelled('best_fit', True)}"
        )
    learned = assemble_fitted(
        data,
        rows,
        choice.best.fitted,
        problem.options,
        choice.steps,
        started,
        choice.cut_short,
        best_fit=_record(choice),
    )
    return learned._replace(interrupted=interrupted)


def _choice_on_held_out(problem: Problem) -> Choice:
    data, seed = problem.data, problem.options.seed
    in_order = neighbours_are_alike(data)
    held = held_out_stretches(data.rows) if in_order else held_out_rows(data.rows, seed)
    try:
        train, valid = split_copies(data, held, seed)
    except InputError:
        raise InputError(
            f"there are too few rows to hold a fifth of them out; give {spelled('valid')}"
        ) from None
    if in_order:
        note(
            "neighbouring rows are alike, as in a time series or a sorted table, so the model is "
            f"chosen on {STRETCHES} stretches of rows; shuffle them if their order means nothing"
        )
    return Choice(problem, Incomplete(train), Incomplete(valid), STRETCHES if in_order else 1)


def _record(choice: Choice) -> dict[str, Any]:
    """What a model keeps of the choice. Scores are log-likelihoods per validation row."""
    assert choice.best is not None
    tried = [recipe.record() | {"valid_ll": _finite(score)} for recipe, score in choice.tried]
    place = [recipe for recipe, _ in choice.tried].index(choice.best.recipe)
    return tried[place] | {"valid_ll": _finite(choice.valid_ll), "candidates": tried}


def _finite(score: float) -> float | None:
    return score if math.isfinite(score) else None
