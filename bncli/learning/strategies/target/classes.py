"""From data and a discrete target to a fitted network."""

from dataclasses import replace
from typing import Any

import numpy as np

from bncli.learning.deadline import Deadline
from bncli.learning.problem import Problem
from bncli.learning.strategies.target.choice import Trial, together
from bncli.learning.strategies.target.joints import CAUTIOUS, LOOSE, Joints, Recipe
from bncli.learning.strategies.target.predictor import COMPONENTS
from bncli.learning.strategies.target.validation import Validated, validated
from bncli.model.network import Network
from bncli.progress import note

# Nats over the prior, on all held-out rows together. Pure noise gains 5 about one time in fifteen.
# A handful of rows cannot gain that much, so for them half the prior's loss will do, down to 2.
_LEAST_GAINS = 2.0, 5.0
_HANDFUL = 20  # rows
_AFTER_CTRL_C = 1.0  # seconds, in which to make the chosen joint


def learn_classes(problem: Problem, target: int) -> Network:
    """The network within the budget that predicts a discrete target best."""
    name = problem.options.target
    run = validated(problem, target)
    recipe, trial = CAUTIOUS, None
    if predicts := _blend_predicts(run):
        run.try_joints()
    if run.trials:
        trial = together(run.trials)
        recipe = trial.best()
        predicts = trial.mean(trial.prior - trial.recipes[recipe]).sum() > 0
    if not predicts:
        hint = "" if run.predictor.has_all_inputs else "; a larger budget may help"
        note(f"nothing predicted {name!r}, so the model answers its prior{hint}")
        run.predictor.forget_target(problem.deadline)
        run.shares, recipe = 0 * run.shares, Recipe(held=False)
    last = Deadline(_AFTER_CTRL_C) if problem.deadline.interrupted else problem.deadline.share(1)
    network = Joints(run.predictor, run.shares, last).network(recipe)
    if last.timed_out or not (predicts and run.folds):
        trial = None  # it does not speak for this network
    if predicts and not trial:
        note(f"the probabilities of {name!r} were not checked on held-out rows")
    elif recipe == LOOSE:
        note(
            f"given one finding, {name!r} may stray from its rates in the data: holding it to "
            "them predicted much worse"
        )
    chosen = _choices(run, recipe) | _losses(run, recipe, trial)
    return replace(network, learned={"target": chosen})


def _blend_predicts(run: Validated) -> bool:
    if not run.folds:
        return not run.finished or (
            bool(run.predictor.graph.inputs()) and run.predictor.labelled.rows > _HANDFUL
        )
    prior = run.loss(0 * run.shares)
    return prior - run.loss(run.shares) >= np.clip(prior / 2, *_LEAST_GAINS)


def _choices(run: Validated, recipe: Recipe) -> dict[str, Any]:
    names = [variable.name for variable in run.predictor.data.variables]
    effects = run.predictor.logistic.effects
    kept = np.where(list(map(bool, run.predictor.components())), run.shares, 0.0)
    return {
        "inputs": len(run.predictor.graph.inputs()),
        "interactions": [[names[v] for v in term] for term in effects if len(term) == 2],
        "shares": dict(zip(COMPONENTS, kept.round(4).tolist(), strict=True)),
        "joint": recipe._asdict(),
    }


def _losses(run: Validated, recipe: Recipe, trial: Trial | None) -> dict[str, float | None]:
    """For each held-out row, of networks that were made as the saved one was."""
    loss = prior = None
    if trial:
        loss, prior = float(trial.mean(trial.recipes[recipe])[0]), float(trial.mean(trial.prior))
    elif run.folds and not run.shares.any():
        rows = sum(float(fold.weights.sum()) for fold in run.folds)
        loss = prior = run.loss(run.shares) / rows
    return {"log_loss": loss, "prior_log_loss": prior}
