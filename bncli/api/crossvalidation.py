"""Learning and scoring over folds."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from bncli.api.learning import checked_options
from bncli.api.tables import Data
from bncli.api.training import Encoding, columns_among
from bncli.errors import InputError, located
from bncli.evaluation.copies import weighted
from bncli.evaluation.evaluator import Evaluator, check_hiding
from bncli.evaluation.splits import Fold, Splits, TooFewRows
from bncli.evaluation.summary import summary
from bncli.learning.options.declarations import OPTIONS, Options
from bncli.learning.options.structure import load_structure
from bncli.learning.pipeline import learn
from bncli.learning.prepare import with_case_weights
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.variable import position_of
from bncli.progress import Progress, muted, note, silent
from bncli.spelling import spelled
from bncli.tables.columns.column import Column
from bncli.tables.columns.readings import Readings
from bncli.tables.encoding.cases import CaseEncoder
from bncli.tables.encoding.measurements import continuous_variable
from bncli.tables.table import Table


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

    With a `target` or a `class_variable`, that column is scored. Copies of a row, the rows of a
    `group` and neighbours that are alike stay in one fold. States and bins are learned inside each
    fold. The result is that of `evaluate`, with each score's mean over the folds, its
    95% interval under `intervals`, and a list of the `folds`.

    >>> import bncli
    >>> data = bncli.sample(bncli.read_network("asia"), 1000, seed=0)
    >>> scores = bncli.crossval(data, folds=3, target="bronc")
    >>> scores["intervals"]["log_loss"][1] < scores["prior"]["log_loss"], len(scores["folds"])
    (True, 3)
    """
    settings = {key: keywords.pop(key) for key in OPTIONS if key in keywords}
    columns = columns_among(keywords)
    layout: Any = {key: value for key, value in keywords.items() if key not in columns}
    options = checked_options(settings, structure is not None)
    check_hiding(hide, options.seed)
    if not (isinstance(folds, Integral) and folds >= 2):
        raise InputError(f"{spelled('folds')} must be a whole number of at least 2, not {folds!r}")
    given = None if structure is None else load_structure(structure)
    graph = given if isinstance(given, Network) else None
    encoding, target = Encoding(columns, options, graph), options.target or options.class_variable
    (table,) = encoding.read([data], layout)
    # All rows are encoded once for the refusals and notes, and for the target's classes.
    (whole,) = encoding.encode([table])
    encoding.keep_to(whole, table)
    divided = (_DividedSeries if options.time else _Divided)(table, whole, target, encoding)
    results, timed_out = [], 0
    for number, fold in enumerate(divided.folds(int(folds), options)):
        text = f"fold {number + 1} of {folds}"

        def advance(*_: Any, number: int = number, text: str = text) -> None:
            progress(number, folds, text)

        with muted(), located(text):
            network = learn(divided.rows(fold.train), options, advance, structure=given)
            if network.learned.get("interrupted"):
                raise KeyboardInterrupt  # a fold that was cut short would bias the mean
            timed_out += network.learned.get("timed_out", False)
            results.append(divided.score(network, fold, hide, options.seed + number))
    result = summary(results, whole.rows)
    if timed_out:
        note(f"{spelled('time_limit')} cut the learning short in {timed_out} of {folds} folds")
    _note_outcome(result, divided.strange)
    return result


def splits_of(data: Dataset, options: Options) -> Splits:
    """Those of a whole table, with notes on what its rows count as and on how they are held out."""
    splits = Splits(with_case_weights(data), options.seed, options.target or options.class_variable)
    if splits.reason:
        note(splits.reason)
    return splits


