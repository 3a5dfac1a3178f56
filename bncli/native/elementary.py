"""exp and log in plain arithmetic. Unlike calls to libm, these let a loop use vectors."""

import numpy as np

from bncli.native.intrinsics import fused
from bncli.native.kernels import inline

_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # adding this leaves the nearest whole number in the low bits
_ONE, _HALF_ROOT_2 = 0x3FF0000000000000, 0x3FE6A09E667F3BCD  # as bits
_EXP_SERIES = tuple(1 / float(np.prod(np.arange(1.0, n + 1))) for n in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / n for n in range(19, 0, -2))


@inline
def exp(x: float) -> float:
    """To 1e-15, for x up to 709. Below -700 it stays at exp(-700)."""
    x = max(x, -700.0)
    rounded = np.float64(x * (1 / _LN2_HIGH) + _ROUNDER)
    twos = rounded - _ROUNDER
    rest, total = x - twos * _LN2_HIGH - twos * _LN2_LOW, 0.0
    for coefficient in _EXP_SERIES:
        total = fused(total, rest, coefficient)
    return total * np.int64((np.float64(rounded).view(np.int64) << 52) + _ONE).view(np.float64)


@inline
def log(x: float) -> float:
    """To 1e-15, for a positive, normal x."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _HALF_ROOT_2) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)
    ratio, total = (mantissa - 1) / (mantissa + 1), 0.0
    for coefficient in _ATANH_SERIES:
        total = fused(total, ratio * ratio, coefficient)
    return np.int32(twos) * (_LN2_HIGH + _LN2_LOW) + total * ratio
