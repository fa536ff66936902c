"""The steps from raw values to model columns, on a block of shape (n_columns, n_rows).

In order: sample normalization, limits and imputation, the transform, batch offsets, scaling.
"""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.censoring import is_above_detection, is_below_detection
from eliga_gui.data.corrections.missingness import (
    compute_common_detection_limits,
    find_absent_markers,
)
from eliga_gui.data.corrections.sample_corrections import RowContext, SampleCorrections
from eliga_gui.data.feature_normalization import BlockNormalizer, fit_block_normalizer
from eliga_gui.data.imputation import CensoredCells, Imputer, fit_imputer
from eliga_gui.data.options import PreprocessingOptions, Scaling
from eliga_gui.data.transforms import FittedTransform, fit_transform_parameters

# Keeps an extreme value in a new sample, and its square, finite in single precision.
MAX_SCALED_VALUE = 1e15
# An imputed mean can differ from a constant by rounding error of this relative size.
CONSTANT_TOLERANCE = 1e-14


@dataclass(frozen=True)
class PipelineInputs:
    """What all blocks of one preprocessor share. The first len(strata) rows are for training."""

    options: PreprocessingOptions
    corrections: SampleCorrections
    context: RowContext
    # The outcome's stratum of each training row.
    strata: Ints
    # Maps training values to the coefficients of the context's batch terms.
    offset_projection: Floats | None
    # The number of features in the data set.
    n_features: int
    # Whether the pipeline will see other rows. If not, steps with no effect on these are omitted.
    is_reusable: bool


@dataclass(frozen=True)
class ColumnPipeline:
    """The parameters learned for each column. Arrays have shape (n_columns,) unless stated."""

    normalizer: BlockNormalizer | None
    # Values below these count as missing, since some stratum could not have measured them.
    detection_limits: Floats | None
    imputer: Imputer | None
    value_transform: FittedTransform
    # The coefficient of each batch term, shape (n_columns, n_terms).
    batch_offsets: Floats | None
    center: Floats
    scale: Floats
    # Columns that are constant in the training rows become zero in every row.
    is_constant: Bools

    @np.errstate(over="ignore")
    def transform(self, block: Floats, context: RowContext) -> Floats:
        """Return the model columns of the raw `block`, which is overwritten."""
        censored = _find_censored_cells(block)
        if self.normalizer is not None and context.log_factors is not None:
            self.normalizer.transform(block, context.log_factors)
        _censor_below(block, self.detection_limits)
        if self.imputer is not None:
            self.imputer.transform(block, censored, context.keys)
        block = self.value_transform.transform(block)
        _subtract_offsets(block, self.batch_offsets, context)
        block -= self.center[:, None]
        return self.scale_centered(block)

    def scale_centered(self, block: Floats) -> Floats:
        """Scale the centered `block` in place and return it."""
        block /= self.scale[:, None]
        block[self.is_constant] = 0
        return np.clip(block, -MAX_SCALED_VALUE, MAX_SCALED_VALUE, out=block)


