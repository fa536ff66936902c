"""A study's results as a JSON document.

Keys are a public interface, so they are string literals and never attribute names.
"""

import math
from typing import Any

import numpy as np

from eliga_gui.data.options import PreprocessingOptions
from eliga_gui.reporting import messages
from eliga_gui.reporting.checks import list_checks
from eliga_gui.reporting.diagnostic_csv import get_statistic_arrays
from eliga_gui.reporting.feature_tables import rank_features
from eliga_gui.reporting.names import get_display_name, get_method_name
from eliga_gui.reporting.performance_tables import MEASURES
from eliga_gui.stats.diagnostic_performance import ClassPerformance, DiagnosticPerformance
from eliga_gui.stats.intervals import Interval
from eliga_gui.study.feature_statistics import FeatureStatistics, compute_feature_statistics
from eliga_gui.study.performance import assess_performance
from eliga_gui.study.results import RunResult
from eliga_gui.study.study import Study
from eliga_gui.study.summary import (
    ConfigurationSummary,
    RunMeans,
    compute_paired_differences,
    summarize_study,
)

# The entries of `feature_statistics` in one document, shared among its configurations.
MAX_STATISTICS_ENTRIES = 50_000


def make_result_json(study: Study) -> dict[str, Any]:
    """Return the document that `--json` prints. Non-finite floats become None."""
    summaries = summarize_study(study)
    statistics_cache: dict[str, FeatureStatistics] = {}

    def serialize_result(summary: ConfigurationSummary) -> dict[str, Any]:
        # Configurations with the same preprocessing have the same statistics.
        options = study.plan.get_options(summary.configuration)
        key = options.model_dump_json(include=set(PreprocessingOptions.model_fields))
        if key not in statistics_cache:
            statistics_cache[key] = compute_feature_statistics(
                study.dataset, options, study.plan.split_groups
            )
        max_count = MAX_STATISTICS_ENTRIES // len(summaries)
        statistics = _serialize_statistics(statistics_cache[key], summary, max_count)
        return _serialize_summary(study, summary) | statistics

    document = {
        "name": study.name,
        "data": study.dataset.name,
        "classes": study.dataset.target.class_names,
        "created": study.created.isoformat(timespec="seconds"),
        "versions": study.versions,
        "options": study.plan.options.model_dump(),
        "results": [serialize_result(summary) for summary in summaries],
        "differences": [
            {
                "label": difference.label,
                "reference": difference.reference,
                **serialize_interval(difference.interval),
            }
            for difference in compute_paired_differences(study)
        ],
        "failures": study.failures,
    }
    return {key: replace_non_finite(value) for key, value in document.items()}


def serialize_interval(interval: Interval) -> dict[str, float]:
    return {"mean": interval.mean, "low": interval.low, "high": interval.high}


def _serialize_summary(study: Study, summary: ConfigurationSummary) -> dict[str, Any]:
    """Return the entry of `results` for the configuration of `summary`."""
    final_score = summary.final_test_score
    performance = assess_performance(study, summary.design, summary.headline_predictions)
    return {
        "method": summary.method,
        "label": summary.label,
        "method_name": get_method_name(summary),
        "features": [feature.name for feature in summary.features],
        **_serialize_evidence(summary),
        "forced": messages.get_forced_names(summary),
        "outcome_type": "classes",
        "metric": "uar",
        "test_score": serialize_interval(summary.headline),
        "test_uar": serialize_interval(summary.test_score),
        **({"final_test_uar": serialize_interval(final_score)} if final_score else {}),
        "chance": summary.chance_level,
        **serialize_performance(study, performance),
        "verdict": summary.verdict,
        "sentence": messages.describe_headline(summary),
        "verdict_sentence": messages.describe_verdict(summary),
        **_serialize_controls(study, summary),
        "explanation": summary.explanation,
        "p_value": summary.p_value,
        "stability": summary.stability,
        "overlap": summary.mean_overlap,
        "complete": summary.is_complete,
        "size_picked": summary.is_size_picked,
        "notes": messages.list_caveats(study.plan, summary),
        "curve": [
            {
                "size": len(point.features),
                "uar": point.score,
                "standard_error": point.standard_error,
            }
            for point in summary.curve
        ],
        "size_scores": [
            {"size": entry.size, **serialize_interval(entry.score)} for entry in summary.size_scores
        ],
        "shortest_size": summary.shortest_adequate_size,
        "run_means": _serialize_run_means(summary.means),
        "runs": [_serialize_run(study, index, run) for index, run in summary.runs.items()],
    }


def serialize_optional_interval(interval: Interval | None) -> dict[str, float] | None:
    return None if interval is None else serialize_interval(interval)


