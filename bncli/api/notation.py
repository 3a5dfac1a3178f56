"""How findings, probabilities and numbers are written, as in P(lung=yes | smoke=no)."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from bncli.errors import shown


def split_setting(text: str, names: Iterable[str]) -> tuple[str, str]:
    """Names and states may both hold "=", so the longest name that fits decides."""
    fitting = (name for name in names if text.startswith(f"{name}="))
    name = max(fitting, key=len, default=text.partition("=")[0])
    return name, text[len(name) + 1 :]


def conditional(variable: str, state: str, given: Mapping[str, Any]) -> str:
    condition = f" | {_settings(given)}" if given else ""
    return f"P({_settings({variable: state})}{condition})"


def number_text(x: float, spread: float) -> str:
    """To the third digit of `spread`, which is all that matters beside it."""
    if not 1e-7 < spread < 1e12 or abs(x) > 1e15:
        return f"{x:.12g}" if spread < 1e-9 * abs(x) else f"{x:.4g}"
    decimals = max(0, 2 - math.floor(math.log10(spread)))
    return f"{round(x, decimals) + 0.0:.{decimals}f}"


def _settings(states: Mapping[str, Any]) -> str:
    return ", ".join(f"{shown(name)}={shown(str(state))}" for name, state in states.items())