@np.errstate(over="ignore")
def fit_column_pipeline(
    block: Floats, features: Ints, inputs: PipelineInputs
) -> tuple[ColumnPipeline, Floats]:
    """Learn from the training rows of `block`; return the pipeline and the output for all rows.

    `block` is overwritten. `features` are the data set's indices of its columns.
    """
    options, corrections, context = inputs.options, inputs.corrections, inputs.context
    strata, n_train = inputs.strata, len(inputs.strata)
    censored = _find_censored_cells(block)
    normalizer = detection_limits = imputer = batch_offsets = None
    if corrections.normalizer is not None and context.log_factors is not None:
        train_factors = context.log_factors[:n_train]
        normalizer = fit_block_normalizer(block[:, :n_train], corrections, train_factors, strata)
        normalizer.transform(block, context.log_factors)
    if corrections.fill_rule == "random" and corrections.has_detection_limit:
        detection_limits = compute_common_detection_limits(block[:, :n_train], strata)
        _censor_below(block, detection_limits)
    if inputs.is_reusable or options.limit_outliers or normalizer or np.isnan(block).any():
        imputer = _fit_block_imputer(block[:, :n_train], features, normalizer, inputs)
        imputer.transform(block, censored, context.keys)
    value_transform = fit_transform_parameters(options.transform, block[:, :n_train])
    block = value_transform.transform(block)
    train_block = block[:, :n_train]
    value_range, center = np.ptp(train_block, axis=1), _compute_means(train_block)
    if has_overflow := bool(np.isinf(value_range).any()):
        value_range = np.nan_to_num(value_range)
    is_constant = value_range <= CONSTANT_TOLERANCE * np.abs(center)
    if inputs.offset_projection is not None:
        batch_offsets = train_block @ inputs.offset_projection
        _subtract_offsets(block, batch_offsets, context)
        center = _compute_means(train_block)
    value_range[is_constant] = 1
    block -= center[:, None]
    if has_overflow:
        np.nan_to_num(block, copy=False)
    scale = np.where(is_constant, 1.0, _compute_scale(train_block, value_range, options.scaling))
    pipeline = ColumnPipeline(
        normalizer=normalizer,
        detection_limits=detection_limits,
        imputer=imputer,
        value_transform=value_transform,
        batch_offsets=batch_offsets,
        center=center,
        scale=scale,
        is_constant=is_constant,
    )
    return pipeline, pipeline.scale_centered(block)


def _fit_block_imputer(
    train_block: Floats, features: Ints, normalizer: BlockNormalizer | None, inputs: PipelineInputs
) -> Imputer:
    """Return the imputer of `train_block`, which `normalizer` has already been applied to."""
    fill_rule = inputs.corrections.fill_rule
    is_absent_marker = np.zeros(len(train_block), np.bool)
    if fill_rule == "auto" and np.isnan(train_block).any():
        is_absent_marker = find_absent_markers(train_block, inputs.strata, inputs.n_features)
    floors = normalizer.floors if normalizer else np.full(len(train_block), -np.inf)
    return fit_imputer(
        train_block, fill_rule, inputs.options.limit_outliers, floors, is_absent_marker, features
    )


def _find_censored_cells(block: Floats) -> CensoredCells | None:
    """Return the marked cells of the raw `block`, or None if it has no missing value."""
    if not np.isnan(block).any():
        return None
    return CensoredCells(is_below_detection(block), is_above_detection(block))


def _censor_below(block: Floats, limits: Floats | None) -> None:
    """Make the values of `block` that are below their column's limit missing, in place."""
    if limits is not None:
        block[block < limits[:, None]] = np.nan


def _subtract_offsets(block: Floats, batch_offsets: Floats | None, context: RowContext) -> None:
    """Subtract each row's batch offset from `block` in place. An unknown batch has none."""
    if batch_offsets is not None and context.batch_terms is not None:
        block -= batch_offsets @ context.batch_terms.T


def _compute_means(block: Floats) -> Floats:
    """Return the mean of each column, even if its sum exceeds the largest float."""
    with np.errstate(invalid="ignore"):
        means: Floats = block.mean(axis=1)
    is_overflow = ~np.isfinite(means)
    means[is_overflow] = (block[is_overflow] / block.shape[1]).sum(axis=1)
    return means


def _compute_scale(centered: Floats, value_range: Floats, scaling: Scaling) -> Floats:
    """Return the divisor of each column of `centered`, whose ranges are about `value_range`."""
    # In units of the range, squares neither overflow nor underflow.
    deviation = value_range * np.sqrt(np.square(centered / value_range[:, None]).mean(axis=1))
    deviation[deviation == 0] = 1
    divisors = {"z-score": deviation, "range": value_range, "pareto": np.sqrt(deviation)}
    return divisors.get(scaling, np.ones(len(centered)))
