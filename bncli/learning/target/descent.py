"""Minimising a smooth function by L-BFGS."""

from collections import deque
from collections.abc import Callable

import numpy as np

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # its value and gradient

_MEMORY = 8
_MOST_HALVINGS = 30


def minimise(
    objective: Objective, point: np.ndarray, curvature: np.ndarray, steps: int, tolerance: float
) -> np.ndarray:
    """Stops after `steps`, or one that gains under `tolerance`. `curvature` preconditions."""
    value, gradient = objective(point)
    history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_MEMORY)
    for _ in range(steps):
        step = -_inverse_hessian_times(gradient, history, curvature)
        for _ in range(_MOST_HALVINGS):
            new_value, new_gradient = objective(point + step)
            if new_value <= value + 1e-4 * (step @ gradient):
                break
            step /= 2
        else:
            break
        if step @ (change := new_gradient - gradient) > 0:
            history.append((step, change))
        gain, point, value, gradient = value - new_value, point + step, new_value, new_gradient
        if gain < tolerance:
            break
    return point


def _inverse_hessian_times(
    vector: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray]], curvature: np.ndarray
) -> np.ndarray:
    """The two-loop recursion."""
    vector, shares = vector.copy(), []
    for step, change in reversed(history):
        shares.append(step @ vector / (step @ change))
        vector -= shares[-1] * change
    vector /= curvature
    if history:
        step, change = history[-1]
        vector *= step @ change / (change @ (change / curvature))
    for step, change in history:
        vector += step * (shares.pop() - change @ vector / (step @ change))
    return vector