class _Divided:
    """A table, of which any part can be had as if it were all there is."""

    def __init__(
        self, table: Table, whole: Dataset, target: str | None, encoding: Encoding
    ) -> None:
        self._table, self._whole, self._target, self._encoding = table, whole, target, encoding
        self._scored = np.ones(whole.rows, bool)
        self.strange = 0  # held-out cells whose label the training rows lack
        if target is not None:
            v = position_of(target, {each.name: v for v, each in enumerate(whole.variables)})
            self._scored = whole.codes[v] != MISSING
            if not whole.variables[v].continuous:
                self._table = replace(
                    table, declared={**table.declared, target: whole.variables[v]}
                )

    def folds(self, count: int, options: Options) -> list[Fold]:
        splits = splits_of(self._whole, options)
        if count <= max(self._whole.total_weight, self._whole.rows):
            with suppress(TooFewRows):
                folds = splits.weights(count)
                if all(side[self._scored].any() for fold in folds for side in fold):
                    return folds
                if self._scored.sum() >= 2 * count:
                    raise InputError(
                        f"{self._target!r} is blank throughout the rows that some fold fits or "
                        f"holds out; keep only the part of the table that has it"
                    )
        what = "groups" if options.group else "rows"
        raise InputError(f"there are too few {what} to score for {spelled('folds', count)}")

    def rows(self, weights: np.ndarray) -> Dataset:
        """Under states and bins of their own."""
        part = self._part(weights)
        numbers = {  # among fewer rows, they might be taken for labels
            each.name: continuous_variable(each.name, readings)
            for v, each in enumerate(self._whole.variables)
            if each.continuous and len((readings := Readings(self._whole.numbers[v], weights)).seen)
        }
        part = replace(part, declared={**part.declared, **numbers})
        return self._encoding.encode([part], weights[weights > 0])[0]

    def _part(self, weights: np.ndarray) -> Table:
        rows = np.flatnonzero(weights > 0)
        columns = {name: _taken(column, rows) for name, column in self._table.columns.items()}
        return replace(self._table, columns=columns, rows=len(rows))

    def score(self, network: Network, fold: Fold, hide: float, seed: int) -> dict[str, Any]:
        target = None if self._target is None else network.names.index(self._target)
        evaluator = Evaluator(network, target, hide, seed)
        evaluator.add(self._held_out(network, fold))
        return evaluator.result() | {"rows": int(np.count_nonzero(fold.test))}

    def _held_out(self, network: Network, fold: Fold) -> Dataset:
        part = self._part(fold.test)
        cases = CaseEncoder(network.variables, "missing").encode(part)
        for name, codes in zip(network.names, cases.codes, strict=True):
            if name in part.columns:
                self.strange += int((part.columns[name].filled() & (codes == MISSING)).sum())
        return replace(cases, weights=fold.test[fold.test > 0])


class _DividedSeries(_Divided):
    """Its rows may have been brought to another step than the table's, and share all states."""

    def rows(self, weights: np.ndarray) -> Dataset:
        return weighted(self._whole, weights)

    def _held_out(self, network: Network, fold: Fold) -> Dataset:
        """After the fitted rows, which have no weight but are their past."""
        codes = self._whole.codes.copy()
        codes[(codes[:, fold.train > 0] == MISSING).all(1)] = MISSING  # a sensor that began later
        numbers = {
            v: np.where(codes[v] == MISSING, np.nan, own) for v, own in self._whole.numbers.items()
        }
        rows = replace(self._whole, codes=codes, numbers=numbers, weights=fold.test)
        return rows.take_rows(fold.train + fold.test > 0)


def _taken(column: Column, rows: np.ndarray) -> Column:
    part = column.take(rows)
    if part.numbers is not None and np.isnan(part.numbers).all():
        part = part._replace(numbers=None)
    return part if part.declared else part.without_unused()


def _note_outcome(result: Mapping[str, Any], strange: int) -> None:
    if strange:
        note(f"taken as unobserved: {strange:,} held-out cells with labels new to their fold")
    if impossible := result["impossible"]:
        note(f"{impossible:,} held-out rows have probability zero in their fold's model")
    loss = "rmse" if "rmse" in result else "log_loss"
    if "target" in result and result[loss] >= result["prior"][loss] - 1e-9:
        note(f"{result['target']!r} is predicted no better than by always answering its prior")
