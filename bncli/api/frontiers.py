"""The trade-off between fit and junction tree size, for a table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from bncli.api.crossvalidation import splits_of
from bncli.api.learning import checked_options
from bncli.api.tables import Data
from bncli.api.training import Columns, Edges, Encoding, States, columns_among
from bncli.errors import InputError, located
from bncli.evaluation.copies import weighted
from bncli.evaluation.splits import TooFewRows, together
from bncli.files import PathLike, check_writable
from bncli.formats.networks import write_network
from bncli.learning.options.declarations import DEFAULT_LARGEST_BUDGET, Options
from bncli.learning.options.settings import settings_among
from bncli.model.dataset import Dataset
from bncli.progress import Progress, muted, note, silent
from bncli.spelling import spelled
from bncli.tables.layout.keywords import Layout
from bncli.tables.writer import write_table

if TYPE_CHECKING:
    from bncli.learning.budgets.frontier import Frontier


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
    group: str | None = None,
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
    `test`, a fifth of the rows is held out. `output` is a folder for the models, the table
    and a plot. `max_size` is the largest budget, `time_limit` is for the whole sweep and
    `iterations` for each budget; the other keywords are those of `learn`. With a `target`, networks
    are kept, and the knee is found, by a further column: its `log_loss`, or for a number its
    `rmse`, on the test rows.

    >>> import bncli
    >>> data = bncli.sample(bncli.read_network("asia"), 2000, seed=0)
    >>> table = bncli.frontier(data, iterations=5000)
    >>> int(table["jt_size"][0]), table["test_ll"].is_monotonic_increasing
    (16, True)
    >>> model = table["model"][table["knee"]].item()
    >>> 16 < model.jt_size <= 40
    True
    """
    settings, columns = settings_among(locals()), columns_among(locals())
    return sweep_table(data, test, output, layout, columns, settings, progress)[0]


def sweep_table(
    source: Data,
    test: "Data | None",
    output: PathLike | None,
    layout: Layout,
    columns: Columns,
    settings: Mapping[str, Any],
    progress: Progress = silent,
) -> tuple[pd.DataFrame, bool]:
    """The work of `frontier`, and whether Ctrl-C cut it short. Cheap checks come first."""
    options = checked_options(_with_defaults(settings))
    if options.pseudo_count == 0:
        raise InputError(
            f"{spelled('pseudo_count')} must be above 0 here, or a test row could be impossible"
        )
    train, held_out = _train_and_test(source, test, layout, columns, options)

    from bncli.learning.budgets.frontier import find_frontier  # loads the kernels
    from bncli.learning.pipeline import learn
    from bncli.learning.prepare import prepare

    prepare(train, options)  # gives its notes once; and a refusal must leave no folder behind
    if output is not None:
        Path(output).mkdir(parents=True, exist_ok=True)
        check_writable(Path(output) / "frontier.csv")
    found = find_frontier(learn, train, held_out, options, progress)
    if found.interrupted:
        note("interrupted: this is the frontier so far")
    table = _tabulate(found)
    if output is not None:
        _write(table, Path(output))
    return table, found.interrupted


def _train_and_test(
    source: Data, test: "Data | None", layout: Layout, columns: Columns, options: Options
) -> tuple[Dataset, Dataset]:
    """States come from all rows, and bins from the training rows."""
    encoding = Encoding(columns, options)
    tables = encoding.read([source] if test is None else [source, test], layout)
    whole, *held_out = encoding.encode(tables)
    if held_out:
        return whole, held_out[0]
    encoding.keep_to(whole, tables[0])
    splits = splits_of(whole, options)
    try:
        fold = together(splits.holdout())
    except TooFewRows:
        with located(tables[0].place):
            raise InputError(
                f"there are too few rows to hold a fifth of them out; give {spelled('test')}"
            ) from None
    with muted():
        (data,) = encoding.encode(tables, fold.train)
    note(f"held out a fifth of the rows to test on ({fold.test.sum():,.0f})")
    return weighted(data, fold.train), weighted(data, fold.test)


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
            **dict([point.loss] if point.loss else []),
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
