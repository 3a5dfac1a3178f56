"""Counting how often the resamples join each pair, and in which direction."""

from collections import Counter
from typing import NamedTuple

from bncli.graph.dag import Dag
from bncli.graph.essential import Pair, essential_graph
from bncli.graph.orientation import apply_rules
from bncli.learning.problem import Problem


class Vote(NamedTuple):
    """The resamples that join a pair: by a -> b, by b -> a, or in a direction left to a tie."""

    a: int
    b: int
    ahead: int  # at least `back`
    back: int
    tied: int

    @property
    def joined(self) -> int:
        return self.ahead + self.back + self.tied

    @property
    def direction(self) -> float:
        """The share of those that join the pair with a -> b, a tie counting half."""
        return (self.ahead + self.tied / 2) / self.joined


class Tally:
    def __init__(self, problem: Problem) -> None:
        self.resamples = 0
        self._arcs: Counter[Pair] = Counter()
        self._lines: Counter[Pair] = Counter()
        # [parent, child]: the user's choice gives this direction, whatever the data say.
        self.imposed = ~problem.constraints.allowed | problem.constraints.required_matrix().T
        if problem.options.class_variable is not None:
            self.imposed[problem.position(problem.options.class_variable)] = True

    def add(self, parents: Dag) -> None:
        """Equivalent graphs score alike, so a direction counts only if all allowed ones agree."""
        graph = essential_graph(parents)
        for pair in graph.undirected:
            for a, b in (pair, pair[::-1]):
                if a in parents[b] and self.imposed[a, b]:
                    graph.orient(a, b)
        apply_rules(graph)
        self._arcs.update(graph.directed)
        self._lines.update(graph.undirected)
        self.resamples += 1

    def votes(self) -> list[Vote]:
        """Every pair that was ever joined, the most often joined first."""
        votes = []
        for a, b in {(min(pair), max(pair)) for pair in self._arcs} | self._lines.keys():
            ahead, back, tied = self._arcs[a, b], self._arcs[b, a], self._lines[a, b]
            votes.append(
                Vote(a, b, ahead, back, tied) if ahead >= back else Vote(b, a, back, ahead, tied)
            )
        return sorted(votes, key=lambda vote: (-vote.joined, -vote.direction, vote.a, vote.b))
