"""The sentences of the methods paragraph on probabilities, performance and features."""

from collections.abc import Iterator

from eliga_gui.reporting.feature_tables import describe_rank_test
from eliga_gui.reporting.performance_tables import (
    describe_cutoff_rule,
    describe_positive_class,
    format_prevalence,
)
from eliga_gui.study.study_results import StudyResults


def describe_probabilities(results: StudyResults) -> Iterator[str]:
    """Yield the sentences on the calibration, the positive class and the cut-off."""
    selection = (
        "with the selection repeated in each fold"
        if results.selected.model.selection_scores
        else "with the list held fixed"
    )
    yield (
        "Its scores were turned into probabilities at the training prevalence by logistic "
        f"recalibration, fitted to out-of-fold scores of the training samples {selection}."
    )
    yield describe_positive_class(results).replace(
        "The positive class is", "The positive class was", 1
    )
    options = results.study.plan.options
    cutoff = describe_cutoff_rule(options)
    if options.cutoff_rule != "default":
        cutoff += ", which each run chose on its own out-of-fold probabilities before it was tested"
    if results.study.dataset.target.n_classes == 2 or results.selected.model.fitted.cutoff:
        threshold = results.selected.model.fitted.get_threshold(results.study.class_roles.positive)
        cutoff += f"; in the final model, that is a probability of {threshold:.3g}"
    yield f"Samples were called positive by {cutoff}."


def describe_diagnostic_measures(results: StudyResults) -> Iterator[str]:
    """Yield the sentences on the AUC, the rates, the predictive values and the calibration."""
    performance = results.performance
    source = "the final model's test predictions"
    if not results.selected.design.has_fixed_test:
        source = "the pooled test predictions of all runs"
    yield (
        f"The area under the ROC curve (AUC), sensitivity and specificity come from {source}, with "
        "a score interval for the AUC and Wilson intervals for the rates."
    )
    prevalence = format_prevalence(performance.positive.prevalence)
    origin = "an assumed prevalence" if performance.is_prevalence_given else "the tested prevalence"
    yield f"Predictive values are for {origin} of {prevalence}."
    if performance.has_probabilities:
        yield (
            "The test probabilities were assessed by the calibration slope and intercept, the "
            "Brier score and a decision curve."
        )


def describe_feature_evidence(results: StudyResults) -> Iterator[str]:
    """Yield the sentences on selection frequencies, importances and the tests of all features."""
    if n_resamples := results.selected.n_resamples:
        yield (
            f"A feature's selection frequency is the share of {n_resamples:,} half-samples that "
            "selected it, set against the highest frequency under permuted classes; its importance "
            "is the loss of score when it was permuted in the other half."
        )
    yield (
        f"Single features were compared by {describe_rank_test(results.feature_statistics)}, with "
        "Benjamini-Hochberg q-values."
    )
