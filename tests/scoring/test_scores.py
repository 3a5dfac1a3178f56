import math

import numpy as np
import pytest

from bncli.graph.atoms import search_size
from bncli.scoring.counting import Counter
from bncli.scoring.criteria import criterion, scores_of_counts, textbook_scores
from bncli.scoring.scorer import Scorer
from tests.graph.naive import parse
from tests.scoring import naive

WEIGHTS = {
    "none": lambda rng, rows: None,
    "whole": lambda rng, rows: rng.integers(0, 40, rows).astype(float),
    "quarters": lambda rng, rows: rng.integers(1, 9, rows) / 4,
    "real": lambda rng, rows: rng.random(rows),
}


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("rows", [1, 64, 333, 21_000])
def test_tables_equal_dictionary_counts(rows, weights):
    rng = np.random.default_rng(rows)
    data = naive.dependent_data(rng, [2, 3, 1, 4, 300, 9, 2], rows, WEIGHTS[weights](rng, rows))
    counter = Counter(data)
    for variables in [(), (1,), (4,), (3, 0), (0, 2, 1), (2, 0), (4, 1), (1, 4), (5, 3, 1, 0, 6)]:
        expected = np.zeros([data.cards[v] for v in variables])
        for cell, n in naive.counts(data, variables).items():
            expected[cell] = n
        np.testing.assert_allclose(counter.table(variables), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("score", "lam"),
    [("ll", None), ("aic", None), ("bic", None), ("bic", 0.2), ("bdeu", None), ("jtc", 0.8)],
)
def test_family_scores_equal_the_textbook_formulas(score, lam):
    data = naive.dependent_data(np.random.default_rng(1), [2, 3, 4, 2, 40, 900, 2], 400)
    scorer = Scorer(Counter(data), criterion(score, 400, lam, ess=3.0))
    for parents in [(), (2,), (0, 2, 3)]:
        candidates = [6, 4, 5]
        expected = [naive.family_score(data, 1, [*parents, x], score, lam, 3.0) for x in candidates]
        assert scorer.extensions(1, parents, np.array(candidates)) == pytest.approx(expected)
        assert [scorer.family(1, [*parents, x]) for x in candidates] == pytest.approx(expected)


def test_penalties_subtract_and_the_size_is_charged_once():
    data = naive.dataset([[0, 0, 1, 1], [0, 1, 0, 1]], [2, 2])
    bic, jtc = (Scorer(Counter(data), criterion(score, 4, 0.5)) for score in ("bic", "jtc"))
    assert bic.network([(), ()]) / math.log(2) == pytest.approx(-5)
    assert bic.network([(), (0,)]) / math.log(2) == pytest.approx(-5.5)
    charge = jtc.rule.size_cost * search_size([(), ()], [2, 2])
    assert (jtc.network([(), ()]) - charge) / math.log(2) == pytest.approx(-6)


@pytest.mark.parametrize(
    ("arcs", "cards", "parameters"),
    [("", [2], 1), ("A>C B>C", [2, 3, 2], 9), ("A>F C>G C>B F>E G>E E>H E>D B>D", [2] * 8, 18)],
)
def test_bic_charges_the_product_of_the_parents_states_in_nats(arcs, cards, parameters):
    data = naive.dependent_data(np.random.default_rng(0), cards, 1000)
    ll, bic = textbook_scores(data, parse(arcs, len(cards)))
    assert ll - bic == pytest.approx(parameters * math.log(1000) / 2)


def test_expected_counts_too_small_to_divide_leave_the_scores_finite():
    with_dust = scores_of_counts([np.array([[300.0, 100.0], [5e-324, 0.0]])], 400)
    assert with_dust == scores_of_counts([np.array([[300.0, 100.0], [0.0, 0.0]])], 400)
