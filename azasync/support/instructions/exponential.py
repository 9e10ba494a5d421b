"""An exponential of plain arithmetic. A loop over it can be vectorised, which one that calls `np.exp` cannot."""

import math
from typing import Any

import numpy as np

from azasync.support.jit import kernel

LEAST_EXPONENT = np.float32(-80)  # Below it, float32 soon runs out.
_LN_2 = np.float32(math.log(2))
_TAYLOR = tuple(np.float32(1 / math.factorial(power)) for power in reversed(range(8)))


@kernel
def exp_of_negative(x: Any) -> Any:
    """e^x for a float32 that is at most 0. It splits x into k ln 2 + r, so that e^x = 2^k e^r with a small r."""
    x = max(x, LEAST_EXPONENT)
    k = np.int32(x / _LN_2 - np.float32(0.5))
    r = x - np.float32(k) * _LN_2
    series = np.float32(0)
    for coefficient in _TAYLOR:
        series = series * r + coefficient
    return series * np.int32((127 + k) << 23).view(np.float32)  # Those are the bits of 2^k.
