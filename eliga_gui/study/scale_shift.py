"""Comparing new samples with the training rows: another scale, and single values out of range.

An ordinary batch effect moves a feature by a few standard deviations. Another unit, or logarithms
in place of raw values, changes its magnitude and its spread together.
"""

import math
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.corrections.order_statistics import compute_nan_medians
from eliga_gui.data.imputation import ROWS_PER_OUTLIER

# A cohort is on another scale if its median is this many times, and this many standard deviations
# of the logarithms, away from the nearest class's. Either pair suffices.
RATIO_THRESHOLDS = ((2.5, 5.0), (30.0, 2.5))
# The same for a factor that most of at least MIN_COMMON_FEATURES features share.
COMMON_RATIO_THRESHOLD, MIN_COMMON_FEATURES, MIN_COMMON_FRACTION = (5.0, 1.0), 3, 0.75
# A feature also counts towards those if more than this fraction of its values is out of range.
MAX_OUTSIDE_FRACTION = 0.9
# A distance of this many standard deviations is beyond any additive batch effect.
MAX_DISTANCE = 6.0
# Distances have this many standard errors of the cohort's median subtracted.
DISTANCE_Z = 2.0
# A change of unit changes the spread by at least this factor, which smaller cohorts cannot show.
MIN_SPREAD_RATIO, MIN_SPREAD_SAMPLES = 2.0, 4
# A spread alone shows another scale at this ratio, times exp(SPREAD_NOISE / sqrt(n_samples)).
MAX_SPREAD_RATIO, SPREAD_NOISE, MIN_SPREAD_ONLY_SAMPLES = 4.0, 4.0, 6
# Values whose magnitudes differ by less are in the same unit.
MIN_SIZE_RATIO = 2.0
# The factor by which the levels of features must move together to show logarithms.
MAX_PROFILE_RATIO = 2.5
# With more negative values than this, a cohort is not one of a skewed positive quantity.
MAX_NEGATIVE_FRACTION = 0.25
# Features with fewer distinct values are counts or codes, whose logarithms get this deviation.
MIN_CONTINUOUS_VALUES, DISCRETE_LOG_DEVIATION = 10, 0.7
MIN_TRAINING_VALUES = 5
# In smaller cohorts, one extreme feature is no evidence: most features must be shifted.
MIN_COHORT_SAMPLES = 3
# A value is out of range if it is this fraction of the range beyond it.
RANGE_MARGIN = 0.25
# A training value this many ranges beyond the others is an error code, and extends no range.
MAX_EXTREME_RANGES = 20
_MAX_MAGNITUDE = 1e100


class _Comparison(NamedTuple):
    """How one feature of a cohort differs from the training rows."""

    is_shifted: bool = False
    # The sign of a smaller factor that counts if other features share it, else 0.
    direction: int = 0


def find_shifted_features(training: Floats, strata: Ints, values: Floats) -> Bools:
    """Return which columns of `values` are on another scale than those of `training`.

    Both have shape (n_rows, n_features), with NaN for missing. `strata` are the training rows'.
    """
    # A common factor changes no comparison, and this one keeps squares finite.
    divisors = np.fmax(1, np.fmax.reduce(np.abs(training), initial=0) / _MAX_MAGNITUDE)
    training, values = training / divisors, values / divisors
    comparisons = [
        _compare_feature(known[is_known], strata[is_known], new[~np.isnan(new)])
        for known, is_known, new in zip(training.T, ~np.isnan(training.T), values.T, strict=True)
    ]
    is_shifted = np.array([comparison.is_shifted for comparison in comparisons], np.bool)
    directions = np.array([comparison.direction for comparison in comparisons])
    n_values = np.count_nonzero(~np.isnan(values), axis=0)
    n_outside = find_out_of_range_values(training, values).sum(axis=0)
    is_outside = (n_outside > MAX_OUTSIDE_FRACTION * n_values) & (n_values >= MIN_COHORT_SAMPLES)
    for is_moved in (directions < 0, directions > 0, is_outside):
        if is_moved.sum() >= max(MIN_COMMON_FEATURES, MIN_COMMON_FRACTION * len(directions)):
            is_shifted |= is_moved
    if is_shifted.sum() <= len(is_shifted) / 2 or n_values[is_shifted].sum() < 2:
        is_shifted &= n_values >= MIN_COHORT_SAMPLES
    return is_shifted


def has_flattened_profile(training: Floats, values: Floats) -> bool:
    """Return whether features that differ in level in `training` are about level in `values`.

    Taking logarithms does that, whereas a batch effect only adds to their differences. Both
    arrays hold logarithms, shape (n_rows, n_features).
    """
    profiles = np.array([compute_nan_medians(matrix.T) for matrix in (training, values)])
    is_measured = ~np.isnan(profiles).any(axis=0)
    if is_measured.sum() < MIN_CONTINUOUS_VALUES:
        return False
    known_spread, new_spread = profiles[:, is_measured].std(axis=1)
    sample_spread = np.median(np.nanstd(training[:, is_measured], axis=0))
    return bool(known_spread > max(sample_spread / 2, MAX_PROFILE_RATIO * new_spread))


