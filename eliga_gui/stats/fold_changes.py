"""Fold changes between class medians, and whether a table holds logarithms.

Blocks have shape (n_features, n_rows), with NaN for a missing value.
"""

import math
from typing import Literal

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.corrections.association import compute_correlation
from eliga_gui.data.corrections.sample_factor import MIN_DISTINCT_VALUES, MIN_FEATURES
from eliga_gui.stats.segments import Segments

# "standardized" values have lost their scale, and with it their fold changes.
type MeasurementScale = Literal["linear", "log2", "ln", "log10", "standardized"]

# The logarithm to base 2 of the base of each logarithmic scale.
LOG2_OF_BASE = {"log2": 1.0, "ln": math.log2(math.e), "log10": math.log2(10)}
# No instrument spans more doublings than this. The most extreme values are not counted.
MAX_LOGARITHM, EXTREME_QUANTILE = 45.0, 0.999
# On a linear scale, features are skewed, or their standard deviation grows with their mean.
MIN_LINEAR_SKEWNESS, MIN_LINEAR_CORRELATION = 0.8, 0.7
# The standard deviations of standardized features are this close to 1, and their means to 0.
STANDARDIZED_TOLERANCE = 0.25


def guess_measurement_scale(block: Floats) -> MeasurementScale:
    """Return the scale of `block`. The base of logarithms cannot be told, and is taken to be 2."""
    block = block[np.fmax.reduce(block, axis=1) > np.fmin.reduce(block, axis=1)]
    if len(block) < MIN_FEATURES:
        return "linear"
    values = block[~np.isnan(block)]
    is_bounded = np.quantile(np.abs(values), EXTREME_QUANTILE) <= MAX_LOGARITHM
    is_fraction = values.min() >= 0 and values.max() <= 1
    is_discrete = not (values % 1).any() or len(np.unique(values)) < MIN_DISTINCT_VALUES
    if not is_bounded or is_fraction or is_discrete:
        return "linear"
    means, deviations = np.nanmean(block, axis=1), np.nanstd(block, axis=1)
    is_z_scored = np.median(np.abs(means) + np.abs(deviations - 1)) < STANDARDIZED_TOLERANCE
    if is_z_scored or (values.min(), values.max()) == (-1, 1):
        return "standardized"
    # Logarithms of low counts are skewed too, so only the higher features are read.
    is_high = means >= np.median(means)
    block, means, deviations = block[is_high], means[is_high, None], deviations[is_high, None]
    if np.median(np.nanmean(((block - means) / deviations) ** 3, axis=1)) > MIN_LINEAR_SKEWNESS:
        return "linear"
    if means.min() <= 0:
        return "log2"
    correlation = compute_correlation(np.log(means[:, 0]), np.log(deviations[:, 0]))
    return "linear" if correlation > MIN_LINEAR_CORRELATION else "log2"


class MedianContrast:
    """The medians of the rows that are `is_positive` against the others, batch by batch."""

    def __init__(self, is_positive: Bools, batch_strata: Ints) -> None:
        self.cells = Segments(2 * batch_strata + is_positive)
        # The negative cell of each batch that has both; the next cell is its positive one.
        self._pairs = np.flatnonzero(np.diff(self.cells.codes // 2) == 0)
        self._weights = 1 / (
            1 / self.cells.sizes[self._pairs] + 1 / self.cells.sizes[self._pairs + 1]
        )
        # With a total of one, no weighted sum overflows.
        self._weights /= self._weights.sum()

    def compute_differences(self, medians: Floats) -> Floats:
        """Return the mean over batches of the difference in `medians`, (n_features, n_cells)."""
        differences = medians[:, self._pairs + 1] - medians[:, self._pairs]
        is_known = ~np.isnan(differences)
        totals = is_known @ self._weights
        sums = np.where(is_known, differences, 0) @ self._weights
        return np.asarray(sums / np.where(totals > 0, totals, np.nan))

    def compute_log2_fold_changes(
        self, block: Floats, medians: Floats, scale: MeasurementScale
    ) -> Floats:
        """Return the fold changes of `block`, whose `medians` are by cell; NaN if there is none.

        On a linear scale, a median of zero counts as half the feature's smallest positive value,
        and a negative one gives no ratio.
        """
        if scale != "linear":
            return self.compute_differences(medians) * LOG2_OF_BASE.get(scale, np.nan)
        if (is_zero := medians == 0).any():
            smallest = np.fmin.reduce(np.where(block > 0, block, np.nan), axis=1, keepdims=True)
            medians = np.where(is_zero, smallest / 2, medians)
        return self.compute_differences(np.log2(np.where(medians > 0, medians, np.nan)))
