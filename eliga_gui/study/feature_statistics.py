"""Univariate statistics of every feature, from all rows but given test rows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.batches import compute_batch_strata
from eliga_gui.data.censoring import is_above_detection, is_below_detection
from eliga_gui.data.corrections.missingness import compute_common_detection_limits
from eliga_gui.data.corrections.sample_corrections import MAX_PROBE_FEATURES, fit_sample_corrections
from eliga_gui.data.dataset import BLOCK_CELLS, Dataset, Partition
from eliga_gui.data.feature_normalization import fit_block_normalizer
from eliga_gui.data.imputation import fit_imputer
from eliga_gui.data.options import Normalization
from eliga_gui.stats.fold_changes import MeasurementScale, MedianContrast, guess_measurement_scale
from eliga_gui.stats.rank_tests import ClassComparison, adjust_p_values, make_covariate_terms
from eliga_gui.stats.segments import Segments
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.positive_class import assign_class_roles

# The rarer levels of a nominal feature are tested as one.
MAX_TESTED_LEVELS = 20
# The scale is guessed from about this many rows.
_MAX_SCALE_ROWS = 500


@dataclass(frozen=True)
class FeatureStatistics:
    """Arrays with an entry per feature of the data set. NaN marks a figure that does not exist.

    Covariates have only `missing_fractions`. Nominal features also have p- and q-values.
    """

    # Shape (n_features, n_classes), after sample normalization.
    medians: Floats
    # The positive class against the rest, within batches.
    median_differences: Floats
    log2_fold_changes: Floats
    # Shape (n_features, n_classes): each class against the rest, above 0.5 where it is higher.
    class_aucs: Floats
    missing_fractions: Floats
    # Of any difference between the classes.
    p_values: Floats
    q_values: Floats
    positive_class: int
    n_rows: int
    normalization: Normalization
    # The scale of `medians`, and whether it was guessed.
    scale: MeasurementScale
    is_scale_guessed: bool
    # Whether the tests allow for groups, for batches and for covariates.
    has_groups: bool
    has_batches: bool
    has_covariates: bool

    @property
    def aucs(self) -> Floats:
        """The AUC of each feature for the positive class."""
        return self.class_aucs[:, self.positive_class]

    @property
    def test_name(self) -> str:
        """The name of the numeric features' test, without its adjustments."""
        return "Mann-Whitney" if self.medians.shape[1] == 2 else "Kruskal-Wallis"


