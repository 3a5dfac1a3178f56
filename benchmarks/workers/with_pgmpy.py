"""The Gaussian networks of the Bayesian Network Repository, as pgmpy's wheel holds them."""

import json
from importlib.metadata import distribution

from serving import serve


def network(name):
    """Each variable's parents, intercept, slopes and variance."""
    path = distribution("pgmpy").locate_file(f"pgmpy/utils/example_models/{name}.json")
    return 0.0, json.loads(path.read_text())["cpds"]


serve(globals())
