import numpy as np
from numpy.testing import assert_allclose

from bncli.learning.fit.mixture import _log_ratios
from bncli.learning.fit.sparse_rows import Families
from bncli.native.intrinsics import LANES


def test_log_equals_numpys_over_the_whole_range():
    rng = np.random.default_rng(0)
    numbers = np.r_[1.0, 10.0 ** rng.uniform(-299, 300, 2000), 1 + rng.normal(0, 1e-3, 2000)]
    one_table = Families(*np.zeros((3, 1), int), np.array([0, len(numbers)]), np.zeros(1, int))
    logs = np.zeros(len(numbers) + 1 + LANES)
    _log_ratios(one_table, numbers, 1, logs)
    assert_allclose(logs[: len(numbers)], np.log(numbers), rtol=2e-15)
