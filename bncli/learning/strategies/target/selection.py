"""Forward selection of main effects."""

import math
from collections.abc import Callable, Sequence

from bncli.graph.dag import weight
from bncli.learning.strategies.target.evidence import Candidate, promising
from bncli.learning.strategies.target.logistic import Logistic
from bncli.learning.strategies.target.terms import Term

_GROWTH = 1.4  # of the number of effects, from one fit to the next


def by_value(found: Sequence[Candidate], cards: Sequence[int]) -> list[Candidate]:
    """Those first that bring the most evidence for their size."""
    return sorted(found, key=lambda each: -each.evidence / math.sqrt(weight(each.term, cards)))


def select_forward(
    model: Logistic,
    inputs: Sequence[int],
    checkpoint: Callable[[], None],
    admit: Callable[[int], bool] = lambda v: True,
) -> None:
    """Add inputs a few at a time, for what the others leave unsaid, if `admit` takes them."""
    left: list[Term] = [(v,) for v in inputs]
    while found := by_value(promising(model, left, checkpoint), model.data.cards):
        enough = int(_GROWTH * len(model.effects)) + 1
        for term, _, variance in found:
            left.remove(term)
            if admit(term[0]):
                model.add(term, variance)
            if len(model.effects) == enough:
                break
        model.fit(checkpoint, rounds=1)
