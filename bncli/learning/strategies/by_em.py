"""The plain strategy where counting will not do: blanks, log-linear tables, a hidden variable."""

from dataclasses import replace

from bncli.graph.optimize import best_tree
from bncli.learning.fit.expectation import EStep, Graph
from bncli.learning.fit.graphs import Fitted, fit_counts, fit_graph, with_random_states
from bncli.learning.fit.rows import TrainingRows, training_rows
from bncli.learning.fit.timing import pass_timer
from bncli.learning.hidden import beside_hidden
from bncli.learning.problem import Problem, Structure
from bncli.learning.search.choose import search
from bncli.learning.search.limited_em import search_with_blanks
from bncli.model.dataset import Dataset
from bncli.model.network import Network

_SEARCHING_SHARE = 0.6  # of a time limit, if the tables are fitted again afterwards
_LEAST_PASSES = 4  # of EM, for a graph to be worth fitting again


def learn_by_em(problem: Problem) -> Network:
    rows = training_rows(problem.data)
    if problem.options.refits:
        return _refitted(rows, problem)
    structure, fitted = _with_counts(rows, problem)
    return fitted.network(problem, structure.steps)


def _with_counts(rows: TrainingRows, problem: Problem) -> tuple[Structure, Fitted]:
    problem = problem.asking(tables=None)
    if problem.given is None and problem.options.score is not None:
        return search_with_blanks(rows, problem)
    structure = problem.given_structure or search(problem)
    return structure, fit_counts(EStep(rows, Graph(structure.parents, structure.order)), problem)


def structure_and_rows(rows: TrainingRows, problem: Problem) -> tuple[Structure, Dataset]:
    """The structure with its best elimination order, and the rows with their blanks drawn."""
    if rows.data.complete:
        completed = rows.data
        structure = problem.given_structure or search(problem)
    else:
        structure, fitted = _with_counts(rows, problem)
        completed = fitted.completed(problem.options.seed, 0)
    order = best_tree(structure.parents, rows.data.cards, start=structure.order).order
    return structure._replace(order=order), completed


def _refitted(rows: TrainingRows, problem: Problem) -> Network:
    """The search gets what the hidden variable leaves of the budget."""
    options = problem.options
    searching = problem.until(problem.deadline.share(_SEARCHING_SHARE))
    if problem.given is None:
        limits = beside_hidden(problem.constraints, options.hidden or 1)
        searching = replace(searching, constraints=limits)
    structure, completed = structure_and_rows(rows, searching)
    graph = _affordable(rows, structure, problem)
    expect = EStep(rows, graph)
    counts = expect.counts_of(with_random_states(completed, graph.states, options.seed))
    fitted = fit_graph(expect, counts, problem, random_start=graph.states > 1)
    return fitted.network(problem, structure.steps)


def _affordable(rows: TrainingRows, structure: Structure, problem: Problem) -> Graph:
    """Each row with blanks passes through the whole tree. Where the time left does not allow for
    that, the hidden variable keeps fewer states."""
    graph = Graph(structure.parents, structure.order, problem.options.hidden or 1)
    if problem.deadline.limited and rows.partial.rows:
        seconds = pass_timer(rows)
        while graph.states > 1 and not problem.deadline.allows(_LEAST_PASSES * seconds(graph)):
            graph = graph._replace(states=graph.states // 2)
    return graph
