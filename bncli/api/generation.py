"""Making a random network."""

from numbers import Real

from bncli.api.arguments import check_count
from bncli.errors import InputError
from bncli.model.network import Network
from bncli.model.random_networks import Recipe, random_network
from bncli.progress import Progress, silent


def generate(
    nodes: int,
    *,
    arcs: int | None = None,
    max_parents: int = Recipe.max_parents,
    min_states: int = Recipe.min_states,
    max_states: int = Recipe.max_states,
    max_width: int | None = None,
    concentration: float = Recipe.concentration,
    seed: int = Recipe.seed,
    progress: Progress = silent,
) -> Network:
    """A random connected network. The keywords mirror the flags of `bncli generate`.

    >>> import bncli
    >>> network = bncli.generate(20, arcs=25, max_width=3, seed=1)
    >>> len(network.variables), len(network.arcs)
    (20, 25)
    """
    counts = {"nodes": nodes, "max_parents": max_parents, "seed": seed}
    counts |= {"min_states": min_states, "max_states": max_states}
    counts |= {k: n for k, n in {"arcs": arcs, "max_width": max_width}.items() if n is not None}
    for name, number in counts.items():
        check_count(name, number)
    if not isinstance(concentration, Real):
        raise InputError(f"concentration must be a number, not {concentration!r}")
    whole = {name: int(number) for name, number in counts.items()}
    return random_network(Recipe(**whole, concentration=concentration), progress)
