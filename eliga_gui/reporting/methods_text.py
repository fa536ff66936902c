"""The methods paragraph, which describes a study's procedure for a manuscript."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from eliga_gui.core.formatting import format_count, format_list
from eliga_gui.data.dataset import Partition
from eliga_gui.reporting import diagnostic_methods_text
from eliga_gui.reporting.citations import NADEAU_2003, NOGUEIRA_2018, WILSON_1927, format_citation
from eliga_gui.reporting.messages import get_covariate_names
from eliga_gui.reporting.model_tables import describe_classifier
from eliga_gui.reporting.names import get_method_name
from eliga_gui.reporting.preparation_text import describe_preparation
from eliga_gui.reporting.preprocessing_text import TRANSFORM_PHRASES, describe_preprocessing
from eliga_gui.scoring.objectives import OBJECTIVES
from eliga_gui.search.method_spec import MethodKind
from eliga_gui.search.registry import METHODS
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.study import Study
from eliga_gui.study.study_results import StudyResults
from eliga_gui.study.summary import ConfigurationSummary


def format_methods_paragraph(results: StudyResults) -> str:
    """Return the text for `results.selected`, with a line each for data, selection, model, scores.

    Other configurations are only named.
    """
    study, summary = results.study, results.selected
    options = study.plan.get_options(summary.configuration)
    data = [
        _describe_data(study, options),
        *describe_preparation(study.dataset.preparation),
        *describe_preprocessing(study, summary),
    ]
    selection = [_describe_selection(study, summary, options)]
    if not study.plan.configurations[summary.configuration].is_given_list:
        selection += _describe_constraints(options)
    selection += _describe_test_design(study, summary, options)
    if METHODS[summary.method].selects_features:
        selection += _describe_final_subset(summary)
    model = [
        _describe_classifier(summary, options),
        *diagnostic_methods_text.describe_probabilities(results),
    ]
    scores = [
        *_describe_statistics(study, summary),
        *diagnostic_methods_text.describe_diagnostic_measures(results),
        *diagnostic_methods_text.describe_feature_evidence(results),
    ]
    if results.is_comparison:
        scores.append(_describe_comparison(results, options))
    return "\n".join(map(" ".join, (data, selection, model, scores)))


def _describe_data(study: Study, options: StudyOptions) -> str:
    """Return the sentence on the dataset's dimensions, the software version and the seed."""
    dataset = study.dataset
    features = format_count(dataset.n_features - len(dataset.covariates), "feature")
    return (
        f"The data ({dataset.n_samples:,} samples, {features}, "
        f"{dataset.target.n_classes} classes) were analysed with ELIGA "
        f"{study.versions.get('ELIGA', '')}, random seed {options.seed}."
    )


def _describe_selection(study: Study, summary: ConfigurationSummary, options: StudyOptions) -> str:
    """Return the sentences on the method of `summary`, its settings and its objective."""
    configuration, spec = study.plan.configurations[summary.configuration], METHODS[summary.method]
    if configuration.is_given_list:
        text = f"A given list of {format_count(len(summary.features), 'feature')} was assessed."
        if summary.list_origin is not None:
            text += " It appears to have been chosen on the same samples, which inflates its score."
        return text
    if not spec.selects_features:
        return "No features were selected; the classifier used them all."
    citation, validation = format_citation(summary.method), _describe_validation(study)
    if spec.kind is MethodKind.SELF_TUNING:
        tunable = {"the transform": options.transform, "the classifier": options.classifier}
        tuned = ", ".join(phrase for phrase, value in tunable.items() if value == "auto")
        choices = f"{tuned} and the size" if tuned else "the size"
        if (selection := summary.final.model_selection) and selection.n_resamples:
            criterion = "the regularised Mahalanobis distance between the classes"
            if selection.uses_interactions:
                criterion = "how well neighbouring samples shared a class"
            return (
                "Features were selected by the program's guided search. It repeated forward "
                f"selection in {format_count(selection.n_resamples, 'resample')} of the training "
                f"samples, and chose {choices} of the list from their held-out predictions. The "
                f"list was then grown on {criterion}, favouring features that the resamples had "
                f"often selected, and refined by evolution with local improvement{citation}."
            )
        return (
            "Features were selected by the program's guided search, which builds on evolution "
            f"with local improvement{citation} and chose {choices} of the list by {validation}."
        )
    method, objective = f"the method “{spec.title}”{citation}", OBJECTIVES[options.objective]
    if not objective.uses_model:
        validation = "the classes' means and covariances in all samples that were not tested"
    if spec.kind is MethodKind.FILTER:
        if configuration.size_source is not None:
            source_name = get_method_name(study.plan.configurations[configuration.size_source])
            size_rule = f"as many as “{source_name}” selected in the same run"
        elif options.max_features is not None:
            size_rule = "as many as were allowed"
        else:
            size_rule = f"the number that did best, judged by {validation}"
        return f"Features were ranked by {method}, keeping {size_rule}."
    return (
        f"Features were selected by {method}{spec.describe_settings(options)}. "
        f"It {objective.describe_goal(options, bool(options.costs))}, judged by {validation}."
    )


