"""The ways in which bncli refuses input."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MOST_LISTED = 8


class InputError(ValueError):
    """Input that bncli refuses. The message names the place and the cause."""


class TooLarge(InputError):
    """A table, tree or file past a stated limit, or past this machine's memory."""


class ImpossibleEvidence(InputError):
    """Evidence to which the model gives probability zero."""


def listing(names: Iterable[str]) -> str:
    """Quoted names for a message, cut short if they are many."""
    names = list(names)
    shown = ", ".join(repr(name) for name in names[:_MOST_LISTED])
    rest = len(names) - _MOST_LISTED
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid ones, or else the choices."""
    valid = list(valid)
    nearest = get_close_matches(name.casefold(), {choice.casefold() for choice in valid})
    near = [choice for match in nearest for choice in valid if choice.casefold() == match]
    return f"did you mean {listing(near)}?" if near else f"choose from {listing(valid)}"


def shown(label: str) -> str:
    """A label for display: it must not break the line, or steer the terminal."""
    return label if label.isprintable() else repr(label)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any refusal."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}" if place else str(error)) from None
