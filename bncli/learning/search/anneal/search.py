"""Simulated annealing over DAGs: the best network within a budget, or under any criterion."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bncli.graph.atoms import perfect_order, search_size, search_tree
from bncli.graph.cover import CHORDAL
from bncli.graph.junction_tree import JunctionTree, tree_from_order
from bncli.graph.optimize import best_tree
from bncli.learning.problem import TOLERANCE, Problem, Structure
from bncli.learning.search.anneal.chain import PRICE, SIZE, Chain, Conditions, advance, new_chain
from bncli.learning.search.anneal.cooling import Schedule, slices
from bncli.learning.search.anneal.proposals import (
    Families,
    ProposalRules,
    parents_of,
    proposal_rules,
)
from bncli.learning.search.greedy import search_greedy
from bncli.native.rng import new_rng
from bncli.native.threads import map_threads
from bncli.scoring.counting import MERGED_FROM, Counter
from bncli.scoring.family_cache import FamilyScores, slots_for, view_of
from bncli.scoring.merging import merged
from bncli.scoring.scorer import Scorer

if TYPE_CHECKING:
    from bncli.learning.search.anneal.stratified import StratifiedSpace

_CHAINS = 2  # fixed, so that the network does not depend on the number of cores
_MOVES_PER_VARIABLE, _MOST_DEFAULT_MOVES = 100_000, 30_000_000
_QUICK_SHARE = 0.05  # of a time limit, for the greedy answer


class SearchSpace:
    """What searches of the same data under the same constraints share, whatever their budgets."""

    advance = staticmethod(advance)

    def __init__(self, problem: Problem) -> None:
        self._problem, data = problem, problem.data
        self._slots = slots_for(len(data.variables))
        # A search this long repays merging a small table; the problem has merged a large one.
        fewer = merged(data) if data.rows < MERGED_FROM else data
        counter = problem.counter if fewer is data else Counter(fewer)
        self.scorer = Scorer(counter, problem.scorer.rule)

    @cached_property
    def rules(self) -> ProposalRules:
        return proposal_rules(self._problem, self.scorer)

    def new_view(self) -> FamilyScores:
        rows, rule = self.scorer.counter.rows, self.scorer.rule
        return view_of(self._slots, rows, rule, self.rules.max_family_size)


def default_iterations(problem: Problem) -> int:
    return min(_MOVES_PER_VARIABLE * len(problem.data.variables), _MOST_DEFAULT_MOVES)


def search_anneal(problem: Problem, space: SearchSpace | None = None) -> Structure:
    """A greedy answer first, then annealing from it. Ctrl-C gives the best found so far."""
    deadline, found, chains = problem.deadline, [problem.start], None
    with deadline.interruptible():
        problem.counter  # noqa: B018 - for both searches
        found.append(search_greedy(problem.until(deadline.share(_QUICK_SHARE).aside())))
        if not deadline.passed():
            chains = Chains(problem, space or SearchSpace(problem), found[-1])
            chains.cool()
    if chains:
        found.append(chains.best())
    steps = chains.moves if chains else 0
    # The schedule fits any time limit, which is short if it allows fewer moves than none would.
    if deadline.limited and steps < default_iterations(problem):
        deadline.cut_short()
    return _best_of(problem, found)._replace(steps=steps)


def _best_of(problem: Problem, structures: list[Structure]) -> Structure:
    """By the exact criterion: a chain knows the size of its cover, not the one that JTC charges."""
    scorer, best, top = problem.scorer, structures[0], -math.inf
    for structure in structures:
        score = scorer.network(structure.parents)
        if scorer.rule.size_cost:
            score -= scorer.rule.size_cost * search_size(structure.parents, problem.data.cards)
        if score > top + TOLERANCE:
            best, top = structure, score
    return best


def _tree_within_budget(problem: Problem, structure: Structure) -> JunctionTree:
    parents, cards = structure.parents, problem.data.cards
    if structure.order is not None:
        return tree_from_order(parents, cards, structure.order)
    tree = search_tree(parents, cards)
    fits = tree.size <= (problem.constraints.max_size or math.inf)
    return tree if fits else best_tree(parents, cards)  # required arcs may need the better tree


class Chains:
    """Independent chains from one start, and the best network within budget that any has held."""

    def __init__(
        self, problem: Problem, space: "SearchSpace | StratifiedSpace", start: Structure
    ) -> None:
        self._problem, self._space, self._rules = problem, space, space.rules
        self._schedule = Schedule(problem, self._rules.arc_gain)
        fits = [space.scorer.family(v, others) for v, others in enumerate(start.parents)]
        state = self._rules, start.parents, fits, _tree_within_budget(problem, start)
        seeds = [new_rng(problem.options.seed, number) for number in range(_CHAINS)]
        self._chains = [new_chain(*state, rng) for rng in seeds]
        self._views: list[Any] = [space.new_view() for _ in seeds]
        for chain in self._chains:
            chain.state[PRICE] = self._schedule.first_price
        self._keep(self._chains[0])
        self.moves = 0

    def cool(self) -> None:
        problem, moves = self._problem, math.inf
        if problem.options.iterations or not problem.deadline.limited:
            moves = math.ceil((problem.options.iterations or default_iterations(problem)) / _CHAINS)
        self._advance(self._schedule.conditions(0.0, 1.0), 0)  # loads the kernel
        for step, share, all_moves, ends_stage in slices(moves, problem.deadline.moment):
            conditions = self._schedule.conditions(share, all_moves)
            self._advance(conditions, step)
            for chain in self._chains if ends_stage else ():
                if chain.state[SIZE] <= conditions.budget and self._score(chain) > self._best[0]:
                    self._keep(chain)
            problem.progress(100 * share, 100, f"best score {self._best[0]:,.1f}")

    def best(self) -> Structure:
        _, dag, cover = self._best
        order = None if self._problem.constraints.max_size is None else tuple(perfect_order(cover))
        return Structure(parents_of(dag), order=order)

    def _advance(self, conditions: Conditions, moves: int) -> None:
        def run(number: int) -> None:
            self._space.advance(
                self._chains[number], self._rules, self._views[number], conditions, moves
            )

        map_threads(run, range(_CHAINS), worthwhile=moves > 100)
        self.moves += _CHAINS * moves

    def _score(self, chain: Chain) -> float:
        return float(chain.fits.sum() - self._problem.scorer.rule.size_cost * chain.state[SIZE])

    def _keep(self, chain: Chain) -> None:
        dag = Families(chain.dag.members.copy(), chain.dag.lengths.copy())
        self._best = self._score(chain), dag, chain.cover.graphs[CHORDAL].copy()
