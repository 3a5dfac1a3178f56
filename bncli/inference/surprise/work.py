"""The monitor's work space, which no later batch of rows needs."""

from typing import NamedTuple

import numpy as np

from bncli.inference.surprise.plan import Plan, State
from bncli.model.series import SIGNS
from bncli.native.arrays import Bool1, Float1, Float2, Index1, Int1


class Terms(NamedTuple):
    """The plan, in the form that the inner loops read fastest."""

    labels: Index1  # the discrete variables, parents before children
    numbers: Index1  # the continuous ones, likewise
    first: Index1  # [variable]
    parents: Index1  # [term]
    places: Index1  # [term]: of the parent, in what is kept by lag
    trust: Float2  # [sign, variable]: 1 / scale
    rarity: Float1  # 1 / the deviation of the normal readings; 0 for a label


class Linear(NamedTuple):
    """The model, given which labels and blanks the row and its past have. Few rows change that."""

    intercepts: Float1
    slopes: Float1  # [term]; 0 for a discrete parent
    precisions: Float1  # 1 / deviation, of a number that was read; else 0
    weights: Float1  # the same, and 1 for a label; but 0 unless judged
    dampings: Float1  # of an error, before it enters the running means
    constant: Float1  # one number: the part of the surprise that no number's error changes
    squares: Float1  # by lag: of a reading's effects on this row's errors
    lasting: Float2  # [fast or slow, variable]: 1 / those of an offset through all lags


class Work(NamedTuple):
    """What one row needs, and the next overwrites."""

    errors: Float1  # in deviations; 0 unless judged
    stuck: Bool1  # frozen, or a label never seen: blamed before all others
    signs: Float2  # [sign, variable], over their scales
    products: Float2  # [fast or slow, variable]: of running errors and a lasting offset's effects
    totals: Float1  # [variable]: all 0 between uses
    blames: Float1
    expected: Float1  # given the past and the rest of the row
    ranks: Int1  # the most blamed


def work_space(plan: Plan, state: State, blamed: int) -> tuple[Terms, Linear, Work]:
    count, discrete = len(plan.cards), plan.cards[plan.order] > 0
    places = plan.lags * count + plan.parents
    indexes = plan.order[discrete], plan.order[~discrete], plan.first_term, plan.parents, places
    labels, numbers, first, parents, places = (each.astype(np.uint32) for each in indexes)
    rarity = np.where(plan.variances > 0, plan.variances, np.inf) ** -0.5
    terms = Terms(labels, numbers, first, parents, places, 1 / plan.scales, rarity)
    intercepts, precisions, weights, dampings, errors, totals, blames, expected = np.zeros(
        (8, count)
    )
    slopes, squares, (lasting, products) = (
        np.zeros(len(places)),
        np.zeros_like(state.squares),
        np.zeros((2, 2, count)),
    )
    linear = Linear(
        intercepts, slopes, precisions, weights, dampings, np.zeros(1), squares, lasting
    )
    stuck, signs, ranks = (
        np.zeros(count, bool),
        np.zeros((len(SIGNS), count)),
        np.full(blamed, -1),
    )
    return terms, linear, Work(errors, stuck, signs, products, totals, blames, expected, ranks)
