"""What the pattern of missing values says about their cause. Blocks are (n_features, n_rows)."""

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.corrections.association import (
    compute_association_p_values,
    compute_correlation,
    compute_mid_ranks,
    compute_stratum_means,
    is_associated,
)
from eliga_gui.data.corrections.order_statistics import SortedBlock

# A pattern over fewer incomplete features says nothing about the assay.
MIN_INCOMPLETE_FEATURES = 10
# The z statistic that counts as evidence of a detection limit.
MIN_CENSORING_Z = 3.5
# Tails are compared in features with at least this fraction missing, over this many values.
MIN_MISSING_FRACTION, TAIL_SIZE = 0.05, 3
# Up to this fraction of the features, and at least this many, may be true markers that are
# absent in one class. They do not count towards a sample's number of missing values.
MAX_MARKER_FRACTION, MIN_MARKER_COUNT = 0.05, 5
# The family-wise error rate for calling single features absent in one class.
ABSENCE_LEVEL = 0.05


def has_detection_limit(block: Floats) -> bool:
    """Return whether the missing values of `block` are the low ones.

    Either features with lower values miss more of them, or distributions end abruptly below.
    """
    missing_fractions = np.isnan(block).mean(axis=1)
    is_incomplete = (missing_fractions > 0) & (missing_fractions < 1)
    if (n_incomplete := np.count_nonzero(is_incomplete)) < MIN_INCOMPLETE_FEATURES:
        return False
    ordered, fractions = SortedBlock(block[is_incomplete]), missing_fractions[is_incomplete]
    correlation = compute_correlation(*map(compute_mid_ranks, (fractions, ordered.get_medians())))
    if correlation * np.sqrt(n_incomplete - 1) < -MIN_CENSORING_Z:
        return True
    tails = np.array(
        [get(rank) for get in (ordered.get_lowest, ordered.get_highest) for rank in (0, TAIL_SIZE)]
    )
    tails = tails[:, (fractions >= MIN_MISSING_FRACTION) & (ordered.counts > 4 * TAIL_SIZE)]
    # Concentrations are about symmetric on the log scale.
    np.log(tails, out=tails, where=tails[0] > 0)
    lower_widths, upper_widths = tails[1] - tails[0], tails[2] - tails[3]
    signs = np.sign(upper_widths - lower_widths)[(lower_widths > 0) & (upper_widths > 0)]
    return bool(signs.sum() > MIN_CENSORING_Z * np.sqrt(max(len(signs), 1)))


def has_uneven_missingness(block: Floats, strata: Ints) -> bool:
    """Return whether the number of missing values differs between `strata` in many features."""
    is_missing = np.isnan(block).astype(np.float64)
    is_missing = is_missing[is_missing.any(axis=1)]
    n_markers = max(int(MAX_MARKER_FRACTION * len(block)), MIN_MARKER_COUNT)
    if len(is_missing) <= n_markers:
        return False
    order = np.argsort(compute_association_p_values(is_missing, strata), kind="stable")
    return is_associated(is_missing[order[n_markers:]].sum(axis=0), strata)


def find_absent_markers(block: Floats, strata: Ints, n_tested_features: int) -> Bools:
    """Return which features are missing far more often in the stratum where they are lowest.

    `n_tested_features` is the number of features in the data set, for Bonferroni's correction.
    """
    is_missing = np.isnan(block).astype(np.float64)
    is_marker: Bools = (
        compute_association_p_values(is_missing, strata) < ABSENCE_LEVEL / n_tested_features
    )
    stratum_values = np.unique(strata)
    for index in np.flatnonzero(is_marker):
        in_stratum = (
            strata == stratum_values[compute_stratum_means(is_missing[index], strata).argmax()]
        )
        is_observed = is_missing[index] == 0
        inside, outside = (block[index, is_observed & side] for side in (in_stratum, ~in_stratum))
        is_marker[index] = not len(inside) or np.median(inside) < np.median(outside)
    return is_marker


def has_uneven_detection_limit(block: Floats, strata: Ints) -> bool:
    """Return whether the least complete stratum lacks the low values of most features."""
    complete, incomplete = _get_extreme_strata(block, strata)
    signs = np.sign(incomplete.get_lowest() - complete.get_lowest(TAIL_SIZE))
    signs = signs[np.abs(signs) > 0]
    # Without a limit, far fewer than half of the signs are positive.
    return bool(len(signs) >= MIN_INCOMPLETE_FEATURES and signs.sum() > 0)


def compute_common_detection_limits(block: Floats, strata: Ints) -> Floats:
    """Return for each feature the value below which only the most complete stratum measures it.

    The limit cuts off no larger fraction of that stratum than the least complete one misses.
    """
    complete, incomplete = _get_extreme_strata(block, strata)
    n_expected = incomplete.counts * complete.values.shape[1] // incomplete.values.shape[1]
    limits = np.minimum(incomplete.get_lowest(), complete.get_lowest(complete.counts - n_expected))
    return np.where(np.isnan(limits), -np.inf, limits)


def _get_extreme_strata(block: Floats, strata: Ints) -> tuple[SortedBlock, SortedBlock]:
    """Return the values of the stratum with the fewest missing values, and of that with most."""
    fractions = compute_stratum_means(np.isnan(block).mean(axis=0), strata)
    best, worst = np.unique(strata)[np.argsort(fractions, kind="stable")[[0, -1]]]
    return SortedBlock(block[:, strata == best]), SortedBlock(block[:, strata == worst])
