"""When work must end, and why it did."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy

from bncli.native.clock import work_clock


class Deadline:
    """A moment on `work_clock`, whose time can be shared out among the steps of some work.

    Ctrl-C ends all the shares at once. A step that was cut short says so to the whole, unless its
    share was set `aside`.
    """

    def __init__(self, seconds: float | None = None) -> None:
        self.moment = math.inf if seconds is None else work_clock() + seconds
        self.timed_out = False
        self._root = self
        self._whole: Deadline | None = None
        self._interrupted = False

    @property
    def limited(self) -> bool:
        return self.moment < math.inf

    @property
    def interrupted(self) -> bool:
        return self._root._interrupted

    def left(self) -> float:
        """Seconds, never below 0."""
        return 0.0 if self.interrupted else max(self.moment - work_clock(), 0.0)

    def passed(self) -> bool:
        return self.left() == 0

    def share(self, fraction: float) -> "Deadline":
        """For a step that gets this much of the time left."""
        return self.within(fraction * self.left()) if self.limited else self.within(math.inf)

    def within(self, seconds: float) -> "Deadline":
        return self._part(min(work_clock() + seconds, self.moment))

    def sparing(self, seconds: float) -> "Deadline":
        """For a step that must leave so many seconds to what follows."""
        return self._part(self.moment - seconds)

    def aside(self) -> "Deadline":
        """For a step that is meant to be cut short, or whose result may be dropped."""
        part = self._part(self.moment)
        part._whole = None
        return part

    def _part(self, moment: float) -> "Deadline":
        part = copy(self)
        part.moment, part.timed_out, part._whole = moment, False, self
        return part

    def cut_short(self) -> None:
        """Record that more time would have changed the result."""
        self.timed_out = not self.interrupted
        if self._whole:
            self._whole.cut_short()

    def allows(self, seconds: float = 0.0) -> bool:
        """Whether more than so much time is left. If not, the work counts as cut short."""
        if not (enough := self.left() > seconds):
            self.cut_short()
        return enough

    @contextmanager
    def interruptible(self, has_result: Callable[[], object] = lambda: True) -> Iterator[None]:
        """Ctrl-C ends the block and all the time, if there is a result to keep by then."""
        try:
            yield
        except KeyboardInterrupt:
            if not has_result():
                raise
            self._root._interrupted = True
