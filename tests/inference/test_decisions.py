import numpy as np

from bncli.inference.decisions import likeliest_states
from bncli.model.dataset import MISSING


def test_rounding_is_a_tie_for_the_earlier_state_and_impossible_evidence_predicts_nothing():
    posteriors = [[0.5 - 1e-15, 0.5 + 1e-15], [0.5 - 1e-8, 0.5 + 1e-8], [np.nan, np.nan]]
    assert likeliest_states(np.array(posteriors)).tolist() == [0, 1, MISSING]
