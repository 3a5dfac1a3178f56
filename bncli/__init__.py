"""Learn discrete Bayesian networks that are cheap to use.

The names in `__all__` are the whole public surface. They load on first use, so that importing
the package, and `bncli --help`, need neither numba nor pandas.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bncli.api.classifier import Classifier as Classifier
    from bncli.api.comparison import compare as compare
    from bncli.api.costs import info as info
    from bncli.api.costs import optimize as optimize
    from bncli.api.crossvalidation import crossval as crossval
    from bncli.api.drawings import draw as draw
    from bncli.api.engine import Answer as Answer
    from bncli.api.engine import Engine as Engine
    from bncli.api.equivalence import EquivalenceClass as EquivalenceClass
    from bncli.api.evaluation import evaluate as evaluate
    from bncli.api.explanations import explain as explain
    from bncli.api.exports import export as export
    from bncli.api.frontiers import frontier as frontier
    from bncli.api.generation import generate as generate
    from bncli.api.interventions import intervene as intervene
    from bncli.api.learning import learn as learn
    from bncli.api.networks import read_network as read_network
    from bncli.api.networks import write_network as write_network
    from bncli.api.prediction import predict as predict
    from bncli.api.sampling import sample as sample
    from bncli.api.tables import read_data as read_data
    from bncli.errors import ImpossibleEvidence as ImpossibleEvidence
    from bncli.errors import InputError as InputError
    from bncli.errors import TooLarge as TooLarge
    from bncli.model.network import Network as Network
    from bncli.model.variable import Variable as Variable

_HOMES = {
    "Answer": "api.engine",
    "Classifier": "api.classifier",
    "Engine": "api.engine",
    "EquivalenceClass": "api.equivalence",
    "ImpossibleEvidence": "errors",
    "InputError": "errors",
    "Network": "model.network",
    "TooLarge": "errors",
    "Variable": "model.variable",
    "compare": "api.comparison",
    "crossval": "api.crossvalidation",
    "draw": "api.drawings",
    "evaluate": "api.evaluation",
    "explain": "api.explanations",
    "export": "api.exports",
    "frontier": "api.frontiers",
    "generate": "api.generation",
    "info": "api.costs",
    "intervene": "api.interventions",
    "learn": "api.learning",
    "optimize": "api.costs",
    "predict": "api.prediction",
    "read_data": "api.tables",
    "read_network": "api.networks",
    "sample": "api.sampling",
    "write_network": "api.networks",
}

# `from bncli import *` must work without the extra that `Classifier` needs.
__all__ = sorted(name for name in _HOMES if name != "Classifier" or find_spec("sklearn"))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bncli' has no attribute {name!r}")
    return getattr(import_module(f"bncli.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
