"""The numba decorators, and where compiled kernels are cached.

Kernels never allocate: callers pass every buffer. That lets numba leave out reference counting,
which would cost more than the small kernels themselves.
"""

import hashlib
import os
import re
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

from bncli.progress import note

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from bncli\.([\w.]+) import", re.MULTILINE)
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_decorating = threading.Lock()


@cache
def _digest(source: Path) -> str:
    """A digest of a module and all it imports: numba alone misses a changed callee."""
    text = source.read_text(encoding="utf-8")
    imported = [_PACKAGE / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(text)]
    parts = [text, str(numba.config.BOUNDSCHECK), *(_digest(p) for p in imported if p.is_file())]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def _cache_root() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("BNCLI_CACHE_DIR") or Path(home, "bncli"))


class Locator(caching._CacheLocator):
    """Keeps each module's kernels in the user's cache folder, under its digest."""

    def __init__(self, function: Any, source: str) -> None:
        self._py_file = source
        self._line = function.__code__.co_firstlineno

    def get_cache_path(self) -> str:
        return str(_cache_root() / self.get_source_stamp())

    def get_source_stamp(self) -> str:
        return _digest(Path(self._py_file))

    def get_disambiguator(self) -> str:
        return str(self._line)

    @classmethod
    def from_function(cls, function: Any, source: str) -> "Locator":
        locator = cls(function, source)
        locator.ensure_cache_path()
        return locator


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    compiled = numba.njit(**_OPTIONS)(function)
    with _decorating:
        others = numba.config.CACHE_LOCATOR_CLASSES
        numba.config.CACHE_LOCATOR_CLASSES = "bncli.native.kernels.Locator"
        try:
            compiled.enable_caching()
        except OSError:
            pass  # with no writable cache folder, each process compiles for itself
        finally:
            numba.config.CACHE_LOCATOR_CLASSES = others
    return cast(F, compiled)


def subkernel(function: F) -> F:
    """Compile a function that only kernels call. Without a Python entry it compiles faster."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: F) -> F:
    """A subkernel so small, or so hot, that a call would cost more than its body."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def macro(function: F) -> F:
    """Pasted into its callers before typing: the only kind that may return a view of an array."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


class _Announcer(event.Listener):
    """Says once in a process why bncli has paused."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("bncli."):
            self.announced = True
            root = _cache_root()
            kept = f"they are kept in {root}"
            lost = f"{root} is not writable, so set BNCLI_CACHE_DIR to a folder that can keep them"
            note(
                f"compiling kernels for this machine; {kept if os.access(root, os.W_OK) else lost}"
            )

    def on_end(self, ended: Any) -> None:
        pass


_preparing = event.TimingListener()
event.register("numba:compile", _Announcer())
event.register("numba:compiler_lock", _preparing)


def work_clock() -> float:
    """Seconds on a clock that stands still while kernels compile or load, for time limits."""
    return time.monotonic() - (_preparing.duration if _preparing.done else 0.0)
