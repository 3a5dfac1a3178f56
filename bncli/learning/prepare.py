"""The first step of learning: from a user's rows and options to a `Problem`."""

from dataclasses import replace

import numpy as np

from bncli.errors import InputError, listing, located
from bncli.evaluation.copies import case_weights, weighted
from bncli.graph.dag import Dag
from bncli.learning.constraints import build_constraints
from bncli.learning.deadline import Deadline
from bncli.learning.options.declarations import CONTINUOUS_LAMBDA, Options
from bncli.learning.problem import Problem, Structure
from bncli.model.arcs import Arcs, dag_over
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.network import Network
from bncli.model.variable import position_of
from bncli.progress import Progress, note, silent
from bncli.spelling import spelled


def prepare(
    data: Dataset,
    options: Options,
    progress: Progress = silent,
    *,
    structure: Network | Arcs | None = None,
    valid: Dataset | None = None,
    deadline: Deadline | None = None,
) -> Problem:
    """Check the options against the data, settle what rows count as, and set constants aside."""
    deadline = deadline or Deadline(options.time_limit)
    if not data.total_weight > 0:
        raise InputError("there are no rows to learn from")
    _check_predicted(data, options, valid)
    prior, given = structure if isinstance(structure, Network) else None, None
    if structure is not None:
        data = _with_absent(data, prior)
        with located("the structure does not suit the data"):
            names = [variable.name for variable in data.variables]
            given = _parents_over(names, structure)
        if options.ess is not None:
            from bncli.learning.prior import prior_and_rows  # loads inference

            prior, data = prior_and_rows(prior, data)
    kept = [v for v, each in enumerate(data.variables) if given or len(each.states) != 1]
    if options.time and not kept:
        raise InputError("every column is constant, so there is no series to learn")
    data = as_cases(data)
    if not (options.target or options.time) and any(v.continuous for v in data.variables):
        from bncli.learning.continuous.kinds import like, with_kinds_chosen

        data = with_kinds_chosen(data, options, given, settled=prior is not None)
        valid = valid and like(valid, data)
        options = replace(options, lam=CONTINUOUS_LAMBDA) if options.lam_is_default else options
    constraints = build_constraints(data.variables, options, kept)
    if valid is not None:
        valid = weighted(valid, valid.row_weights()).take_variables(kept)
        if not (valid.codes != MISSING).any():
            raise InputError(f"{spelled('valid')} has no values to choose on")
    if len(kept) < len(data.variables):
        data = data.take_variables(kept)
    start = Structure(constraints.required)
    return Problem(data, options, constraints, start, progress, deadline, given, prior, valid)


def _with_absent(data: Dataset, model: Network | None) -> Dataset:
    """The data with a blank column for each variable of the model that it lacks."""
    present = {variable.name for variable in data.variables}
    if not (absent := [v for v in (model.variables if model else ()) if v.name not in present]):
        return data
    note(f"taken as hidden, having no column: {listing(variable.name for variable in absent)}")
    codes = np.vstack([data.codes, np.full((len(absent), data.rows), MISSING, CODE)])
    blank = np.full(data.rows, np.nan)
    numbers = {v: blank for v, each in enumerate(absent, len(present)) if each.measurement}
    variables = (*data.variables, *absent)
    return replace(data, variables=variables, codes=codes, numbers={**data.numbers, **numbers})


def _parents_over(names: list[str], structure: Network | Arcs) -> Dag:
    """In the order of the columns. A model's parents keep their order, which its tables have."""
    if not isinstance(structure, Network):
        return dag_over(names, structure)
    position = {name: v for v, name in enumerate(names)}
    parents = dict(zip(structure.names, structure.parents, strict=True))
    return tuple(
        tuple(position[structure.names[u]] for u in parents.get(name, ())) for name in names
    )


def as_cases(data: Dataset) -> Dataset:
    """The rows that count, with weights that add up to the number of cases."""
    if (settled := with_case_weights(data)).weights is None:
        return settled
    return weighted(settled, settled.row_weights())


def with_case_weights(data: Dataset) -> Dataset:
    """All the rows, under `case_weights`, with a note if those are not the given ones."""
    # Equal rows of a series are no copies.
    if data.clock is not None or (weights := case_weights(data)) is None:
        return data
    if abs(weights.sum() - data.total_weight) >= 0.5:
        cause = (
            "rows repeat far more than chance explains, as in a doubled export"
            if data.weights is None
            else "the weights are no counts of separate cases"
        )
        note(f"{cause}: the rows keep their proportions, but count as {weights.sum():,.0f} cases")
    return replace(data, weights=weights)


def _check_predicted(data: Dataset, options: Options, valid: Dataset | None) -> None:
    if (name := options.target or options.class_variable) is None:
        return
    v = position_of(name, {variable.name: v for v, variable in enumerate(data.variables)})
    constant = len(data.variables[v].states) == 1
    if options.target is None:
        if constant:
            raise InputError(f"the class {name!r} is constant")
        return
    if constant:
        raise InputError(f"the target {name!r} has one class only, so there is nothing to predict")
    for rows, kind in ((data, "training"), (valid, "validation")):
        if rows and (rows.codes[v, rows.row_weights() > 0] == MISSING).all():
            raise InputError(f"no {kind} row has a value of the target {name!r}")
    if blank := int((data.codes[v] == MISSING).sum()):
        note(f"{blank:,} rows lack {name!r}, and serve only to model the inputs")
