import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import bncli

LEFT_OUT = {
    "check_sample_weight_equivalence_on_dense_data": (
        "a weighted row and its repeats fall into different folds, so the shrinkage differs by "
        "chance; test_weights_count_as_rows holds them together to within that"
    ),
}


@parametrize_with_checks([bncli.Classifier()], expected_failed_checks=lambda _: LEFT_OUT)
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
