import os
import subprocess
import sys

import numpy as np
import pytest

import bncli
from bncli.inference.propagator import Propagator
from bncli.native.clock import preparing, timed
from bncli.scoring.criteria import criterion, term

RULE = criterion("ll", 4)
COUNTS = np.array([1.0, 1.0, 2.0, 0.0])


def test_a_kernel_takes_python_and_numpy_numbers():
    expected = 2 * np.log(4) + 2 * np.log(2)
    assert term(RULE, COUNTS, 1) == term(RULE, COUNTS, np.int8(1)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "counts",
    [
        COUNTS.astype(np.float32),
        COUNTS.astype(np.int64),
        COUNTS.astype(">f8"),
        COUNTS.astype(object),
        COUNTS.reshape(2, 2),
        np.array(1.0),
        COUNTS[::2],
        np.frombuffer(bytes(32)),
        np.frombuffer(bytearray(33), offset=1),
        COUNTS.tolist(),
        None,
    ],
)
def test_a_wrong_array_is_an_exception_that_names_it(counts):
    with pytest.raises(TypeError, match="counts must be a writable, C-ordered, 1-D array of float"):
        term(RULE, counts, 1)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((RULE, COUNTS), "the arguments must be a tuple of 3"),
        ((None, COUNTS, 1), "rule must be a tuple of 6"),
        ((RULE._replace(fit="1"), COUNTS, 1), "rule.fit must be of type float64"),
        ((RULE._replace(entropies=np.zeros(1, int)), COUNTS, 1), "rule.entropies must be"),
        ((RULE, COUNTS, 1.5), "group must be of type int64"),
        ((RULE, COUNTS, 2**70), "group must be of type int64"),
    ],
)
def test_other_wrong_arguments_are_too(arguments, complaint):
    with pytest.raises(TypeError, match=complaint):
        term(*arguments)


@pytest.mark.parametrize("shape", [(7, 1), (9, 1), (7, 100)])
def test_cases_of_the_wrong_shape_are_an_exception(shape):
    with pytest.raises(ValueError, match="variables, not 8"):
        Propagator(bncli.read_network("asia")).marginals(np.zeros(shape, np.int16))


def test_with_bounds_checks_a_stray_index_is_an_exception(tmp_path):
    program = (
        "import numpy as np; from bncli.scoring.merging import _move_weights\n"
        "_move_weights(np.zeros((1, 2), int), np.zeros(4, np.int32), 0, 3, np.ones(3))"
    )
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "BNCLI_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "IndexError: bncli.scoring.merging._move_weights" in done.stderr


def test_work_that_waited_for_a_kernel_is_timed_again():
    calls = []

    def work():
        if not calls:
            with preparing():
                np.zeros(1000).sum()
        calls.append(1)

    timed(work)
    assert len(calls) == 2
    timed(work)
    assert len(calls) == 3
