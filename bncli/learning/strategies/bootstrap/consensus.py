"""One graph from the votes: the pairs that most resamples join, as far as the limits allow."""

from bisect import bisect_left
from collections.abc import Sequence

from bncli.errors import listing
from bncli.graph.atoms import search_tree
from bncli.graph.dag import Dag, ancestral_set, arcs_of, from_arcs, weight
from bncli.graph.essential import Pair, Pdag
from bncli.graph.junction_tree import JunctionTree, tree_from_order
from bncli.graph.optimize import best_tree
from bncli.graph.orientation import direct_lines
from bncli.learning.constraints import Constraints
from bncli.learning.problem import Problem, Structure
from bncli.learning.strategies.bootstrap.votes import Tally, Vote
from bncli.progress import note

_CLEAR = 2 / 3


def consensus(problem: Problem, tally: Tally) -> Structure:
    """Where not all of them can be kept, required arcs come first, and then the strongest."""
    constraints, count = problem.constraints, len(problem.data.cards)
    required = set(arcs_of(constraints.required))
    majority = [vote for vote in tally.votes() if 2 * vote.joined > tally.resamples]
    majority.sort(key=lambda vote: (vote.a, vote.b) not in required)
    directed = _directed(count, majority, tally)
    wanted = [(a, b) if a in directed[b] else (b, a) for a, b, *_ in majority]
    arcs = _within_limits(wanted, constraints, tally)
    order = None
    if constraints.max_size is not None:
        arcs, tree = _within_budget(arcs, len(required), problem.data.cards, constraints.max_size)
        order = tree.order
    kept, names = set(map(frozenset, arcs)), [v.name for v in problem.data.variables]
    if left := [f"{names[a]} - {names[b]}" for a, b in wanted if {a, b} not in kept]:
        note(
            "most resamples join these pairs, but the consensus would then have a cycle, or pass "
            f"a limit or the budget: {listing(left)}"
        )
    return Structure(from_arcs(count, arcs), order=order)


def _directed(count: int, votes: Sequence[Vote], tally: Tally) -> Dag:
    """A pair is an arc if its direction outvotes the ties, or is clear even with them. The rest
    add no collider: following each slight majority would invent some that hardly a resample has."""
    pattern = Pdag.of(count, lines=[(vote.a, vote.b) for vote in votes])
    surest = sorted(votes, key=lambda vote: (not tally.imposed[vote.a, vote.b], -vote.direction))
    for vote in surest:
        decided = vote.ahead > vote.tied or vote.direction >= _CLEAR
        if decided and vote.b not in ancestral_set(pattern.parents, [vote.a]):  # type: ignore[arg-type]
            pattern.orient(vote.a, vote.b)
    return direct_lines(pattern, [(vote.a, vote.b) for vote in surest])


def _within_limits(wanted: Sequence[Pair], constraints: Constraints, tally: Tally) -> list[Pair]:
    """Each arc in turn, or else its reverse, if the arcs before it leave room."""
    cards, arcs = constraints.cards.tolist(), []
    parents: list[list[int]] = [[] for _ in cards]
    for arc in wanted:
        for a, b in (arc, arc[::-1]):
            room = constraints.most_states(len(parents[b]), weight([b, *parents[b]], cards))
            if (
                cards[a] <= room
                and not tally.imposed[b, a]
                and b not in ancestral_set(parents, [a])
            ):
                parents[b].append(a)
                arcs.append((a, b))
                break
    return arcs


def _within_budget(
    arcs: Sequence[Pair], required: int, cards: Sequence[int], budget: int
) -> tuple[list[Pair], JunctionTree]:
    """As many of the first arcs as fit in a well-sought tree, and any later ones that then do."""
    trees: dict[int, JunctionTree] = {}

    def too_large(first: int) -> bool:
        trees[first] = best_tree(from_arcs(len(cards), arcs[:first]), cards)
        return trees[first].size > budget

    if not too_large(len(arcs)):
        return list(arcs), trees[len(arcs)]
    too_large(required)  # which fit, or the budget would have been refused
    first = bisect_left(range(len(arcs)), True, required + 1, key=too_large) - 1
    kept, tree = list(arcs[:first]), trees[first]
    for arc in arcs[first + 1 :]:
        parents = from_arcs(len(cards), [*kept, arc])
        offers = tree_from_order(parents, cards, tree.order), search_tree(parents, cards)
        if (smaller := min(offers, key=lambda offer: offer.size)).size <= budget:
            kept, tree = [*kept, arc], smaller
    return kept, tree
