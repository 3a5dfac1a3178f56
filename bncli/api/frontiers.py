"""The trade-off between fit and junction tree size, for a table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from bncli.api.learning import Edges, States, checked_options
from bncli.api.tables import Data
from bncli.api.training import train_and_test
from bncli.errors import InputError
from bncli.files import PathLike, check_writable
from bncli.formats.networks import write_network
from bncli.learning.constraints import build_constraints
from bncli.learning.options import DEFAULT_LARGEST_BUDGET
from bncli.learning.settings import settings_among
from bncli.progress import Progress, note, silent
from bncli.spelling import spelled
from bncli.tables.layout import Layout
from bncli.tables.writer import write_table

if TYPE_CHECKING:
    from bncli.learning.frontier import Frontier


def frontier(
    data: Data,
    test: "Data | None" = None,
    *,
    output: PathLike | None = None,
    max_size: int | None = None,
    time_limit: float | None = None,
    iterations: int | None = None,
    max_parents: int | None = None,
    max_family_size: int | None = None,
    pseudo_count: float | None = None,
    seed: int | None = None,
    target: str | None = None,
    best_fit: bool = False,
    tables: str | None = None,
    hidden: int | None = None,
    require: Sequence[tuple[str, str]] = (),
    forbid: Sequence[tuple[str, str]] = (),
    tiers: Sequence[Sequence[str]] | PathLike = (),
    ignore: Sequence[str] = (),
    bins: int | str | None = None,
    edges: Edges | None = None,
    weights: str | None = None,
    states: States | None = None,
    progress: Progress = silent,
    **layout: Unpack[Layout],
) -> pd.DataFrame:
    """Learn the best network at each junction tree size, until more size buys nothing.

    Returns a row for each network that fits `test` better than every smaller one: `max_size`,
    `jt_size`, `arcs`, `bic`, `test_ll`, `us_per_case`, `knee`, and the Network as `model`. Without
    `test`, a random fifth of the rows is held out. `output` is a folder for the models, the table
    and a plot. `max_size` is the largest budget, `time_limit` is for the whole sweep and
    `iterations` for each budget; the other keywords are those of `learn`. With a `target`, networks
    are kept, and the knee is found, by a further column: its `log_loss` on the test rows.

    >>> import bncli
    >>> data = bncli.sample(bncli.read_network("asia"), 2000, seed=0)
    >>> table = bncli.frontier(data, iterations=5000)
    >>> int(table["jt_size"][0]), table["test_ll"].is_monotonic_increasing
    (16, True)
    >>> model = table["model"][table["knee"]].item()
    >>> 16 < model.jt_size <= 40
    True
    """
    settings = settings_among(locals())
    columns = {"ignore": ignore, "bins": bins, "edges": edges, "weights": weights, "states": states}
    return sweep_table(data, test, output, layout, columns, settings, progress)[0]


def sweep_table(
    source: Data,
    test: "Data | None",
    output: PathLike | None,
    layout: Layout,
    columns: Mapping[str, Any],
    settings: Mapping[str, Any],
    progress: Progress = silent,
) -> tuple[pd.DataFrame, bool]:
    """The work of `frontier`, and whether Ctrl-C cut it short. Cheap checks come first."""
    options = checked_options(_with_defaults(settings))
    if options.pseudo_count == 0:
        raise InputError(
            f"{spelled('pseudo_count')} must be above 0 here, or a test row could be impossible"
        )
    train, held_out = train_and_test(source, test, layout, options.seed, options=options, **columns)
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


def _with_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    if settings.get("target") is None and not settings.get("best_fit"):
        return {**settings, "search": "anneal"}
    largest = settings.get("max_size")
    return {**settings, "max_size": DEFAULT_LARGEST_BUDGET if largest is None else largest}


def _tabulate(found: "Frontier") -> pd.DataFrame:
    return pd.DataFrame(
        {
            "max_size": point.budget,
            "jt_size": point.size,
            "arcs": len(point.network.arcs),
            "bic": point.network.learned["bic"],
            "test_ll": point.test_ll,
            **({} if point.log_loss is None else {"log_loss": point.log_loss}),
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
