"""Tests of whether a per-sample quantity differs between the strata of a target."""

import numpy as np
lazy from scipy.special import chdtrc

from eliga_gui.core.records import Floats, Ints

# A technical quantity with a smaller p-value counts as associated with the outcome. A predictor
# built on a weaker association does not get its confidence interval above chance.
ASSOCIATION_LEVEL = 0.02


def compute_mid_ranks(values: Floats) -> Floats:
    """Return the rank of each of `values`, shape (n,), from 1; ties get their mean rank."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts - 1) / 2)[inverse])


def compute_stratum_means(block: Floats, strata: Ints) -> Floats:
    """Return the means of `block`, shape (..., n_rows), in each stratum that has rows."""
    membership = np.unique(strata) == strata[:, None]
    return np.asarray(block @ (membership / membership.sum(axis=0)))


def compute_association_p_values(block: Floats, strata: Ints) -> Floats:
    """Return the p-value of equal stratum means for each row of `block`, shape (n, n_rows).

    This is the chi-squared test for indicators, and the Kruskal-Wallis test for ranks.
    """
    counts = np.unique_counts(strata).counts
    centered = block - block.mean(axis=1, keepdims=True)
    between = np.square(compute_stratum_means(centered, strata)) @ counts
    total = np.square(centered).sum(axis=1)
    statistics = (len(strata) - 1) * between / np.where(total > 0, total, 1)
    return np.asarray(chdtrc(max(len(counts) - 1, 1), statistics))


def is_associated(values: Floats, strata: Ints) -> bool:
    """Return whether `values`, shape (n_rows,), differ between `strata` by a rank test."""
    p_value = compute_association_p_values(compute_mid_ranks(values)[None], strata)[0]
    return bool(p_value < ASSOCIATION_LEVEL)


def compute_correlation(first: Floats, second: Floats) -> float:
    """Return Pearson's correlation, or 0 if either array is constant."""
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0
