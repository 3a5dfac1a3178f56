"""Minimising a smooth function."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # its value and gradient


def minimise(
    objective: Objective, point: np.ndarray, curvature: np.ndarray, steps: int, slope: float
) -> np.ndarray:
    """L-BFGS, in units in which the `curvature` is 1, until no derivative exceeds `slope`."""
    unit = curvature**-0.5

    def scaled(x: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(x * unit)
        return value, gradient * unit

    options = {"maxiter": steps, "gtol": slope, "ftol": 1e-12}
    return minimize(scaled, point / unit, jac=True, method="L-BFGS-B", options=options).x * unit
