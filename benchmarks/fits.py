"""Learning once within a budget, and scoring the result on test rows."""

from typing import NamedTuple

import numpy as np

from benchmarks.inputs import plain_data
from benchmarks.jobs import Timing, agree, run
from bncli.inference.propagator import log_probabilities


class Fit(NamedTuple):
    timing: Timing
    logs: np.ndarray  # of each test row

    @property
    def ll(self):
        return float(self.logs.mean())

    @property
    def model(self):
        network = self.timing.answer
        hidden = f", {network.cards[-1]} hidden states" if network.hidden else ""
        return f"{network.jt_size:,} entries{hidden}"


def fit(train, test, budget, **options):
    edges = [variable.edges for variable in train.variables]
    data = plain_data(train) | {"edges": edges}
    timing = run("bncli", "learn", data=data, least=1, max_size=budget, **options)
    agree(timing.answer.jt_size <= budget, f"a tree is over its budget of {budget:,}")
    return Fit(timing, log_probabilities(timing.answer, test.codes))
