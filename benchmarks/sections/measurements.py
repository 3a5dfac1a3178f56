"""Each table's model is learned once, from a random four fifths. The rest are the test rows."""

from statistics import mean
from time import process_time
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.metrics import pairwise_distances_argmin_min

import bncli
from benchmarks.inputs import corpus
from benchmarks.jobs import run
from benchmarks.rows import Row, duration
from bncli.native.clock import timed
from bncli.progress import muted

TITLE = "Filling blanks and synthetic rows, by best fit within 100,000 entries"
_TABLES = {
    **{name: f"numbers/{name}.csv.gz" for name in ("yacht", "concrete", "power", "magic")},
    **{name: f"targets/{name}.csv.gz" for name in ("titanic", "telco")},
    "adult": "tables/adult.data",
}
_BUDGET, _SECONDS, _HIDDEN, _ROUNDS, _NEIGHBOURS = 100_000, 60, 0.2, 10, 2000
_SAMPLES, _DETECTION = 5, 0.86
# Errors of shapes and of pairs in %, and detection, as april-tools/tabpc records them.
_PUBLISHED = {
    "adult": {"TabPC": (0.58, 1.44, 0.86), "TabDiff": (0.68, 1.54, 0.84)},
    "magic": {"TabPC": (0.98, 1.70, 0.86), "TabDiff": (0.80, 0.84, 0.77)},
}


class Filling(NamedTuple):
    numbers: float  # the mean over measurements, of the RMSE over the column's deviation
    labels: float  # the share of the other cells that are wrong
    seconds: float


def rows():
    fillings, later = [], []
    for name in _TABLES:
        train, test = _split(name)
        with muted():
            model, seconds = timed(lambda: _learn(train))  # noqa: B023
            fillings.append(_fillings(model, train, test))
        yield _filling_row(name, *fillings[-1])
        states = model.cards[-1] if model.hidden else 1
        learned = f"{duration(seconds)}; {model.jt_size:,} entries, {states:,} hidden states"
        later.append(Row(f"Learning {name}", learned, "", "", f"{_SECONDS} s", seconds <= _SECONDS))
        later += _synthetic(name, model, train, test)
    ours, theirs = ([*zip(*each, strict=True)] for each in zip(*fillings, strict=True))
    first, second = mean(ours[0]), mean(theirs[0])
    figures = f"{first:.3f}", f"extra trees: {second:.3f}", f"{first / second:.2f}×"
    yield Row("**Filling, mean of the seven**", *figures, "lower", first < second)
    first, second = sum(ours[2]), sum(theirs[2])
    figures = duration(first), f"extra trees: {duration(second)}", f"{second / first:.1f}× as fast"
    yield Row(
        "**Filling, processor time for all seven**", *figures, "at least 10×", second >= 10 * first
    )
    yield from sorted(later, key=lambda row: row.work)


def _split(name):
    path = corpus() / _TABLES[name]
    if name == "adult":  # its ? is a label, as in the published figures
        table = pd.read_csv(path, header=None, skipinitialspace=True).replace("?", "unknown")
    else:
        table = pd.read_csv(path, na_values=" ")
    table = table.rename(columns=str).iloc[np.random.default_rng(0).permutation(len(table))]
    cut = int(0.8 * len(table))
    return table[:cut].reset_index(drop=True), table[cut:].reset_index(drop=True)


def _learn(train):
    return bncli.learn(train, best_fit=True, max_size=_BUDGET)


def _fillings(model, train, test):
    holes = test.mask(np.random.default_rng(1).random(test.shape) < _HIDDEN)
    hidden = holes.isna() & test.notna()
    measured = [each.name for each in model.variables if each.measurement]

    def judged(filled, seconds):
        errors = (filled[measured].astype(float) - test[measured])[hidden] / train[measured].std()
        labels = test.columns.difference(measured)
        wrong = [filled[c].astype(object).astype(test[c].dtype) != test[c] for c in labels]
        share = np.array(wrong).T[hidden[labels].to_numpy()].mean() if wrong else np.nan
        return Filling(np.sqrt((errors**2).mean()).mean(), share, seconds)

    bncli.predict(model, holes[:20], fill=True)  # loads the kernels
    ours = _processor_time(lambda: bncli.predict(model, holes, fill=True))
    return judged(*ours), judged(*_by_trees(train, holes, measured))


