"""Searching rows with blanks under a time limit, when one pass of EM can take much of it."""

import math
from collections.abc import Callable

import numpy as np

from bncli.learning.fit.expectation import EStep, Graph
from bncli.learning.fit.graphs import Fitted, fit_counts
from bncli.learning.fit.rows import TrainingRows
from bncli.learning.fit.timing import pass_timer
from bncli.learning.problem import Problem, Structure
from bncli.learning.search.structural_em import StructuralEM

_LEAST_PASSES = 30  # over the rows without arcs; structural EM can hardly end in fewer
_SAMPLE_PASSES = 60  # over a sample, with a forest
_LEAST_SAMPLE = 1000
_FOREST_SHARE = 0.3


def search_with_blanks(rows: TrainingRows, problem: Problem) -> tuple[Structure, Fitted]:
    """Structural EM if there is time for it. Else the best of its result on a sample of the rows,
    a forest and the start that can still be fitted."""
    deadline = problem.deadline
    if not deadline.limited:
        return StructuralEM(rows, problem).run()
    pass_seconds = _timer(rows)
    if deadline.allows(_LEAST_PASSES * pass_seconds(problem.start)):
        structure, fitted = StructuralEM(rows, problem, pass_seconds).run()
        if (
            structure.parents != problem.start.parents
            or not deadline.timed_out
            or deadline.passed()
        ):
            return structure, fitted
    from bncli.learning.search.forest import search_forest  # compiled only if it is needed

    forest = search_forest(problem.until(deadline.share(_FOREST_SHARE)))
    sampled = _from_sample(rows, problem, pass_seconds(forest))
    # A sample misses weak dependences that the forest saw in all the rows.
    richer = sum(map(len, sampled.parents)) > sum(map(len, forest.parents))
    candidates = [sampled, forest] if richer else [forest]
    fitting = (found for found in candidates if pass_seconds(found) < deadline.left())
    chosen = next(fitting, problem.start)
    expect = EStep(rows, Graph(chosen.parents, chosen.order))
    return chosen, fit_counts(expect, problem, rows.available_counts(chosen.parents))


def has_time_for_em(rows: TrainingRows, problem: Problem, share: float) -> bool:
    """Whether structural EM can end within this share of the time left."""
    if rows.data.complete or not problem.deadline.limited:
        return True
    return _LEAST_PASSES * _timer(rows)(problem.start) < share * problem.deadline.left()


def _timer(rows: TrainingRows) -> Callable[[Structure], float]:
    seconds = pass_timer(rows)
    return lambda structure: seconds(Graph(structure.parents, structure.order))


def _from_sample(rows: TrainingRows, problem: Problem, forest_pass: float) -> Structure:
    """What structural EM finds in as many rows as there is time for, if those are enough."""
    deadline = problem.deadline.sparing(2 * forest_pass)  # its result is slower than a forest
    share = min(deadline.left() / (_SAMPLE_PASSES * forest_pass or math.inf), 1.0)
    if (count := int(share * rows.data.rows)) < _LEAST_SAMPLE:
        return problem.start
    chosen = np.random.default_rng(problem.options.seed).choice(rows.data.rows, count, False)
    sample = TrainingRows(rows.data.take_rows(np.sort(chosen)))
    return StructuralEM(sample, problem.until(deadline), _timer(sample)).search()
