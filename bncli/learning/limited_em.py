"""Learning from data with blanks under a time limit, when one pass of EM can take much of it."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from bncli.errors import TooLarge
from bncli.learning.constraints import searched_variables
from bncli.learning.fit.em import EM, Fit, Incomplete
from bncli.learning.problem import Problem, Structure, with_constants
from bncli.learning.structural_em import SHORTEST_FIT, StructuralEM
from bncli.native.clock import timed

_LEAST_PASSES = 30  # over the rows without arcs; structural EM can hardly end in fewer
_SAMPLE_PASSES = 60  # over a sample, with a forest
_LEAST_SAMPLE = 1000
_PROBED_EVERY, _PROBED_COLUMNS = 40, 500  # the part that is timed: one row in so many
_FOREST_SHARE = 0.3
_UNSEEN = 1e-9  # a count for every cell, so that no row with blanks is impossible


def learn_in_time(
    rows: Incomplete, problem: Problem, search: Callable[[Problem], Structure]
) -> tuple[Structure, Fit]:
    """Structural EM if there is time for it. Else the best of its result on a sample of the rows,
    a forest and the start that can still be fitted."""
    if problem.deadline == math.inf:
        return StructuralEM(rows, problem, search).run()
    pass_seconds = pass_timer(rows, problem)
    if _LEAST_PASSES * pass_seconds(problem.start) < problem.time_left():
        structure, fit = StructuralEM(rows, problem, search, pass_seconds).run()
        found_arcs = structure.parents != with_constants(problem.start, rows.data).parents
        if found_arcs or not structure.timed_out or problem.out_of_time():
            return structure, fit
    from bncli.learning.search.forest import search_forest  # compiled only if it is needed

    forest = search_forest(replace(problem, deadline=problem.after(_FOREST_SHARE)))
    sampled = _from_sample(rows, problem, search, pass_seconds(forest))
    # A sample misses weak dependences that the forest saw in all the rows.
    richer = sum(map(len, sampled.parents)) > sum(map(len, forest.parents))
    candidates = [sampled, forest] if richer else [forest]
    fitting = (found for found in candidates if pass_seconds(found) < problem.time_left())
    chosen = next(fitting, problem.start)
    structure = with_constants(chosen, rows.data)._replace(
        timed_out=True, interrupted=sampled.interrupted
    )
    return structure, _fit(rows, structure, problem, pass_seconds(chosen))


def has_time_for_em(rows: Incomplete, problem: Problem, share: float) -> bool:
    """Whether structural EM can end within this share of the time left."""
    if rows.data.complete or problem.deadline == math.inf:
        return True
    return _LEAST_PASSES * pass_timer(rows, problem)(problem.start) < share * problem.time_left()


def pass_timer(rows: Incomplete, problem: Problem) -> Callable[[Structure], float]:
    """Gives the seconds to set EM up and make one pass, judging by a small part of the table."""
    searched = searched_variables(rows.data.variables)
    columns = searched[:_PROBED_COLUMNS]
    part = rows.partial.take_rows(slice(None, None, _PROBED_EVERY)).take_variables(columns)
    probe, wider = Incomplete(part), len(searched) / max(len(columns), 1)
    longer = rows.partial.rows / max(part.rows, 1)

    @cache
    def seconds(structure: Structure) -> float:
        if not columns:
            return 0.0
        if wider > 1:
            families = structure.parents[: len(columns)]
            structure = Structure(tuple(tuple(u for u in f if u < len(columns)) for f in families))
        try:
            em, setting_up = timed(lambda: EM(probe, structure, problem))
        except TooLarge:
            return 0.0  # which fitting all the rows will report
        families_of = enumerate(structure.parents)
        shapes = ([part.cards[u] for u in (*others, v)] for v, others in families_of)
        tables = [np.full(shape, 1 / shape[-1]) for shape in shapes]
        return wider * (setting_up + longer * timed(lambda: em.expectation.counts(tables))[1])

    return seconds


def _from_sample(
    rows: Incomplete, problem: Problem, search: Callable[[Problem], Structure], forest_pass: float
) -> Structure:
    """What structural EM finds in as many rows as there is time for, if those are enough."""
    deadline = problem.deadline - 2 * forest_pass  # the result is likely to be slower than a forest
    hurried = replace(problem, deadline=deadline)
    share = min(hurried.time_left() / (_SAMPLE_PASSES * forest_pass or math.inf), 1.0)
    if (count := int(share * rows.data.rows)) < _LEAST_SAMPLE:
        return problem.start
    chosen = np.random.default_rng(problem.options.seed).choice(rows.data.rows, count, False)
    sample = Incomplete(rows.data.take_rows(np.sort(chosen)))
    return StructuralEM(sample, hurried, search, pass_timer(sample, hurried)).search()


def _fit(rows: Incomplete, structure: Structure, problem: Problem, pass_seconds: float) -> Fit:
    """Each table from the rows that have its whole family, then EM for as long as time allows."""
    counts = [table + _UNSEEN for table in rows.available_counts(structure.parents)]
    if not any(structure.parents):  # these counts are then all that the data says
        return Fit(counts, lambda tables: float(sum(map(np.dot, counts, map(np.log, tables)))))
    earlier = replace(problem, deadline=problem.deadline - SHORTEST_FIT * pass_seconds)
    em = EM(rows, structure, earlier)
    return em.evaluate(counts) if earlier.out_of_time() else em.fit(counts)
