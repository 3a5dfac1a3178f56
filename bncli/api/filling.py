"""Filling a table's blanks: labels with their likeliest states, and numbers with their means."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bncli.inference.completion import likeliest_completions
from bncli.inference.decisions import likeliest_states
from bncli.inference.propagator import Propagator
from bncli.model.dataset import MISSING, Dataset
from bncli.model.variable import Variable
from bncli.tables.columns.column import Column
from bncli.tables.frames import categorical, column_of, names_of


class Guesses(NamedTuple):
    """For each blank a state or else a number; neither in a row that is impossible."""

    codes: np.ndarray
    numbers: dict[int, np.ndarray]
    possible: np.ndarray


def guesses_for(propagator: Propagator, data: Dataset, columns: list[int]) -> Guesses:
    """`columns` are the variables whose blanks are wanted."""
    codes, possible = np.full_like(data.codes, MISSING), np.ones(data.rows, bool)
    numbers = {v: np.full(data.rows, np.nan) for v in columns if v in data.numbers}
    blank, starts = data.codes == MISSING, np.cumsum([0, *data.cards])
    labels = np.array([v for v in propagator.network.visible if v not in data.numbers], int)
    binned = [v for v in data.numbers if data.variables[v].states]
    for rows in _slices(blank[columns].any(0) | (not numbers), propagator.batch_rows):
        part, known = data.take_rows(rows), None
        if numbers:
            marginals, logs, means = propagator.means(part.codes, part.numbers)
            known = marginals, logs
            for v in numbers:
                own = marginals[:, starts[v] : starts[v + 1]]
                numbers[v][rows], codes[v, rows] = means[v], _likeliest_word(data.variables[v], own)
        filled, logs = likeliest_completions(propagator, part.codes, part.numbers, binned, known)
        codes[labels[:, None], rows], possible[rows] = filled[labels], logs > -np.inf
    return Guesses(np.where(blank & possible, codes, MISSING), numbers, possible)


def _slices(chosen: np.ndarray, step: int) -> list[np.ndarray]:
    rows = np.flatnonzero(chosen)
    return [rows[start : start + step] for start in range(0, len(rows), step)]


def _likeliest_word(variable: Variable, marginals: np.ndarray) -> np.ndarray:
    """The code of a word that is likelier than all numbers together, or else `MISSING`."""
    bins = len(variable.edges or ()) + 1
    choices = np.column_stack([marginals[:, :bins].sum(1), marginals[:, bins:]])
    best = likeliest_states(choices)
    return np.where(best > 0, bins - 1 + best, MISSING)


def filled_frame(
    frame: pd.DataFrame,
    data: Dataset,
    guesses: Guesses,
    keep_text: bool,
    crossed: Mapping[int, np.ndarray],
) -> pd.DataFrame:
    """The frame that `data` were read from, with the guesses in its blanks.

    A measurement comes back as numbers, unless it has words, or its cells `keep_text`.
    """
    positions = {variable.name: v for v, variable in enumerate(data.variables)}
    result: dict[Any, Any] = dict(frame.items())
    for key, name in zip(frame.columns, names_of(frame), strict=True):
        if (v := positions.get(name)) is None:
            continue
        variable, cells = data.variables[v], result[key]
        guessed = Column(name, list(variable.states), guesses.codes[v])
        if variable.measurement:
            wanted = (data.codes[v] == MISSING) & (guesses.codes[v] == MISSING)
            numbers = np.where(
                wanted,
                variable.measurement.rounded(guesses.numbers[v], crossed.get(v, False)),
                np.nan,
            )
            named = (data.codes[v] != MISSING) & np.isnan(data.numbers[v])
            if not (keep_text or variable.words or named.any()):
                result[key] = _with_numbers(
                    cells, np.where(wanted, numbers, data.numbers[v]), wanted
                )
                continue
            guessed = guessed._replace(numbers=numbers).as_labels()
        result[key] = _overlaid(column_of(name, cells.array), guessed)
    return pd.DataFrame(result)


def _with_numbers(cells: pd.Series, numbers: np.ndarray, blank: np.ndarray) -> Any:
    """Cells that were numbers already stay exactly as they were."""
    if cells.dtype.kind not in "iuf":
        return numbers
    if not blank.any():
        return cells
    merged = pd.Series(np.where(blank, numbers, cells.to_numpy(float, na_value=np.nan)))
    return merged.astype(cells.dtype) if cells.dtype.kind == "f" else merged


def _overlaid(column: Column, guessed: Column) -> pd.Categorical:
    """The column's own text, raw numbers included, but the guess wherever there is one."""
    own = column.spread(np.arange(len(column.values)) + len(guessed.values), MISSING, np.int32)
    labels = [*guessed.values, *column.labels()]
    codes = np.where(guessed.codes < 0, own, guessed.codes)
    merged = Column(column.name, list(range(len(labels))), codes).relabel(labels)
    return categorical(merged.values, merged.codes)
