"""The coordinates in which rows are compared: robust z-scores without a per-sample factor."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eliga_gui.core.records import Bools, Floats, Floats32, Ints

# With fewer features, distinct samples are often close too.
MIN_FEATURES = 4
# Evenly spaced features are used: at most MAX_FEATURES, and fewer if there are very many rows.
MAX_FEATURES = 512
MAX_CELLS = 1 << 25
MAX_Z_SCORE = 4.0
# Features are log-transformed if their upper tail is typically this many times the lower one.
MIN_TAIL_RATIO = 1.25
# Row means are subtracted if that leaves at most this fraction of a typical feature's spread.
MAX_RESIDUAL_SPREAD = 0.8
# Two rows are compared only if both have values in this fraction of the features.
MIN_SHARED_FRACTION = 0.1
# A rounded normal feature with tie probability t has squared steps of about 4 * pi * t ** 2.
# Distances must differ by this many of those steps to be told apart.
RESOLUTION_STEPS = 8
_FLOAT32_RESOLUTION = 1e-5
_SAMPLE_ROWS = 1000
# The distance between the first and the last decile of a standard normal distribution.
_NORMAL_DECILE_RANGE = 2.563


@dataclass(frozen=True)
class Embedding:
    """Standardized rows, between which squared distances are means over the features."""

    # Shape (n_rows, n_features), with 0 for a missing value.
    z_scores: Floats32
    # 1 for a value and 0 for a missing one; None if no value is missing.
    is_present: Floats32 | None
    # Added to every squared distance, so that ties in coarse features are no evidence.
    resolution: float

    @property
    def max_dimension(self) -> float:
        """The mean number of features in which two rows both have a value."""
        if self.is_present is None:
            return float(self.z_scores.shape[1])
        return float(np.square(self.is_present.mean(axis=0)).sum())

    def take_rows(self, indices: Ints) -> Self:
        """Return the embedding of the rows at `indices`."""
        is_present = None if self.is_present is None else self.is_present[indices]
        return type(self)(self.z_scores[indices], is_present, self.resolution)

    def compute_squared_distances(self) -> Floats32:
        """Return the squared distances, shape (n_rows, n_rows), with infinity on the diagonal."""
        z_scores, n_features = self.z_scores, self.z_scores.shape[1]
        distances = z_scores @ z_scores.T
        if self.is_present is None:
            distances -= distances.diagonal().copy()
            distances = (distances + distances.T) / -n_features
        else:
            distances -= np.square(z_scores) @ self.is_present.T
            n_shared = self.is_present @ self.is_present.T
            distances = (distances + distances.T) / -n_shared.clip(1)
            # Rows that cannot be compared get the mean squared distance of z-scores.
            distances[n_shared < max(MIN_FEATURES, MIN_SHARED_FRACTION * n_features)] = 2
        distances = np.abs(distances) + self.resolution
        np.fill_diagonal(distances, np.inf)
        return np.asarray(distances)


def embed_rows(values: Floats, rows: Ints, features: Ints) -> Embedding | None:
    """Return the embedding of `rows`, or None if too few of `features` vary in them."""
    if len(features) < MIN_FEATURES:
        return None
    n_features = min(len(features), MAX_FEATURES, MAX_CELLS // len(rows))
    features = features[np.arange(n_features) * len(features) // n_features]
    block = values[np.ix_(rows, features)]
    ordered = _sort_sample(block)
    low, median, high = _get_deciles(ordered)
    # Nearly constant features would make distinct samples look similar.
    is_varying = low < high
    if np.count_nonzero(is_varying) < MIN_FEATURES:
        return None
    if not is_varying.all():
        block, ordered = block[:, is_varying], ordered[is_varying]
        low, median, high = _get_deciles(ordered)
    resolution = _estimate_resolution(ordered)

    is_skewed = high - median > MIN_TAIL_RATIO * (median - low)
    if np.mean(is_skewed & (ordered[:, 0] >= 0)) > 0.5:
        # The offset maps zeros next to the smallest positive value.
        offsets = np.where(ordered[:, 0] > 0, 0, np.where(ordered > 0, ordered, np.inf).min(axis=1))
        is_logged = ordered[:, 0] >= 0
        low, median, high = (
            _log_transform(array, offsets, is_logged) for array in (low, median, high)
        )
        block = _log_transform(block, offsets, is_logged)
    block -= median
    spread = high - low

    residuals = block - _compute_row_offsets(block, spread)[:, None]
    residual_low, residual_median, residual_high = _get_deciles(_sort_sample(residuals))
    residual_spread = residual_high - residual_low
    if residual_spread.all() and np.median(residual_spread / spread) <= MAX_RESIDUAL_SPREAD:
        block, spread = residuals - residual_median, residual_spread
    limits = spread * (MAX_Z_SCORE / _NORMAL_DECILE_RANGE)
    z_scores = (block.clip(-limits, limits) * (MAX_Z_SCORE / limits)).astype(np.float32)
    is_missing = np.isnan(z_scores)
    z_scores[is_missing] = 0
    is_present = (~is_missing).astype(np.float32) if is_missing.any() else None
    return Embedding(z_scores, is_present, resolution)


def _sort_sample(block: Floats) -> Floats:
    """Return each column's sorted values in evenly spaced rows, shape (n_columns, n_sampled)."""
    ordered = block[:: -(-len(block) // _SAMPLE_ROWS)].T.copy()
    ordered.sort()
    return ordered


def _get_deciles(ordered: Floats) -> Floats:
    """Return the first decile, the median and the last decile of each row of `ordered`."""
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    indices = np.rint(np.outer([0.1, 0.5, 0.9], last)).astype(np.int64)
    return ordered[np.arange(len(ordered)), indices]


def _estimate_resolution(ordered: Floats) -> float:
    """Return the squared distance below which the finest features do not resolve rows."""
    n_ties = np.count_nonzero(ordered[:, 1:] == ordered[:, :-1], axis=1)
    probabilities = []
    for sample in ordered[np.argsort(n_ties, kind="stable")[:MIN_FEATURES]]:
        counts = np.unique_counts(sample[~np.isnan(sample)]).counts
        probabilities.append(counts @ (counts - 1) / counts.sum() ** 2)
    squared_step = 4 * np.pi * float(np.square(probabilities).mean())
    return RESOLUTION_STEPS * squared_step / len(ordered) + _FLOAT32_RESOLUTION


def _log_transform(array: Floats, offsets: Floats, is_logged: Bools) -> Floats:
    """Return `array` with log(value + offset) in the columns where `is_logged`."""
    shifted = np.maximum(array + offsets, np.finfo(float).tiny)
    return np.asarray(np.log(shifted, out=array.copy(), where=is_logged))


def _compute_row_offsets(centered: Floats, spread: Floats) -> Floats:
    """Return each row's mean of `centered`, without missing values and with outliers clipped."""
    is_present = ~np.isnan(centered)
    sums = centered.clip(-2 * spread, 2 * spread).sum(axis=1, where=is_present)
    return np.asarray(sums / np.count_nonzero(is_present, axis=1).clip(1))
