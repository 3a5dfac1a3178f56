"""The options that say what is known of a case: `-e`, `--likelihood` and `--do`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from bncli.api.notation import split_setting
from bncli.errors import InputError, located

if TYPE_CHECKING:
    from bncli.model.network import Network

evidence_option = click.option(
    "-e",
    "--evidence",
    metavar="VAR=STATE",
    multiple=True,
    help="An observation: a state, or a measurement's number. Repeatable.",
)
likelihood_option = click.option(
    "--likelihood",
    type=(str, float),
    metavar="VAR=STATE WEIGHT",
    multiple=True,
    help="Weigh a state; the variable's states that are not named get 0. Repeatable.",
)
do_option = click.option(
    "--do",
    metavar="VAR=STATE",
    multiple=True,
    help="Set a variable from outside, cutting the arcs into it. Repeatable.",
)


def findings_of(
    arguments: Sequence[str], names: Sequence[str], flag: str = "-e", value: str = "STATE"
) -> dict[str, str]:
    findings: dict[str, str] = {}
    for argument in arguments:
        name, state = _split(argument, names, flag, value)
        if findings.setdefault(name, state) != state:
            raise InputError(f"{flag}: {name!r} is given as both {findings[name]!r} and {state!r}")
    return findings


def likelihoods_of(
    arguments: Sequence[tuple[str, float]], names: Sequence[str]
) -> dict[str, dict[str, float]]:
    likelihoods: dict[str, dict[str, float]] = {}
    for argument, weight in arguments:
        name, state = _split(argument, names, "--likelihood")
        if state in likelihoods.setdefault(name, {}):
            raise InputError(f"--likelihood: {argument!r} is given twice")
        likelihoods[name][state] = weight
    return likelihoods


def intervened(network: "Network", settings: Mapping[str, str], *known: Mapping) -> "Network":
    """The network under `--do`. `known` holds the other evidence, by variable."""
    if not settings:
        return network
    from bncli.api.interventions import intervene

    for name in settings:
        if any(name in evidence for evidence in known):
            raise InputError(f"{name!r} is both set by --do and observed; give one")
    with located("--do"):
        return intervene(network, settings)


def _split(argument: str, names: Sequence[str], flag: str, value: str = "STATE") -> tuple[str, str]:
    name, state = split_setting(argument, names)
    if not state:
        raise InputError(f"{flag} {argument!r}: write it as VAR={value}")
    return name, state
