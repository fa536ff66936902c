"""Selection that breaks ties by index, and so gives one result on every processor.

`np.argpartition` and the default `np.argsort` order ties differently with each instruction set.
"""

import numpy as np

from eliga_gui.core.records import Array, Ints


def select_smallest(values: Array, count: int) -> Ints:
    """Return the ascending indices of the `count` smallest `values` along the last axis.

    These are the first `count` indices of a stable argsort, found in linear time.
    """
    shape = (*values.shape[:-1], count)
    if count == 0:
        return np.empty(shape, np.int64)
    threshold = np.partition(values, count - 1)[..., count - 1 : count]
    if np.isnan(threshold).any():
        return np.sort(np.argsort(values, kind="stable")[..., :count])
    is_selected = values <= threshold
    if np.count_nonzero(is_selected) > threshold.size * count:
        is_selected, is_tied = values < threshold, values == threshold
        n_missing = count - np.count_nonzero(is_selected, axis=-1, keepdims=True)
        is_selected |= is_tied & (is_tied.cumsum(axis=-1) <= n_missing)
    return np.asarray(np.flatnonzero(is_selected).reshape(shape) % values.shape[-1])
