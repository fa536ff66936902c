"""The sentences of the methods paragraph on corrections and preprocessing."""

from collections.abc import Iterator

from eliga_gui.core.formatting import format_count
from eliga_gui.data.corrections.batch_offsets import DRIFT_DEGREE
from eliga_gui.data.corrections.sample_corrections import FLOOR_QUANTILE
from eliga_gui.data.corrections.sample_factor import has_counts
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.imputation import ROWS_PER_OUTLIER
from eliga_gui.reporting import artefacts
from eliga_gui.study.diagnostics import Diagnostics
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.study import Study
from eliga_gui.study.summary import ConfigurationSummary

TRANSFORM_PHRASES = {
    "log": "log-transformed",
    "asinh": "asinh-transformed",
    "ranks": "rank-transformed",
}
_SCALING_PHRASES = {
    "z-score": "standardised",
    "range": "centred and divided by their range",
    "pareto": "Pareto-scaled",
    "none": "centred",
}
_FILL_REASONS = {
    "auto": ", or by a low value in a feature that was absent from one class",
    "below-detection": ", as their pattern showed a detection limit",
    "random": ", as their number differed between the classes",
}


def describe_preprocessing(study: Study, summary: ConfigurationSummary) -> Iterator[str]:
    """Yield the sentences on every step from the raw values to the model's inputs."""
    dataset, options = study.dataset, study.plan.get_options(summary.configuration)
    diagnostics = artefacts.get_diagnostics(study, summary.configuration)
    if diagnostics is not None:
        yield from _describe_normalization(dataset, options, diagnostics)
    yield from _describe_missing_values(dataset, options, diagnostics)
    if diagnostics is not None and dataset.batches:
        yield from _describe_batches(dataset, options, diagnostics)
    if dataset.sample_weight is not None:
        yield "Samples had the weights that the file gave."
    yield _describe_feature_steps(dataset, options)


def _describe_normalization(
    dataset: Dataset, options: StudyOptions, diagnostics: Diagnostics
) -> Iterator[str]:
    """Yield the sentences on the sample factor, and on the detection floor that goes with it."""
    method = artefacts.get_normalization(options, diagnostics)
    if method == "none":
        if options.normalization == "auto":
            yield "The features shared no per-sample factor, so samples were not normalised."
        return
    phrase = artefacts.describe_normalization(method, options)
    if options.normalization == "auto":
        yield (
            f"As the features shared a per-sample factor, samples were normalised by {phrase}, "
            "except in features that did not follow it; each run decided this anew."
        )
    else:
        yield f"Samples were normalised by {phrase}."
    # The floor applies only to counts, and to features with zeros or missing values.
    if diagnostics.has_detection_floor and (
        not dataset.values.min() > 0 or has_counts(dataset.values[0])
    ):
        yield (
            "As the factor differed between the classes, values that a dilute sample (at its "
            f"{100 * FLOOR_QUANTILE:g}th percentile) could not have measured were raised to a "
            "common detection floor."
        )


def _describe_missing_values(
    dataset: Dataset, options: StudyOptions, diagnostics: Diagnostics | None
) -> Iterator[str]:
    """Yield the sentences on the amount of missing data and on what replaced it."""
    counts = artefacts.count_missing_values(dataset)
    if not (n_missing := counts.n_empty + counts.n_censored):
        yield "No value was missing."
        return
    features = format_count(counts.n_incomplete_features, "feature")
    yield f"The data lacked {counts.format_count(n_missing)}, in {features}."
    fill_rule = artefacts.get_fill_rule(options, diagnostics)
    # Random imputation also fills the cells that are below detection.
    is_random = fill_rule == "random"
    if counts.n_empty or (is_random and counts.n_below):
        subject = "Empty cells and those below detection" if is_random else "Empty cells"
        reason = _FILL_REASONS.get(fill_rule, "")
        yield f"{subject} were replaced by {artefacts.FILL_PHRASES[fill_rule]}{reason}."
    if counts.n_below and not is_random:
        yield f"Cells marked as below detection ({counts.n_below:,}) were set below the minimum."
    if counts.n_above:
        yield f"Cells marked as above the range ({counts.n_above:,}) were set above the maximum."


def _describe_batches(
    dataset: Dataset, options: StudyOptions, diagnostics: Diagnostics
) -> Iterator[str]:
    """Yield the sentences on batch offsets and on comparisons within batches."""
    names = artefacts.format_batch_names(dataset.batches)
    if diagnostics.confounded_strata:
        names = artefacts.format_batch_names(artefacts.find_confounding_variables(dataset))
        yield f"The class was confounded with {names}, which no correction can remove."
        return
    if not options.adjust_batches:
        yield f"No correction was made for {names}."
        return
    has_run_order = not all(variable.levels for variable in dataset.batches)
    drift = f" (drift as a polynomial of degree {DRIFT_DEGREE})" if has_run_order else ""
    yield (
        f"Additive effects of {names}{drift} were estimated by least squares beside the class "
        "means, and subtracted."
    )
    if diagnostics.scoring_strata is not None:
        blocks = " or block of consecutive samples" if has_run_order else ""
        yield (
            "In selection, training and scoring, samples were weighted so that the classes "
            f"counted equally within each batch{blocks}; one with a single class had no weight."
        )


def _describe_feature_steps(dataset: Dataset, options: StudyOptions) -> str:
    """Return the sentence on the filters, limits, coding, transform and scaling of features."""
    steps = []
    if (fraction := options.max_missing_share) < 1:
        steps.append(f"features with over {fraction:.0%} missing were left out")
    if (fraction := options.max_constant_share) < 1:
        steps.append(f"features with one value in over {fraction:.0%} of samples were left out")
    if options.limit_outliers:
        steps.append(
            "outliers were clipped at half a range beyond a feature's range without its extremes "
            f"(at each end, one value plus one per {ROWS_PER_OUTLIER} samples)"
        )
    if dataset.categories:
        steps.append("nominal features were coded as indicators, which were selected together")
    phrases = [TRANSFORM_PHRASES.get(options.transform), _SCALING_PHRASES[options.scaling]]
    steps.append(f"values were {' and '.join(filter(None, phrases))}")
    text = "; ".join(steps)
    return f"{text[0].upper()}{text[1:]}. No run learned a parameter from its test samples."
