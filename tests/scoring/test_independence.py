import math

import numpy as np
import pytest

from bncli.scoring.independence import GSquared
from tests.scoring import naive


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("test", [(0, 1), (3, 2), (1, 0, 2), (4, 1, 3), (2, 3, 4, 0, 1)])
def test_g_squared_is_twice_the_gain_in_likelihood_on_complete_rows(test, weighted):
    rng = np.random.default_rng(0)
    data = naive.dependent_data(rng, [2, 3, 2, 4, 30], 900, rng.random(900) if weighted else None)
    data.codes[1:][rng.random((4, 900)) < 0.2] = -1
    complete = data.take_rows((data.codes[list(test)] >= 0).all(axis=0))
    a, b, *given = test
    gain = naive.family_ll(complete, a, [b, *given]) - naive.family_ll(complete, a, given)
    found = GSquared(data).dependence(np.array([test]))
    assert found.statistic == pytest.approx([2 * gain])
    assert found.information() == pytest.approx([gain / complete.total_weight])


def test_a_copied_coin_is_dependent():
    found = GSquared(naive.dataset([[0, 1] * 500] * 2, [2, 2])).dependence(np.array([[0, 1]]))
    assert found.statistic == pytest.approx([2000 * math.log(2)])
    assert found.p_values() < 1e-100


def test_each_state_of_the_condition_adds_its_degrees_of_freedom():
    data = naive.dependent_data(np.random.default_rng(0), [2, 2, 2, 4, 3], 50)
    assert GSquared(data).dependence(np.array([[0, 1, 2], [3, 0, 4]])).freedom.tolist() == [2, 9]


def test_without_rows_or_memory_to_count_there_is_no_dependence():
    data = naive.dataset([[0, 1, -1, -1], [-1, -1, 0, 1], *[[0, 1, 2, 3]] * 2], [2, 2, 3000, 3000])
    found = GSquared(data).dependence(np.array([[0, 1], [2, 3]]))
    assert (found.p_values().tolist(), found.information().tolist()) == ([1, 1], [0, 0])