def _describe_validation(study: Study) -> str:
    """Return a noun phrase for the validation scheme of the first run."""
    split = study.plan.make_splitter(study.dataset).draw_split(0)
    if len(split.validation):
        return f"{format_count(len(split.validation), 'validation sample')} held out from training"
    return f"{len(split.folds)}-fold cross-validation within the training samples"


def _describe_constraints(options: StudyOptions) -> Iterator[str]:
    """Yield a sentence each for the size limits, forced and excluded features that are set."""
    size_limits = [
        f"{bound} {_format_size_limit(limit)}"
        for bound, limit in (("at least", options.min_features), ("at most", options.max_features))
        if limit is not None
    ]
    if size_limits:
        yield f"Lists had {' and '.join(size_limits)}."
    if options.forced:
        yield f"Every list included {format_list(options.forced)}."
    if options.excluded:
        yield f"No list could include {format_list(options.excluded)}."


def _format_size_limit(limit: float) -> str:
    """Format `limit` as a percentage if it is below 1, else as a feature count."""
    return f"{100 * limit:g}% of the features" if limit < 1 else format_count(int(limit), "feature")


def _describe_test_design(
    study: Study, summary: ConfigurationSummary, options: StudyOptions
) -> Iterator[str]:
    """Yield the sentences on the test splits and on samples that are grouped."""
    dataset, plan = study.dataset, study.plan
    runs = format_count(len(summary.runs), "run")
    if plan.has_fixed_test:
        n_test_samples = int((summary.final.partitions == Partition.TEST).sum())
        yield f"A fixed set of {n_test_samples:,} test samples played no part in any of {runs}."
    elif options.test_scheme == "batches":
        yield f"The whole procedure was repeated in {runs}, each tested on a batch left out of it."
    elif plan.n_test_folds:
        yield (
            f"The whole procedure was tested by stratified {plan.n_test_folds}-fold "
            f"cross-validation{_describe_repetitions(len(summary.runs), plan.n_test_folds)}, each "
            "run on the fold that it had not seen."
        )
    else:
        yield (
            f"The whole procedure was repeated in {runs}, each tested on a new stratified random "
            f"{options.test_share:.0%} of the samples that it had not seen."
        )
    subjects = format_count(n_subjects := len(np.unique(plan.split_groups)), "subject")
    if dataset.group_column:
        yield f"Samples with the same {dataset.group_column} ({subjects}) were never split up."
    elif n_subjects < dataset.n_samples:
        yield (
            f"Rows with nearly equal values were taken for replicates ({subjects}), and stayed on "
            "one side of every drawn split."
        )
    if plan.diagnostics is not None and (n_repeated := len(plan.diagnostics.repeated_test_rows)):
        consequence = "were left out of the score"
        if plan.diagnostics.is_test_set_repeated:
            consequence = "left too few others for a valid score"
        yield f"Test samples that repeated a training subject ({n_repeated:,}) {consequence}."
    if summary.batch_holdout_score is not None:
        yield f"In {plan.n_batch_runs} further runs, one batch at a time was left out and tested."


def _describe_repetitions(n_runs: int, n_folds: int) -> str:
    """Return the phrase that follows "cross-validation" for `n_runs` runs on `n_folds` folds."""
    n_repetitions, n_extra_runs = divmod(n_runs, n_folds)
    if n_extra_runs:
        return f" in {format_count(n_runs, 'run')}"
    return {1: "", 2: " repeated twice"}.get(n_repetitions, f" repeated {n_repetitions} times")


