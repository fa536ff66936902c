"""Summaries of a study's finished runs, for display and export."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eliga_gui.core.records import Floats
from eliga_gui.scoring.metrics import METRICS, HeadlineMetric, Metric
from eliga_gui.search.problem import SizeCurvePoint
from eliga_gui.stats.intervals import (
    Interval,
    Verdict,
    compute_t_interval,
)
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions
from eliga_gui.stats.stability import compute_mean_overlap, compute_nogueira_index
from eliga_gui.study.jobs import AnalysisJob, BatchHoldoutJob
from eliga_gui.study.list_origin import get_list_origin
from eliga_gui.study.model_spec import ModelSpec, make_final_model_spec
from eliga_gui.study.plan import ListOrigin
from eliga_gui.study.results import FeatureAnalysis, RunResult
from eliga_gui.study.selected_features import (
    SelectedFeature,
    compute_selection_frequencies,
    make_selected_features,
)
from eliga_gui.study.size_scores import SizeScore, compute_size_scores, find_shortest_adequate_size
from eliga_gui.study.study import Study, select_fittest_run
from eliga_gui.study.verdict import Evidence, assess_runs, compute_class_pair_scores

# A permutation's score that is lower only by rounding error counts as a tie.
_TIE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class RunMeans:
    """Means over runs, as in the papers. Their t-intervals cover only the variance between runs."""

    converged_at: Interval
    size: Interval
    converged_seconds: Interval
    seconds: Interval
    validation_score: Interval
    validation_metric_score: Interval
    test_score: Interval
    test_accuracy: Interval


@dataclass(frozen=True)
class ConfigurationSummary:
    """The results of one configuration, from the runs that have finished."""

    configuration: int
    label: str
    method: str
    # The final subset, the strongest evidence first, and its model.
    features: tuple[SelectedFeature, ...]
    model: ModelSpec
    # The search that gave the final subset.
    final: RunResult
    # Finished runs by index, each with its `test`.
    runs: dict[int, RunResult]
    is_complete: bool
    is_size_picked: bool
    # Whether `runs` and all test scores are those of the picked size, and not of the search's own.
    is_picked_size_tested: bool
    # Over runs; and, with fixed test rows, of the final subset itself.
    test_score: Interval
    final_test_score: Interval | None
    chance_level: float
    # The predictions behind the headline, and their weight by true and by predicted class.
    headline_predictions: tuple[TestSetPredictions, ...]
    confusion_matrix: Floats
    p_value: float | None
    n_permutations: int
    # Nogueira's index, which is corrected for chance, and the plain overlap of two runs' subsets.
    stability: float | None
    mean_overlap: float | None
    # See FeatureAnalysis; 0 and None until it has finished, and for other methods than guided.
    n_resamples: int
    chance_frequency: float | None
    # By feature index, the fraction of runs that selected it, in descending order.
    frequencies: dict[int, float]
    curve: tuple[SizeCurvePoint, ...]
    baselines: dict[str, tuple[float, ...]]
    means: RunMeans
    # How test rows are weighted, and each sample's weight in the headline (0 if not tested).
    design: ResamplingDesign
    test_weight: Floats
    # The headline beside its controls, and the same with the corrections that the options omit.
    evidence: Evidence
    corrected_evidence: Evidence | None
    # The score when each batch in turn is new to the model, once those runs have finished.
    batch_holdout_score: Interval | None
    is_confounded: bool
    is_test_set_repeated: bool
    metric: HeadlineMetric
    # Set if this is a given list that was chosen on the rows on which it is tested.
    list_origin: ListOrigin | None

    @property
    def headline(self) -> Interval:
        return self.final_test_score or self.test_score

    @property
    def verdict(self) -> Verdict:
        if self.is_confounded:
            return "confounded"
        verdict = self.evidence.verdict
        if verdict == "signal" and self.list_origin is not None:
            return "unclear"
        if verdict == "signal" and self.corrected_evidence is not None:
            return self.corrected_evidence.verdict
        return verdict

    @cached_property
    def class_pair_scores(self) -> dict[tuple[int, int], Interval]:
        """With three or more classes, the score of telling each pair apart; chance is 0.5."""
        return compute_class_pair_scores(self.metric, self.design, self.headline_predictions)

    @cached_property
    def size_scores(self) -> tuple[SizeScore, ...]:
        """The test score at each size of `curve`; empty for results of format 1."""
        runs = [self.final] if self.design.has_fixed_test else list(self.runs.values())
        sizes = [len(point.features) for point in self.curve]
        return compute_size_scores(self.metric, self.design, runs, sizes)

    @property
    def shortest_adequate_size(self) -> int | None:
        """The smallest size of `size_scores` that is within a standard error of the best."""
        return find_shortest_adequate_size(self.size_scores)

    @property
    def explanation(self) -> str:
        """The description of the method's model selection, if it makes one."""
        text = self.final.model_selection.explanation if self.final.model_selection else ""
        return f"Before the size was picked: {text}" if text and self.is_size_picked else text


