"""deeprob-kit's probabilistic circuits, on binary data. Each is learned once."""

import time

import numpy as np
from deeprob.spn.algorithms.inference import log_likelihood
from deeprob.spn.learning.wrappers import learn_estimator
from deeprob.spn.learning.xpc import learn_expc
from deeprob.spn.structure.leaf import Bernoulli
from deeprob.spn.utils.statistics import compute_parameters_count
from serving import serve


def _measured(learn, train, test):
    """The answer is the test log-likelihood per row, and the number of parameters."""
    train, test = (np.ascontiguousarray(d["codes"].T, np.float32) for d in (train, test))
    began = time.perf_counter()
    root = learn(train)
    seconds = time.perf_counter() - began
    return seconds, (float(log_likelihood(root, test).mean()), compute_parameters_count(root))


def expc(train, test):
    settings = {"det": False, "sd_level": 0, "min_part_inst": 512, "conj_len": 3, "arity": 8}
    return _measured(lambda rows: learn_expc(rows, 40, **settings)[0], train, test)


def learnspn(train, test):
    count = len(train["cards"])
    settings = {
        "learn_leaf": "binary-clt",
        "split_cols": "gvs",
        "min_rows_slice": 1024,
        "random_state": 0,
        "verbose": False,
    }
    leaves = [Bernoulli] * count, [[0, 1]] * count
    return _measured(lambda rows: learn_estimator(rows, *leaves, **settings), train, test)


serve(globals())
