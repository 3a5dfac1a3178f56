"""What one more finding would tell about a target."""

import math

import numpy as np

from bncli.inference.attribution import batch_rows
from bncli.inference.findings import Findings
from bncli.inference.propagator import Propagator
from bncli.model.dataset import MISSING
from bncli.native.threads import split

_PARTS = 32  # of equal probability, into which a continuous variable is cut


def mutual_information(propagator: Propagator, findings: Findings, target: int) -> np.ndarray:
    """I(target; v | findings) in bits for each other variable v. Exact, if both have states."""
    network = propagator.network
    starts = np.cumsum([0, *network.cards])
    free = [v for v in network.continuous if findings.codes[v] == MISSING]
    now = propagator.posteriors(*findings.case, wanted=free)
    others, before = [v for v in free if v != target], now.marginals[0]
    cuts = {v: now.numbers[v].quantile(np.arange(1, _PARTS) / _PARTS) for v in others}
    if target in free:
        weights, states = np.full(_PARTS, 1 / _PARTS), np.zeros(_PARTS, int)
        supposed = {target: now.numbers[target].quantile((np.arange(_PARTS) + 0.5) / _PARTS)}
    else:
        states, supposed = np.flatnonzero(before[starts[target] : starts[target + 1]]), {}
        weights = before[starts[target] + states]

    # I = H(v) - H(v | target), with a column for each state, and then for each part of a number.
    mixture, conditional = np.zeros((2, len(before) + _PARTS * len(others)))
    for part in split(len(states), math.ceil(len(states) / batch_rows(propagator))):
        codes, numbers = findings.repeated(len(states[part]))
        codes[target] = states[part]
        numbers = {**numbers, **{v: x[part] for v, x in supposed.items()}}
        after = propagator.posteriors(codes, numbers, wanted=others)
        below = (np.transpose([after.numbers[v].cdf(x) for x in cuts[v]]) for v in others)
        shares = np.hstack([after.marginals, *(np.diff(p, prepend=0, append=1) for p in below)])
        mixture += weights[part] @ shares
        conditional += weights[part] @ _entropy_terms(shares)
    terms = _entropy_terms(mixture) - conditional
    bits = np.add.reduceat(terms[: len(before)], starts[:-1])
    bits[others] = terms[len(before) :].reshape(-1, _PARTS).sum(1)
    return bits.clip(min=0)


def _entropy_terms(p: np.ndarray) -> np.ndarray:
    return -p * np.log2(p, np.zeros(p.shape), where=p > 0)
