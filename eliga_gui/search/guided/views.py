"""Row and feature selections of `TrainingData`, and its transformed copies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.corrections.batch_offsets import compute_offset_projection
from eliga_gui.data.dataset import BLOCK_CELLS
from eliga_gui.data.options import Transform
from eliga_gui.data.training_data import BatchOffsets, Fold, TrainingData
from eliga_gui.data.transforms import apply_transform

# The search uses only this many of the most frequent levels of a nominal feature.
MAX_NOMINAL_LEVELS = 32
# It samples about this many rows, and at least that many from each side of a fold.
MAX_SEARCH_ROWS, MIN_FOLD_ROWS = 10_000, 100
# Undoing the scaling of a float32 column leaves errors of this relative size.
_ROUNDING_ERROR = 1e-6
_MAX_MAGNITUDE = 1e100


def sample_balanced_rows(data: TrainingData, row_indices: Ints, count: int) -> Ints:
    """Return at most `count` of `row_indices` with a positive weight, balanced across strata."""
    row_indices = row_indices[data.sample_weight[row_indices] > 0]
    if len(row_indices) <= count:
        return row_indices
    row_indices = np.random.default_rng(0).permutation(row_indices)
    all_strata = data.target.get_strata()
    row_indices = row_indices[np.argsort(all_strata[row_indices], kind="stable")]
    strata = all_strata[row_indices]
    rank_in_stratum = np.arange(len(row_indices)) - strata.searchsorted(strata)
    return np.sort(row_indices[np.argsort(rank_in_stratum, kind="stable")[:count]])


def subsample_rows(data: TrainingData) -> Ints:
    """Return a balanced sample of row indices that covers both sides of every fold."""
    sides = [
        sample_balanced_rows(data, side, MIN_FOLD_ROWS) for fold in data.folds for side in fold
    ]
    main_sample = sample_balanced_rows(data, np.arange(data.n_rows), MAX_SEARCH_ROWS)
    return np.unique(np.concatenate([main_sample, *sides]))


def slice_training_data(data: TrainingData, features: Ints, row_indices: Ints) -> TrainingData:
    """Return `data` restricted to `features`, in that order, and `row_indices`, both reindexed."""
    widths = data.column_starts[features + 1] - data.column_starts[features]
    columns = data.get_column_indices(features)
    if (widths > MAX_NOMINAL_LEVELS).any():
        columns_by_feature = np.split(columns, widths.cumsum()[:-1])
        # The center of an indicator column is the frequency of its level.
        columns = np.concatenate(
            [
                indices[np.argsort(-data.center[indices], kind="stable")[:MAX_NOMINAL_LEVELS]]
                for indices in columns_by_feature
            ]
        )
    new_indices = np.full(data.n_rows, -1)
    new_indices[row_indices] = np.arange(len(row_indices))
    if offsets := data.batch_offsets:
        offsets = BatchOffsets(offsets.coefficients[columns], offsets.terms[row_indices])
    return TrainingData(
        batch_offsets=offsets,
        columns=data.columns[columns].take(row_indices, axis=1),
        column_starts=np.append(0, np.minimum(widths, MAX_NOMINAL_LEVELS).cumsum()),
        center=data.center[columns],
        scale=data.scale[columns],
        target=data.target.take_rows(row_indices),
        sample_weight=data.sample_weight[row_indices],
        groups=data.groups[row_indices],
        folds=tuple(
            Fold(*(new_indices[side][new_indices[side] >= 0] for side in fold))
            for fold in data.folds
        ),
    )


def transform_training_data(data: TrainingData, transforms: Sequence[Transform]) -> TrainingData:
    """Return `data` with the z-scores of the mean of its z-scores under each of `transforms`.

    As in the model's preprocessing, batch offsets are those of the transformed values.
    """
    columns, offsets = np.empty_like(data.columns), data.batch_offsets
    if offsets:
        projection = compute_offset_projection(offsets.terms, data.target.get_strata())
    block_size = max(8, BLOCK_CELLS // data.n_rows)
    for block_start in range(0, len(columns), block_size):
        block = slice(block_start, block_start + block_size)
        center, scale = data.center[block, None], data.scale[block, None]
        # The z-scores of a transform hardly depend on a common factor, which keeps squares finite.
        divisor = np.maximum(1, np.maximum(np.abs(center), scale) / _MAX_MAGNITUDE)
        center, scale = center / divisor, scale / divisor
        values = data.columns[block] * scale + center
        if offsets:
            values += offsets.coefficients[block] @ offsets.terms.T
        # The logarithm treats a feature with zeros differently, so they must be exact.
        values[np.abs(values) < _ROUNDING_ERROR * (np.abs(center) + bool(offsets) * scale)] = 0
        first, *others = (standardize_rows(apply_transform(values, name)) for name in transforms)
        combined = sum(others, first)
        if offsets:
            combined -= combined @ projection @ offsets.terms.T
        columns[block] = standardize_rows(combined) if others or offsets else combined
    return replace(data, columns=columns, batch_offsets=None)


def standardize_rows(values: Floats) -> Floats:
    """Return the z-scores of each row of `values`; a constant row becomes zero."""
    # Subtracting a value first makes a constant row exactly zero.
    centered = values - values[:, :1]
    centered -= centered.mean(axis=1, keepdims=True)
    std = np.sqrt(np.vecdot(centered, centered) / values.shape[1])
    centered /= np.where(std > 0, std, 1)[:, None]
    return centered


def drop_duplicates(items: Ints) -> Ints:
    """Return the distinct elements or rows of `items`, in order of first appearance."""
    _, first_indices = np.unique(items, axis=0 if items.ndim > 1 else None, return_index=True)
    return items[np.sort(first_indices)]
