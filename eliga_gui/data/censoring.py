"""Missing values whose side is known, such as "<LOD". They are NaN with a marked payload.

Code that does not look for the marks treats them as missing. Copying, saving and pickling keep
the marks, and arithmetic need not.
"""

import numpy as np

from eliga_gui.core.records import Bools, Floats

_BELOW_BITS, _ABOVE_BITS = 0x7FFC_0000_0000_0001, 0x7FFC_0000_0000_0002

BELOW_DETECTION, ABOVE_DETECTION = np.array([_BELOW_BITS, _ABOVE_BITS]).view(np.float64)


def is_below_detection(values: Floats) -> Bools:
    """Return which of `values` are marked as below the detection limit."""
    return np.asarray(values.view(np.int64) == _BELOW_BITS)


def is_above_detection(values: Floats) -> Bools:
    """Return which of `values` are marked as above the instrument's range."""
    return np.asarray(values.view(np.int64) == _ABOVE_BITS)
