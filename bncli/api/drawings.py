"""Drawing a network."""

from collections.abc import Mapping

from bncli.drawing.graphviz import Drawing, Picture, check_picture, picture, save
from bncli.drawing.networks import essential_drawing, marginals_drawing, network_drawing
from bncli.drawing.trees import atoms_drawing, junction_tree_drawing
from bncli.errors import InputError, suggestion
from bncli.files import PathLike
from bncli.model.network import Network, check_network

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
    marginals = Engine(network).query(evidence, shown).marginals
    return marginals_drawing(network, marginals, list(evidence))