@dataclass(frozen=True)
class PairedDifference:
    """The test score of `label` minus that of `reference`, on the runs that both have finished."""

    label: str
    reference: str
    interval: Interval


def summarize_study(study: Study) -> list[ConfigurationSummary]:
    """Return a summary of each configuration that has a finished run."""
    return [
        _summarize_configuration(study, configuration)
        for configuration in range(len(study.plan.configurations))
        if study.get_finished_runs(configuration)
    ]


def compute_paired_differences(study: Study, reference: int = 0) -> list[PairedDifference]:
    """Compare each other configuration with the one at index `reference`, if they share runs."""
    differences = []
    reference_runs = study.get_finished_runs(reference)
    reference_label = study.plan.configurations[reference].label
    for index, configuration in enumerate(study.plan.configurations):
        runs = study.get_finished_runs(index)
        if index != reference and (shared := sorted(runs.keys() & reference_runs.keys())):
            interval = study.metric.compute_paired_difference(
                study.get_design(reference),
                _get_test_predictions([runs[run_index] for run_index in shared]),
                _get_test_predictions([reference_runs[run_index] for run_index in shared]),
            )
            differences.append(PairedDifference(configuration.label, reference_label, interval))
    return differences


def _get_test_predictions(runs: list[RunResult]) -> tuple[TestSetPredictions, ...]:
    return tuple(run.test for run in runs if run.test is not None)


def _summarize_configuration(study: Study, configuration: int) -> ConfigurationSummary:
    """Return the summary of the configuration at that index, which has a finished run."""
    dataset, plan, metric, design = (
        study.dataset,
        study.plan,
        study.metric,
        study.get_design(configuration),
    )
    runs_by_index, final = (
        study.get_finished_runs(configuration),
        study.get_final_result(configuration),
    )
    assert final is not None
    curve = final.model_selection.curve if final.model_selection else ()
    picked_size = study.picked_sizes.get(configuration)
    if picked_size not in {len(point.features) for point in curve}:
        picked_size = None
    model = make_final_model_spec(
        dataset, plan.get_options(configuration), plan.split_groups, final, picked_size
    )
    tested_size = picked_size if _have_tested_size(runs_by_index.values(), picked_size) else None
    runs_by_index = {index: _take_size(run, tested_size) for index, run in runs_by_index.items()}
    runs = list(runs_by_index.values())
    headline_runs = [runs_by_index[final.run_index or 0]] if plan.has_fixed_test else runs
    predictions = _get_test_predictions(headline_runs)
    evidence, corrected_evidence = assess_runs(metric, design, headline_runs), None
    assert evidence is not None
    if options := plan.get_corrected_options(plan.get_options(configuration)):
        corrected_design = plan.make_design(dataset, options)
        corrected_evidence = assess_runs(metric, corrected_design, headline_runs, is_corrected=True)
    test_weight = np.zeros(dataset.n_samples)
    tested_rows, y_true = design.pool_rows(predictions)
    test_weight[tested_rows] = design.get_weights(tested_rows, y_true)
    frequencies = compute_selection_frequencies(runs)
    default_analysis = _get_analysis(study, AnalysisJob(configuration))
    analysis = _get_analysis(study, AnalysisJob(configuration, picked_size or 0))
    is_complete = len(runs) == plan.n_runs and (plan.has_fixed_test or final.test is None)
    # Permuted runs test only the size that they select.
    has_p_value = is_complete and tested_size is None
    p_value, n_permutations = _compute_p_value(study, configuration) if has_p_value else (None, 0)
    return ConfigurationSummary(
        configuration=configuration,
        label=plan.configurations[configuration].label,
        method=plan.configurations[configuration].method,
        features=make_selected_features(study, model.features, analysis, frequencies),
        model=model,
        final=final,
        runs=runs_by_index,
        is_complete=is_complete,
        is_size_picked=picked_size is not None,
        is_picked_size_tested=tested_size is not None,
        test_score=metric.compute_interval(design, _get_test_predictions(runs)),
        final_test_score=evidence.score if plan.has_fixed_test else None,
        chance_level=evidence.chance_level,
        headline_predictions=predictions,
        confusion_matrix=_compute_confusion_matrix(predictions, test_weight),
        p_value=p_value,
        n_permutations=n_permutations,
        stability=compute_nogueira_index([run.features for run in runs], dataset.n_features),
        mean_overlap=compute_mean_overlap([run.features for run in runs]),
        n_resamples=analysis.n_resamples if analysis else 0,
        chance_frequency=analysis.chance_frequency if analysis else None,
        frequencies=frequencies,
        curve=curve,
        baselines=default_analysis.baselines if default_analysis else {},
        means=_compute_run_means(
            runs, dataset.n_features, METRICS[plan.get_options(configuration).metric]
        ),
        design=design,
        test_weight=test_weight,
        evidence=evidence,
        corrected_evidence=corrected_evidence,
        batch_holdout_score=_compute_batch_holdout_score(study, configuration, tested_size),
        is_confounded=plan.diagnostics is not None and plan.diagnostics.is_confounded,
        is_test_set_repeated=plan.diagnostics is not None and plan.diagnostics.is_test_set_repeated,
        metric=metric,
        list_origin=get_list_origin(study, configuration),
    )


