"""Learning a network from a table."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from bncli.api.tables import Data, is_path
from bncli.api.training import training_data
from bncli.files import PathLike
from bncli.formats.networks import read_network
from bncli.graph.dag import Dag
from bncli.learning.options import Options, parse_options, settings_among
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.progress import Progress, note, silent
from bncli.tables.declarations import read_tiers
from bncli.tables.layout import Layout

if TYPE_CHECKING:
    from bncli.learning.learn import Learned

States = Mapping[str, Sequence[str]] | PathLike


def learn(
    data: Data,
    *,
    search: str | None = None,
    score: str | None = None,
    lam: float | None = None,
    incremental: bool = True,
    max_size: int | None = None,
    time_limit: float | None = None,
    iterations: int | None = None,
    max_parents: int | None = None,
    max_family_size: int | None = None,
    pseudo_count: float | None = None,
    seed: int | None = None,
    ess: float | None = None,
    significance: float | None = None,
    class_variable: str | None = None,
    require: Sequence[tuple[str, str]] = (),
    forbid: Sequence[tuple[str, str]] = (),
    tiers: Sequence[Sequence[str]] | PathLike = (),
    structure: Network | PathLike | None = None,
    ignore: Sequence[str] = (),
    bins: int | None = None,
    weights: str | None = None,
    states: States | None = None,
    progress: Progress = silent,
    **layout: Unpack[Layout],
) -> Network:
    """Learn a network from a DataFrame, in which NaN is missing, or from a table's path.

    The keywords mirror the flags of `bncli learn`, with `lam` for --lambda and `class_variable`
    for --class; None takes the flag's default. Unless told otherwise the search is greedy, under
    the junction tree criterion at λ = 0.5. `require` and `forbid` list (parent, child) pairs.
    `tiers`, `states` and `structure` take a value or a path. A categorical column's categories
    are its states, in their order. With a path, the keywords of `read_data` apply too.
    `progress(done, total, text)` is called now and then.

    >>> import bncli, pandas as pd
    >>> data = pd.DataFrame({"rain": ["no", "yes"] * 50, "grass": ["dry", "wet"] * 50})
    >>> model = bncli.learn(data, tiers=[["rain"], ["grass"]], pseudo_count=0)
    >>> model.arcs, model.jt_size
    ([('rain', 'grass')], 4)
    >>> model.tables[1].tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    settings = settings_among(locals())
    columns = {"ignore": ignore, "bins": bins, "weights": weights, "states": states}
    return learn_table(data, layout, columns, settings, structure, progress).network


def learn_table(
    source: Data,
    layout: Layout,
    columns: Mapping[str, Any],
    settings: Mapping[str, Any],
    structure: Network | PathLike | None = None,
    progress: Progress = silent,
) -> "Learned":
    """The work of `learn`, with the figures of the run. Cheap checks come before slow steps."""
    options = checked_options(settings, structure is not None)
    graph = structure if isinstance(structure, Network | None) else read_network(structure)
    data = training_data(source, layout, graph=graph, progress=progress, **columns)

    from bncli.learning import learn as learning  # loads numba

    learned = learning.learn(data, options, progress, _arcs_over(graph, data) if graph else None)
    if learned.interrupted:
        note("interrupted: this is the best network found so far")
    return learned


def checked_options(settings: Mapping[str, Any], structure_given: bool = False) -> Options:
    """`parse_options`, for settings whose tiers may be in a file."""
    tiers: Any = settings.get("tiers")
    settings = {**settings, "tiers": read_tiers(tiers) if is_path(tiers) else tiers}
    return parse_options(settings, structure_given)


def _arcs_over(graph: Network, data: Dataset) -> Dag:
    """The graph's parents, renumbered to the order of the columns."""
    position = {variable.name: v for v, variable in enumerate(data.variables)}
    parents = dict(zip(graph.names, graph.parents, strict=True))
    return tuple(tuple(position[graph.names[u]] for u in parents[name]) for name in position)
