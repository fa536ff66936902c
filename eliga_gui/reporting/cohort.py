"""Reading the new samples that a model predicts, and checking them against its training rows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count, format_list, format_quoted_list, quote_text
from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.censoring import is_above_detection, is_below_detection
from eliga_gui.data.corrections.normalization import SampleNormalizer
from eliga_gui.data.corrections.order_statistics import compute_positive_logarithms
from eliga_gui.io.cell_matrix import ProgressCallback
from eliga_gui.io.new_samples import NewSamples, read_new_samples
from eliga_gui.io.options import ReadOptions
from eliga_gui.reporting.artefacts import describe_normalization
from eliga_gui.study.model_spec import ModelSpec
from eliga_gui.study.scale_shift import (
    find_out_of_range_values,
    find_shifted_features,
    has_flattened_profile,
)

# Normalization can hide logarithms in a few features, so this many reference features are compared
# too. If this fraction of them is on another scale, the sample factors are wrong.
MAX_COMPARED_REFERENCES, MAX_SHIFTED_REFERENCE_FRACTION = 100, 0.25
_MAX_NAMED_FEATURES = 8


class ScaleShiftError(InputError):
    """The new samples are on another scale than the training rows; `allow_shift` overrides it."""


@dataclass(frozen=True)
class Cohort:
    """New samples, with what a comparison with the training rows shows."""

    # Its `values` hold the model's inputs, followed by any reference features.
    samples: NewSamples
    # The columns of the preprocessor's `input_features`.
    input_values: Floats
    # Whether a sample has any value that the model can use. Shape (n_samples,).
    has_values: Bools
    # Shape (n_samples, n_model_inputs).
    is_out_of_range: Bools
    # The sentence that names the features on another scale, or "".
    shift_message: str
    notes: tuple[str, ...]


def read_cohort(
    model: ModelSpec, path: Path, options: ReadOptions | None, progress: ProgressCallback | None
) -> Cohort:
    """Read the samples in `path`. Raises an InputError if they lack features that `model` needs."""
    dataset, preprocessor, inputs = model.dataset, model.fitted.preprocessor, model.inputs
    is_normalized = np.zeros(len(inputs), np.bool)
    for block in preprocessor.blocks:
        if block.levels is None and block.pipeline.normalizer is not None:
            is_normalized[block.feature_indices] = block.pipeline.normalizer.is_normalized
    optional = np.setdiff1d(preprocessor.input_features, inputs)
    samples = read_new_samples(path, dataset, inputs, options, progress, optional)
    read_features = np.concatenate([inputs, optional])
    order = np.argsort(read_features)
    columns = order[read_features.searchsorted(preprocessor.input_features, sorter=order)]
    input_values, notes = samples.values[:, columns], []

    rows = model.training_rows
    training = dataset.values[np.ix_(rows, preprocessor.input_features)]
    # A censored cell of a normalized feature is as informative as a measured one.
    raw = samples.values[:, : len(inputs)]
    is_informative = ~np.isnan(raw) | is_below_detection(raw) | is_above_detection(raw)
    compared = np.flatnonzero(~np.isin(inputs, list(dataset.categories)))
    n_numeric, normalizer = len(compared), preprocessor.corrections.normalizer
    if normalizer is not None and is_normalized.any():
        notes += _check_reference_features(model, normalizer, samples.absent_features)
        present = len(inputs) + np.flatnonzero(
            ~np.isin(normalizer.features, [*samples.absent_features, *inputs])
        )
        references = present[:: max(-(-len(present) // MAX_COMPARED_REFERENCES), 1)]
        is_scaled = np.append(is_normalized[compared], np.ones(len(references), np.bool))
        compared = np.append(compared, references)
        known, new = training[:, compared], input_values[:, compared]
        for values, matrix in ((known, training), (new, input_values)):
            log_factors = normalizer.compute_log_factors(matrix[:, len(inputs) :].T)
            values[:, is_scaled] = normalizer.remove_factors(values[:, is_scaled].T, log_factors).T
        is_informative[np.ix_(np.isnan(log_factors), is_normalized)] = False
    else:
        known, new = training[:, compared], input_values[:, compared]

    is_out_of_range = is_above_detection(raw) & ~is_above_detection(training[:, : len(inputs)]).any(
        axis=0
    )
    is_out_of_range[:, compared[:n_numeric]] |= find_out_of_range_values(
        known[:, :n_numeric], new[:, :n_numeric]
    )
    features = preprocessor.input_features[compared]
    return Cohort(
        samples=samples,
        input_values=input_values,
        has_values=np.asarray(is_informative.any(axis=1)),
        is_out_of_range=is_out_of_range,
        shift_message=_describe_shift(model, features, n_numeric, known, new),
        notes=tuple(notes),
    )


def _check_reference_features(
    model: ModelSpec, normalizer: SampleNormalizer, absent_features: tuple[int, ...]
) -> list[str]:
    """Return a note if some reference features are absent; raise an InputError if too many are."""
    if not absent_features:
        return []
    n_references = len(normalizer.features)
    n_present = n_references - len(absent_features)
    method = describe_normalization(normalizer.method, model.options)
    if n_present >= normalizer.min_features:
        return [
            f"Samples were normalised by {method} from {n_present:,} of the model's "
            f"{n_references:,} reference features, as the file lacks the others."
        ]
    names = [model.dataset.feature_names[feature] for feature in absent_features]
    amount = "all" if normalizer.min_features == n_references else f"{normalizer.min_features} of"
    requirement = f"{amount} its {n_references:,} reference features, and this file has {n_present}"
    raise InputError(
        f"The model normalises each sample by {method}, which removes dilution or sequencing "
        f"depth. That needs {'the reference feature' if n_references == 1 else requirement}. "
        f"Missing: {format_quoted_list(names)}. Add the measurements, or run the search again "
        "with Sample normalisation set to none."
    )


def _describe_shift(
    model: ModelSpec, features: Ints, n_inputs: int, known: Floats, new: Floats
) -> str:
    """Return the sentence that names those of `features` that are on another scale, or "".

    The first `n_inputs` of them are the model's, and the rest are reference features.
    """
    strata = model.dataset.target.get_strata()[model.training_rows]
    is_shifted = find_shifted_features(known[:, :n_inputs], strata, new[:, :n_inputs])
    if len(features) > n_inputs and not is_shifted.any():
        known_references, new_references = known[:, n_inputs:], new[:, n_inputs:]
        is_reference = find_shifted_features(known_references, strata, new_references)
        # Normalized values that are never negative are not logarithms yet.
        if not (known_references < 0).any():
            known_references = compute_positive_logarithms(known_references)
            new_references = compute_positive_logarithms(new_references)
        if is_reference.mean() > MAX_SHIFTED_REFERENCE_FRACTION or has_flattened_profile(
            known_references, new_references
        ):
            is_shifted = np.append(np.ones(n_inputs, np.bool), is_reference)
    is_shifted &= ~np.isnan(new[:, : len(is_shifted)]).all(axis=0)
    if not len(indices := np.flatnonzero(is_shifted)):
        return ""
    entries = [quote_text(model.dataset.feature_names[features[index]]) for index in indices]
    for position, index in enumerate(indices[:_MAX_NAMED_FEATURES]):
        entries[position] += (
            f" ({_format_range(new[:, index])} against {_format_range(known[:, index])})"
        )
    return (
        "The new samples are on another scale than the training rows in "
        f"{format_count(len(indices), 'feature')}: {format_list(entries, _MAX_NAMED_FEATURES)}."
    )


def _format_range(values: Floats) -> str:
    """Return the 10th to the 90th percentile of `values` as text."""
    low, high = (f"{x:.3g}" for x in np.nanquantile(values, [0.1, 0.9]))
    return low if low == high else f"{low} to {high}"
