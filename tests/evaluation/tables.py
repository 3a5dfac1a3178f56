"""Made-up tables whose rows tell about each other, and fresh rows of the same kinds."""

import numpy as np
import pandas as pd

from bncli.api.training import training_data
from bncli.learning.options.settings import parse_options


def noise(rows, seed=0):
    """Nothing predicts y."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.choice(list("abcde"), (rows, 12))).add_prefix("x")
    return table.assign(y=rng.choice(["no", "yes"], rows, p=[0.8, 0.2]))


def loans(rows, seed=0):
    """Three of twelve columns predict y."""
    rng = np.random.default_rng(seed)
    items = rng.integers(0, 4, (rows, 12))
    odds = np.exp(0.7 * (items[:, :3].sum(1) - 5.5))
    return pd.DataFrame(items).add_prefix("x").assign(y=rng.random(rows) < odds / (1 + odds))


def visits(people, each, seed=0):
    """A person's visits are nearly the same, and adjacent."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(people, 8))
    ill = rng.random(people) < 1 / (1 + np.exp(-1.5 * traits[:, 0]))
    seen = traits.repeat(each, 0) + 0.05 * rng.normal(size=(people * each, 8))
    return pd.DataFrame(seen).add_prefix("x").round(3).assign(y=ill.repeat(each))


def walk(rows, seed=0):
    """Six sensors that wander, and a label that follows the first."""
    levels = np.random.default_rng(seed).normal(size=(rows, 6)).cumsum(0)
    return (
        pd.DataFrame(levels).add_prefix("x").round(2).assign(y=np.diff(levels[:, 0], prepend=0) > 0)
    )


def encoded(table, group=None, **columns):
    return training_data(table, {}, parse_options({"group": group}), **columns)
