"""What the constraints leave to the observed variables, beside a hidden parent of them all."""

from dataclasses import replace

from bncli.errors import InputError
from bncli.graph.dag import weight
from bncli.graph.optimize import best_tree
from bncli.learning.constraints import BudgetTooSmall, Constraints
from bncli.learning.continuous.sizes import required_size
from bncli.limits import MAX_STATES
from bncli.spelling import spelled


def beside_hidden(constraints: Constraints, states: int) -> Constraints:
    """The hidden variable is a parent like any other, and multiplies every table and clique."""
    if states == 1:
        return constraints
    if states > (most := most_hidden_states(constraints)):
        option = min((limits := _limits(constraints)), key=limits.__getitem__)
        allows = f"at most {most:,} hidden states" if most > 1 else "no hidden variable"
        message = f"{spelled('hidden', states)} is too many: {spelled(option)} allows {allows}"
        if option == "max_size":
            raise BudgetTooSmall(message, states * _smallest(constraints) + constraints.constants)
        raise InputError(message)
    return replace(
        constraints,
        max_parents=constraints.max_parents - 1,
        max_family_size=constraints.max_family_size // states,
        max_size=constraints.max_size and constraints.max_size // states,
    )


def most_hidden_states(constraints: Constraints) -> int:
    return min(_limits(constraints).values())


def _smallest(constraints: Constraints) -> int:
    """The entries of the tree that has only the required arcs."""
    required, cards = constraints.required, constraints.cards.tolist()
    if 1 in cards:  # a continuous variable
        return required_size(constraints)
    return best_tree(required, cards).size if any(required) else max(sum(cards), 1)


def _limits(constraints: Constraints) -> dict[str, int]:
    """The most hidden states that each option allows."""
    required, cards = constraints.required, constraints.cards.tolist()
    widest = max((weight((v, *others), cards) for v, others in enumerate(required)), default=1)
    smallest = _smallest(constraints)
    has_place = all(len(others) < constraints.max_parents for others in required)
    return {
        "max_parents": MAX_STATES if has_place else 1,
        "max_family_size": max(constraints.max_family_size // widest, 1),
        "max_size": (constraints.max_size or MAX_STATES * smallest) // smallest,
    }
