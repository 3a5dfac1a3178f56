"""The parameters on which an answer rests, by name."""

from pathlib import Path
from typing import Any

import numpy as np

from bncli.api.notation import conditional
from bncli.errors import InputError
from bncli.files import PathLike, check_writable
from bncli.inference.derivatives import Sensitivity
from bncli.model.network import Network

_MOST_LISTED = 1000
_MOST_DRAWN = 12
_STEP = 0.01  # by which the plot moves each parameter
_EXTENSIONS = (".svg", ".png", ".pdf")


def largest_derivatives(network: Network, analysis: Sensitivity, state: int) -> list[list[Any]]:
    """[variable, state, {parent: state}, value, derivative] for each."""
    derivatives = analysis.derivatives(state)
    return [
        [*_parameter(network, analysis, cell), float(derivatives[cell])]
        for cell in _largest_first(derivatives)
    ]


def smallest_change(
    network: Network, analysis: Sensitivity, target: int, likeliest: int
) -> dict[str, Any] | None:
    if (change := analysis.smallest_change(likeliest)) is None:
        return None
    keys = ("variable", "state", "parents", "value")
    return dict(zip(keys, _parameter(network, analysis, change.cell), strict=True)) | {
        "threshold": change.value,
        "likeliest": network.variables[target].states[change.rival],
    }


def check_plot(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _EXTENSIONS:
        raise InputError(f"{path}: a plot's name must end in one of {', '.join(_EXTENSIONS)}")
    check_writable(path)


def plot(
    network: Network,
    analysis: Sensitivity,
    state: int,
    question: str,
    answer: float,
    path: PathLike,
) -> None:
    from bncli.drawing.tornado import Bar, save_tornado  # loads matplotlib

    cells = _largest_first(analysis.derivatives(state))
    named = {cell: _parameter(network, analysis, cell) for cell in cells}
    drawn = np.array([c for c in cells if not is_mirror(network, *named[c][:2])][:_MOST_DRAWN], int)
    values = analysis.cells.values[drawn]
    # Short of 0 and 1, where the findings may be impossible.
    ends = (
        np.maximum(values - _STEP, values * 1e-6),
        np.minimum(values + _STEP, 1 - (1 - values) * 1e-6),
    )
    labels = [f"{conditional(*named[cell][:3])} = {named[cell][3]:.3g}" for cell in drawn]
    bars = map(Bar, labels, *(analysis.posteriors_at(state, drawn, end) for end in ends))
    save_tornado(list(bars), question, answer, _STEP, path)


def is_mirror(network: Network, variable: str, state: str) -> bool:
    """Whether this is the second of two states, whose parameter only repeats the first's."""
    return network.variables[network.names.index(variable)].states[1:] == (state,)


def _largest_first(derivatives: np.ndarray) -> list[int]:
    """In single precision, so that derivatives that differ by rounding keep the model's order."""
    order = np.argsort(-abs(derivatives).astype(np.float32), kind="stable")[:_MOST_LISTED]
    return order[derivatives[order] != 0].tolist()


def _parameter(network: Network, analysis: Sensitivity, cell: int) -> list[Any]:
    v, (*row, state) = analysis.cells.place(cell)
    child, parents = network.variables[v], [network.variables[u] for u in network.parents[v]]
    given = {parent.name: parent.states[code] for parent, code in zip(parents, row, strict=True)}
    return [child.name, child.states[state], given, float(analysis.cells.values[cell])]
