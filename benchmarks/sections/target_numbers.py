import time
from itertools import islice

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold

import bncli
from benchmarks.inputs import corpus
from benchmarks.rows import Row, duration
from bncli.progress import muted

TITLE = "Predicting a number: RMSE on held-out quarters, within 100,000 entries"
_TASKS = [
    ("numbers/concrete", None),
    ("numbers/power", None),
    ("numbers/yacht", None),
    ("targets/adult", "age"),
    ("targets/telco", "MonthlyCharges"),
    ("targets/titanic", "Age"),
    ("targets/titanic", "Fare"),
]
_HIDDEN, _BUDGET, _SECONDS = 0.4, 100_000, 60
_SMALL = 2000  # rows: a larger table is tested on one quarter only


def rows():
    with muted():
        table = pd.DataFrame(dict(_scores(*task) for task in _TASKS)).T
    for ours, theirs, suffix in [
        ("bncli", "boosting", ""),
        ("bncli, hidden", "boosting, hidden", f", {_HIDDEN:.0%} hidden"),
    ]:
        for name, found in table.iterrows():
            against, ratio = f"boosting: {found[theirs]:.3g}", found[ours] / found[theirs]
            row = Row(name + suffix, f"{found[ours]:.3g}", against, f"{ratio:.2f}×")
            if suffix:
                against += f"; trained on hidden inputs: {found['trained hidden']:.3g}"
                row = row._replace(against=against, target="< 1×", met=bool(ratio < 1))
            elif name.endswith("MonthlyCharges"):
                row = row._replace(target="at most 1.3", met=bool(found[ours] <= 1.3))
            yield row
        mean = float(np.exp(np.log(table[ours] / table[theirs]).mean()))
        yield Row(f"Geometric mean{suffix}", "", "boosting", f"{mean:.2f}×", "≤ 1×", mean <= 1)
    for name, share in table["coverage"].items():
        yield Row(
            f"{name}, 90% intervals", f"{share:.1%}", "", "", "87 to 93%", 0.87 <= share <= 0.93
        )
    longest = table["seconds"].max()
    yield Row(
        "Slowest to learn", duration(longest), "", "", f"at most {_SECONDS} s", longest <= _SECONDS
    )


def _scores(path, target):
    """Every model meets the same folds and the same hidden cells."""
    X = pd.read_csv(corpus() / f"{path}.csv.gz", na_values=["?", " "])
    name = path.split("/")[1] + (f", {target}" if target else "")
    X = X.dropna(subset=(target := target or X.columns[-1]))
    y, X = X.pop(target), X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    masked, folds = X.mask(np.random.default_rng(0).random(X.shape) < _HIDDEN), []
    splits = KFold(4, shuffle=True, random_state=0).split(X)
    for train, test in islice(splits, 4 if len(X) < _SMALL else 1):
        known, answers, began = X.iloc[train], y.iloc[train], time.perf_counter()
        model = bncli.learn(known.join(answers), target=target, max_size=_BUDGET)
        seconds, true = time.perf_counter() - began, y.iloc[test].to_numpy()
        ours, hidden = (bncli.predict(model, x.iloc[test], unknown="missing") for x in (X, masked))
        boosting = _boosting(known, answers)
        means = {
            "bncli": ours[f"{target}_predicted"],
            "bncli, hidden": hidden[f"{target}_predicted"],
            "boosting": boosting(X.iloc[test]),
            "boosting, hidden": boosting(masked.iloc[test]),
            "trained hidden": _boosting(masked.iloc[train], answers)(masked.iloc[test]),
        }
        covered = (ours[f"{target}_low"] <= true) & (true <= ours[f"{target}_high"])
        squares = {key: np.mean((mean - true) ** 2) for key, mean in means.items()}
        folds.append(squares | {"coverage": covered.mean(), "seconds": seconds})
    found = pd.DataFrame(folds).mean()
    found[list(means)] **= 0.5
    return name, found


def _boosting(X, y):
    return HistGradientBoostingRegressor(random_state=0).fit(X, y).predict
