"""Scoring a model on a table."""

from dataclasses import replace
from typing import Any, Unpack

from bncli.api.columns import check_columns
from bncli.api.logs import Log
from bncli.api.tables import Data, naming
from bncli.errors import InputError, suggestion
from bncli.evaluation.evaluator import Evaluator, check_hiding
from bncli.model.dataset import Dataset
from bncli.model.network import Network, check_network
from bncli.model.variable import position_of
from bncli.progress import Progress, silent
from bncli.spelling import spelled
from bncli.tables.encoding.rows import row_weights_of
from bncli.tables.layout.keywords import Layout
from bncli.tables.table import Table, as_table


def evaluate(
    network: Network,
    data: Data,
    target: str | None = None,
    *,
    hide: float = 0.0,
    seed: int = 0,
    weights: str | None = None,
    unknown: str = "error",
    progress: Progress = silent,
    **layout: Unpack[Layout],
) -> dict[str, Any]:
    """How well a model predicts the rows of a DataFrame, or of a file, which is streamed.

    The result has `rows`; `ll`, the mean log-probability of a row's observed cells, in nats, which
    for numbers is a density in the data's units; and the number of `impossible` rows.

    With a `target`, by default the one that the model was learned for, it also has its `states`,
    `accuracy`, `log_loss`, `auc`, `brier` and the `confusion` matrix as [true][predicted]; or for
    a number `rmse`, `mae`, `crps` and the `coverage` of its 90% interval. Under `prior` are the
    scores of ignoring the inputs. `hide` withholds that share of the other cells at random.
    `unknown` and the layout are as in `predict`. A model with time scores each row given those
    before it.

    >>> import bncli
    >>> asia = bncli.read_network("asia")
    >>> scores = bncli.evaluate(asia, bncli.sample(asia, 10_000, seed=0), "bronc")
    >>> round(scores["ll"], 1), round(scores["accuracy"], 1), round(scores["prior"]["auc"], 1)
    (-2.3, 0.8, 0.5)
    """
    check_network(network)
    check_hiding(hide, seed)
    positions = {name: v for v, name in enumerate(network.names)}
    if target is not None:
        position_of(target, positions)
    evaluator = Evaluator(network)

    def begin(columns: list[str]) -> None:
        nonlocal evaluator
        scored = _scored(network, columns, target)
        evaluator = Evaluator(network, positions.get(scored), hide, seed)  # type: ignore[arg-type]

    log = Log(network, data, layout, unknown, begin)
    for batch, cases in log:
        with naming(data):
            table = as_table(batch, {weights}.__contains__, lambda name: False)
            evaluator.add(_weighted(cases, table, weights, evaluator.rows), log.sort)
        progress(evaluator.rows, None, "")
    with naming(data):
        return evaluator.result(target_needed=target is not None)


def _scored(network: Network, columns: list[str], target: str | None) -> str | None:
    """The target to score, if any, once the columns are found fit."""
    if target is not None and target not in columns:
        hint = suggestion(target, columns)
        raise InputError(f"there is no column {target!r} to score the target against; {hint}")
    check_columns(network, columns)
    return target if target is not None else network.target if network.target in columns else None


def _weighted(cases: Dataset, batch: Table, weights: str | None, rows_before: int) -> Dataset:
    if weights is None:
        return cases
    if weights not in batch.columns:
        hint = suggestion(str(weights), batch.names)
        raise InputError(f"{spelled('weights')}: there is no column {weights!r}; {hint}")
    return replace(cases, weights=row_weights_of(batch.columns[weights], rows_before))
