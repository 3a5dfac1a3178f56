"""Options that several commands share, and that reach a command as one dict."""

from collections.abc import Callable
from functools import wraps
from typing import Any

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def option_group(group: str, /, **options: Decorator) -> Decorator:
    """Add options, keyed by their parameter names, and pass those given as one dict, `group`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def grouped(*arguments: Any, **rest: Any) -> Any:
            values = {name: rest.pop(name) for name in options}
            given = {name: value for name, value in values.items() if value not in (None, ())}
            return command(*arguments, **rest | {group: rest.get(group, {}) | given})

        for option in reversed(options.values()):
            grouped = option(grouped)  # type: ignore[assignment]
        return grouped

    return decorate
