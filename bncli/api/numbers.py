"""The posterior of one measurement in one case."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bncli.api.notation import number_text
from bncli.errors import InputError
from bncli.model.variable import Variable

if TYPE_CHECKING:
    from bncli.inference.numbers import NumberPosterior

NO_VARIANCE = 1e-200  # of a number that is set, since a Gaussian needs some


class Number:
    """A distribution in the data's units; that of an observed number is a point.

    `share` is the probability that the variable is a number at all, which is 1 unless it has words
    among its states. All else is given that it is. The methods take a number or an array.
    """

    def __init__(self, posterior: "NumberPosterior") -> None:
        self._posterior = posterior

    def __repr__(self) -> str:
        return f"<Number: mean {self.text(self.mean)}, sd {self.text(self.sd)}>"

    @property
    def mean(self) -> float:
        return float(self._posterior.mean[0])

    @property
    def sd(self) -> float:
        sd = float(self._posterior.sd[0])
        return sd if sd * sd > 2 * NO_VARIANCE else 0.0

    @property
    def share(self) -> float:
        return float(self._posterior.share[0])

    def quantile(self, p: Any) -> Any:
        if not ((shares := _floats(p)) > 0).all() or not (shares < 1).all():
            raise InputError(f"a quantile needs a probability above 0 and below 1, not {p!r}")
        return _shaped(self._posterior.quantile(shares.ravel()), shares)

    def cdf(self, x: Any) -> Any:
        """P(number <= x)."""
        return _shaped(self._posterior.cdf((numbers := _floats(x)).ravel()), numbers)

    def pdf(self, x: Any) -> Any:
        return _shaped(self._posterior.pdf((numbers := _floats(x)).ravel()), numbers)

    def text(self, x: float) -> str:
        return number_text(x, self.sd)


def treated_as_number(variable: Variable) -> bool:
    """Whether it is foremost a number. The bins that a user asked for are foremost states."""
    return bool(variable.measurement and (variable.continuous or variable.measurement.density))


def _floats(given: Any) -> np.ndarray:
    try:
        numbers = np.asarray(given, float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if np.isnan(numbers).any():
        raise InputError(f"a number is needed, not {given!r}")
    return numbers


def _shaped(values: np.ndarray, like: np.ndarray) -> Any:
    return values.reshape(like.shape) if like.ndim else float(values[0])
