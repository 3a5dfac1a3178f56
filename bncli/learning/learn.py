"""From data and options to a fitted network.

Each learner is imported when it is used, since a first run compiles the kernels of all imports.
"""

import math
import time
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError
from bncli.graph.atoms import search_size
from bncli.graph.dag import Dag
from bncli.learning.fit import Tables
from bncli.learning.fit.counts import smooth
from bncli.learning.fit.incomplete import incomplete_rows
from bncli.learning.options import SEARCHES, Options
from bncli.learning.problem import Problem, Structure, build_problem, with_constants
from bncli.model.dataset import Dataset
from bncli.model.network import Network, check_structure
from bncli.progress import Progress, note, silent
from bncli.scoring.counting import Counter
from bncli.scoring.criteria import family_counts, scores_of_counts
from bncli.spelling import spelled


class Learned(NamedTuple):
    network: Network
    steps: int
    learn_s: float
    ll: float
    bic: float
    jt_size_search: int
    interrupted: bool = False
    timed_out: bool = False


def learn(
    data: Dataset,
    options: Options,
    progress: Progress = silent,
    given: Dag | None = None,
    valid: Dataset | None = None,
) -> Learned:
    """Search for a structure, or take the `given` one, and fit its tables.

    The learners that choose among models do so on the `valid` rows, if there are any.
    """
    if options.max_bytes is not None:
        from bncli.learning.byte_budget import learn_within_bytes

        return learn_within_bytes(
            lambda each: learn(data, each, progress, valid=valid), data.variables, options
        )
    started = time.perf_counter()
    if not data.total_weight > 0:
        raise InputError("there are no rows to learn from")
    if options.target is not None:
        from bncli.learning.target.learn import learn_target

        return learn_target(data, options, progress, valid)
    if options.bootstrap is not None:
        from bncli.learning.bootstrap.learn import learn_by_bootstrap

        return learn_by_bootstrap(data, options, progress)
    problem = build_problem(data, options, progress)
    if options.best_fit and problem.data.variables:
        from bncli.learning.best_fit.choice import has_time_to_choose
        from bncli.learning.best_fit.learn import learn_best_fit

        if has_time_to_choose(problem):
            return learn_best_fit(data, problem, valid, started)
        note(
            f"with so many rows with blanks, {spelled('time_limit')} leaves no time to choose "
            "among models: this is the best BIC found"
        )
    if options.refits and problem.data.variables:
        from bncli.learning.refit import learn_and_refit

        return learn_and_refit(data, problem, given, started)
    if given is None and not data.complete and options.score is not None:
        from bncli.learning.limited_em import learn_in_time

        structure, (counts, observed_ll) = learn_in_time(incomplete_rows(data), problem, search)
        return assemble(data, structure, counts, observed_ll, options, started)
    # A search without a score counts the rows that are complete for each of its tables.
    structure = with_constants(search(problem), data) if given is None else Structure(given)
    return fit_structure(data, problem, structure, started)


def fit_structure(data: Dataset, problem: Problem, structure: Structure, started: float) -> Learned:
    """Fit a structure over all variables, by EM if there are blanks."""
    if not data.complete:
        from bncli.learning.fit.em import EM

        em = EM(incomplete_rows(data), structure, problem)
        counts, observed_ll = em.fit(em.first_counts())
        return assemble(data, structure, counts, observed_ll, problem.options, started)
    counter = problem.counter if problem.data is data else Counter(data)
    return fit(counter, structure, problem.options, started)


def search(problem: Problem) -> Structure:
    if len(problem.data.variables) < 2:
        return problem.start
    module, function = SEARCHES[problem.options.search].function.split(":")
    chosen = getattr(import_module(f"bncli.learning.search.{module}"), function)
    if problem.deadline == math.inf:
        return chosen(problem)
    from bncli.learning.search.limited import search_in_time

    return search_in_time(problem, chosen)


def fit(counter: Counter, structure: Structure, options: Options, started: float) -> Learned:
    """Fit a structure over all variables to complete data."""
    data = counter.data
    check_structure(data.variables, structure.parents)
    counts = family_counts(counter, structure.parents)
    return assemble(data, structure, counts, None, options, started)


def assemble(
    data: Dataset,
    structure: Structure,
    counts: list[np.ndarray],
    observed_ll: Callable[[Tables], float] | None,
    options: Options,
    started: float,
) -> Learned:
    """Expected counts also score the cells that EM filled in, so they come with `observed_ll`.

    That is taken under the tables that are saved, where `bench` and `evaluate` find it again.
    """
    tables = smooth(counts, options.pseudo_count)
    ll, bic = scores_of_counts(counts, data.total_weight)
    if observed_ll is not None:
        penalty, ll = ll - bic, observed_ll(tables)
        bic = ll - penalty
    size = search_size(structure.parents, data.cards)
    record = {
        "options": options.record(),
        "rows": data.rows,
        "steps": structure.steps,
        "ll": ll,
        "bic": bic,
        "jt_size_search": size,
    } | ({"timed_out": True} if structure.timed_out else {})
    order = _promised_order(structure, data, options)
    network = Network(data.variables, structure.parents, tables, "learned", order, record)
    seconds = time.perf_counter() - started
    ending = structure.interrupted, structure.timed_out
    return Learned(network, structure.steps, seconds, ll, bic, size, *ending)


def _promised_order(
    structure: Structure, data: Dataset, options: Options
) -> tuple[int, ...] | None:
    """Under a budget the network carries its order. Otherwise a tree is found when needed."""
    if options.max_size is None and structure.order is None:
        return None
    from bncli.graph.optimize import best_tree

    return best_tree(structure.parents, data.cards, start=structure.order).order
