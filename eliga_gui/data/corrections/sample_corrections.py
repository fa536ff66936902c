"""The corrections that depend on whole samples, and not on one feature at a time."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.name_index import NameIndex
from eliga_gui.core.records import Floats, Ints
from eliga_gui.core.sampling import sample_indices
from eliga_gui.data.censoring import is_below_detection
from eliga_gui.data.corrections.association import compute_stratum_means, is_associated
from eliga_gui.data.corrections.batch_offsets import BatchEncoder, fit_batch_encoder
from eliga_gui.data.corrections.missingness import (
    has_detection_limit,
    has_uneven_detection_limit,
    has_uneven_missingness,
)
from eliga_gui.data.corrections.normalization import (
    MEDIAN_METHODS,
    SampleNormalizer,
    fit_normalizer,
)
from eliga_gui.data.corrections.sample_factor import detect_normalization, has_counts
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.options import Imputation, PreprocessingOptions

# "below-detection" fills in a low value, and "random" the value of a random training row.
type FillRule = Imputation | Literal["below-detection", "random"]

# Patterns are detected on an evenly spaced sample of the features and rows.
MAX_PROBE_FEATURES, MAX_PROBE_ROWS = 1000, 500
# Strata whose factors differ by this ratio also differ in what they can detect.
MIN_FLOOR_FACTOR_RATIO = 1.3
# The quantile of the factors that sets the common detection floor.
FLOOR_QUANTILE = 0.1
# Below this many reads, a count's distribution depends on the depth even after scaling.
MIN_RELIABLE_COUNT = 5.0


@dataclass(frozen=True)
class RowContext:
    """What the corrections need to know about each row. None is for an unused correction."""

    log_factors: Floats | None = None
    # Shape (n_rows, n_terms).
    batch_terms: Floats | None = None
    # Hashes of the sample ids, from which random fill values are drawn.
    keys: Ints | None = None


@dataclass(frozen=True)
class SampleCorrections:
    """The corrections that the training rows call for."""

    normalizer: SampleNormalizer | None
    # An automatic normalizer leaves out the features that do not follow its factor.
    is_normalization_automatic: bool
    # Whether the factor differs between the outcome's strata, and their largest ratio.
    is_factor_outcome_related: bool
    factor_ratio: float
    # If the strata differ in what they detect, the log factor of a dilute sample. Values that it
    # could not have measured are raised to its detection limit, which for counts is `min_count`.
    floor_log_factor: float | None
    min_count: float | None
    fill_rule: FillRule
    has_detection_limit: bool
    batch_encoder: BatchEncoder | None

    @property
    def input_features(self) -> Ints:
        """The features from which the sample factors are computed."""
        return self.normalizer.features if self.normalizer else np.empty(0, np.int64)

    def make_context(
        self, reference_values: Floats, batch_values: Floats | None, sample_ids: Sequence[str]
    ) -> RowContext:
        """Return the context of rows with these values of `input_features`, (n_rows, n_inputs)."""
        normalizer, encoder, keys = self.normalizer, self.batch_encoder, None
        if self.fill_rule == "random":
            keys = np.array([zlib.crc32(text.encode(errors="replace")) for text in sample_ids])
        batch_terms = None
        if encoder is not None and batch_values is not None:
            batch_terms = encoder.encode_batches(batch_values)
        return RowContext(
            log_factors=normalizer.compute_log_factors(reference_values.T) if normalizer else None,
            batch_terms=batch_terms,
            keys=keys,
        )

    def make_dataset_context(self, dataset: Dataset, rows: Ints) -> RowContext:
        """Return the context of `rows` of `dataset`."""
        sample_ids = [dataset.sample_ids[row] for row in rows if self.fill_rule == "random"]
        reference_values = dataset.values[np.ix_(rows, self.input_features)]
        return self.make_context(reference_values, dataset.get_batch_values(rows), sample_ids)


def fit_sample_corrections(
    dataset: Dataset, options: PreprocessingOptions, train_rows: Ints
) -> SampleCorrections:
    """Resolve the automatic choices of `options` from `train_rows`, and learn their parameters."""
    rows = sample_indices(train_rows, MAX_PROBE_ROWS)
    features = sample_indices(dataset.get_measured_features(), MAX_PROBE_FEATURES)
    if options.normalization == "none" and options.imputation != "auto":
        features = features[:0]
    probe = np.ascontiguousarray(dataset.values[np.ix_(rows, features)].T)
    strata = dataset.target.get_strata()[rows]

    normalizer = _fit_normalizer(dataset, options, rows, features, probe)
    is_related, factor_ratio, floor_log_factor = False, 1.0, None
    if normalizer is not None:
        log_factors = normalizer.compute_log_factors(
            dataset.values[np.ix_(rows, normalizer.features)].T
        )
        log_factors = np.nan_to_num(log_factors)
        is_related = is_associated(log_factors, strata)
        with np.errstate(over="ignore"):
            factor_ratio = float(np.exp(np.ptp(compute_stratum_means(log_factors, strata))))
        if is_related and factor_ratio >= MIN_FLOOR_FACTOR_RATIO:
            floor_log_factor = float(np.quantile(log_factors, FLOOR_QUANTILE))

    fill_rule: FillRule = options.imputation
    is_censored = False
    if fill_rule == "auto" and (is_missing := np.isnan(probe)).any():
        is_marked = 2 * np.count_nonzero(is_below_detection(probe)) > np.count_nonzero(is_missing)
        has_low_gaps = not is_marked and has_detection_limit(probe)
        is_censored = bool(is_marked or has_low_gaps)
        # A floor already equalizes the missing values that dilution causes.
        if not (is_censored and floor_log_factor is not None) and has_uneven_missingness(
            probe, strata
        ):
            fill_rule = "random"
            is_censored = is_censored or has_uneven_detection_limit(probe, strata)
        elif has_low_gaps:
            fill_rule = "below-detection"

    encoder = None
    if options.adjust_batches and dataset.batches:
        encoder = fit_batch_encoder(dataset.batches, dataset.get_batch_values(train_rows))
    has_count_floor = floor_log_factor is not None and has_counts(probe)
    return SampleCorrections(
        normalizer=normalizer,
        is_normalization_automatic=options.normalization == "auto",
        is_factor_outcome_related=is_related,
        factor_ratio=factor_ratio,
        floor_log_factor=floor_log_factor,
        min_count=MIN_RELIABLE_COUNT if has_count_floor else None,
        fill_rule=fill_rule,
        has_detection_limit=is_censored,
        batch_encoder=encoder,
    )


def _fit_normalizer(
    dataset: Dataset, options: PreprocessingOptions, rows: Ints, features: Ints, probe: Floats
) -> SampleNormalizer | None:
    """Return the normalizer of `options`. `probe` holds `features` and `rows` of `dataset`."""
    method = options.normalization
    if method == "auto":
        method = detect_normalization(probe, dataset.target.get_strata()[rows])
    if method == "none":
        return None
    if method == "reference":
        features = np.array([find_reference_feature(dataset, options)])
    elif method not in MEDIAN_METHODS:
        features = dataset.get_measured_features()
    return fit_normalizer(method, features, dataset.values[np.ix_(rows, features)].T)


def find_reference_feature(dataset: Dataset, options: PreprocessingOptions) -> int:
    """Return the index of `options.reference_feature`, or raise an InputError."""
    name = options.reference_feature
    index = NameIndex(dataset.feature_names).find_index(name) if name else None
    if index is None or index in dataset.categories:
        cause = f"the data has no numeric feature named {name}" if name else "none is named"
        raise InputError(
            f"The normalisation reference needs a reference feature, but {cause}.",
            "reference_feature",
        )
    return index
