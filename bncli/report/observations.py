"""The nine observations of section 7.2, each as numeric rules.

The thresholds put the authors' words into numbers, and their own tables break none of the nine.
"""

import math
from collections.abc import Callable
from functools import partial
from statistics import fmean

import numpy as np
import pandas as pd

from bncli.report import measures as m
from bncli.report.measures import Measure
from bncli.report.study import SWEPT_SCORES, Study
from bncli.report.verdicts import Observation, Quantity, Rule

SMALL = 10  # variables; Asia has 8 and the next network 25
_FEWEST_LAMBDAS = 3
SWEEPS = f"greedy JTC and greedy BIC, each at {_FEWEST_LAMBDAS} or more values of λ"


def _curve(study: Study, replicate: int, score: str, measure: Measure) -> dict[float, float]:
    """A measure by rising λ, where it is known."""
    values = {lam: run.value(measure, replicate) for lam, run in study.sweeps[score].items()}
    return {lam: value for lam, value in values.items() if not math.isnan(value)}


def _paired(study: Study, replicate: int, measure: Measure) -> list[tuple[float, float]]:
    """(JTC, BIC) at each λ that both have."""
    jtc, bic = (_curve(study, replicate, score, measure) for score in SWEPT_SCORES)
    return [(jtc[lam], bic[lam]) for lam in jtc if lam in bic]


def _ratio(above: float, below: float) -> float:
    return above / below if below > 0 else math.nan


def _lacking(runs: str, measure: Measure) -> str:
    return f"greedy {runs}, with a value for “{measure.heading}”"


def _trend(score: str, measure: Measure, study: Study, replicate: int) -> Quantity:
    """Spearman's rank correlation of a measure with λ; 0 if the measure is constant."""
    curve = _curve(study, replicate, score, measure)
    if measure == m.INFERENCE:  # a network too large to time is the slowest
        sweep = study.sweeps[score]
        curve |= {lam: math.inf for lam in sweep if sweep[lam].status(replicate) == "too_large"}
    if len(curve) < _FEWEST_LAMBDAS:
        return _lacking(f"{score.upper()} at {_FEWEST_LAMBDAS} values of λ", measure)
    # Rounded, since equivalent networks differ in the last digits of their likelihood.
    ranks = pd.Series([float(f"{curve[lam]:.10g}") for lam in sorted(curve)]).rank()
    if ranks.nunique() == 1:
        return 0.0
    return round(float(np.corrcoef(range(len(ranks)), ranks)[0, 1]), 12)


def _faster_growth(measure: Measure, study: Study, replicate: int) -> Quantity:
    """How many times more a measure grows under BIC than under JTC, over their common λ."""
    pairs = _paired(study, replicate, measure)
    if len(pairs) < 2:
        return _lacking("JTC and BIC at the same 2 values of λ", measure)
    (jtc_first, bic_first), (jtc_last, bic_last) = pairs[0], pairs[-1]
    return _ratio(bic_last * jtc_first, bic_first * jtc_last)


def _largest_bic_tree(study: Study, replicate: int) -> Quantity:
    sizes = _curve(study, replicate, "bic", m.TREE_SIZE).values()
    return max(sizes) if sizes else _lacking("BIC", m.TREE_SIZE)


def _learning_overhead(study: Study, replicate: int) -> Quantity:
    jtc, bic = (_curve(study, replicate, score, m.LEARN_TIME) for score in SWEPT_SCORES)
    times = [seconds for lam, seconds in jtc.items() if lam <= 0.5]
    present = {"JTC at a λ up to 0.5": bool(times), "BIC at λ = 0.5": 0.5 in bic}
    if absent := [runs for runs, there in present.items() if not there]:
        return _lacking(" and ".join(absent), m.LEARN_TIME)
    return _ratio(max(times), bic[0.5])


def _learning_growth(study: Study, replicate: int) -> Quantity:
    seconds = list(_curve(study, replicate, "jtc", m.LEARN_TIME).values())
    if len(seconds) < 2:
        return _lacking("JTC at 2 values of λ", m.LEARN_TIME)
    return _ratio(seconds[-1], seconds[0])


def _known(values: list[float], combine: Callable[[list[float]], float], lacks: str) -> Quantity:
    known = [value for value in values if not math.isnan(value)]
    return combine(known) if known else lacks


def _worst_accuracy_loss(study: Study, replicate: int) -> Quantity:
    assert study.gold
    losses = [
        study.gold.value(measure, replicate) - run.value(measure, replicate)
        for run in study.swept
        for measure in (m.ACC_TEST, m.ACC_TRAIN)
    ]
    return _known(losses, max, _lacking("JTC or BIC and the gold network", m.ACC_TEST))


def _bic_accuracy_lead(study: Study, replicate: int) -> Quantity:
    leads = [bic - jtc for jtc, bic in _paired(study, replicate, m.ACC_TEST)]
    return _known(leads, fmean, _lacking("JTC and BIC at the same λ", m.ACC_TEST))


def _train_test_gap(study: Study, replicate: int) -> Quantity:
    gaps = [r.value(m.ACC_TRAIN, replicate) - r.value(m.ACC_TEST, replicate) for r in study.swept]
    return _known(gaps, fmean, _lacking("JTC or BIC", m.ACC_TEST))


