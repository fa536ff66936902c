"""Raw feature values to model columns, with parameters learned from training rows alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eliga_gui.core.records import Bools, Floats, Floats32, Ints
from eliga_gui.data.column_pipeline import ColumnPipeline, PipelineInputs, fit_column_pipeline
from eliga_gui.data.corrections.batch_offsets import compute_offset_projection
from eliga_gui.data.corrections.sample_corrections import SampleCorrections, fit_sample_corrections
from eliga_gui.data.dataset import BLOCK_CELLS, Dataset
from eliga_gui.data.options import PreprocessingOptions
from eliga_gui.data.training_data import BatchOffsets

MIN_BLOCK_FEATURES = 8


@dataclass(frozen=True)
class FeatureBlock:
    """Several numeric features, or one nominal feature, with the learned pipeline."""

    # Indices into the preprocessor's features, and into its output columns.
    feature_indices: Ints
    column_indices: Ints
    # For a nominal feature, the level that each indicator column stands for.
    levels: Floats | None
    pipeline: ColumnPipeline


@dataclass(frozen=True)
class FittedPreprocessor:
    """What was learned about some features from the training rows."""

    # Feature f has the output columns column_starts[f]:column_starts[f + 1].
    column_starts: Ints
    blocks: tuple[FeatureBlock, ...]
    corrections: SampleCorrections
    # The data set's indices of the features that have columns.
    features: Ints

    @property
    def input_features(self) -> Ints:
        """`features`, followed by those that normalization reads, which may repeat them."""
        return np.concatenate([self.features, self.corrections.input_features])

    def transform(
        self,
        values: Floats,
        batch_values: Floats | None = None,
        sample_ids: Sequence[str] | None = None,
    ) -> Floats32:
        """Map the raw `values` of `input_features`, (n_rows, n_inputs), to (n_columns, n_rows).

        `batch_values`, shape (n_rows, n_batch_variables), are coded as in the data set; a row
        with NaN or without them gets no batch offset. `sample_ids` seed random imputation.
        """
        if sample_ids is None:
            sample_ids = [str(row + 1) for row in range(len(values))]
        reference_values = values[:, len(self.features) :]
        context = self.corrections.make_context(reference_values, batch_values, sample_ids)
        columns = np.empty((self.column_starts[-1], len(values)), np.float32)
        for block in self.blocks:
            raw = np.ascontiguousarray(values[:, block.feature_indices].T, np.float64)
            encoded = _encode_levels(raw, block.levels)
            columns[block.column_indices] = block.pipeline.transform(encoded, context)
        return columns

    def transform_rows(self, dataset: Dataset, rows: Ints) -> Floats32:
        """Return the columns of `rows` of the `dataset` that this was fitted to."""
        return self.transform(
            dataset.values[np.ix_(rows, self.input_features)],
            dataset.get_batch_values(rows),
            [dataset.sample_ids[row] for row in rows],
        )


@dataclass(frozen=True)
class PreprocessedColumns:
    """The fields of TrainingData that come from feature values."""

    columns: Floats32
    column_starts: Ints
    center: Floats
    scale: Floats
    # Whether each feature passes the missing-value and constant-value filters.
    is_usable: Bools
    batch_offsets: BatchOffsets | None


class Preprocessor:
    """Learns how to preprocess `features` (default: all) from the `train_rows` of `dataset`."""

    def __init__(
        self,
        dataset: Dataset,
        options: PreprocessingOptions,
        train_rows: Ints,
        features: Ints | None = None,
    ) -> None:
        self._dataset, self._options, self._train_rows = dataset, options, train_rows
        self._corrections = fit_sample_corrections(dataset, options, train_rows)
        self._features = np.arange(dataset.n_features) if features is None else features
        self._is_nominal = np.isin(self._features, list(dataset.categories))
        self._levels = {
            int(index): _select_levels(dataset.values[train_rows, self._features[index]])
            for index in np.flatnonzero(self._is_nominal)
        }
        widths = np.ones(len(self._features), np.int64)
        widths[self._is_nominal] = [len(levels) for levels in self._levels.values()]
        self._column_starts = np.concatenate([[0], widths.cumsum()])

    def fit(self) -> FittedPreprocessor:
        """Return the learned parameters, which can transform any later rows."""
        fitted = self._iter_blocks(self._train_rows, is_reusable=True)
        blocks = tuple(block for block, _, _ in fitted)
        return FittedPreprocessor(self._column_starts, blocks, self._corrections, self._features)

    def fit_transform(self, other_rows: Ints | None = None) -> PreprocessedColumns:
        """Return the columns of the training rows followed by `other_rows`.

        Parameters are discarded block by block, since those of ranks are as large as the data.
        """
        rows = self._train_rows if other_rows is None else np.append(self._train_rows, other_rows)
        n_columns = self._column_starts[-1]
        terms = self._corrections.make_dataset_context(self._dataset, rows).batch_terms
        offsets = (
            None if terms is None else BatchOffsets(np.zeros((n_columns, terms.shape[1])), terms)
        )
        result = PreprocessedColumns(
            columns=np.empty((n_columns, len(rows)), np.float32),
            column_starts=self._column_starts,
            center=np.empty(n_columns),
            scale=np.empty(n_columns),
            is_usable=np.empty(len(self._features), np.bool),
            batch_offsets=offsets,
        )
        for block, columns, is_usable in self._iter_blocks(rows, is_reusable=False):
            result.columns[block.column_indices] = columns
            result.center[block.column_indices] = block.pipeline.center
            result.scale[block.column_indices] = block.pipeline.scale
            result.is_usable[block.feature_indices] = is_usable
            if offsets and block.pipeline.batch_offsets is not None:
                offsets.coefficients[block.column_indices] = block.pipeline.batch_offsets
        return result

    def _iter_blocks(
        self, rows: Ints, is_reusable: bool
    ) -> Iterator[tuple[FeatureBlock, Floats, Bools]]:
        """Yield each fitted block, its output for `rows`, and which of its features are usable."""
        n_train, starts = len(self._train_rows), self._column_starts
        measured_inputs, covariate_inputs, nominal_inputs = self._make_inputs(rows, is_reusable)
        is_covariate = np.isin(self._features, self._dataset.covariates)
        block_size = max(MIN_BLOCK_FEATURES, BLOCK_CELLS // len(rows))
        blocks: list[tuple[Ints, Ints, Floats | None, PipelineInputs]] = []
        for is_member, inputs in (
            (~is_covariate, measured_inputs),
            (is_covariate, covariate_inputs),
        ):
            numeric = np.flatnonzero(is_member & ~self._is_nominal)
            chunks = (numeric[i : i + block_size] for i in range(0, len(numeric), block_size))
            blocks += [(indices, starts[indices], None, inputs) for indices in chunks]
        blocks += [
            (np.array([index]), np.arange(starts[index], starts[index + 1]), levels, nominal_inputs)
            for index, levels in self._levels.items()
        ]
        for indices, column_indices, levels, inputs in blocks:
            features = self._features[indices]
            raw = np.ascontiguousarray(self._dataset.values[np.ix_(rows, features)].T)
            is_usable = _find_usable_features(raw[:, :n_train], self._options)
            pipeline, columns = fit_column_pipeline(_encode_levels(raw, levels), features, inputs)
            yield FeatureBlock(indices, column_indices, levels, pipeline), columns, is_usable

    def _make_inputs(
        self, rows: Ints, is_reusable: bool
    ) -> tuple[PipelineInputs, PipelineInputs, PipelineInputs]:
        """Return the pipeline inputs of measured features, numeric covariates and nominal ones."""
        dataset, options, corrections = self._dataset, self._options, self._corrections
        context = corrections.make_dataset_context(dataset, rows)
        strata, projection = dataset.target.get_strata()[self._train_rows], None
        if context.batch_terms is not None:
            projection = compute_offset_projection(context.batch_terms[: len(strata)], strata)
        measured = PipelineInputs(
            options, corrections, context, strata, projection, dataset.n_features, is_reusable
        )
        # Neither kind comes from the assay.
        unassayed = replace(corrections, normalizer=None, has_detection_limit=False)
        fill_rule = "median" if options.imputation == "auto" else options.imputation
        return (
            measured,
            replace(measured, corrections=replace(unassayed, fill_rule=fill_rule)),
            replace(
                measured,
                options=options.model_copy(update={"transform": "none", "limit_outliers": False}),
                corrections=replace(unassayed, fill_rule="mean"),
            ),
        )


def _encode_levels(raw: Floats, levels: Floats | None) -> Floats:
    """Return numeric features unchanged, or the indicators of one nominal feature's `levels`."""
    return raw if levels is None else np.where(np.isnan(raw), np.nan, raw == levels[:, None])


def _select_levels(codes: Floats) -> Floats:
    """Return the levels in `codes` that get an indicator column; two levels need only one."""
    levels, first_rows = np.unique(codes[~np.isnan(codes)], return_index=True)
    # In order of appearance, so that values in other rows cannot change the order.
    levels = levels[np.argsort(first_rows)]
    return levels if len(levels) > 2 else np.append(levels, 0.0)[:1]


def _find_usable_features(raw: Floats, options: PreprocessingOptions) -> Bools:
    """Return which features of `raw`, shape (n_features, n_train), pass the options' filters."""
    n_missing = np.isnan(raw).sum(axis=1)
    is_usable: Bools = n_missing / raw.shape[1] <= options.max_missing_share
    if options.max_constant_share < 1:
        # A value in more than half of the rows is the median.
        n_present = raw.shape[1] - n_missing
        median = np.take_along_axis(np.sort(raw), n_present[:, None] // 2, axis=1)
        n_at_median = (raw == median).sum(axis=1)
        is_usable &= (n_present > 0) & (n_at_median <= options.max_constant_share * n_present)
    return is_usable
