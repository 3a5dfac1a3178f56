"""Learning a network from a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any, Unpack

import numpy as np

from bncli.api.tables import Data, is_path
from bncli.api.training import Columns, Edges, Encoding, States, columns_among
from bncli.errors import InputError
from bncli.evaluation.order import neighbours_are_alike
from bncli.files import PathLike
from bncli.formats.networks import check_output, needs_discrete, needs_unwarped
from bncli.learning.options.declarations import Options
from bncli.learning.options.settings import parse_options, settings_among
from bncli.learning.options.structure import Pairs, load_structure
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.progress import Progress, note, silent
from bncli.spelling import spelled, spelled_together
from bncli.tables.columns.column import Column
from bncli.tables.encoding.declarations import read_tiers
from bncli.tables.encoding.encode import timestamps_of
from bncli.tables.layout.keywords import Layout
from bncli.tables.layout.panel import series_column
from bncli.tables.table import Table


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
    group: str | None = None,
    time: str | Sequence[str] = (),
    lags: int | None = None,
    every: str | None = None,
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
    settings, columns = settings_among(locals()), columns_among(locals())
    return learn_table(data, layout, columns, settings, structure, progress, valid)[0]


def learn_table(
    source: Data,
    layout: Layout,
    columns: Columns,
    settings: Mapping[str, Any],
    structure: Network | Pairs | PathLike | None = None,
    progress: Progress = silent,
    valid: "Data | None" = None,
    output: PathLike | None = None,
) -> tuple[Network, float]:
    """The work of `learn`, and its seconds without reading. Cheap checks come before slow steps.

    The model suits the format of the file `output`, which is not written here.
    """
    options = checked_options(settings, structure is not None)
    if output is not None:
        check_output(output, dynamic=bool(options.time))
        options = replace(
            options, continuous=not needs_discrete(output), warp=not needs_unwarped(output)
        )
    given = None if structure is None else load_structure(structure)
    graph = given if isinstance(given, Network) else None  # arcs leave no column out
    if valid is not None and not (options.best_fit or options.target):
        raise InputError(
            f"{spelled('valid')} is for choosing among models, "
            f"so it needs {spelled('best_fit', True)} or {spelled('target')}"
        )
    sources = [source] if valid is None else [source, valid]
    encoding = Encoding(columns, options, graph)
    tables = encoding.read(sources, layout, progress)
    data, *held_out = encoding.encode(tables)
    _note_bins(data, options, output)
    _note_time(data, tables[0], options)
    del tables  # they may take more memory than all that follows

    from bncli.learning import pipeline

    started = perf_counter()
    network = pipeline.learn(data, options, progress, structure=given, valid=(*held_out, None)[0])
    if graph and options.ess is None:
        _note_unused_tables(graph)
    _note_ending(network, options)
    return network, perf_counter() - started


def _note_bins(data: Dataset, options: Options, output: PathLike | None) -> None:
    measured = any(v.measurement and v.measurement.density for v in data.variables)
    if measured and not options.takes_continuous:
        cause = f"the search {options.search!r}"
        if not options.continuous:
            cause = f"the format of {output}, unlike .json,"
        elif options.bootstrap or options.score == "bdeu":
            cause = spelled("bootstrap") if options.bootstrap else spelled("score", "bdeu")
        note(f"{cause} takes no continuous variables, so every measurement is cut into bins")


def _note_time(data: Dataset, table: Table, options: Options) -> None:
    used = {*(variable.name for variable in data.variables), *options.time}
    unused = {name: column for name, column in table.columns.items() if name not in used}
    if options.time or not (stamps := timestamps_of(replace(table, columns=unused))):
        return
    series = None if options.group else series_column(data, _first_rows(table.columns[stamps[0]]))
    if series or neighbours_are_alike(data):
        hint = {"time": stamps[0]} | ({"group": series} if series else {})
        note(
            "neighbouring rows are alike, and are learned as separate cases; for a model that "
            f"uses the past, forecasts and monitors, add: {spelled_together(hint)}"
        )


def _first_rows(column: Column) -> np.ndarray:
    """Where each cell's value first occurs, which orders a log's times without parsing them."""
    cells = column.codes if column.numbers is None else column.numbers
    _, firsts, places = np.unique(cells, return_index=True, return_inverse=True)
    return firsts[places]


def _note_unused_tables(model: Network) -> None:
    how = ""
    if not (model.continuous or model.series):
        how = f"; {spelled('ess')} makes them a prior that is worth so many rows"
        if model.experience:
            rows = float(model.experience.rows)
            worth = spelled("ess", int(rows) if rows.is_integer() else rows)
            how = f"; to add these rows to those that it remembers, give {worth}"
    note(f"the model's arcs were used, but not its numbers{how}")


def _note_ending(network: Network, options: Options) -> None:
    if network.learned.get("interrupted"):
        note("interrupted: this is the best network found so far")
    elif network.learned.get("timed_out"):
        found = "the best network so far" if network.arcs else "a network without arcs"
        states = network.cards[-1] if network.hidden else 1
        if states < (options.hidden or 1):
            found += f", with {states:,} of the {options.hidden:,} hidden states"
        note(f"{spelled('time_limit')} cut the learning short: this is {found}")


def checked_options(settings: Mapping[str, Any], structure_given: bool = False) -> Options:
    """`parse_options`, for settings whose tiers may be in a file."""
    tiers: Any = settings.get("tiers")
    settings = {**settings, "tiers": read_tiers(tiers) if is_path(tiers) else tiers}
    return parse_options(settings, structure_given)
