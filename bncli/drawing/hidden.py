"""The hidden variables that a picture mentions once, since they would be everywhere in it."""

from bncli.model.network import Network


def hidden_parents_of_all(network: Network) -> set[int]:
    """Hidden variables that are parents of all the others, of which constants need have none."""
    families = [
        family
        for variable, family in zip(network.variables, network.parents, strict=True)
        if len(variable.states) != 1 and variable.name not in network.hidden
    ]
    hidden = set(map(network.names.index, network.hidden))
    return hidden.intersection(*families) if len(families) > 1 else set()
