"""The columns that `predict` gives for one target."""

from numbers import Real
from typing import Any

import numpy as np

from bncli.errors import InputError
from bncli.inference.decisions import likeliest_states
from bncli.inference.numbers import NumberPosterior
from bncli.model.variable import Variable
from bncli.spelling import spelled
from bncli.tables.frames import categorical


def check_interval(interval: Any) -> None:
    if not (isinstance(interval, Real) and 0 < float(interval) < 1):
        raise InputError(
            f"{spelled('interval')} must be a share between 0 and 1, such as 0.9, not {interval!r}"
        )


def headings(target: Variable) -> list[str]:
    ends = ["predicted", "low", "high"] if target.measurement else ["predicted"]
    states = target.words if target.measurement else target.states
    return [*(f"{target.name}_{end}" for end in ends), *(f"P({target.name}={s})" for s in states)]


def predicted_columns(
    target: Variable,
    marginals: np.ndarray,
    number: NumberPosterior | None,
    interval: float,
    crossed: np.ndarray | bool,
) -> dict[str, Any]:
    """From the target's `marginals[row, state]`, and its posterior if it is a measurement."""
    if number is None or target.measurement is None:
        columns = [categorical(target.states, likeliest_states(marginals)), *marginals.T]
    else:
        words = marginals.T[target.card - len(target.words) :]
        columns = [*number.prediction(interval, target.measurement, crossed), *words]
    return dict(zip(headings(target), columns, strict=True))
