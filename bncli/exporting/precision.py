"""The floating-point types that exported code computes in.

A number in propagation is `value * tiny**scale`, with a value of 0 or between `tiny` and 1. The
product of two values then never underflows, whatever the evidence.
"""

from typing import NamedTuple

import numpy as np


class Precision(NamedTuple):
    name: str  # in C
    suffix: str  # of its literals and of its functions in <math.h>
    dtype: type[np.floating]
    bits: int  # tiny is 2**-bits, whose square is still a normal number

    @property
    def tiny(self) -> float:
        return 2.0**-self.bits

    @property
    def bytes(self) -> int:
        return np.dtype(self.dtype).itemsize


DOUBLE = Precision("double", "", np.float64, 500)
FLOAT = Precision("float", "f", np.float32, 60)