def _best_gap(
    measure: Measure, best: Callable[[list[float]], float], study: Study, replicate: int
) -> Quantity:
    bests = []
    for score in SWEPT_SCORES:
        if not (curve := _curve(study, replicate, score, measure)):
            return _lacking(score.upper(), measure)
        bests.append(best([*curve.values()]))
    return bests[0] - bests[1]


def _closest_tree_ratio(study: Study, replicate: int) -> Quantity:
    sizes = []
    for score in SWEPT_SCORES:
        if not (kl := _curve(study, replicate, score, m.KL)):
            return _lacking(score.upper(), m.KL)
        closest = study.sweeps[score][min(kl, key=kl.__getitem__)]
        sizes.append(closest.value(m.TREE_SIZE, replicate))
    return _ratio(*sizes)


def _sweeps_both(study: Study) -> bool:
    return all(len(sweep) >= _FEWEST_LAMBDAS for sweep in study.sweeps.values())


def _is_small(study: Study) -> bool:
    return _sweeps_both(study) and (study.about["variables"] or math.inf) <= SMALL


def _is_large(study: Study) -> bool:
    return _sweeps_both(study) and not _is_small(study)


def _rises(score: str, measure: Measure, what: str, at_least: float = 0.4) -> Rule:
    text = f"Rank correlation of λ with {what}, under {score.upper()}"
    return Rule(text, partial(_trend, score, measure), at_least)


def _outgrows(measure: Measure, what: str, at_least: float) -> Rule:
    text = f"Growth of {what} from the lowest to the highest common λ, BIC's over JTC's"
    return Rule(text, partial(_faster_growth, measure), at_least, geometric=True)


_LARGE = f"experiment of more than {SMALL} variables"

OBSERVATIONS = (
    Observation(
        1,
        "Under JTC, λ steers the size of the junction tree; under BIC the size explodes.",
        _LARGE,
        _is_large,
        (_rises("jtc", m.TREE_SIZE, "tree size", 0.8), _outgrows(m.TREE_SIZE, "tree size", 2)),
    ),
    Observation(
        2,
        "The networks that are quick to query are those learned at low λ.",
        _LARGE,
        _is_large,
        tuple(_rises(score, m.INFERENCE, "inference time") for score in SWEPT_SCORES),
    ),
    Observation(
        3,
        "Higher λ gives denser networks that fit better, and they grow faster under BIC.",
        _LARGE,
        _is_large,
        (
            *(_rises(score, m.CPT_SIZE, "CPT size") for score in SWEPT_SCORES),
            *(_rises(score, m.LL, "log-likelihood") for score in SWEPT_SCORES),
            _outgrows(m.CPT_SIZE, "CPT size", 1),
        ),
    ),
    Observation(
        4,
        "Some networks learned with BIC are too large to use.",
        _LARGE,
        _is_large,
        (Rule("Entries in the largest tree under BIC", _largest_bic_tree, 1e7, geometric=True),),
        somewhere=True,
    ),
    Observation(
        5,
        "Up to λ = 0.5, learning with JTC takes no more than about twice as long as with BIC.",
        f"{_LARGE} that has a gold network",
        lambda study: _is_large(study) and study.gold is not None,
        (
            Rule(
                "Longest learning time of JTC at λ ≤ 0.5, over that of BIC at λ = 0.5",
                _learning_overhead,
                at_most=3,
                geometric=True,
            ),
        ),
    ),
    Observation(
        6,
        "High λ can make learning with JTC much slower.",
        _LARGE,
        _is_large,
        (
            Rule(
                "Learning time of JTC at its highest λ, over that at its lowest",
                _learning_growth,
                at_least=2,
                geometric=True,
            ),
        ),
        somewhere=True,
    ),
    Observation(
        7,
        "All networks classify nearly as well as the gold one, those of BIC slightly better.",
        "experiment that has a gold network",
        lambda study: _sweeps_both(study) and study.gold is not None,
        (
            Rule("Largest loss of accuracy against gold", _worst_accuracy_loss, at_most=0.1),
            Rule("Test accuracy of BIC less JTC's, mean over common λ", _bic_accuracy_lead, 0),
        ),
    ),
    Observation(
        8,
        "On real data, the networks classify the training cases far better than the test cases.",
        "experiment on a data set",
        lambda study: _sweeps_both(study) and study.gold is None,
        (Rule("Training less test accuracy, mean over networks", _train_test_gap, 0.1),),
    ),
    Observation(
        9,
        "On a small network neither score has an advantage.",
        f"experiment of up to {SMALL} variables that has a gold network",
        lambda study: _is_small(study) and study.gold is not None,
        (
            Rule(
                "Best test accuracy of JTC less BIC's",
                partial(_best_gap, m.ACC_TEST, max),
                at_least=-0.01,
                at_most=0.01,
            ),
            Rule("Lowest KL of JTC less BIC's", partial(_best_gap, m.KL, min), -0.005, 0.005),
            Rule(
                "Tree size at the lowest KL, JTC's over BIC's",
                _closest_tree_ratio,
                at_least=0.5,
                at_most=2,
                geometric=True,
            ),
        ),
    ),
)
