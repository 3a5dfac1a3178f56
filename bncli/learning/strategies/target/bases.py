"""How a variable's states enter a logistic model: the prior over functions of them."""

import numpy as np
from scipy import sparse

from bncli.model.dataset import MISSING, Dataset
from bncli.model.variable import Variable

# The prior variance of a function of bins: a straight line, a random walk, and each bin alone.
_TREND, _WALK, _ALONE = 8.0, 4.0, 0.02
_MOST_DENSE = 300  # labels, beyond which a dense basis would cost more than the fit


def basis_of(data: Dataset, v: int) -> np.ndarray:
    """`[state, k]`: with standard normal coefficients, these columns add up to the prior.

    Under the states' frequencies the columns have mean zero and are uncorrelated, which keeps the
    Hessian of a fit close to its diagonal.
    """
    if data.cards[v] > _MOST_DENSE and not data.variables[v].edges:
        return sparse.eye_array(data.cards[v], format="csr")
    seen = data.codes[v] != MISSING
    counts = np.bincount(data.codes[v, seen], data.row_weights()[seen], data.cards[v]) + 0.5
    shares = counts / counts.sum()
    covariance = _covariance(data.variables[v])
    covariance -= shares @ covariance
    covariance -= (covariance @ shares)[:, None]
    root = np.sqrt(shares)[:, None]
    values, vectors = np.linalg.eigh(root * covariance * root.T)
    return (vectors * np.sqrt(values.clip(0)) / root)[:, :0:-1].copy()  # less the constant


def _covariance(variable: Variable) -> np.ndarray:
    covariance = np.eye(len(variable.states))
    if variable.edges:
        bins = len(variable.edges) + 1
        place = np.linspace(-0.5, 0.5, bins)
        walk = np.minimum.outer(place, place)
        smooth = _TREND * np.outer(place, place) + _WALK * walk + _ALONE * np.eye(bins)
        covariance[:bins, :bins] = smooth - _WALK * walk.mean()
    return covariance