@np.errstate(over="ignore")
def find_out_of_range_values(training: Floats, values: Floats) -> Bools:
    """Return which of `values` lie clearly outside the range of their column of `training`."""
    is_outside = np.zeros(values.shape, np.bool)
    for index, column in enumerate(training.T):
        if not len(known := np.sort(column[~np.isnan(column)])):
            continue
        trimmed = _clip_extremes(known)
        if reach := MAX_EXTREME_RANGES * np.ptp(trimmed):
            known = known[(known >= trimmed[0] - reach) & (known <= trimmed[-1] + reach)]
        margin = RANGE_MARGIN * (known[-1] - known[0])
        # The range of a skewed quantity would otherwise reach down to zero and below.
        lower_limit = max(known[0] - margin, known[0] / 4 if known[0] >= 0 else -np.inf)
        new = values[:, index]
        is_outside[:, index] = (new < lower_limit) | (new > known[-1] + margin)
    return is_outside


def _compare_feature(known: Floats, strata: Ints, new: Floats) -> _Comparison:
    """Compare the `new` values of one feature with the `known` ones. Neither holds NaN."""
    if len(known) < MIN_TRAINING_VALUES or not len(new):
        return _Comparison()
    known = _clip_extremes(known)
    if not np.ptp(known):
        return _Comparison()
    is_continuous = len(np.unique(known)) >= MIN_CONTINUOUS_VALUES
    low, high, deviation = _summarize_strata(known, strata)
    distance = np.median(np.abs(new - new.clip(low, high))) / deviation
    is_distant = bool(distance - DISTANCE_Z / math.sqrt(len(new)) > MAX_DISTANCE)
    spread_ratio = _compare_spreads(known, strata, new)
    spread_noise = math.exp(SPREAD_NOISE / math.sqrt(len(new)))
    has_other_spread = (
        is_continuous
        and len(np.unique(new)) >= MIN_SPREAD_ONLY_SAMPLES
        and spread_ratio > MAX_SPREAD_RATIO * spread_noise
    )
    if known.min() < 0 or np.mean(new < 0) > MAX_NEGATIVE_FRACTION:
        sizes = sorted((np.median(np.abs(new)), np.median(np.abs(known))))
        has_other_size = (
            sizes[1] > MIN_SIZE_RATIO * sizes[0] or np.median(new) * np.median(known) < 0
        )
        lower, median, upper = np.quantile(known, [0.1, 0.5, 0.9])
        is_skewed = known.min() >= 0 and upper - median > 3 * (median - lower) > 0
        return _Comparison(bool(has_other_spread or is_skewed or (is_distant and has_other_size)))

    is_positive, log_new = known > 0, np.log(new[new > 0])
    if is_positive.sum() < MIN_TRAINING_VALUES or not len(log_new):
        return _Comparison()
    log_known, strata = np.log(known[is_positive]), strata[is_positive]
    # A batch factor changes the spread too, but not that of the logarithms. Saturation changes
    # both, but not the magnitude.
    has_other_spread &= abs(np.median(log_new) - np.median(log_known)) > math.log(MIN_SIZE_RATIO)
    min_log_ratio = MIN_SPREAD_RATIO * math.sqrt(spread_noise)
    if has_other_spread and _compare_spreads(log_known, strata, log_new) > min_log_ratio:
        return _Comparison(True)
    if not is_distant and len(new) >= MIN_SPREAD_SAMPLES and spread_ratio < MIN_SPREAD_RATIO:
        return _Comparison()
    low, high, deviation = _summarize_strata(log_known, strata)
    deviation = deviation if is_continuous else max(deviation, DISCRETE_LOG_DEVIATION)
    log_ratio = float(np.median(log_new) - np.median(log_new).clip(low, high))
    log_distance = abs(log_ratio) / deviation - DISTANCE_Z / math.sqrt(len(log_new))

    def exceeds(threshold: tuple[float, float]) -> bool:
        return abs(log_ratio) > math.log(threshold[0]) and log_distance > threshold[1]

    direction = int(np.sign(log_ratio)) if exceeds(COMMON_RATIO_THRESHOLD) else 0
    return _Comparison(any(map(exceeds, RATIO_THRESHOLDS)), direction)


def _clip_extremes(values: Floats) -> Floats:
    """Return `values` with the few at each end that may be outliers moved to the next one."""
    n_trimmed = min(1 + len(values) // ROWS_PER_OUTLIER, (len(values) - 1) // 2)
    return np.asarray(values.clip(*np.sort(values)[[n_trimmed, -1 - n_trimmed]]))


def _summarize_strata(values: Floats, strata: Ints) -> tuple[float, float, float]:
    """Return the lowest and highest median of a stratum, and the positive deviation around them."""
    groups = [values[strata == stratum] for stratum in np.unique(strata)]
    medians = [float(np.median(group)) for group in groups]
    deviation = math.sqrt(sum(group.var() * len(group) for group in groups) / len(values))
    return min(medians), max(medians), deviation or float(values.std()) or math.inf


def _compare_spreads(known: Floats, strata: Ints, new: Floats) -> float:
    """Return the factor by which `new` is wider than `known` or narrower than any stratum, or 1."""
    spread = float(_clip_extremes(new).std() if len(new) >= MIN_SPREAD_ONLY_SAMPLES else new.std())
    spreads = [float(known[strata == stratum].std()) for stratum in np.unique(strata)]
    narrowest, widest = min(spreads), max(*spreads, float(known.std()))
    if spread > widest:
        return spread / widest if widest else math.inf
    return max(narrowest / spread, 1) if spread else math.inf
