"""Learning and scoring over folds."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from bncli.api.learning import checked_options, learn_table
from bncli.api.tables import Data
from bncli.api.training import table_to_divide, training_data
from bncli.errors import InputError, located
from bncli.evaluation.evaluator import Evaluator, check_hiding
from bncli.evaluation.summary import summary
from bncli.learning.folds import fold_weights
from bncli.learning.given import load_structure
from bncli.learning.options import OPTIONS
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.variable import position_of
from bncli.progress import Progress, muted, note, silent
from bncli.spelling import spelled
from bncli.tables.cases import CaseEncoder
from bncli.tables.column import Column
from bncli.tables.table import Table

_COLUMN_KEYWORDS = ("ignore", "bins", "edges", "weights", "states")


def crossval(
    data: Data,
    *,
    folds: int = 5,
    hide: float = 0.0,
    structure: Any = None,
    progress: Progress = silent,
    **keywords: Any,
) -> dict[str, Any]:
    """Learn without each fold in turn, and `evaluate` on it. The `keywords` are those of `learn`.

    With a `target` or a `class_variable`, that column is scored, and the folds are stratified by
    it. States and bins are learned inside each fold. The result is that of `evaluate`, with each
    score's mean over the folds, its 95% interval under `intervals`, and a list of the `folds`.

    >>> import bncli
    >>> data = bncli.sample(bncli.read_network("asia"), 1000, seed=0)
    >>> scores = bncli.crossval(data, folds=3, target="bronc")
    >>> scores["intervals"]["log_loss"][1] < scores["prior"]["log_loss"], len(scores["folds"])
    (True, 3)
    """
    settings = {key: keywords.pop(key) for key in OPTIONS if key in keywords}
    columns = {key: keywords.pop(key) for key in _COLUMN_KEYWORDS if key in keywords}
    options = checked_options(settings, structure is not None)
    check_hiding(hide, options.seed)
    if not (isinstance(folds, Integral) and folds >= 2):
        raise InputError(f"{spelled('folds')} must be a whole number of at least 2, not {folds!r}")
    given = None if structure is None else load_structure(structure)
    graph = given if isinstance(given, Network) else None
    table = table_to_divide(data, keywords, graph=graph, **columns)[0]
    # All rows are encoded once for the refusals and notes, and for the target's classes.
    whole = training_data(table, {}, graph=graph, options=options, **columns)
    target = options.target or options.class_variable
    divided = _Divided(table, whole, target, columns.get("weights"))
    results, timed_out = [], 0
    for fold, held in enumerate(divided.folds(int(folds), options.seed)):
        text = f"fold {fold + 1} of {folds}"

        def advance(*_: Any, fold: int = fold, text: str = text) -> None:
            progress(fold, folds, text)

        with muted(), located(text):
            train = divided.part(whole.row_weights() - held)
            learned = learn_table(train, {}, columns, settings, structure, advance)
            if learned.interrupted:
                raise KeyboardInterrupt  # a fold that was cut short would bias the mean
            timed_out += learned.timed_out
            results.append(divided.score(learned.network, held, hide, options.seed + fold))
    result = summary(results, table.rows)
    if timed_out:
        note(f"{spelled('time_limit')} cut the learning short in {timed_out} of {folds} folds")
    _note_outcome(result, divided.strange)
    return result


class _Divided:
    """A table, of which any part can be had as if it were all there is."""

    def __init__(
        self, table: Table, whole: Dataset, target: str | None, weights: str | None
    ) -> None:
        self._table, self._whole, self._target, self._weights = table, whole, target, weights
        self._classes = np.zeros(table.rows, int)
        self.strange = 0  # held-out cells whose label the training rows lack
        if target is not None:
            v = position_of(target, {each.name: v for v, each in enumerate(whole.variables)})
            self._classes = whole.codes[v]
            self._table = replace(table, declared={**table.declared, target: whole.variables[v]})

    def folds(self, count: int, seed: int) -> list[np.ndarray]:
        """How much of each row each fold holds."""
        scored = self._classes != MISSING
        if count <= self._whole.row_weights()[scored].sum():
            held = list(fold_weights(self._classes, self._whole.weights, count, seed))
            if all(weights[scored].any() for weights in held):
                return held
        raise InputError(f"there are too few rows to score for {spelled('folds', count)}")

    def part(self, weights: np.ndarray) -> Table:
        rows = np.flatnonzero(weights > 0)
        columns = {name: _taken(column, rows) for name, column in self._table.columns.items()}
        if self._weights is not None:
            blank = np.full(len(rows), MISSING)
            columns[self._weights] = Column(self._weights, [], blank, weights[rows])
        return replace(self._table, columns=columns, rows=len(rows))

    def score(self, network: Network, held: np.ndarray, hide: float, seed: int) -> dict[str, Any]:
        part = self.part(held)
        cases = CaseEncoder(network.variables, "missing").encode(part)
        for name, codes in zip(network.names, cases.codes, strict=True):
            if name in part.columns:
                self.strange += int((part.columns[name].filled() & (codes == MISSING)).sum())
        target = None if self._target is None else network.names.index(self._target)
        evaluator = Evaluator(network, target, hide, seed)
        evaluator.add(replace(cases, weights=held[held > 0]))
        return evaluator.result()


def _taken(column: Column, rows: np.ndarray) -> Column:
    part = column.take(rows)
    return part if part.declared else part.without_unused()


def _note_outcome(result: Mapping[str, Any], strange: int) -> None:
    if strange:
        note(f"taken as unobserved: {strange:,} held-out cells with labels new to their fold")
    if impossible := result["impossible"]:
        note(f"{impossible:,} held-out rows have probability zero in their fold's model")
    if "target" in result and result["log_loss"] >= result["prior"]["log_loss"] - 1e-9:
        note(f"{result['target']!r} is predicted no better than by always answering its prior")
