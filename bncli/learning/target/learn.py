"""From data and a target to a fitted network."""

import math
import time
from typing import Any

import numpy as np

from bncli.errors import InputError
from bncli.graph.atoms import search_size
from bncli.inference.propagator import log_probabilities
from bncli.learning.constraints import searched_variables
from bncli.learning.folds import weighted
from bncli.learning.learn import Learned
from bncli.learning.options import Options
from bncli.learning.problem import Structure, build_problem, with_constants
from bncli.learning.target.blend import USUAL_SHARES, best_shares, blended, total_loss
from bncli.learning.target.joint import joint_marginals, tables_for
from bncli.learning.target.predictor import COMPONENTS
from bncli.learning.target.validation import Validated
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.variable import position_of
from bncli.progress import Progress, note, silent
from bncli.spelling import spelled

# Nats over the prior, on all held-out rows together. Pure noise gains 5 about one time in fifteen.
# A handful of rows cannot gain that much, so for them half the prior's loss will do, down to 2.
_LEAST_GAINS = 2.0, 5.0


def learn_target(
    data: Dataset, options: Options, progress: Progress = silent, valid: Dataset | None = None
) -> Learned:
    """The network within the budget that predicts `options.target` best."""
    started, rows = time.perf_counter(), data.rows
    data = weighted(data, data.row_weights())
    name = str(options.target)
    check_target(data, name, valid)
    problem = build_problem(data, options, progress)
    searched = searched_variables(data.variables)
    target = [variable.name for variable in problem.data.variables].index(name)
    run = Validated(problem, target, valid and valid.take_variables(searched))
    shares = _shares(run, name)
    graph, generative = run.predictor.graph, run.predictor.generative()
    logits, frequencies = (
        blended(run.predictor, shares, target),
        np.exp(run.predictor.logistic.log_prior),
    )
    marginals = joint_marginals(graph, logits, generative, frequencies)
    arcs = graph.arcs()
    fitted = dict(zip(searched, tables_for(graph, marginals, arcs), strict=True))
    tables = tuple(fitted.get(v, np.ones(1)) for v in range(len(data.cards)))
    parents, _, order, *_ = with_constants(Structure(arcs, 0, tuple(graph.order[::-1])), data)

    record: dict[str, Any] = {"options": options.record(), "rows": rows, "steps": 0}
    network = Network(data.variables, parents, tables, "learned", order, record)
    ll = float(data.row_weights() @ log_probabilities(network, data.codes))
    bic = ll - math.log(data.total_weight) / 2 * network.parameters
    size = search_size(parents, data.cards)
    record |= {"ll": ll, "bic": bic, "jt_size_search": size}
    record["target"] = _choices(run, shares, [data.variables[v].name for v in searched], target)
    record |= {"timed_out": True} if run.timed_out else {}
    seconds = time.perf_counter() - started
    return Learned(network, 0, seconds, ll, bic, size, run.interrupted, run.timed_out)


def check_target(data: Dataset, name: str, valid: Dataset | None = None) -> None:
    target = position_of(name, {variable.name: v for v, variable in enumerate(data.variables)})
    if data.cards[target] == 1:
        raise InputError(f"the target {name!r} has one class only, so there is nothing to predict")
    for rows, kind in ((data, "training"), (valid, "validation")):
        if rows and (rows.codes[target] == MISSING).all():
            raise InputError(f"no {kind} row has a value of the target {name!r}")
    if blank := int((data.codes[target] == MISSING).sum()):
        note(f"{blank:,} rows lack {name!r}, and serve only to model the inputs")


def _shares(run: Validated, name: str) -> np.ndarray:
    """The blend that the held-out rows support, which may be the prior alone."""
    if run.timed_out:
        note(f"{spelled('time_limit')} cut the learning short; more time may predict better")
    if not run.folds:
        note(f"the probabilities of {name!r} were not checked on held-out rows")
        return USUAL_SHARES
    shares, nothing = best_shares(run.folds), np.zeros_like(USUAL_SHARES)
    prior_loss = total_loss(run.folds, nothing)
    if prior_loss - total_loss(run.folds, shares) >= np.clip(prior_loss / 2, *_LEAST_GAINS):
        return shares
    hint = "" if run.predictor.has_all_inputs else "; a larger budget may help"
    note(f"nothing predicted {name!r} on held-out rows, so the model answers its prior{hint}")
    run.predictor.forget_target()
    return nothing


def _choices(run: Validated, shares: np.ndarray, names: list[str], target: int) -> dict[str, Any]:
    """What a model keeps of how its target was fitted. The losses are per held-out row."""
    rows = sum(float(fold.weights.sum()) for fold in run.folds)
    graph, effects = run.predictor.graph, run.predictor.logistic.effects
    kept = np.where(list(map(bool, run.predictor.components())), shares, 0.0)
    return {
        "inputs": sum(graph.joined(target, v) for v in range(len(names))),
        "interactions": [[names[v] for v in term] for term in effects if len(term) == 2],
        "shares": dict(zip(COMPONENTS, kept.round(4).tolist(), strict=True)),
        "log_loss": total_loss(run.folds, shares) / rows if rows else None,
        "prior_log_loss": total_loss(run.folds, 0 * shares) / rows if rows else None,
    }
