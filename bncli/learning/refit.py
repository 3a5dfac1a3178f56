"""Log-linear tables and a hidden variable, for a structure that any search found or was given."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from bncli.graph.atoms import search_size
from bncli.graph.dag import Dag
from bncli.graph.optimize import best_tree
from bncli.learning.constraints import searched_variables
from bncli.learning.fit.em import EM
from bncli.learning.fit.expectation import EStep, Graph
from bncli.learning.fit.incomplete import Incomplete, incomplete_rows
from bncli.learning.fit.validated import Fitted, fit_graph, with_random_states
from bncli.learning.hidden import beside_hidden
from bncli.learning.learn import Learned, search
from bncli.learning.limited_em import learn_in_time
from bncli.learning.options import Options
from bncli.learning.problem import Problem, Structure
from bncli.model.dataset import Dataset
from bncli.model.network import Network

_SEARCHING_SHARE = 0.6  # of a time limit


def learn_and_refit(data: Dataset, problem: Problem, given: Dag | None, started: float) -> Learned:
    """The search gets what the hidden variable leaves of the budget."""
    options, states = problem.options, problem.options.hidden or 1
    rows = incomplete_rows(problem.data if given is None else data)
    searching = problem.until(problem.after(_SEARCHING_SHARE))
    if given is None:
        searching = replace(searching, constraints=beside_hidden(problem.constraints, states))
    structure, completed = structure_and_rows(rows, searching, given)
    expect = EStep(rows, Graph(structure.parents, structure.order, states))
    counts = expect.counts_of(with_random_states(completed, states, options.seed))
    fitting = problem.until(-math.inf) if structure.interrupted else problem
    fitted = fit_graph(expect, counts, fitting, random_start=states > 1)
    timed_out = structure.timed_out or problem.out_of_time()
    learned = assemble_fitted(data, rows, fitted, options, structure.steps, started, timed_out)
    return learned._replace(interrupted=structure.interrupted or fitted.interrupted)


def structure_and_rows(
    rows: Incomplete, problem: Problem, given: Dag | None = None
) -> tuple[Structure, Dataset]:
    """The structure with its best elimination order, and the rows with their blanks drawn."""
    completed = rows.data
    if given is None and not rows.data.complete and problem.options.score is not None:
        structure, (counts, _) = learn_in_time(rows, problem, search)
        completed = EM(rows, structure, problem).complete(counts, 0)
    else:
        structure = search(problem) if given is None else Structure(given)
        if not rows.data.complete:
            em = EM(rows, structure, problem)
            completed = em.complete(em.first_counts(), 0)
    order = best_tree(structure.parents, rows.data.cards, start=structure.order).order
    return structure._replace(order=order), completed


def assemble_fitted(
    data: Dataset,
    rows: Incomplete,
    fitted: Fitted,
    options: Options,
    steps: int,
    started: float,
    timed_out: bool,
    **more: Any,
) -> Learned:
    """`rows` are those of `data`, perhaps without its constant variables, which come back here.

    The log-likelihood is that of the fitted tables, not of the counts' proportions.
    """
    graph, count = fitted.graph, len(data.variables)
    kept = searched_variables(data.variables) if len(graph.parents) < count else range(count)
    variables = graph.with_hidden(data.variables)[0]
    places = [*kept, *range(count, len(variables))]
    parents: list[tuple[int, ...]] = [()] * len(variables)
    tables = [np.ones(1)] * len(variables)
    families = graph.with_hidden(rows.data.variables)[1]
    for v, others, table in zip(places, families, fitted.tables, strict=True):
        parents[v], tables[v] = tuple(places[u] for u in others), table
    order = graph.order and (
        *sorted(set(range(count)) - set(kept)),
        *(places[v] for v in graph.order),
        *places[len(kept) :],
    )
    hidden = tuple(variable.name for variable in variables[count:])
    record: dict[str, Any] = {"options": options.record(), "rows": data.rows, "steps": steps}
    network = Network(variables, tuple(parents), tuple(tables), "learned", order, record, hidden)

    expect = fitted.expect if fitted.expect.rows is rows else EStep(rows, graph)
    ll = expect.log_likelihood(fitted.tables)
    bic = ll - max(math.log(data.total_weight), 0.0) / 2 * network.parameters
    size = graph.states * search_size(graph.parents, rows.data.cards) + count - len(kept)
    record |= {"ll": ll, "bic": bic, "jt_size_search": size, **more}
    record |= {"timed_out": True} if timed_out else {}
    return Learned(network, steps, time.perf_counter() - started, ll, bic, size, False, timed_out)
