"""Applying a sample normalizer to a block of features, shape (n_features, n_rows)."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.corrections.association import compute_stratum_means
from eliga_gui.data.corrections.normalization import SampleNormalizer
from eliga_gui.data.corrections.sample_corrections import SampleCorrections

# A count whose mean at a shallow depth is below this in every stratum carries no usable signal:
# sampling noise lifts it over the floor more often in the shallower stratum.
MIN_MEAN_COUNT = 10.0


@dataclass(frozen=True)
class BlockNormalizer:
    """Removes the sample factors from the features that `is_normalized`."""

    normalizer: SampleNormalizer
    is_normalized: Bools
    # On the normalized scale, the lowest value that a dilute sample can show, or -inf.
    floors: Floats

    def transform(self, block: Floats, log_factors: Floats) -> None:
        """Normalize `block` in place. A row whose factor is NaN becomes missing."""
        mask = self.is_normalized
        block[mask] = self.normalizer.remove_factors(block[mask], log_factors)


def fit_block_normalizer(
    block: Floats, corrections: SampleCorrections, log_factors: Floats, strata: Ints
) -> BlockNormalizer:
    """Learn from the raw training `block`, whose rows have `log_factors` and outcome `strata`."""
    normalizer = corrections.normalizer
    assert normalizer is not None
    is_normalized = np.ones(len(block), np.bool)
    if corrections.is_normalization_automatic:
        is_normalized = ~normalizer.find_unrelated_features(block, log_factors, strata)
    floors = np.full(len(block), -np.inf)
    if corrections.floor_log_factor is not None:
        is_undetected = (block == 0) | (np.isnan(block) & corrections.has_detection_limit)
        limits = np.fmin.reduce(np.where(is_undetected, np.nan, block), axis=1)
        has_limit = is_undetected.any(axis=1) & ~np.isnan(limits)
        if corrections.min_count is not None:
            limits[:], has_limit[:] = corrections.min_count, True
        dilute_factor = np.array([corrections.floor_log_factor])
        limits = normalizer.remove_factors(limits[:, None], dilute_factor)[:, 0]
        floors = np.where(has_limit & is_normalized, limits, floors)
        if corrections.min_count is not None:
            normalized = np.nan_to_num(normalizer.remove_factors(block, log_factors), nan=0)
            is_low = (
                compute_stratum_means(normalized, strata).max(axis=1)
                < (normalizer.remove_factors(np.array([[MIN_MEAN_COUNT]]), dilute_factor)[0, 0])
            )
            # A floor at its maximum makes a feature constant.
            floors = np.where(is_low & is_normalized, normalized.max(axis=1), floors)
    return BlockNormalizer(normalizer, is_normalized, floors)