def _describe_final_subset(summary: ConfigurationSummary) -> Iterator[str]:
    """Yield the sentences on the source of the final subset and on a picked size."""
    if summary.final.test is None:
        yield "The final list came from one more run, on all samples."
    else:
        yield "The final list was that of the run with the best fitness."
    if summary.is_size_picked:
        yield (
            f"Its size was then changed from {len(summary.final.features)} to "
            f"{len(summary.features)}, after the results had been seen; the estimate is for "
            + (
                "that size."
                if summary.is_picked_size_tested
                else "the procedure without that change."
            )
        )


def _describe_classifier(summary: ConfigurationSummary, options: StudyOptions) -> str:
    """Return the sentence on the final model, including a transform that the search chose."""
    resolved_options = summary.model.options
    phrase = describe_classifier(summary.model)
    if resolved_options.balance_classes:
        phrase += ", with classes weighted equally"
    if options.transform == "auto" and resolved_options.transform in TRANSFORM_PHRASES:
        phrase += f", on {TRANSFORM_PHRASES[resolved_options.transform]} values"
    return f"The {'final ' if summary.final.model_selection else ''}classifier was {phrase}."


def _describe_statistics(study: Study, summary: ConfigurationSummary) -> Iterator[str]:
    """Yield the sentences on the metric's interval, the permutation test and stability."""
    design = summary.design
    is_pooled = not design.has_fixed_test and (
        design.has_test_folds or design.batch_strata is not None
    )
    source = "pooled over the runs" if is_pooled else "averaged over the runs"
    yield (
        "The main measure is the unweighted average recall (UAR, or balanced accuracy) on test "
        f"samples, {'for the final model' if design.has_fixed_test else source}."
    )
    unit = "subject" if len(np.unique(design.split_groups)) < design.n_samples else "sample"
    yield (
        f"Its 95% interval is a Wilson score interval ({WILSON_1927.in_text}) at the effective "
        f"sample size that matches the binomial variance of the classes' recalls, with each {unit} "
        "counted once and one success and one failure added per class."
    )
    if not design.has_fixed_test:
        yield (
            "That variance was up to doubled because test samples train each other's models, "
            "excess variance between runs was added with a correction for overlapping training "
            f"sets ({NADEAU_2003.in_text}), and the upper limit was raised for the final model's "
            "larger training set."
        )
    if covariates := get_covariate_names(summary):
        yield (
            f"Every model included {format_list(covariates, len(covariates), ' and ')}; the list's "
            "added value is the difference in UAR from a model of the covariates alone on the "
            f"same splits, with a paired 95% normal interval from the variance between {unit}s "
            "and between runs."
        )
    if summary.corrected_evidence is not None:
        yield (
            "As the data showed a technical artefact that these settings leave in, the lists were "
            "also tested with it corrected, and a signal had to hold in both tests."
        )
    if summary.n_permutations:
        permutations = format_count(summary.n_permutations, "permutation")
        yield f"The p-value comes from repeating all runs on {permutations} of the classes."
    if summary.stability is not None and METHODS[summary.method].selects_features:
        yield (
            "The runs' lists were compared by their overlap and by a stability index "
            f"({NOGUEIRA_2018.in_text})."
        )


def _describe_comparison(results: StudyResults, options: StudyOptions) -> str:
    """Return the sentence that lists the compared methods, grouped by citation."""
    titles_by_citation = defaultdict[str, list[str]](list)
    for summary in results.summaries:
        is_given_list = results.study.plan.configurations[summary.configuration].is_given_list
        title = get_method_name(summary) if is_given_list else METHODS[summary.method].title
        titles_by_citation[format_citation(summary.method)].append(
            METHODS[summary.method].group_title or f"“{title}”"
        )
    methods = "; ".join(
        ", ".join(dict.fromkeys(titles)) + citation
        for citation, titles in titles_by_citation.items()
    )
    if options.sweep_option:
        methods += f", with {options.sweep_option} set to each of {', '.join(options.sweep_values)}"
    return (
        f"In all, {len(results.summaries)} configurations were compared on the same splits and "
        f"seeds, by paired differences in {results.study.metric.title} with 95% intervals: "
        f"{methods}."
    )
