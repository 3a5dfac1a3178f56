"""The columns of results.csv as a reader meets them: name, unit, digits and scale."""

import math
from typing import NamedTuple


class Measure(NamedTuple):
    key: str
    heading: str  # in a table
    axis: str = ""  # in a figure
    decimals: int | None = None  # None shows three significant digits
    log: bool = False
    bounds: tuple[float, float] = (-math.inf, math.inf)  # which no interval may pass


_NOT_NEGATIVE, _SHARE = (0, math.inf), (0, 1)


def _amount(key: str, heading: str, axis: str, decimals: int | None = None) -> Measure:
    return Measure(key, heading, axis, decimals, log=True, bounds=_NOT_NEGATIVE)


LAMBDA = Measure("lambda", "λ", "λ")
LEARN_TIME = _amount("learn_s", "Learning (s)", "Learning time (s)")
STEPS = Measure("steps", "Steps", decimals=0, bounds=_NOT_NEGATIVE)
CPT_SIZE = _amount("cpt_size", "CPT size", "CPT size (cells)", 0)
TREE_SIZE = _amount("jt_size_search", "Tree size", "Tree size (entries)", 0)
BEST_TREE = _amount("jt_size", "Best tree", "Best tree (entries)", 0)
INFERENCE = _amount("infer_full_s", "Inference (s)", "Inference time (s)")
FAST_INFERENCE = _amount("infer_s", "Fastest path (s)", "Inference, fastest path (s)")
KL = _amount("kl_bits", "KL (bits)", "KL from gold (bits)")
BIC = Measure("bic", "BIC (nats)", "BIC (nats)", 0)
LL = Measure("ll", "LL (nats)", "Training log-likelihood (nats)", 0)
TEST_LL = Measure("test_ll", "Test LL (nats/case)", "Test log-likelihood (nats/case)", 3)
ACC_TEST = Measure("acc_test", "Accuracy, test", decimals=4, bounds=_SHARE)
ACC_TRAIN = Measure("acc_train", "Accuracy, training", decimals=4, bounds=_SHARE)
SHD = Measure("shd", "SHD", "Structural Hamming distance (edges)", 0, bounds=_NOT_NEGATIVE)

_SCIENTIFIC_FROM = 1e9


def number_text(value: float, decimals: int | None = None) -> str:
    """A number for a reader: thousands grouped, a true minus sign, an exponent only if huge."""
    size = abs(value)
    if math.isinf(size):
        text = "∞"
    elif size >= _SCIENTIFIC_FROM or (decimals is None and 0 < size < 1e-6):
        mantissa, exponent = f"{size:.2e}".split("e")
        text = f"{mantissa}e{int(exponent)}"
    else:
        text = f"{size:,.{decimals_for(size) if decimals is None else decimals}f}"
    return "−" + text if value < 0 and text.strip("0.") else text


def decimals_for(value: float) -> int:
    """The decimals that show three significant digits."""
    if value == 0 or not math.isfinite(value):
        return 0
    return max(0, 2 - math.floor(math.log10(abs(value))))
