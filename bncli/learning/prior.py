"""Checking a model that is to be a prior against the rows that are to update it."""

from dataclasses import replace

import numpy as np

from bncli.errors import InputError, listing
from bncli.inference.propagator import log_probabilities
from bncli.model.alignment import aligned, alike
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.progress import note
from bncli.spelling import spelled

_MOST_LISTED = 5


def prior_and_rows(model: Network | None, data: Dataset) -> tuple[Network, Dataset]:
    """The model over the data's variables, and the rows with weight 0 for those it rules out."""
    ess = spelled("ess")
    if model is None:
        raise InputError(f"{ess} makes a model's tables a prior, and a list of arcs has no tables")
    if model.continuous or model.series:
        kind = "a time" if model.series else "continuous variables"
        raise InputError(
            f"{ess} cannot update a model with {kind}; leave it out, and give all the rows"
        )
    own = dict(zip(model.names, model.variables, strict=True))
    for variable in data.variables:
        if not alike(variable, own[variable.name]):
            raise InputError(
                f"{ess} needs the model's own states, which for {variable.name!r} are "
                f"{listing(own[variable.name].states)}, not {listing(variable.states)}"
            )
    model = aligned(model, data.variables)
    weights = data.row_weights()
    ruled_out = (log_probabilities(model, data.codes) == -np.inf) & (weights > 0)
    if not ruled_out.any():
        return model, data
    rows = np.flatnonzero(ruled_out)
    why = f"in row {rows[0] + 1:,}, {_contradiction(model, data.codes[:, rows[0]])}"
    if not weights[~ruled_out].any():
        raise InputError(f"every row contradicts a zero of the model: {why}")
    numbers = ", ".join(str(row + 1) for row in rows[:_MOST_LISTED])
    rest = f" and {len(rows) - _MOST_LISTED:,} more" if len(rows) > _MOST_LISTED else ""
    which = f"rows {numbers}{rest}, which contradict" if len(rows) > 1 else "a row that contradicts"
    note(f"left out {which} a zero of the model: {why}")
    return model, replace(data, weights=np.where(ruled_out, 0.0, weights))


def _contradiction(model: Network, case: np.ndarray) -> str:
    """Of a case that is impossible: cells that are so together, none of them in vain."""
    case = case.copy()
    for v, table in enumerate(model.tables):
        family = [*model.parents[v], v]
        if case[family].min() != MISSING and table[tuple(case[family])] == 0:
            case[np.setdiff1d(range(len(case)), family)] = MISSING
            break
    else:
        for v in np.flatnonzero(case != MISSING).tolist():
            code, case[v] = case[v], MISSING
            if log_probabilities(model, case[:, None])[0] > -np.inf:
                case[v] = code
    cells = [(model.variables[v], case[v]) for v in np.flatnonzero(case != MISSING)]
    return f"it rules out {listing(f'{each.name}={each.states[code]}' for each, code in cells)}"
