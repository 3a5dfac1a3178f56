"""Learn Bayesian networks that are cheap to use.

The names in `__all__` are the whole public surface. `__init__.pyi` lists them, for type checkers
too. They load on first use, so that importing the package, and `bncli --help`, stay quick.
"""

import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

_STUB = Path(__file__).with_suffix(".pyi").read_text("utf-8")
_HOMES = {name: home for home, name in re.findall(r"^from (\S+) import (\w+)", _STUB, re.MULTILINE)}

# `from bncli import *` must work without the extra that the estimators need.
_ESTIMATORS = () if find_spec("sklearn") else ("Classifier", "Regressor")
__all__ = sorted(name for name in _HOMES if name not in _ESTIMATORS)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'bncli' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
