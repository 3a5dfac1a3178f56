"""Learning a network from a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from bncli.api.tables import Data, is_path
from bncli.api.training import common_data, with_absent
from bncli.errors import InputError, located
from bncli.files import PathLike
from bncli.graph.dag import Dag
from bncli.learning.given import Pairs, load_structure
from bncli.learning.options import Options
from bncli.learning.settings import parse_options, settings_among
from bncli.model.arcs import Arcs, dag_over
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.progress import Progress, note, silent
from bncli.spelling import spelled
from bncli.tables.declarations import read_tiers
from bncli.tables.layout import Layout

if TYPE_CHECKING:
    from bncli.learning.learn import Learned

States = Mapping[str, Sequence[str]] | PathLike
Edges = Mapping[str, Sequence[float] | int] | PathLike


def learn(
    data: Data,
    *,
    search: str | None = None,
    score: str | None = None,
    lam: float | None = None,
    incremental: bool = True,
    max_size: int | None = None,
    max_bytes: int | str | None = None,
    time_limit: float | None = None,
    iterations: int | None = None,
    max_parents: int | None = None,
    max_family_size: int | None = None,
    pseudo_count: float | None = None,
    seed: int | None = None,
    ess: float | None = None,
    significance: float | None = None,
    class_variable: str | None = None,
    bootstrap: int | None = None,
    target: str | None = None,
    best_fit: bool = False,
    valid: "Data | None" = None,
    tables: str | None = None,
    hidden: int | None = None,
    require: Sequence[tuple[str, str]] = (),
    forbid: Sequence[tuple[str, str]] = (),
    tiers: Sequence[Sequence[str]] | PathLike = (),
    structure: Network | Pairs | PathLike | None = None,
    ignore: Sequence[str] = (),
    bins: int | str | None = None,
    edges: Edges | None = None,
    weights: str | None = None,
    states: States | None = None,
    progress: Progress = silent,
    **layout: Unpack[Layout],
) -> Network:
    """Learn a network from a DataFrame, in which NaN is missing, or from a table's path.

    The keywords mirror the flags of `bncli learn`, with `lam` for --lambda and `class_variable`
    for --class; None takes the flag's default. Unless told otherwise the search is greedy, under
    the junction tree criterion at λ = 0.5. `require` and `forbid` list (parent, child) pairs.
    `tiers`, `states`, `edges` and `structure` take a value or a path; a structure is a Network or
    such pairs. A categorical column's categories are its states, in their order. With a path,
    the keywords of `read_data` apply too. `valid` is a second table, on which `best_fit` or
    `target` chooses among models.
    With `bootstrap`, the model's `learned["strength"]` is as in `bncli learn --json`.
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
    columns = {"ignore": ignore, "bins": bins, "edges": edges, "weights": weights, "states": states}
    return learn_table(data, layout, columns, settings, structure, progress, valid).network


def learn_table(
    source: Data,
    layout: Layout,
    columns: Mapping[str, Any],
    settings: Mapping[str, Any],
    structure: Network | Pairs | PathLike | None = None,
    progress: Progress = silent,
    valid: "Data | None" = None,
) -> "Learned":
    """The work of `learn`, with the figures of the run. Cheap checks come before slow steps."""
    options = checked_options(settings, structure is not None)
    given = None if structure is None else load_structure(structure)
    graph = given if isinstance(given, Network) else None  # arcs leave no column out
    if valid is not None and not (options.best_fit or options.target):
        raise InputError(
            f"{spelled('valid')} is for choosing among models, "
            f"so it needs {spelled('best_fit', True)} or {spelled('target')}"
        )
    sources = [source] if valid is None else [source, valid]
    data, *held_out = common_data(
        sources, layout, graph=graph, options=options, progress=progress, **columns
    )
    data, absent = with_absent(data, graph)

    from bncli.learning import learn as learning

    learned = learning.learn(data, options, progress, _parents_over(given, data), *held_out)
    if absent:
        hidden = (*absent, *learned.network.hidden)
        learned = learned._replace(network=replace(learned.network, hidden=hidden))
    if learned.interrupted:
        note("interrupted: this is the best network found so far")
    elif learned.timed_out and not (options.best_fit or options.target):  # those say more
        found = "the best network so far" if learned.network.arcs else "a network without arcs"
        note(f"{spelled('time_limit')} cut the search short: this is {found}")
    return learned


def checked_options(settings: Mapping[str, Any], structure_given: bool = False) -> Options:
    """`parse_options`, for settings whose tiers may be in a file."""
    tiers: Any = settings.get("tiers")
    settings = {**settings, "tiers": read_tiers(tiers) if is_path(tiers) else tiers}
    return parse_options(settings, structure_given)


def _parents_over(graph: Network | Arcs | None, data: Dataset) -> Dag | None:
    """The graph's parents, renumbered to the order of the columns."""
    if graph is None:
        return None
    if not isinstance(graph, Network):
        with located("the structure does not suit the data"):
            return dag_over([variable.name for variable in data.variables], graph)
    position = {variable.name: v for v, variable in enumerate(data.variables)}
    parents = dict(zip(graph.names, graph.parents, strict=True))
    return tuple(tuple(position[graph.names[u]] for u in parents[name]) for name in position)
