"""How a message names an option: as a keyword, a flag or a config key, to suit its reader."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal

Style = Literal["python", "command", "config"]

# Python reserves these two words, so the keywords have other names.
KEY_OF_KEYWORD = {"lam": "lambda", "class_variable": "class"}

_style: ContextVar[Style] = ContextVar("style", default="python")


@contextmanager
def spelling_for(style: Style) -> Iterator[None]:
    token = _style.set(style)
    try:
        yield
    finally:
        _style.reset(token)


def style() -> Style:
    return _style.get()


def flag(keyword: str) -> str:
    return "--" + KEY_OF_KEYWORD.get(keyword, keyword).replace("_", "-")


def spelled(keyword: str, value: Any = None) -> str:
    """An option as the reader would write it: `bins=5`, `--bins 5` or `bins: 5`.

    Without a value it is the name alone. A list stands for a repeated flag, and a tuple for the
    several values of one.
    """
    style = _style.get()
    if style == "command":
        return _as_flags(keyword, value)
    if style == "python":
        return f"{keyword}=" if value is None else f"{keyword}={value!r}"
    key = KEY_OF_KEYWORD.get(keyword, keyword)
    value = list(value) if isinstance(value, tuple) else value
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return f"`{key}`" if value is None else f"{key}: {text}"


def spelled_together(options: Mapping[str, Any]) -> str:
    """Several options with their values, as the reader would write them in one place."""
    parts = [spelled(keyword, value) for keyword, value in options.items()]
    return (" " if _style.get() == "command" else ", ").join(parts)


def _quoted(text: str) -> str:
    """For a shell. An apostrophe is easier to read between double quotes."""
    return f'"{text}"' if "'" in text and not set(text) & set('"$`\\!') else shlex.quote(text)


def _as_flags(keyword: str, value: Any) -> str:
    if value is None or value is True:
        return flag(keyword)
    if value is False:
        return flag(f"no_{keyword}")
    if isinstance(value, list):
        return " ".join(_as_flags(keyword, str(each)) for each in value)
    values = value if isinstance(value, tuple) else [value]
    return " ".join([flag(keyword), *(_quoted(str(each)) for each in values)])
