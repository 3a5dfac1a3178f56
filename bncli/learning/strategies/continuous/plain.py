"""One search, or a given graph, and then its tables."""

import math
from dataclasses import replace

import numpy as np

from bncli.learning.continuous.expectation import HybridEStep
from bncli.learning.continuous.families import Families
from bncli.learning.continuous.fit import CONVERGED, ROUGHLY, HybridFit, fit_hybrid
from bncli.learning.continuous.search import search_continuous, search_discrete
from bncli.learning.continuous.starts import first_completion, nearest_seeds
from bncli.learning.fit.expectation import Completion, Graph
from bncli.learning.fit.rows import TrainingRows, note_blanks
from bncli.learning.hidden import beside_hidden
from bncli.learning.problem import TOLERANCE, Problem, Structure
from bncli.learning.search.choose import search
from bncli.learning.strategies.by_em import structure_and_rows
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.progress import muted
from bncli.scoring.criteria import criterion

_SEARCHING_SHARE = 0.6  # of a time limit, if EM follows
_MOST_ROUNDS = 8
_LENIENCE = 8.0  # a first round's penalties are so much weaker
_STARTS, _TRIAL_ITERATIONS = 4, 10  # of a hidden variable


def learn_one(problem: Problem) -> Network:
    data, options, states = problem.data, problem.options, problem.options.hidden or 1
    note_blanks(data)
    structure, completed = problem.given_structure, first_completion(data, options.seed)
    if structure is None:
        share = 1.0 if data.complete and not options.refits else _SEARCHING_SHARE
        searching = problem.until(problem.deadline.share(share))
        limits = beside_hidden(problem.constraints, states)
        structure, completed = search_graph(replace(searching, constraints=limits), completed)
    expect = HybridEStep(data, Graph(structure.parents, structure.order, states))
    if states > 1:
        return _best_start(problem, expect, completed).network(problem, structure.steps)
    statistics = expect.statistics_of(Completion(completed, np.zeros(0)))
    fitted = fit_hybrid(expect, statistics, problem, tolerance=CONVERGED)
    return fitted.network(problem, structure.steps)


def _best_start(problem: Problem, expect: HybridEStep, completed: Dataset) -> HybridFit:
    """A few iterations from each of several starts, and then the rest from the best of them."""
    rng, trials = np.random.default_rng(problem.options.seed), list[HybridFit]()
    for _ in range(_STARTS):
        if trials and not problem.deadline.allows(2 * trials[-1].run.seconds_each):
            break
        start = Completion(completed, nearest_seeds(completed, expect.graph.states, rng))
        trial = problem.until(problem.deadline.share(0.5 / _STARTS).aside())
        statistics = expect.statistics_of(start)
        trials.append(fit_hybrid(expect, statistics, trial, most=_TRIAL_ITERATIONS))
    best = max(trials, key=lambda each: each.run.score)
    if not problem.deadline.allows(best.run.seconds_each):
        return best
    return fit_hybrid(expect, best.run.best.counts, problem, tolerance=ROUGHLY / 10)


def search_graph(
    problem: Problem, completed: Dataset, additive: bool = False
) -> tuple[Structure, Dataset]:
    """The best graph, and the rows with their blanks drawn anew. `additive` is as in `Families`."""

    def families(rows: Dataset, lenience: float = 1.0) -> Families:
        rule = problem.rule._replace(fit=lenience * problem.rule.fit)
        return Families(rows, problem.constraints, rule, None, additive, _arc_cost(problem))

    discrete = search_discrete(problem, own := families(completed), _search_part)
    if problem.data.complete:
        return search_continuous(problem, own, discrete), completed
    # Structural EM. Draws echo the model that made them, and the first know of no dependence, so
    # the first round takes arcs to spare.
    greedy, best, top = problem.asking(search="greedy"), problem.start, -math.inf
    for done in range(_MOST_ROUNDS):
        searching = problem if done == _MOST_ROUNDS - 1 else greedy
        found = search_continuous(
            searching, families(completed, 1 if done else _LENIENCE), discrete
        )
        fitted = _roughly_fitted(problem, found, completed)
        improved = (score := _score(problem, fitted)) > top + TOLERANCE
        if improved or done == 1:
            completed = fitted.completion(problem.options.seed + done).data
        if improved:
            best, top = found, score
        if not problem.deadline.allows(fitted.run.seconds_each):
            break
        if done > 1 and not improved:
            if greedy.options == problem.options:
                break
            greedy = problem
    return best, completed


def _arc_cost(problem: Problem) -> float:
    """Under the default λ a slope is so cheap that chance pays for it, so BIC's price is added."""
    price = criterion("bic", problem.data.total_weight).cell_cost
    return problem.rule.fit * price if problem.options.lam_is_default else 0.0


def _search_part(problem: Problem) -> Structure:
    if problem.data.complete:
        return search(problem)
    return structure_and_rows(TrainingRows(problem.data), problem)[0]


def _roughly_fitted(problem: Problem, structure: Structure, completed: Dataset) -> HybridFit:
    expect = HybridEStep(problem.data, Graph(structure.parents, structure.order))
    statistics = expect.statistics_of(Completion(completed, np.zeros(0)))
    fitting = problem.asking(tables=None, pseudo_count=1.0).until(problem.deadline.share(0.3))
    with muted():
        return fit_hybrid(expect, statistics, fitting, most=_TRIAL_ITERATIONS)


def _score(problem: Problem, fitted: HybridFit) -> float:
    rule, network = problem.rule, fitted.network(problem, 0)
    size = rule.size_cost and rule.size_cost * network.jt_size
    arcs = _arc_cost(problem) * sum(len(network.parents[v]) for v in network.continuous)
    return rule.fit * fitted.run.best.ll - rule.cell_cost * network.parameters - size - arcs