def _have_tested_size(runs: Iterable[RunResult], size: int | None) -> bool:
    return size is not None and all(run.take_size(size) for run in runs)


def _take_size(run: RunResult, size: int | None) -> RunResult:
    """Return `run` at `size` or, for None, at its own."""
    return (size and run.take_size(size)) or run


def _compute_batch_holdout_score(
    study: Study, configuration: int, size: int | None
) -> Interval | None:
    """Return the pooled score of the runs that test on one batch each, if all have finished."""
    jobs = [BatchHoldoutJob(configuration, index) for index in range(study.plan.n_batch_runs)]
    runs = [_take_size(run, size) for job in jobs if (run := study.get_run_result(job))]
    if not runs or len(runs) < len(jobs):
        return None
    design = replace(study.get_design(configuration), has_test_folds=True)
    return study.metric.compute_interval(design, _get_test_predictions(runs))


def _get_analysis(study: Study, job: AnalysisJob) -> FeatureAnalysis | None:
    result = study.results.get(job.key)
    return result if isinstance(result, FeatureAnalysis) else None


def _compute_confusion_matrix(
    predictions: tuple[TestSetPredictions, ...], weights: Floats
) -> Floats:
    """Return the total `weights` of `predictions`, by true and by predicted class."""
    matrix = np.zeros((predictions[0].y_score.shape[1],) * 2)
    for test in predictions:
        np.add.at(matrix, (test.y_true, test.y_pred), weights[test.rows])
    return matrix


def _compute_p_value(study: Study, configuration: int) -> tuple[float | None, int]:
    """Return the permutation test's p-value, and the number of finished permutations."""
    design = study.get_design(configuration)

    def estimate_headline(runs: list[RunResult]) -> float:
        if study.plan.has_fixed_test and (fittest := select_fittest_run(runs)):
            runs = [fittest]
        return study.metric.compute_estimate(design, _get_test_predictions(runs))

    runs_by_permutation = (
        list(study.get_finished_runs(configuration, permutation).values())
        for permutation in range(study.plan.options.permutations + 1)
    )
    observed, *null_scores = (
        estimate_headline(runs) for runs in runs_by_permutation if len(runs) == study.plan.n_runs
    )
    if not null_scores:
        return None, 0
    n_extreme = sum(score >= observed - _TIE_TOLERANCE for score in null_scores)
    return (n_extreme + 1) / (len(null_scores) + 1), len(null_scores)


def _compute_run_means(runs: list[RunResult], n_features: int, metric: Metric) -> RunMeans:
    """Return the mean and t-interval of each statistic of `runs`."""
    predictions = _get_test_predictions(runs)
    metric_scores = [run.validation_metric_score for run in runs]
    return RunMeans(
        converged_at=compute_t_interval([run.converged_at for run in runs], 0),
        size=compute_t_interval([len(run.features) for run in runs], 1, n_features),
        converged_seconds=compute_t_interval([run.converged_seconds for run in runs], 0),
        seconds=compute_t_interval([run.seconds for run in runs], 0),
        validation_score=compute_t_interval([run.validation_score for run in runs], 0, 1),
        validation_metric_score=compute_t_interval(metric_scores, metric.minimum, 1),
        test_score=compute_t_interval([test.score for test in predictions], 0, 1),
        test_accuracy=compute_t_interval([test.accuracy for test in predictions], 0, 1),
    )
