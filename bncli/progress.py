"""How long work reports to its caller. Nothing below the command line prints."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Work done, the whole (None if unknown), and a few words on the present state.
Progress = Callable[[float, float | None, str], None]

_log = logging.getLogger("bncli")
_muted = ContextVar("muted", default=False)


def silent(done: float, total: float | None, text: str) -> None:
    """The progress callback that shows nothing."""


def note(message: str) -> None:
    """Tell the user of something that bncli decided or changed, through the `bncli` logger."""
    if not _muted.get():
        _log.warning("%s", message)


@contextmanager
def muted() -> Iterator[None]:
    """Drop the notes of work that is done a second time."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)
