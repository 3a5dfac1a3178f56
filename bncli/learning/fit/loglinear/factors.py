"""A factor model of the hidden states' intercepts, which gives their priors' means.

Hidden states are not unrelated: long documents have more of every word. So each state gets a point
in a space of few dimensions, and each intercept a slope along each dimension. Both are learned by
EM, on the Gaussian approximation of the likelihood that the solver leaves behind.

Products go through `einsum`, since BLAS would bring threads of its own.
"""

import numpy as np

_MOST_FACTORS = 8
_SHARED_SCALE = 3.0  # the last, constant factor stands for the shared part, whose prior is wide


class Factors:
    def __init__(self, states: int, seed: int) -> None:
        shape = states, min(_MOST_FACTORS, states // 2)
        points = 0.2 * np.random.default_rng(seed).standard_normal(shape)
        self._points = np.c_[points, np.full(states, _SHARED_SCALE)]

    def learn(
        self, means: np.ndarray, own: np.ndarray, precision: np.ndarray, variance: np.ndarray
    ) -> np.ndarray:
        """New `means`, as [intercept, state].

        `own` is each part's distance from its mean, `precision` that of its prior, and `variance`
        that of its posterior.
        """
        points, identity = self._points, np.eye(self._points.shape[1])
        weights = precision * (1 - precision * variance).clip(0)
        pull = weights * means + precision * own
        squares = points[:, :, None] * points[:, None]
        covariances = np.linalg.inv(np.einsum("ik,kab->iab", weights, squares) + identity)
        slopes = np.einsum("iab,ib->ia", covariances, np.einsum("ik,ka->ia", pull, points))
        new = np.einsum("ia,ka->ik", slopes[:, :-1], points[:, :-1])

        covariances += slopes[:, :, None] * slopes[:, None]
        moments = np.einsum("ik,iab->kab", weights, covariances) + identity
        targets = np.einsum("ik,ia->ka", pull, slopes) - moments[..., -1] * _SHARED_SCALE
        points[:, :-1] = np.linalg.solve(moments[:, :-1, :-1], targets[:, :-1, None])[..., 0]
        return new
