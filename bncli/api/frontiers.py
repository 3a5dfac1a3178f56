"""The trade-off between fit and junction tree size, for a table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np
import pandas as pd

from bncli.api.learning import States, checked_options
from bncli.api.tables import LayoutKeywords, is_path, layout_of, naming
from bncli.errors import InputError, listing, located
from bncli.files import PathLike, check_writable
from bncli.formats.networks import write_network
from bncli.learning.constraints import build_constraints
from bncli.learning.holdout import held_out_rows, split_copies
from bncli.model.dataset import Dataset
from bncli.progress import Progress, note, silent
from bncli.tables.column import names_of
from bncli.tables.declarations import read_states
from bncli.tables.encoding import declared_variables, encode
from bncli.tables.files import read_table, write_table

if TYPE_CHECKING:
    from bncli.learning.frontier import Frontier

Table: TypeAlias = pd.DataFrame | PathLike


def frontier(
    data: Table,
    test: Table | None = None,
    *,
    output: PathLike | None = None,
    max_size: int | None = None,
    time_limit: float | None = None,
    iterations: int | None = None,
    max_parents: int | None = None,
    max_family_size: int | None = None,
    pseudo_count: float | None = None,
    seed: int | None = None,
    require: Sequence[tuple[str, str]] = (),
    forbid: Sequence[tuple[str, str]] = (),
    tiers: Sequence[Sequence[str]] | PathLike = (),
    ignore: Sequence[str] = (),
    bins: int | None = None,
    weights: str | None = None,
    states: States | None = None,
    progress: Progress = silent,
    **layout: Unpack[LayoutKeywords],
) -> pd.DataFrame:
    """Learn the best network at each junction tree size, until more size buys nothing.

    Returns a row for each network that fits `test` better than every smaller one: `max_size`,
    `jt_size`, `arcs`, `bic`, `test_ll`, `us_per_case`, `knee`, and the Network as `model`. Without
    `test`, a random fifth of the rows is held out. `output` is a folder for the models, the table
    and a plot. `max_size` is the largest budget, `time_limit` is for the whole sweep and
    `iterations` for each budget; the other keywords are those of `learn`.

    >>> import bncli
    >>> data = bncli.sample(bncli.read_network("asia"), 2000, seed=0)
    >>> table = bncli.frontier(data, iterations=5000)
    >>> int(table["jt_size"][0]), table["test_ll"].is_monotonic_increasing
    (16, True)
    >>> model = table["model"][table["knee"]].item()
    >>> 16 < model.jt_size <= 40
    True
    """
    settings = {
        "max_size": max_size,
        "time_limit": time_limit,
        "iterations": iterations,
        "max_parents": max_parents,
        "max_family_size": max_family_size,
        "pseudo_count": pseudo_count,
        "seed": seed,
        "require": require or None,
        "forbid": forbid or None,
        "tiers": tiers or None,
    }
    columns = {"ignore": ignore, "bins": bins, "weights": weights, "states": states}
    return sweep_table(data, test, output, layout, columns, settings, progress)[0]


def sweep_table(
    source: Table,
    test: Table | None,
    output: PathLike | None,
    layout: LayoutKeywords,
    columns: Mapping[str, Any],
    settings: Mapping[str, Any],
    progress: Progress = silent,
) -> tuple[pd.DataFrame, bool]:
    """The work of `frontier`, and whether Ctrl-C cut it short. Cheap checks come first."""
    options = checked_options({**settings, "search": "anneal"})
    if options.pseudo_count == 0:
        raise InputError("--pseudo-count must be above 0 here, or a test row could be impossible")
    train, held_out = _train_and_test(source, test, layout, options.seed, **columns)
    build_constraints(train.variables, options)  # a refusal must leave no folder behind
    if output is not None:
        Path(output).mkdir(parents=True, exist_ok=True)
        check_writable(Path(output) / "frontier.csv")

    from bncli.learning.frontier import find_frontier  # loads numba

    found = find_frontier(train, held_out, options, progress)
    if found.interrupted:
        note("interrupted: this is the frontier so far")
    table = _tabulate(found)
    if output is not None:
        _write(table, Path(output))
    return table, found.interrupted


def _train_and_test(
    source: Table,
    test: Table | None,
    layout: LayoutKeywords,
    seed: int,
    ignore: Sequence[str] = (),
    states: Any = None,
    **columns: Any,
) -> tuple[Dataset, Dataset]:
    """States come from all rows, so that no test row is strange; bin edges from training rows."""
    declared = read_states(states) if is_path(states) else declared_variables(states or {})
    columns |= {"ignore": [ignore] if isinstance(ignore, str) else ignore, "states": declared}

    def read(table: Table) -> pd.DataFrame:
        shape = layout_of(table, layout)
        return read_table(table, shape, [*declared.values()]) if is_path(table) else table

    frame = read(source)
    if test is None:
        held = held_out_rows(len(frame), seed)
        with naming(source):
            data = encode(frame, fit_rows=np.flatnonzero(~held), **columns)
            parts = split_copies(data, held, seed)
        note(f"held out a random fifth of the rows to test on ({parts[1].total_weight:,.0f})")
        return parts
    test_frame = read(test)
    with naming(test):
        both = _stacked(frame, test_frame, columns["ignore"])
    rows = len(frame)
    name = source if is_path(source) else "the data"
    with located(f"{name}, with the test rows after its {rows:,}"):
        data = encode(both, fit_rows=slice(rows), **columns)
        parts = data.take_rows(slice(rows)), data.take_rows(slice(rows, None))
        if not all(part.total_weight > 0 for part in parts):
            raise InputError("both tables need at least one row, of a weight above 0")
    return parts


def _stacked(train: pd.DataFrame, test: pd.DataFrame, ignore: Sequence[str]) -> pd.DataFrame:
    """One table under the other, with columns matched by name."""
    train, test = (frame.set_axis(names_of(frame), axis=1) for frame in (train, test))
    if absent := [name for name in train if name not in test and name not in ignore]:
        raise InputError(f"the test data lack the columns {listing(absent)}")
    return pd.concat([train, test.filter(train.columns)], ignore_index=True)


def _tabulate(found: "Frontier") -> pd.DataFrame:
    return pd.DataFrame(
        {
            "max_size": point.budget,
            "jt_size": point.size,
            "arcs": len(point.network.arcs),
            "bic": point.network.learned["bic"],
            "test_ll": point.test_ll,
            "us_per_case": found.microseconds[place],
            "knee": place == found.knee,
            "model": point.network,
        }
        for place, point in enumerate(found.points)
    )


def model_file(size: int) -> str:
    return f"model-{size}.json"


def _write(table: pd.DataFrame, folder: Path) -> None:
    from bncli.report.frontier import draw_frontier  # loads matplotlib

    names = table["jt_size"].map(model_file)
    for network, name in zip(table["model"], names, strict=True):
        write_network(network, folder / name)
    write_table(table.assign(model=names), folder / "frontier.csv")
    draw_frontier(table).save(folder / "frontier.png")