def compute_feature_statistics(
    dataset: Dataset, options: StudyOptions, split_groups: Ints
) -> FeatureStatistics:
    """Return the statistics of `dataset` after the sample normalization of `options`."""
    is_used = (dataset.get_partitions() != Partition.TEST) & (dataset.get_sample_weight() > 0)
    rows, n_classes = np.flatnonzero(is_used), dataset.target.n_classes
    y_true, reader = dataset.target.labels[rows], _BlockReader(dataset, options, rows)
    positive = assign_class_roles(dataset, options.positive_class).positive
    batch_strata = compute_batch_strata(dataset.batches, dataset.target.get_strata(), rows)
    terms = [
        make_covariate_terms(dataset.values[rows, covariate], covariate in dataset.categories)
        for covariate in dataset.covariates
    ]
    comparison = ClassComparison(
        y_true,
        n_classes,
        split_groups[rows],
        batch_strata,
        np.vstack([np.empty((0, len(rows))), *terms]),
    )

    def allocate(*shape: int) -> Floats:
        return np.full((dataset.n_features, *shape), np.nan)

    result = FeatureStatistics(
        medians=allocate(n_classes),
        median_differences=allocate(),
        log2_fold_changes=allocate(),
        class_aucs=allocate(n_classes),
        missing_fractions=allocate(),
        p_values=allocate(),
        q_values=allocate(),
        positive_class=positive,
        n_rows=len(rows),
        normalization=reader.normalization,
        scale=reader.determine_scale(),
        is_scale_guessed=options.value_scale == "auto" and reader.normalization != "clr",
        has_groups=len(np.unique(split_groups[rows])) < len(rows),
        has_batches=bool(batch_strata.any()),
        has_covariates=bool(dataset.covariates),
    )
    for feature in (*dataset.covariates, *dataset.categories):
        result.missing_fractions[feature] = np.isnan(dataset.values[rows, feature]).mean()
    classes, contrast = Segments(y_true), MedianContrast(y_true == positive, batch_strata)
    block_size = max(BLOCK_CELLS // (len(rows) * comparison.n_regressors), 1)
    for features in _split_features(dataset.get_measured_features(), block_size):
        block, is_missing = reader.read_block(features)
        result.missing_fractions[features] = is_missing.mean(axis=1)
        ranks = comparison.rank_values(block)
        result.class_aucs[features] = comparison.compute_aucs(ranks)
        result.p_values[features] = comparison.test_ranks(ranks)
        result.medians[np.ix_(features, classes.codes)] = classes.compute_medians(block)
        if n_classes == 2 and not result.has_batches:
            medians = result.medians[features][:, [1 - positive, positive]][:, contrast.cells.codes]
        else:
            medians = contrast.cells.compute_medians(block)
        result.median_differences[features] = contrast.compute_differences(medians)
        result.log2_fold_changes[features] = contrast.compute_log2_fold_changes(
            block, medians, result.scale
        )
    for n_levels, nominal_features in _group_nominal_features(dataset).items():
        for features in _split_features(np.array(nominal_features), block_size // n_levels + 1):
            codes = _merge_rare_levels(dataset.values[np.ix_(rows, features)].T, n_levels)
            result.p_values[features] = comparison.test_levels(codes, n_levels)
    return replace(result, q_values=adjust_p_values(result.p_values))


class _BlockReader:
    """Reads `rows` of numeric features, with the corrections that apply to whole samples."""

    def __init__(self, dataset: Dataset, options: StudyOptions, rows: Ints) -> None:
        self._dataset, self._options, self._rows = dataset, options, rows
        self._corrections = corrections = fit_sample_corrections(dataset, options, rows)
        self._log_factors = corrections.make_dataset_context(dataset, rows).log_factors
        self._strata = dataset.target.get_strata()[rows]
        normalizer = corrections.normalizer
        self.normalization: Normalization = normalizer.method if normalizer else "none"

    def determine_scale(self) -> MeasurementScale:
        """Return the scale of the blocks: that of the normalization, the option or a guess."""
        if self.normalization == "clr":
            return "ln"
        if self._options.value_scale != "auto":
            return self._options.value_scale
        rng = np.random.default_rng(0)
        rows = rng.permutation(self._rows)[:_MAX_SCALE_ROWS]
        features = rng.permutation(self._dataset.get_measured_features())[:MAX_PROBE_FEATURES]
        return guess_measurement_scale(self._dataset.values[np.ix_(rows, features)].T)

    def read_block(self, features: Ints) -> tuple[Floats, Bools]:
        """Return the values, shape (n_features, n_rows), and which are missing in the file.

        A censored value lies beyond the measured ones. Other missing values stay NaN.
        """
        corrections, strata = self._corrections, self._strata
        block = np.ascontiguousarray(self._dataset.values[np.ix_(self._rows, features)].T)
        is_missing, floors = np.isnan(block), np.full(len(block), -np.inf)
        is_low, is_high = is_below_detection(block), is_above_detection(block)
        if corrections.fill_rule == "below-detection":
            is_low = is_missing
        if self._log_factors is not None:
            normalizer = fit_block_normalizer(block, corrections, self._log_factors, strata)
            normalizer.transform(block, self._log_factors)
            floors = normalizer.floors
            np.maximum(block, floors[:, None], out=block)
        if corrections.fill_rule == "random":
            # One class misses more values, so what it cannot measure is left out in all.
            is_low = np.zeros_like(is_low)
            if corrections.has_detection_limit:
                block[block < compute_common_detection_limits(block, strata)[:, None]] = np.nan
        if is_low.any() or is_high.any():
            no_markers = np.zeros(len(block), np.bool)
            imputer = fit_imputer(block, "median", False, floors, no_markers, features)
            np.copyto(block, imputer.low_values[:, None], where=is_low)
            np.copyto(block, imputer.high_values[:, None], where=is_high)
        return block, is_missing


def _split_features(features: Ints, block_size: int) -> Iterator[Ints]:
    return (features[start : start + block_size] for start in range(0, len(features), block_size))


def _group_nominal_features(dataset: Dataset) -> dict[int, list[int]]:
    """Return the nominal features other than covariates, by their number of tested levels."""
    features_by_size = defaultdict(list)
    for feature, levels in dataset.categories.items():
        if levels and feature not in dataset.covariates:
            features_by_size[min(len(levels), MAX_TESTED_LEVELS)].append(feature)
    return features_by_size


def _merge_rare_levels(codes: Floats, n_levels: int) -> Floats:
    """Recode, in place, each feature of `codes` with too many levels to range(`n_levels`)."""
    for index in np.flatnonzero((codes >= n_levels).any(axis=1)):
        is_present = ~np.isnan(codes[index])
        levels = codes[index, is_present].astype(np.int64)
        ranks = np.argsort(-np.bincount(levels), kind="stable").argsort()
        codes[index, is_present] = np.minimum(ranks[levels], n_levels - 1)
    return codes
