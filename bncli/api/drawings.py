"""Drawing a network."""

from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from bncli.api.numbers import Number, treated_as_number
from bncli.drawing.bars import Marginal
from bncli.drawing.graphviz import Drawing, Picture, check_picture, picture, save
from bncli.drawing.networks import essential_drawing, marginals_drawing, network_drawing
from bncli.drawing.trees import atoms_drawing, junction_tree_drawing
from bncli.errors import InputError, suggestion
from bncli.files import PathLike
from bncli.model.network import Network, check_network
from bncli.model.variable import Variable

if TYPE_CHECKING:
    from bncli.api.engine import Answer

_MOST_RANGES = 7
_VIEWS = {
    "network": network_drawing,
    "junction-tree": junction_tree_drawing,
    "atoms": atoms_drawing,
    "essential": essential_drawing,
}


def draw(
    network: Network,
    path: PathLike | None = None,
    *,
    view: str = "network",
    evidence: Mapping[str, str | float] | None = None,
) -> Picture | None:
    """Save a picture as `.svg`, `.png` or `.pdf` (these need pygraphviz), or as `.dot`.

    Without a path it is returned, for a notebook to show; its `svg` is the text.
    `view` is "network", "junction-tree", "atoms" or "essential". With `evidence`, even an empty
    one, the network shows each variable's marginal as bars.

    >>> import bncli, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "asia.dot")
    ...     bncli.draw(bncli.read_network("asia"), path, evidence={"xray": "yes"})
    ...     '"smoke" -> "lung"' in path.read_text()
    True
    """
    check_network(network)
    if view not in _VIEWS:
        raise InputError(f"there is no view {view!r}; {suggestion(view, _VIEWS)}")
    if evidence is not None and view != "network":
        raise InputError(f"marginals are drawn in the view 'network' only, not in {view!r}")
    if path is not None:
        check_picture(path)
    drawing = _VIEWS[view](network) if evidence is None else _with_marginals(network, evidence)
    if path is None:
        return picture(drawing)
    save(drawing, path)
    return None


def _with_marginals(network: Network, evidence: Mapping[str, str | float]) -> Drawing:
    from bncli.api.engine import Engine  # the other views need no inference

    shown = [name for name in network.names if name in evidence or name not in network.hidden]
    answer = Engine(network).query(evidence, shown)
    marginals = {
        variable.name: _marginal(variable, answer)
        for variable in network.variables
        if variable.name in shown
    }
    return marginals_drawing(network, marginals, list(evidence))


def _marginal(variable: Variable, answer: "Answer") -> Marginal:
    states = answer.marginals.get(variable.name, {})
    if not treated_as_number(variable) or (number := answer.numbers.get(variable.name)) is None:
        return Marginal(states)
    if not number.sd:
        return Marginal({number.text(number.mean): number.share} | _words(variable, states))
    summary = f"{number.text(number.mean)} ± {number.text(number.sd)}"
    return Marginal(_ranges(number) | _words(variable, states), summary)


def _words(variable: Variable, states: Mapping[str, float]) -> dict[str, float]:
    return dict(list(states.items())[len(variable.edges or ()) + 1 :])


def _ranges(number: Number) -> dict[str, float]:
    """The probabilities between a few round numbers."""
    from matplotlib.ticker import MaxNLocator

    low, high = number.quantile([0.01, 0.99])
    cuts = MaxNLocator(_MOST_RANGES, steps=[1, 2, 5, 10]).tick_values(low, high)[1:-1]
    cuts = list(cuts) or [number.mean]
    texts = [f"{round(cut, 12) + 0.0:.10g}" for cut in cuts]
    labels = [f"≤ {texts[0]}", *(f"{a} to {b}" for a, b in pairwise(texts)), f"> {texts[-1]}"]
    shares = np.diff(number.cdf(cuts), prepend=0, append=1).clip(0) * number.share
    return dict(zip(labels, shares.tolist(), strict=True))