def serialize_performance(
    study: Study, performance: DiagnosticPerformance | None
) -> dict[str, Any]:
    """Return the figures of the positive class, of each class, and the confusion table."""
    names = study.dataset.target.class_names

    def serialize_class(figures: ClassPerformance | None) -> dict[str, Any]:
        intervals = {
            key: m.get_interval(figures) if figures else None for key, m in MEASURES.items()
        }
        return {
            **{key: serialize_optional_interval(interval) for key, interval in intervals.items()},
            "prevalence": figures and figures.prevalence,
        }

    classes = performance.classes if performance and len(names) > 2 else ()
    return {
        "positive_class": names[study.class_roles.positive],
        "cutoff_rule": study.plan.options.cutoff_rule,
        **serialize_class(performance.positive if performance else None),
        "per_class": [{"class": names[entry.label], **serialize_class(entry)} for entry in classes],
        "confusion_table": performance and performance.confusion_table.tolist(),
    }


def _serialize_evidence(summary: ConfigurationSummary) -> dict[str, Any]:
    """Return the rows of the feature table, and the resampling behind their frequencies."""
    return {
        "feature_details": [
            {
                "feature": feature.name,
                "display_name": get_display_name(summary.model.dataset, feature.index) or None,
                "frequency": feature.frequency,
                "resample_frequency": feature.resample_frequency,
                "core": feature.is_core,
                "importance": feature.importance,
                "direction": feature.direction,
                "substitutes": dict(feature.substitutes),
            }
            for feature in summary.features
        ],
        "resamples": summary.n_resamples,
        "chance_frequency": summary.chance_frequency,
    }


def _serialize_statistics(
    statistics: FeatureStatistics, summary: ConfigurationSummary, max_count: int
) -> dict[str, Any]:
    """Return the statistics of the subset and, up to `max_count` in all, of the leading others."""
    dataset, features = summary.model.dataset, rank_features(statistics, summary, max_count)
    columns = {
        "feature": [dataset.feature_names[index] for index in features],
        "display_name": [get_display_name(dataset, index) or None for index in features],
        "selected": np.isin(features, summary.model.features).tolist(),
        "medians": [
            dict(zip(dataset.target.class_names, medians, strict=True))
            for medians in statistics.medians[features].tolist()
        ],
    }
    columns |= {key: a[features].tolist() for key, a in get_statistic_arrays(statistics).items()}
    return {
        "feature_statistics": [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
        "feature_statistics_omitted": dataset.n_features - len(dataset.covariates) - len(features),
    }


def _serialize_controls(study: Study, summary: ConfigurationSummary) -> dict[str, Any]:
    """Return the checks and the further scores that qualify the headline of `summary`."""
    evidence, corrected, origin = summary.evidence, summary.corrected_evidence, summary.list_origin
    class_names = study.dataset.target.class_names
    return {
        "checks": [
            {"name": c.name, "title": c.title, "status": c.status, "sentence": c.sentence}
            for c in list_checks(study, summary)
        ],
        "covariates": messages.get_covariate_names(summary),
        "covariate_score": serialize_optional_interval(evidence.covariate_score),
        "added_value": serialize_optional_interval(evidence.added_value),
        "batches": [variable.name for variable in study.dataset.batches],
        "within_batches": summary.design.batch_strata is not None,
        "batch_holdout_score": serialize_optional_interval(summary.batch_holdout_score),
        "corrected_score": serialize_interval(corrected.score) if corrected else None,
        "class_pairs": [
            {
                "classes": [class_names[label] for label in pair],
                **serialize_interval(summary.class_pair_scores[pair]),
                "verdict": verdict,
            }
            for pair, verdict in messages.get_class_pair_verdicts(summary).items()
        ],
        "chosen_on_same_rows": origin is not None,
    }


def _serialize_run_means(means: RunMeans) -> dict[str, dict[str, float]]:
    return {
        "converged_at": serialize_interval(means.converged_at),
        "size": serialize_interval(means.size),
        "converged_seconds": serialize_interval(means.converged_seconds),
        "seconds": serialize_interval(means.seconds),
        "validation_uar": serialize_interval(means.validation_score),
        "validation_metric": serialize_interval(means.validation_metric_score),
        "test_uar": serialize_interval(means.test_score),
        "test_accuracy": serialize_interval(means.test_accuracy),
    }


def _serialize_run(study: Study, run_index: int, run: RunResult) -> dict[str, Any]:
    """Return the entry of `runs` for `run`. Run numbers in JSON start at 1."""
    assert run.test is not None
    return {
        "run": run_index + 1,
        "features": [study.dataset.feature_names[feature] for feature in run.features.tolist()],
        "fitness": run.fitness,
        "validation_uar": run.validation_score,
        "test_uar": run.test.score,
        "test_accuracy": run.test.accuracy,
        "converged_at": run.converged_at,
        "converged_seconds": run.converged_seconds,
        "evaluations": run.n_evaluations,
        "seconds": run.seconds,
    }


def replace_non_finite(value: object) -> object:
    """Return `value` with None for NaN and infinities, and lists for tuples, recursively."""
    match value:
        case float():
            return float(value) if math.isfinite(value) else None
        case dict():
            return {key: replace_non_finite(item) for key, item in value.items()}
        case list() | tuple():
            return [replace_non_finite(item) for item in value]
    return value
