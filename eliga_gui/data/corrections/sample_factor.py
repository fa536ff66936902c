"""Detecting a per-sample factor, such as sequencing depth or dilution, that all features share.

Blocks have shape (n_features, n_rows), with NaN for a missing value.
"""

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.corrections.association import (
    compute_correlation,
    compute_stratum_means,
    is_associated,
)
from eliga_gui.data.corrections.order_statistics import (
    compute_nan_medians,
    compute_positive_logarithms,
)
from eliga_gui.data.options import Normalization

# Among fewer features, a common factor is as likely to be the effect of interest.
MIN_FEATURES = 20
MIN_ROWS = 8
# A feature can carry the factor if it is measured and non-zero in this fraction of the rows.
MIN_DETECTED_FRACTION = 0.6
# With a smaller fraction of such features, a table is sparse.
MIN_DENSE_FRACTION = 0.25
# Flags, scores and pixels have few distinct values.
MIN_DISTINCT_VALUES = 30
# The correlation between the factors of two halves of the features.
MIN_RELIABILITY = 0.5
# A technical factor moves every feature alike: their slopes on it have a mean of 1, and at most
# this standard deviation beyond sampling error. Biological factors exceed it.
MAX_SLOPE_DEVIATION = 0.3
# A factor that is unrelated to the outcome is removed if it explains this fraction of the
# median feature's variance.
MIN_EXPLAINED_VARIANCE = 0.2
# The largest of a table of counts is at least this many times the median non-zero one. Flags
# and pixels have an upper bound close to their usual values.
MIN_COUNT_RANGE = 10
# The 10th and 90th percentiles of a normal distribution are this many standard deviations apart.
_INTERDECILE_WIDTH = 2.563


def detect_normalization(block: Floats, strata: Ints) -> Normalization:
    """Return the method that removes the factor which the features of `block` share, or "none"."""
    if len(block) < MIN_FEATURES or block.shape[1] < MIN_ROWS:
        return "none"
    dense = block[(np.abs(block) > 0).mean(axis=1) >= MIN_DETECTED_FRACTION]
    # Zeros bias the median ratio of sparse counts towards 1.
    is_sparse = len(dense) < max(MIN_FEATURES, MIN_DENSE_FRACTION * len(block))
    if is_sparse and has_counts(block) and is_associated(np.nansum(block, axis=0), strata):
        return "total"
    if len(dense) < MIN_FEATURES or len(np.unique(dense[:MIN_FEATURES])) < MIN_DISTINCT_VALUES:
        return "none"
    deviations: dict[Normalization, float] = {"median-center": _measure_factor(dense, strata)}
    positive = dense[(dense > 0).mean(axis=1) >= MIN_DETECTED_FRACTION]
    if len(positive) >= max(MIN_FEATURES, len(dense) / 2):
        deviations = {
            "quotient": _measure_factor(compute_positive_logarithms(positive), strata),
            **deviations,
        }
    method = min(deviations, key=deviations.__getitem__)
    return method if deviations[method] <= MAX_SLOPE_DEVIATION else "none"


def has_counts(block: Floats) -> bool:
    """Return whether `block` holds non-negative integers with the long upper tail of counts."""
    values = block[np.abs(block) > 0]
    if not len(values) or values.min() < 0 or (values % 1).any():
        return False
    return bool(values.max() >= MIN_COUNT_RANGE * np.median(values))


def _measure_factor(block: Floats, strata: Ints) -> float:
    """Return how unequal the features' slopes on their additive factor are; inf if it has none."""
    residuals = block - compute_nan_medians(block)[:, None]
    halves = [np.nan_to_num(compute_nan_medians(residuals[first::2].T)) for first in (0, 1)]
    if compute_correlation(*halves) < MIN_RELIABILITY:
        return np.inf
    factor = (halves[0] + halves[1]) / 2
    residuals = np.where(np.isnan(residuals), factor, residuals)
    deviation, explained_variance = _regress_features(residuals, factor, factor)
    if not is_associated(factor, strata):
        return deviation if explained_variance >= MIN_EXPLAINED_VARIANCE else np.inf
    # Biological variation within the strata can hide a uniform difference between them.
    stratum_means = compute_stratum_means(factor, strata)[np.unique_inverse(strata).inverse_indices]
    return min(deviation, _regress_features(residuals, stratum_means, factor)[0])


def _regress_features(block: Floats, regressor: Floats, factor: Floats) -> tuple[float, float]:
    """Return the deviation of the slopes on `regressor`, and the median R² of `factor`.

    The deviation excludes sampling error, but no more than MAX_SLOPE_DEVIATION of it, so that
    noisy slopes do not pass for equal ones.
    """
    block = block - block.mean(axis=1, keepdims=True)
    regressor, factor = regressor - regressor.mean(), factor - factor.mean()
    with np.errstate(all="ignore"):
        slopes = block @ regressor / (regressor @ regressor)
        total = np.vecdot(block, block)
        unexplained = np.maximum(total - np.square(block @ factor) / (factor @ factor), 0)
        sampling_variance = np.median(unexplained) / (len(factor) - 2) / (regressor @ regressor)
        variance = np.square(np.ptp(np.quantile(slopes, [0.1, 0.9])) / _INTERDECILE_WIDTH)
        explained = np.median(1 - unexplained / np.where(total, total, 1))
    excess = max(variance - min(sampling_variance, MAX_SLOPE_DEVIATION**2), 0)
    return float(np.sqrt(excess)) if np.isfinite(excess) else np.inf, float(explained)
