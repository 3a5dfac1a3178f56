"""The decorators of compiled code. Using them loads neither numba nor LLVM.

A kernel's annotations are its signature: `int`, `float`, `bool`, the types of `arrays`, and tuples
and named tuples of those. It takes positional arguments, and raises TypeError for any others.
A named tuple that comes from Python offers its fields by name alone.
Kernels never allocate: callers pass every buffer. That leaves out reference counting, which would
cost more than the small kernels themselves.
"""

import concurrent.futures.thread  # noqa: F401
import logging  # noqa: F401
import os
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

from bncli.native.clock import preparing
from bncli.native.functions import NativeFunction

F = TypeVar("F", bound=Callable[..., Any])

_declared: list["Kernel"] = []
_loading = threading.Lock()

# A fork waits for a load, whose locks would stay shut in the child. The latest hook runs first, so
# the modules whose own hooks take locks that a load needs are imported above.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )


class Kernel(NativeFunction):
    """Loads its machine code on the first call, and compiles it if the cache has none."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, "kernel")
        self._entry: Callable[[tuple[Any, ...]], Any] | None = None
        _declared.append(self)

    def __call__(self, *arguments: Any) -> Any:
        return (self._entry or self._load())(arguments)

    def _load(self) -> Callable[[tuple[Any, ...]], Any]:
        with _loading:
            if self._entry is None:
                with preparing():
                    from bncli.native.loader import load

                    self._entry = load(self, declared())
        return self._entry


def declared() -> list[NativeFunction]:
    """The kernels of all modules imported so far: those that this process is likely to need."""
    return list(_declared)


def all_kernels() -> list[NativeFunction]:
    """Every kernel of bncli. Only the modules that have one are imported."""
    package = Path(__file__).parents[1]
    for path in sorted(package.rglob("*.py")):
        if b"@kernel" in path.read_bytes().splitlines():
            import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
    return declared()


def kernel(function: F) -> F:
    """A function that Python calls, and other kernels may. It releases the GIL."""
    return cast(F, Kernel(function))


def subkernel(function: F) -> F:
    """A function that only kernels call. Its annotations are for the reader."""
    return cast(F, NativeFunction(function, "subkernel"))


def inline(function: F) -> F:
    """A subkernel so small, or so hot, that a call would cost more than its body."""
    return cast(F, NativeFunction(function, "inline"))


def macro(function: F) -> F:
    """Pasted into its callers before typing: the only kind that may return a view of an array."""
    return cast(F, NativeFunction(function, "macro"))


def intrinsic(function: F) -> F:
    """Stands for the function of the same name in `lowering`."""
    return cast(F, NativeFunction(function, "intrinsic"))
