"""The door: labels become integer codes here, and turn back into labels here."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bncli.errors import InputError, TooLarge, listing, suggestion
from bncli.limits import MAX_ROWS, MAX_STATES, MAX_VARIABLES
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.tables.column import Column, columns_of, counts_text, frame_of, names_of
from bncli.tables.labels import label_of, numbers_of, tidy
from bncli.tables.lookup import Lookup
from bncli.tables.states import Unsuitable, choose_states, refusal

_MOST_WEIGHT = 1e15  # of all rows together, so that counts stay exact


def encode(
    frame: pd.DataFrame,
    *,
    ignore: Iterable[str] = (),
    bins: int | None = None,
    weights: str | None = None,
    states: Mapping[str, Sequence[str] | Variable] | None = None,
    fit_rows: np.ndarray | slice | None = None,
) -> Dataset:
    """Make a variable of each column. States come from all rows, bin edges from `fit_rows`.

    `weights` names the column of row weights, and `states` fixes the states of some columns.
    """
    declared = declared_variables(states or {})
    names = _chosen_names(frame, list(map(str, ignore)), weights, declared)
    _check_bins(bins)
    row_weights = None if weights is None else _read_weights(next(columns_of(frame, [weights])))
    edge_weights = _only(fit_rows, row_weights, len(frame))
    codes = np.empty((len(names), len(frame)), CODE)
    variables: list[Variable] = []
    empty, problems = [], []
    for column in columns_of(frame, names):
        try:
            if column.name in declared:
                variable = declared[column.name]
            else:
                column = column.relabel([label or None for label in column.labels()])
                if not column.values:
                    empty.append(column.name)
                    continue
                variable = choose_states(column, bins, edge_weights)
        except Unsuitable as problem:
            problems.append(problem)
            continue
        codes[len(variables)] = Lookup(variable).known_codes(column)
        variables.append(variable)
    if problems:
        raise refusal(problems)
    if not variables:
        raise InputError("there is no column with values to learn from")
    _note_decisions(variables, empty, declared)
    return Dataset(tuple(variables), codes[: len(variables)], row_weights)


def _chosen_names(
    frame: pd.DataFrame, ignore: list[str], weights: str | None, states: Iterable[str]
) -> list[str]:
    names = names_of(frame)
    left_out = {"--ignore": ignore, "--weights": [] if weights is None else [weights]}
    present = set(names)
    for flag, given in (*left_out.items(), ("--states", states)):
        for name in given:
            if name not in present:
                hint = suggestion(str(name), names)
                raise InputError(f"{flag}: there is no column {name!r}; {hint}")
    dropped = {*ignore, weights}
    names = [name for name in names if name not in dropped]
    if len(names) > MAX_VARIABLES:
        raise TooLarge(f"there are {len(names):,} columns; the limit is {MAX_VARIABLES:,}")
    if len(frame) > MAX_ROWS:
        raise TooLarge(f"there are {len(frame):,} rows; the limit is {MAX_ROWS:,}")
    if not len(frame):
        raise InputError("there are no rows to learn from")
    return names


def _check_bins(bins: int | None) -> None:
    if bins is not None and not (isinstance(bins, int | np.integer) and 2 <= bins <= MAX_STATES):
        raise InputError(f"bins must be a whole number from 2 to {MAX_STATES:,}, not {bins!r}")


def _read_weights(column: Column) -> np.ndarray:
    labels = column.labels()
    weights = column.spread(numbers_of(labels), math.nan, float)
    if not (valid := weights >= 0).all():
        row = int(valid.argmin())
        found = "a blank" if column.codes[row] == MISSING else repr(labels[column.codes[row]])
        raise InputError(
            f"row {row + 1}, column {column.name!r}: a weight is a number of 0 or more, not {found}"
        )
    if weights.max() > _MOST_WEIGHT or not 1 <= weights.sum() <= _MOST_WEIGHT:
        raise InputError(
            f"column {column.name!r}: weights count rows, so their sum must be from 1 to "
            f"{_MOST_WEIGHT:g}; scale them to sum to the number of observations"
        )
    return weights


def _only(
    rows: np.ndarray | slice | None, weights: np.ndarray | None, length: int
) -> np.ndarray | None:
    """Row weights that are 0 outside `rows`."""
    if rows is None:
        return weights
    chosen = np.zeros(length)
    chosen[rows] = 1.0 if weights is None else weights[rows]
    return chosen


def declared_variables(states: Mapping[str, Sequence[str] | Variable]) -> dict[str, Variable]:
    return {str(name): _declared(str(name), labels) for name, labels in states.items()}


def _declared(name: str, states: Sequence[str] | Variable) -> Variable:
    if isinstance(states, Variable):
        return states
    if isinstance(states, str):
        raise InputError(f"the states of {name!r} must be a list, not {states!r}")
    return Variable(name, tuple(map(label_of, states)))


def _note_decisions(variables: list[Variable], empty: list[str], declared: Iterable[str]) -> None:
    if empty:
        note(f"left out, having no values: {listing(empty)}")
    binned = [v for v in variables if v.edges is not None and v.name not in declared]
    if binned:
        note(f"cut into bins: {listing(v.name for v in binned)}")
    words = (word for v in binned for word in v.states[len(v.edges or ()) + 1 :])
    if distinct := dict.fromkeys(words):
        note(
            f"words among the numbers became states of their own: {listing(distinct)} "
            "(--na-values would make them missing)"
        )
    if constant := [v.name for v in variables if len(v.states) == 1]:
        note(f"constant, so kept without arcs: {listing(constant)}")


def code_of(variable: Variable, value: Any) -> int:
    """The state that one value means: a label, or a raw number for a binned variable."""
    lookup = Lookup(variable)
    code = lookup.code(value)
    if code < 0:
        raise InputError(lookup.complaint(value))
    return code


class CaseEncoder:
    """Encodes one batch of cases after another for given variables, matching columns by name."""

    def __init__(self, variables: Sequence[Variable], unknown: str = "error") -> None:
        if unknown not in ("error", "missing"):
            raise InputError(f"unknown must be 'error' or 'missing', not {unknown!r}")
        self._variables = tuple(variables)
        self._lookups = {v.name: (i, Lookup(v)) for i, v in enumerate(variables)}
        self._strict = unknown == "error"
        self._rows = 0
        self._unknown: Counter[str] = Counter()

    def encode(self, frame: pd.DataFrame, hidden: Iterable[str] = ()) -> Dataset:
        """Variables that are `hidden`, or have no column, are missing in every row."""
        self._check_spelling(names_of(frame))
        codes = np.full((len(self._variables), len(frame)), MISSING, CODE)
        for column in columns_of(frame, self._lookups.keys() - set(hidden)):
            v, lookup = self._lookups[column.name]
            if self._strict:
                remedy = " (--unknown missing treats such cells as unobserved)"
                codes[v] = lookup.known_codes(column, self._rows, remedy)
            else:
                codes[v], unknown = lookup.codes(column)
                self._unknown[column.name] += len(unknown)
        self._rows += len(frame)
        return Dataset(self._variables, codes)

    def _check_spelling(self, names: list[str]) -> None:
        """A column that only just misses its variable would be lost as evidence."""
        absent = {tidy(name).casefold(): name for name in self._lookups.keys() - set(names)}
        for name in names if absent else ():
            if name not in self._lookups and (meant := absent.get(tidy(name).casefold())):
                raise InputError(f"column {name!r} is spelt {meant!r} in the model; rename it")

    def note_unknown(self) -> None:
        if counts := +self._unknown:
            note(f"values that are no state were taken as unobserved: {counts_text(counts)}")


def encode_cases(
    frame: pd.DataFrame, variables: Sequence[Variable], unknown: str = "error"
) -> Dataset:
    """Cases for a model's variables. With `unknown="missing"`, a strange label is unobserved."""
    encoder = CaseEncoder(variables, unknown)
    cases = encoder.encode(frame)
    encoder.note_unknown()
    return cases


def decode(data: Dataset) -> pd.DataFrame:
    """The cases as a DataFrame of categoricals, in which a missing value is NaN."""
    return frame_of(
        Column(variable.name, list(variable.states), codes)
        for variable, codes in zip(data.variables, data.codes, strict=True)
    )
