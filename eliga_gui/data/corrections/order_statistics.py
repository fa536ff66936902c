"""Order statistics of each row of a block that has NaN, faster than numpy's nanquantile."""

import numpy as np

from eliga_gui.core.records import Floats, Ints


class SortedBlock:
    """The values of `block`, shape (n, n_values), sorted within each row, with NaN last."""

    def __init__(self, block: Floats) -> None:
        self.values = np.sort(block, axis=1)
        self.counts: Ints = block.shape[1] - np.count_nonzero(np.isnan(block), axis=1)

    def get_lowest(self, rank: int | Ints = 0) -> Floats:
        """Return each row's value at `rank` from the bottom, or NaN for a row without values."""
        indices = np.clip(rank, 0, np.maximum(self.counts - 1, 0))
        return np.asarray(self.values[np.arange(len(self.values)), indices])

    def get_highest(self, rank: int | Ints = 0) -> Floats:
        """Return each row's value at `rank` from the top, or NaN for a row without values."""
        return self.get_lowest(self.counts - 1 - rank)

    def get_medians(self) -> Floats:
        """Return each row's median, or NaN for a row without values."""
        return self.get_lowest(self.counts // 2) / 2 + self.get_highest(self.counts // 2) / 2


def compute_nan_medians(block: Floats) -> Floats:
    """Return the median of each row of `block`, ignoring NaN."""
    return SortedBlock(block).get_medians()


def compute_positive_logarithms(block: Floats) -> Floats:
    """Return the logarithm of `block`, with NaN where a value is not positive."""
    return np.log(np.where(block > 0, block, np.nan))
