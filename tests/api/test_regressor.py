import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import bncli


@pytest.mark.slow
@parametrize_with_checks([bncli.Regressor()])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def sales():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"day": range(150), "shop": random.choice(["north", "south"], 150)})
    y = X["day"] / 10 + 5 * (X["shop"] == "north") + random.normal(size=150) / 2
    return X.sample(frac=1, random_state=0), y.sample(frac=1, random_state=0)


def test_a_counter_is_an_input_and_the_answers_are_those_of_predict(sales):
    X, y = sales[0].sort_index(), sales[1].sort_index().rename("sold")
    regressor = bncli.Regressor().fit(X, y)
    assert regressor.score(X, y) > 0.95
    holed = X.mask(np.random.default_rng(0).random(X.shape) < 0.3)
    expected = bncli.predict(regressor.network_, holed)
    np.testing.assert_allclose(regressor.predict(holed), expected["sold_predicted"], atol=0.01)
    bounds = expected[["sold_low", "sold_high"]]
    np.testing.assert_allclose(regressor.predict_interval(holed), bounds, atol=0.01)
    with pytest.raises(bncli.InputError, match="between 0 and 1"):
        regressor.predict_interval(X, 90)


def test_a_few_whole_numbers_are_no_classes(sales):
    X, y = sales[0], sales[1] // 8
    predicted = bncli.Regressor().fit(X, y).predict(X)
    assert (predicted % 1).any() and np.sqrt(np.mean((predicted - y) ** 2)) < 0.35


def test_weights_count_as_rows(sales):
    X, y = sales
    weights = np.where(X["shop"] == "north", 3, 1)
    repeated = X.index.repeat(weights)
    fits = bncli.Regressor().fit(X, y, weights), bncli.Regressor().fit(X.loc[repeated], y[repeated])
    cases = pd.concat([X[:20], X[:20].assign(shop=None)])
    np.testing.assert_allclose(*(fit.predict(cases) for fit in fits), atol=0.5)
