import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import bncli


@parametrize_with_checks([bncli.Classifier()])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def mixed():
    random = np.random.default_rng(0)
    size, colour = random.normal(size=400), random.choice(["red", "blue", "green"], 400)
    y = (size + 2 * (colour == "red") + random.normal(size=400) / 2 > 0.5).astype(int)
    X = pd.DataFrame({"size": size, "colour": colour}, index=range(800, 0, -2))
    return X.mask(random.random(X.shape) < 0.1), y


@pytest.mark.parametrize("classes", [[10, 2], [True, False], ["b", ""], [1.0, -3.0], ["1", "01"]])
def test_classes_keep_their_type(mixed, classes):
    X, y = mixed[0], np.array(classes)[mixed[1]]
    predicted = bncli.Classifier().fit(X, y).predict(X)
    assert predicted.dtype == y.dtype and (predicted == y).mean() > 0.8


def test_frames_arrays_and_lists_agree_with_learn(mixed):
    X, y = mixed
    expected = bncli.predict(bncli.learn(X.assign(y=y), target="y"), X, ["y"]).filter(like="P(")
    for given in (X, X.to_numpy(), X.to_numpy().tolist(), X.convert_dtypes()):
        found = bncli.Classifier().fit(given, y).predict_proba(given)
        np.testing.assert_allclose(found, expected)


def test_a_new_label_is_unobserved(mixed):
    classifier = pickle.loads(pickle.dumps(bncli.Classifier().fit(*mixed)))
    cases = pd.DataFrame({"size": [0.0, 0.0], "colour": ["pink", None]})
    np.testing.assert_allclose(*classifier.predict_proba(cases))
    with pytest.raises(bncli.InputError, match="'pink' is not a state"):
        classifier.set_params(unknown="error").predict(cases)


def test_the_target_takes_the_name_of_y_unless_an_input_has_it(mixed):
    for name, taken in {"sold": "sold", "size": "size_", None: "target"}.items():
        X = mixed[0].copy()
        assert bncli.Classifier().fit(X, pd.Series(mixed[1], name=name)).network_.target == taken
        assert X.equals(mixed[0])


def test_a_parallel_grid_search_over_a_pipeline(mixed):
    pipeline = make_pipeline(FunctionTransformer(), bncli.Classifier())
    grid = {"classifier__ignore": [["size"], []]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=2, n_jobs=2).fit(*mixed)
    assert search.best_params_ == {"classifier__ignore": []} and search.best_score_ > -0.45


def test_bncli_works_without_the_extra():
    script = "import sys; sys.modules['sklearn'] = None\nfrom bncli import *\nimport bncli\n"
    done = subprocess.run([sys.executable, "-c", f"{script}bncli.Classifier"], capture_output=True)
    assert b"line 4" in done.stderr and b"pip install scikit-learn" in done.stderr


@pytest.fixture(scope="module")
def noise():
    random = np.random.default_rng(0)
    return pd.DataFrame(random.choice(list("abcde"), (400, 8))), random.random(400) < 0.2


def test_weights_make_nothing_of_noise(noise):
    X, y = noise
    for weights in (np.where(y, 4, 1), np.random.default_rng(0).uniform(50, 150, len(y))):
        found = bncli.Classifier().fit(X, y, sample_weight=weights).predict_proba(X)[:, 1]
        np.testing.assert_allclose(found, np.average(y, weights=weights))


def test_the_scale_of_weights_makes_no_difference(mixed):
    weights = np.random.default_rng(0).uniform(1, 2, 400)
    small, large = (
        bncli.Classifier().fit(*mixed, sample_weight=each).predict_proba(mixed[0])
        for each in (weights / weights.sum(), weights * 1000)
    )
    np.testing.assert_allclose(small, large, atol=0.01)


def test_boosting_gets_more_than_the_prior(mixed):
    X, y = mixed[0][["size"]].fillna(0), mixed[1]
    boosted = AdaBoostClassifier(bncli.Classifier(), n_estimators=2).fit(X, y)
    assert boosted.estimators_[0].score(X, y) > max(y.mean(), 1 - y.mean()) + 0.1


def test_groups_are_held_out_together(noise):
    """A person's visits differ only in one column, and are shuffled."""
    person = np.random.default_rng(0).permutation(np.arange(60).repeat(6))
    X, y = noise[0].iloc[person].assign(day=np.arange(360) % 50), noise[1][person]
    X.columns = X.columns.astype(str)
    apart, together = (bncli.Classifier().fit(X, y, groups=each) for each in (None, person))
    assert apart.network_.arcs and all("target" not in arc for arc in together.network_.arcs)
