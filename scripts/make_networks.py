"""Make the stand-ins for the paper's Hut and Big_dense networks.

Each is the network of the lowest seed whose sizes come near those of the paper's gold row, with
the Dirichlet concentration that brings its log-likelihood nearest. No learner is run.
"""

import math
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from bncli.experiment.metrics import held_out_ll
from bncli.formats.networks import write_network
from bncli.graph.atoms import search_size
from bncli.model.network import Network
from bncli.model.random_networks import Recipe, random_network
from bncli.model.sampling import forward_sample

FOLDER = Path(__file__).parent.parent / "networks"
CASES = 10_000
CONCENTRATIONS = [float(f"{0.02 * 1.1**step:.2g}") for step in range(60)]


class GoldRow(NamedTuple):
    """From tables 7.1, 7.5 and 7.6. The parameters follow from the gap between LL and BIC."""

    cpt_size: int
    parameters: int
    jt_size: int
    ll_per_case: float


STAND_INS = {
    "hut": (Recipe(74, arcs=90, max_parents=3, max_states=9), GoldRow(8148, 6751, 93_114, -32.583)),
    "big_dense": (
        Recipe(25, arcs=70, max_parents=4, max_states=5),
        GoldRow(5084, 3577, 2_379_136, -23.346),
    ),
}


def within(value: float, target: float, factor: float) -> bool:
    return abs(math.log(value / target)) <= math.log(factor)


def sizes_match(network: Network, gold: GoldRow) -> bool:
    """Both of our trees must come near, since the paper's was found by a third heuristic."""
    return (
        within(network.cpt_size, gold.cpt_size, 1.015)
        and within(network.parameters, gold.parameters, 1.05)
        and within(search_size(network.parents, network.cards), gold.jt_size, 1.3)
        and within(network.jt_size, gold.jt_size, 1.3)
    )


def ll_per_case(recipe: Recipe) -> float:
    network = random_network(recipe)
    return held_out_ll(network, forward_sample(network, CASES, 0))


def choose(recipe: Recipe, gold: GoldRow) -> Recipe:
    seeded = (replace(recipe, seed=seed) for seed in count())
    recipe = next(tried for tried in seeded if sizes_match(random_network(tried), gold))
    choices = (replace(recipe, concentration=value) for value in CONCENTRATIONS)
    return min(choices, key=lambda choice: abs(ll_per_case(choice) - gold.ll_per_case))


def main() -> None:
    for name, (shape, gold) in STAND_INS.items():
        recipe = choose(shape, gold)
        network = replace(random_network(recipe), name=f"{name}_stand_in")
        write_network(network, FOLDER / f"{name}.bif")
        ours = GoldRow(network.cpt_size, network.parameters, network.jt_size, ll_per_case(recipe))
        size = search_size(network.parents, network.cards)
        print(f"{name}: {recipe}\n  paper  {gold}\n  ours   {ours}, jt_size_search={size}")


if __name__ == "__main__":
    main()
