"""One search, or a given graph, and then its tables."""

from bncli.learning.fit.counts import counted_network
from bncli.learning.problem import Problem
from bncli.learning.search.choose import Search, search
from bncli.model.network import Network


def learn_plain(problem: Problem, search: Search = search) -> Network:
    if problem.data.complete and not problem.options.refits:
        found = problem.given_structure or search(problem)
        return counted_network(problem, found)
    from bncli.learning.strategies.by_em import learn_by_em  # counting needs none of its kernels

    return learn_by_em(problem)
