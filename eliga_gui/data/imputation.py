"""Limiting outliers and filling missing values in a block, shape (n_features, n_rows)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.corrections.order_statistics import SortedBlock
from eliga_gui.data.corrections.sample_corrections import FillRule

# One value at each end, and one more per this many rows, can be an outlier.
ROWS_PER_OUTLIER = 50
MIN_ROWS_FOR_LIMITS = 8
# Limits lie beyond the other values by this fraction of their range.
LIMIT_MARGIN = 0.5
# Censored values lie beyond the measured ones by this fraction of their range.
CENSORED_MARGIN = 0.25
# An odd 64-bit constant that spreads the bits of a hash (2^64 over the golden ratio).
_HASH_MULTIPLIER = np.uint64(0x9E37_79B9_7F4A_7C15)


class CensoredCells(NamedTuple):
    """Masks, shaped like the block, of the missing values that are known to be low and high."""

    is_low: Bools
    is_high: Bools


@dataclass(frozen=True)
class Imputer:
    """The limits and fill values of each feature. Arrays have shape (n_features,)."""

    # Measured values are clipped to these, which may be infinite.
    lower_limits: Floats
    upper_limits: Floats
    # For empty cells, for cells below detection, and for cells above the range.
    fill_values: Floats
    low_values: Floats
    high_values: Floats
    # If set, empty and low cells get one of these training values, chosen by sample and `seeds`.
    donors: SortedBlock | None
    seeds: Ints

    def transform(self, block: Floats, censored: CensoredCells | None, keys: Ints | None) -> None:
        """Clip and fill `block` in place. `keys` identify its rows, if there are `donors`."""
        np.clip(block, self.lower_limits[:, None], self.upper_limits[:, None], out=block)
        if censored is not None:
            np.copyto(block, self.high_values[:, None], where=censored.is_high)
            if self.donors is None:
                np.copyto(block, self.low_values[:, None], where=censored.is_low)
        if self.donors is not None and keys is not None:
            features, rows = np.nonzero(np.isnan(block))
            hashes = (keys[rows].astype(np.uint64) << 32) + self.seeds[features].astype(np.uint64)
            for _ in range(2):
                hashes = (hashes ^ (hashes >> 29)) * _HASH_MULTIPLIER
            ranks = (hashes >> 32).astype(np.int64) % np.maximum(self.donors.counts[features], 1)
            block[features, rows] = self.donors.values[features, ranks]
        np.copyto(block, self.fill_values[:, None], where=np.isnan(block))


def fit_imputer(
    block: Floats,
    fill_rule: FillRule,
    limits_outliers: bool,
    floors: Floats,
    is_absent_marker: Bools,
    seeds: Ints,
) -> Imputer:
    """Learn from the training `block`. The other arrays have shape (n_features,).

    Values below `floors` are raised to them. Empty cells of a feature that `is_absent_marker`
    are low under any `fill_rule`. `seeds` tell the features apart in random draws.
    """
    ordered = SortedBlock(block)
    lower_limits, upper_limits = floors, np.full(len(block), np.inf)
    if limits_outliers:
        n_trimmed = 1 + ordered.counts // ROWS_PER_OUTLIER
        lowest, highest = ordered.get_lowest(n_trimmed), ordered.get_highest(n_trimmed)
        margins = LIMIT_MARGIN * highest - LIMIT_MARGIN * lowest
        has_limits = (margins > 0) & (ordered.counts >= MIN_ROWS_FOR_LIMITS)
        lower_limits = np.maximum(floors, np.where(has_limits, lowest - margins, -np.inf))
        upper_limits = np.maximum(floors, np.where(has_limits, highest + margins, np.inf))
    np.clip(ordered.values, lower_limits[:, None], upper_limits[:, None], out=ordered.values)

    minima, maxima = np.nan_to_num(ordered.get_lowest()), np.nan_to_num(ordered.get_highest())
    margins = CENSORED_MARGIN * maxima - CENSORED_MARGIN * minima
    margins = np.where(margins > 0, margins, np.maximum(np.abs(maxima), 1))
    # Half the minimum suits concentrations, but is far too low for their logarithms.
    low_values = np.maximum(minima - margins, np.where(minima >= 0, minima / 2, -np.inf))
    low_values = np.maximum(low_values, floors)
    match fill_rule:
        case "mean":
            fill_values = np.nansum(
                block.clip(lower_limits[:, None], upper_limits[:, None]), axis=1
            )
            fill_values /= np.maximum(ordered.counts, 1)
        case "half-minimum":
            fill_values = np.maximum(np.minimum(minima, minima / 2), floors)
        case "zero":
            fill_values = np.maximum(0, floors)
        case "below-detection":
            fill_values = low_values
        case _:
            fill_values = np.nan_to_num(ordered.get_medians())
    return Imputer(
        lower_limits=lower_limits,
        upper_limits=upper_limits,
        # Sums of values near the largest float overflow.
        fill_values=np.nan_to_num(np.where(is_absent_marker, low_values, fill_values)),
        low_values=np.nan_to_num(low_values),
        high_values=np.nan_to_num(maxima + margins),
        donors=ordered if fill_rule == "random" else None,
        seeds=seeds,
    )
