"""Finding the smallest budget that a learner can meet."""

from collections.abc import Callable

from bncli.learning.constraints import BudgetTooSmall
from bncli.model.network import Network


def within_smallest(
    learn: Callable[[int], Network], budget: int, most: int | None
) -> tuple[Network, int]:
    """Learn within this budget or, if that is too small, within the smallest that is not.

    Returns the budget too. If the user's own, `most`, is too small, that is refused.
    """
    while True:  # each of a learner's checks may ask for more
        try:
            return learn(budget), budget
        except BudgetTooSmall as error:
            if (needed := min(error.smallest, most or error.smallest)) <= budget:
                raise
            budget = needed
