"""How long work reports to its caller. Nothing below the command line prints."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

# Work done, the whole (None if unknown), and a few words on the present state.
Progress = Callable[[float, float | None, str], None]

_log = logging.getLogger("bncli")
_muted = ContextVar("muted", default=False)
_said: ContextVar[set[str] | None] = ContextVar("said", default=None)

_Bar = Callable[[], AbstractContextManager[Progress]]
_compilation_bar: ContextVar[_Bar] = ContextVar("bar", default=lambda: nullcontext(silent))


def silent(done: float, total: float | None, text: str) -> None:
    """The progress callback that shows nothing."""


def note(message: str) -> None:
    """Tell the user of something that bncli decided or changed, through the `bncli` logger."""
    said = _said.get()
    if not _muted.get() and message not in (said or ()):
        _log.warning("%s", message)
        if said is not None:
            said.add(message)


@contextmanager
def without_repeats() -> Iterator[None]:
    """Give each note once, in work that is done several times with differences."""
    token = _said.set(set())
    try:
        yield
    finally:
        _said.reset(token)


@contextmanager
def muted(mute: bool = True) -> Iterator[None]:
    """Drop the notes of work that is done a second time, or else let some through again."""
    token = _muted.set(mute)
    try:
        yield
    finally:
        _muted.reset(token)


@contextmanager
def showing_compilation(bar: _Bar) -> Iterator[None]:
    """Kernels compile wherever they are first called, so their bar is no argument."""
    token = _compilation_bar.set(bar)
    try:
        yield
    finally:
        _compilation_bar.reset(token)


def compilation_progress() -> AbstractContextManager[Progress]:
    return _compilation_bar.get()()