def _processor_time(work):
    began = process_time()
    return work(), process_time() - began


def _by_trees(train, holes, measured):
    """Labels are numbered in their order, and a guess is rounded to the nearest."""
    labels = {c: np.unique(train[c].dropna()) for c in train if c not in measured}

    def numbered(table):
        places = {c: {label: k for k, label in enumerate(own)} for c, own in labels.items()}
        return table.assign(**{c: table[c].map(own) for c, own in places.items()})

    trees = ExtraTreesRegressor(min_samples_split=5, n_jobs=-1, random_state=0)  # as missForest
    # On rows with hardly a blank, each further round would fit the same forests again.
    imputer = IterativeImputer(trees, max_iter=1, tol=1e9).fit(numbered(train))
    imputer.imputation_sequence_, imputer.n_iter_ = imputer.imputation_sequence_ * _ROUNDS, _ROUNDS
    for step in imputer.imputation_sequence_:
        step.estimator.n_jobs = 1  # threads would only add to its processor time
    guesses, seconds = _processor_time(lambda: imputer.transform(numbered(holes)))
    filled = pd.DataFrame(guesses, columns=train.columns)
    named = {c: own[filled[c].round().astype(int)] for c, own in labels.items()}
    return filled.assign(**named), seconds


def _filling_row(name, ours, theirs):
    def figures(filling):
        labels = "" if np.isnan(filling.labels) else f"; {filling.labels:.0%} of labels wrong"
        return f"{filling.numbers:.3f}{labels}; {duration(filling.seconds)}"

    result = f"{ours.numbers / theirs.numbers:.2f}×; {theirs.seconds / ours.seconds:.1f}× as fast"
    return Row(f"Filling {name}", figures(ours), f"extra trees: {figures(theirs)}", result)


def _synthetic(name, model, train, test):
    drawn = _drawn(model, train, seed=0)
    ours, held = (_nearest(each[:_NEIGHBOURS], train) for each in (drawn, test))
    work, figures = f"Nearest training row, {name}", (f"{ours:.3f}", f"test rows: {held:.3f}")
    yield Row(work, *figures, f"{ours / held:.2f}× as far", "at least 1×", ours >= held)
    if name not in _PUBLISHED:
        return
    samples = [_judged(_drawn(model, train, seed), train) for seed in range(_SAMPLES)]
    real, lows, highs = _judged(test, train), np.min(samples, 0), np.max(samples, 0)
    for place, what in enumerate(["error of shapes, %", "error of pairs, %", "detection"]):
        others = {**_PUBLISHED[name], "test rows": real}
        against = "; ".join(f"{by}: {each[place]:.2f}" for by, each in others.items())
        row = Row(f"Synthetic {name}, {what}", f"{lows[place]:.2f} to {highs[place]:.2f}", against)
        if what == "detection":
            row = row._replace(target=f"at least {_DETECTION}", met=lows[place] >= _DETECTION)
        yield row


def _drawn(model, train, seed):
    table = bncli.sample(model, len(train), seed=seed)
    return table[train.columns].astype(object).astype(train.dtypes)


def _judged(table, train):
    tables = {"real": train.to_dict("list"), "synthetic": table.to_dict("list")}
    return run("sdmetrics", "judge", **tables).answer


def _nearest(table, train):
    """The median distance: 1 for each deviation of a number, and 2 for each other label."""
    both, numeric = pd.concat([table, train]), train.select_dtypes("number").columns
    both[numeric] = (both[numeric] - train[numeric].mean()) / train[numeric].std()
    points = pd.get_dummies(both, dtype=float).fillna(0).to_numpy()
    own, others = points[: len(table)], points[len(table) :]
    return np.median(pairwise_distances_argmin_min(own, others, metric="manhattan")[1])
