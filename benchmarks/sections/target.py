from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import bncli
from benchmarks.findings import HIDDEN, MADE_UP, findings, made_up
from benchmarks.inputs import corpus
from benchmarks.jobs import command
from benchmarks.rows import Row, limit
from bncli.progress import muted

TITLE = "Predicting a target: log-loss over five stratified folds"
_TABLES = ["titanic", "german", "telco", "adult", "colic"]
_HIDDEN, _MEAN = 0.4, 0.44


def rows():
    with muted():
        yield from _against_scikit_learn()
        yield from _against_tan()
        yield from _from_few_findings()
    with TemporaryDirectory() as folder:
        for name, seconds in {"adult": 20, "titanic": 3}.items():
            flags = ["--target", _read(_path(name))[1].name, "-o", Path(folder, "model.json")]
            timing = command("learn", _path(name), *flags, repeats=3)
            yield limit(f"`learn --target`, {name}", timing, seconds)


def _against_scikit_learn():
    table = pd.DataFrame({name: _losses(*_read(_path(name))) for name in _TABLES})
    for name, losses in table.items():
        peers = {"logistic": losses["logistic"], "boosting": losses["boosting"]}
        yield _row(name, losses["bncli"], peers, 1.02)
    means = table.mean(axis=1)
    peers = {"boosting": means["boosting"], "logistic": means["logistic"]}
    mean = _row("Mean of the five", means["bncli"], peers, 1)
    yield mean._replace(target=f"at most {_MEAN:.3f}", met=bool(means["bncli"] <= _MEAN))
    for name, losses in table.items():
        peers = {
            "boosting": losses["boosting, hidden"],
            "boosting trained on hidden inputs": losses["trained hidden"],
        }
        yield _row(f"{name}, {_HIDDEN:.0%} hidden", losses["bncli, hidden"], peers, 1)


def _against_tan():
    for name in ["soybean", "vote", "mushroom"]:
        X, y = _read(corpus() / "tables" / f"{name}.csv")
        losses = []
        for train, test in _folds(y):
            ours = _network(X.iloc[train], y.iloc[train], target=y.name)
            tan = _network(X.iloc[train], y.iloc[train], search="tan", class_variable=y.name)
            losses.append([_loss(y.iloc[test], model(X.iloc[test])) for model in (ours, tan)])
        ours, tan = np.mean(losses, axis=0)
        yield _row(name, ours, {"TAN": tan}, 1)


def _from_few_findings():
    """On one fold. The model must keep the frequencies, and the rates of 95% of common states."""
    tables = {name: pd.concat(_read(_path(name)), axis=1) for name in _TABLES}
    for name, table in (tables | {name: made_up(name, 6250) for name in MADE_UP}).items():
        train, test = (table.iloc[rows] for rows in next(_folds(table.iloc[:, -1])))
        found = findings(bncli.learn(train, target=table.columns[-1]), train, test)
        ours, *rivals = (" / ".join(f"{x:.3f}" for x in row) for row in found.losses.to_numpy())
        yield Row(
            f"{name}, {' / '.join(f'{100 * share:.0f}' for share in HIDDEN)}% hidden",
            ours,
            f"prior: {rivals[0].split()[0]}; naive Bayes: {rivals[1]}",
            f"prior off by {found.prior_error:.4f}; {found.near:.0%} of single findings near",
            "no worse by 2 standard errors; 0; 95%",
            bool(found.excess < 2 and found.prior_error < 1e-6 and found.near >= 0.95),
        )


def _row(work, ours, peers, most):
    """Met if the loss is at most `most` times that of the first peer."""
    ratio = ours / next(iter(peers.values()))
    against = "; ".join(f"{peer}: {loss:.4f}" for peer, loss in peers.items())
    return Row(work, f"{ours:.4f}", against, f"{ratio:.3f}×", f"≤ {most:g}×", bool(ratio <= most))


def _losses(X, y):
    """Every model meets the same folds and the same hidden cells."""
    masked, folds = X.mask(np.random.default_rng(0).random(X.shape) < _HIDDEN), []
    for train, test in _folds(y):
        known, answers = X.iloc[train], y.iloc[train]
        ours, boosting = _network(known, answers, target=y.name), _boosting(known, answers)
        predictions = {
            "bncli": ours(X.iloc[test]),
            "logistic": _logistic(known, answers)(X.iloc[test]),
            "boosting": boosting(X.iloc[test]),
            "bncli, hidden": ours(masked.iloc[test]),
            "boosting, hidden": boosting(masked.iloc[test]),
            "trained hidden": _boosting(masked.iloc[train], answers)(masked.iloc[test]),
        }
        folds.append({key: _loss(y.iloc[test], p) for key, p in predictions.items()})
    return pd.DataFrame(folds).mean()


def _path(name):
    return corpus() / "targets" / f"{name}.csv.gz"


def _read(path):
    table = pd.read_csv(path, na_values=["?", " "])
    y = table.pop(table.columns[-1]).astype(str).astype("category")
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category")), y


def _folds(y):
    return StratifiedKFold(5, shuffle=True, random_state=0).split(y, y)


def _loss(answers, probabilities):
    return log_loss(answers, probabilities, labels=answers.cat.categories)


def _network(X, y, **options):
    model = bncli.learn(X.join(y), **options)
    return lambda X: bncli.predict(model, X, [y.name], unknown="missing").filter(like="P(")


def _logistic(X, y):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(X, y).predict_proba


def _boosting(X, y):
    """Stopped on validation rows: without that, the default overfits the small tables."""
    boosting = HistGradientBoostingClassifier(early_stopping=True, random_state=0)
    return boosting.fit(X, y).predict_proba
