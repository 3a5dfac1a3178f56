"""Functions that are meant for the compiler, and a digest of all that each one depends on."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any, Literal

Kind = Literal["kernel", "subkernel", "inline", "macro", "intrinsic"]


class NativeFunction:
    """Python source that runs only once compiled."""

    def __init__(self, function: Callable[..., Any], kind: Kind) -> None:
        self.function, self.kind = function, kind
        self.name = f"{function.__module__}.{function.__name__}"
        self.__doc__ = function.__doc__


def references(function: Callable[..., Any]) -> dict[str, Any]:
    """The globals and enclosed variables that a function may read."""
    code, known = function.__code__, function.__globals__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    found = {name: known[name] for name in code.co_names if name in known}
    return found | {name: cell.cell_contents for name, cell in cells}


def describe(root: NativeFunction) -> bytes:
    """The code of a function and of all that it calls, with their constants and its types.

    Comments, line numbers and the rest of their modules play no part.
    """
    parts, seen, pending = list(_types(root.function.__annotations__)), {root}, [root]
    while pending:
        native = pending.pop()
        code = native.function.__code__
        parts.append(repr((native.kind, code.co_code, code.co_consts, code.co_names)))
        for value in references(native.function).values():
            if not isinstance(value, NativeFunction):
                parts.append(getattr(value, "__name__", None) or repr(value))
                parts += getattr(value, "_fields", ())  # a named tuple that the function builds
            elif value not in seen:
                seen.add(value)
                pending.append(value)
    return "\n".join(parts).encode()


def _types(annotations: dict[str, Any]) -> Iterator[str]:
    for name, declared in annotations.items():
        yield f"{name}: {declared}"
        if hasattr(declared, "_fields"):
            yield from _types(declared.__annotations__)


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]
