"""How right a target's model is from few findings, on any table whose last column is the target."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import bncli

HIDDEN = 0.0, 0.4, 0.8


def _screening(random, rows):
    items = random.integers(4, size=(rows, 9))
    return items, items.sum(1) >= 21


def _majority(random, rows):
    votes = random.integers(2, size=(rows, 21))
    return votes, votes.sum(1) > 10


def _noisy_or(random, rows):
    causes = 1 * (random.random((rows, 14)) < 0.1)
    return causes, random.random(rows) > 0.98 * (1 - causes * np.linspace(0.5, 0.95, 14)).prod(1)


def _products(random, rows):
    x = random.integers(-1, 3, (rows, 8))
    return x, x[:, :2].prod(1) + x[:, 2:4].prod(1) - x[:, 4:7].prod(1) > random.logistic(size=rows)


def _many_classes(random, rows):
    x, effects = random.integers(4, size=(rows, 6)), random.normal(size=(6, 4, 12))
    return x, (effects[range(6), x].sum(1) + random.gumbel(size=(rows, 12))).argmax(1)


def _rare_class(random, rows):
    """The inputs are noisy copies of one cause, which naive Bayes counts again and again."""
    cause = random.normal(size=rows)
    signs = np.digitize(cause[:, None] + random.normal(size=(rows, 12)), [-1, 0, 1])
    return signs, 2 * cause - 6 > random.logistic(size=rows)


MADE_UP = {
    "screening": _screening,
    "majority": _majority,
    "noisy OR": _noisy_or,
    "products": _products,
    "many classes": _many_classes,
    "rare class": _rare_class,
}


def made_up(name, rows, seed=0):
    x, y = MADE_UP[name](np.random.default_rng(seed), rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=[f"c{int(each)}" for each in y])


class Findings(NamedTuple):
    prior_error: float  # the largest, against the classes' frequencies
    near: float  # the share of states with 100 rows whose answer is within 3 standard errors
    losses: pd.DataFrame  # of new rows: the model, the prior and naive Bayes, by the share hidden
    excess: float  # the most by which the model's loss exceeds a rival's, in standard errors


def findings(model, train, test):
    inputs, y = train.iloc[:, :-1], train.iloc[:, -1].astype(str)
    prior, states = y.value_counts(normalize=True).sort_index(), _states(model, inputs)

    def answers(rows):
        found = bncli.predict(
            model, rows.reindex(columns=inputs.columns), [y.name], unknown="missing"
        )
        return found[[f"P({y.name}={label})" for label in prior.index]].to_numpy()

    near = []
    for name, column in states.items():
        counts = pd.crosstab(column, y).reindex(columns=prior.index, fill_value=0)
        counts = counts[counts.sum(axis=1) >= 100]
        rows, rates = counts.sum(axis=1).to_numpy()[:, None], counts.to_numpy()
        cases = inputs[[name]].groupby(column.to_numpy()).first().loc[list(counts.index)]
        p = (rates + 0.5) / (rows + 1)
        if len(cases):
            near += list((abs(answers(cases) - rates / rows) ** 2 <= 9 * p * (1 - p) / rows).all(1))

    new, true = test.iloc[:, :-1], prior.index.get_indexer(test.iloc[:, -1].astype(str))
    losses, excess = {}, []
    for share in HIDDEN:
        seen = new.mask(np.random.default_rng(0).random(new.shape) < share)
        rivals = np.tile(prior, (len(new), 1)), _naive_bayes(states, y, _states(model, seen))
        ours, *others = (-np.log(p[range(len(new)), true]) for p in (answers(seen), *rivals))
        excess += [(ours - other).mean() / pd.Series(ours - other).sem() for other in others]
        losses[share] = np.mean([ours, *others], 1)
    table = pd.DataFrame(losses, ["model", "prior", "naive Bayes"])
    blank = answers(pd.DataFrame(index=[0]))[0]
    return Findings(abs(blank - prior).max(), np.mean(near), table, max(excess))


def _states(model, inputs):
    """Numbers give way to the model's bins."""
    edges = {v.name: [-np.inf, *v.edges, np.inf] for v in model.variables if v.edges}
    return inputs.assign(**{name: pd.cut(inputs[name], cuts) for name, cuts in edges.items()})


def _naive_bayes(states, y, new):
    logs = np.log(y.value_counts().sort_index())
    total = np.tile(logs, (len(new), 1))
    for name, column in states.items():
        counts = pd.crosstab(column, y).reindex(columns=logs.index, fill_value=0) + 1
        total += np.log(counts / counts.sum()).reindex(new[name]).fillna(0).to_numpy()
    odds = np.exp(total - total.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)
