"""Per-sample normalization. Blocks have shape (n_features, n_rows)."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.corrections.association import compute_stratum_means
from eliga_gui.data.corrections.order_statistics import (
    compute_nan_medians,
    compute_positive_logarithms,
)
from eliga_gui.data.corrections.sample_factor import MIN_DETECTED_FRACTION, MIN_FEATURES, has_counts
from eliga_gui.data.options import Normalization

# Features near the detection limit bias a median ratio, so these are preferred as references.
PREFERRED_DETECTED_FRACTION = 0.95
# A column is in another unit, as age is among metabolites, if its slope on the factor is below
# this, and is below 1 by this many standard errors.
MAX_UNRELATED_SLOPE, MIN_UNRELATED_Z = 0.25, 4.0
# The methods that take the median over features, and so tolerate some that are absent.
MEDIAN_METHODS = ("median-of-ratios", "quotient", "median-center")


@dataclass(frozen=True)
class SampleNormalizer:
    """Computes each sample's factor from reference features, and removes it."""

    method: Normalization
    # Indices into the data set, shape (n_reference_features,).
    features: Ints
    # What the sample is compared with: a profile on the method's scale for the median methods,
    # the pseudocount for "clr", and the training median of the sum for the others.
    reference: Floats

    @property
    def is_additive(self) -> bool:
        return self.method == "median-center"

    @property
    def min_features(self) -> int:
        """How many of `features` a new table needs to have."""
        n_features = len(self.features)
        return min(n_features, MIN_FEATURES) if self.method in MEDIAN_METHODS else n_features

    def compute_log_factors(self, block: Floats) -> Floats:
        """Return each row's log factor (its offset, if additive) from the values of `features`.

        It is NaN for a row that has no usable value among them.
        """
        if self.method == "clr":
            return np.asarray(np.log(np.fmax(block, self.reference)).mean(axis=0))
        if self.method in MEDIAN_METHODS:
            values = block if self.is_additive else compute_positive_logarithms(block)
            return compute_nan_medians((values - self.reference[:, None]).T)
        return compute_positive_logarithms(np.nansum(block, axis=0) / self.reference)

    def remove_factors(self, block: Floats, log_factors: Floats) -> Floats:
        """Return `block` as it would be if every row had a factor of 1."""
        if self.method == "clr":
            return np.asarray(np.log(np.maximum(block, self.reference)) - log_factors)
        return block - log_factors if self.is_additive else block / np.exp(log_factors)

    def find_unrelated_features(self, block: Floats, log_factors: Floats, strata: Ints) -> Bools:
        """Return which features of `block` clearly do not follow the factor within `strata`.

        Dividing such a feature by the factor would put the artefact into it.
        """
        is_known = ~np.isnan(log_factors)
        values = block[:, is_known]
        values = values if self.is_additive else compute_positive_logarithms(values)
        is_missing = np.isnan(values)
        is_candidate: Bools = is_missing.sum(axis=1) <= (
            (1 - PREFERRED_DETECTED_FRACTION) * values.shape[1]
        )
        if is_missing[is_candidate].any():
            values = np.where(is_missing, compute_nan_medians(values)[:, None], values)
        strata = np.unique_inverse(strata[is_known]).inverse_indices
        factor, values = log_factors[is_known], values[is_candidate]
        factor = factor - compute_stratum_means(factor, strata)[strata]
        with np.errstate(all="ignore"):
            values -= compute_stratum_means(values, strata)[:, strata]
            slopes = values @ factor / (factor @ factor)
            variances = (np.vecdot(values, values) / (factor @ factor) - slopes**2) / len(factor)
            is_candidate[is_candidate] = (np.abs(slopes) < MAX_UNRELATED_SLOPE) & (
                np.square(1 - slopes) > MIN_UNRELATED_Z**2 * variances
            )
        return is_candidate


def fit_normalizer(method: Normalization, features: Ints, block: Floats) -> SampleNormalizer:
    """Learn `method` from `block`, the training values of `features`.

    The median methods keep only those `features` that are detected in most rows.
    """
    is_additive = method == "median-center"
    is_detected = ~np.isnan(block) if is_additive else block > 0
    if not is_detected.any():
        raise InputError(
            f"The normalisation {method} needs positive values, and the training rows have none.",
            "normalization",
        )
    if method == "clr":
        return SampleNormalizer(method, features, np.array([block[is_detected].min() / 2]))
    if method not in MEDIAN_METHODS:
        totals = np.nansum(block, axis=0)
        positive_totals = totals[totals > 0] if (totals > 0).any() else np.ones(1)
        return SampleNormalizer(method, features, np.median(positive_totals, keepdims=True))
    detected_fractions = is_detected.mean(axis=1)
    is_reference = detected_fractions > 0
    for min_fraction in (MIN_DETECTED_FRACTION, PREFERRED_DETECTED_FRACTION):
        if np.count_nonzero(detected_fractions >= min_fraction) >= MIN_FEATURES:
            is_reference = detected_fractions >= min_fraction
    if has_counts(block):
        # The median ratio of small counts depends on the depth.
        totals = np.where(is_reference, np.nansum(block, axis=1), -1)
        n_kept = max(MIN_FEATURES, int(np.count_nonzero(is_reference)) // 2)
        is_reference[np.argsort(-totals, kind="stable")[n_kept:]] = False
    values = block[is_reference]
    values = values if is_additive else compute_positive_logarithms(values)
    is_geometric = method == "median-of-ratios"
    profile = np.nanmean(values, axis=1) if is_geometric else compute_nan_medians(values)
    return SampleNormalizer(method, features[is_reference], profile)
