"""The rows of each exported table, header first, with numbers at full precision.

Column names are a public interface, so they are string literals and never attribute names.
"""

from collections.abc import Callable, Sequence

import numpy as np

from eliga_gui.data.dataset import Partition
from eliga_gui.reporting.csv_encoding import CsvCell, CsvRows
from eliga_gui.reporting.messages import get_forced_names
from eliga_gui.reporting.names import get_display_name, get_method_name
from eliga_gui.stats.intervals import Interval
from eliga_gui.study.performance import apply_cutoff_rule
from eliga_gui.study.study_results import StudyResults, format_picked_size_note
from eliga_gui.study.summary import ConfigurationSummary

PARTITION_NAMES = np.array([partition.name.lower() for partition in Partition])


def make_feature_rows(results: StudyResults) -> CsvRows:
    """Return a row for each feature of each configuration's final subset."""
    dataset = results.study.dataset
    class_names = dataset.target.class_names

    def iter_rows(summary: ConfigurationSummary) -> CsvRows:
        forced_names = set(get_forced_names(summary))
        for rank, feature in enumerate(summary.features, 1):
            yield [
                feature.name,
                rank,
                feature.source_column,
                feature.frequency,
                feature.importance,
                feature.direction,
                "; ".join(name for name, _ in feature.substitutes),
                *(feature.class_means or [None] * len(class_names)),
                int(feature.name in forced_names),
                feature.resample_frequency,
                summary.chance_frequency,
                None if feature.resample_frequency is None else int(feature.is_core),
                get_display_name(dataset, feature.index),
            ]

    header = ["feature", "rank", "source_column", "frequency", "importance", "direction"]
    header += ["substitutes", *(f"mean_z_{name}" for name in class_names), "forced"]
    header += ["resample_frequency", "chance_frequency", "core", "display_name"]
    return concatenate_configuration_rows(results, header, iter_rows)


def make_run_rows(results: StudyResults) -> CsvRows:
    """Return a row for each feature of each run, as a subset can exceed a cell's length limit."""
    dataset = results.study.dataset

    def iter_rows(summary: ConfigurationSummary) -> CsvRows:
        for run_index, run in summary.runs.items():
            assert run.test is not None
            run_cells = [len(run.features), run.fitness, run.validation_score, run.test.score]
            run_cells += [run.test.accuracy, run.converged_at, run.seconds]
            for feature in run.features.tolist():
                source_column = int(dataset.source_columns[feature])
                name, display_name = (
                    dataset.feature_names[feature],
                    get_display_name(dataset, feature),
                )
                yield [run_index + 1, name, source_column, *run_cells, display_name]

    header = ["run", "feature", "source_column", "list_size", "fitness", "own_uar_optimistic"]
    header += ["test_uar", "test_accuracy", "converged_at", "seconds", "display_name"]
    return concatenate_configuration_rows(results, header, iter_rows)


def make_history_rows(results: StudyResults) -> CsvRows:
    """Return a row for each generation of each run, and of the search on all rows."""

    def iter_rows(summary: ConfigurationSummary) -> CsvRows:
        runs = list(summary.runs.values())
        if summary.final.test is None:
            runs.append(summary.final)
        for run in runs:
            run_label = "final" if run.run_index is None else run.run_index + 1
            for generation, best_fitness, mean_fitness, size in run.history.tolist():
                yield [run_label, int(generation), best_fitness, mean_fitness, int(size)]

    header = ["run", "generation", "best_fitness", "mean_fitness", "list_size"]
    return concatenate_configuration_rows(results, header, iter_rows)


def make_comparison_rows(results: StudyResults) -> CsvRows:
    """Return a row for each configuration, with its means over runs and its test scores."""
    records = [_make_comparison_record(results, summary) for summary in results.summaries]
    return [list(records[0]), *(list(record.values()) for record in records)]


def _make_comparison_record(
    results: StudyResults, summary: ConfigurationSummary
) -> dict[str, CsvCell]:
    """Return the cells of the comparison table's row for `summary`, by column name."""
    means, difference = summary.means, results.differences.get(summary.label)
    return {
        "method": summary.label,
        "runs": len(summary.runs),
        "final_list_size": len(summary.features),
        "verdict": summary.verdict,
        **_make_run_mean_cells("converged_at", means.converged_at),
        **_make_run_mean_cells("size", means.size),
        **_make_run_mean_cells("converged_seconds", means.converged_seconds),
        **_make_run_mean_cells("seconds", means.seconds),
        **_make_run_mean_cells("own_uar_optimistic", means.validation_score),
        **_make_run_mean_cells("own_metric_optimistic", means.validation_metric_score),
        **_make_run_mean_cells("test_uar", means.test_score),
        **_make_run_mean_cells("test_accuracy", means.test_accuracy),
        **_make_interval_cells("uar", summary.test_score),
        **_make_interval_cells("final_list_uar", summary.final_test_score),
        **_make_interval_cells("difference", difference.interval if difference else None),
        "difference_from": difference.reference if difference else None,
        "stability": summary.stability,
        "p_value": summary.p_value,
        "note": format_picked_size_note(summary),
        **_make_interval_cells("added_value", summary.evidence.added_value),
        **_make_interval_cells("batch_holdout_uar", summary.batch_holdout_score),
        **_make_interval_cells("auc", results.assess_configuration(summary).positive.auc),
        "overlap": summary.mean_overlap,
        "method_name": get_method_name(summary),
    }


def _make_run_mean_cells(prefix: str, t_interval: Interval) -> dict[str, CsvCell]:
    return {
        f"{prefix}_mean": t_interval.mean,
        f"{prefix}_t_low": t_interval.low,
        f"{prefix}_t_high": t_interval.high,
    }


def _make_interval_cells(prefix: str, interval: Interval | None) -> dict[str, CsvCell]:
    return {
        prefix: interval.mean if interval else None,
        f"{prefix}_low": interval.low if interval else None,
        f"{prefix}_high": interval.high if interval else None,
    }


def make_split_rows(results: StudyResults) -> CsvRows:
    """Return a row for each sample, with its partition in each run."""
    dataset = results.study.dataset
    # All configurations use the same splits, so any one that finished a run gives its column.
    partitions_by_run = {
        run_index: run.partitions
        for summary in results.summaries
        for run_index, run in summary.runs.items()
    }
    columns: dict[str, Sequence[CsvCell]] = {
        "sample": dataset.sample_ids,
        "class": [dataset.target.class_names[label] for label in dataset.target.labels.tolist()],
    }
    if dataset.groups is not None:
        columns["group"] = [dataset.group_names[group] for group in dataset.groups.tolist()]
    for run_index in sorted(partitions_by_run):
        columns[f"run_{run_index + 1}"] = PARTITION_NAMES[partitions_by_run[run_index]].tolist()
    if note := next(filter(None, map(format_picked_size_note, results.summaries)), ""):
        columns["note"] = [note] * dataset.n_samples
    columns["verdict"] = [results.selected.verdict] * dataset.n_samples
    return [list(columns), *zip(*columns.values(), strict=True)]


def make_prediction_rows(results: StudyResults) -> CsvRows:
    """Return a row for each test sample of each run."""
    positive, options = results.study.class_roles.positive, results.study.plan.options
    dataset = results.study.dataset
    class_names = dataset.target.class_names

    def iter_rows(summary: ConfigurationSummary) -> CsvRows:
        for run_index, run in summary.runs.items():
            test = run.test
            assert test is not None
            is_in_headline = any(test is other for other in summary.headline_predictions)
            columns = [a.tolist() for a in (test.rows, test.y_true, test.y_pred, test.y_score)]
            probabilities = [[None] * len(class_names)] * len(test.rows)
            if test.y_probability is not None:
                probabilities = test.y_probability.tolist()
            columns += [probabilities, apply_cutoff_rule(test, positive, options).y_pred.tolist()]
            for row, y_true, y_pred, class_scores, y_probability, y_cutoff in zip(
                *columns, strict=True
            ):
                weight = float(summary.test_weight[row]) if is_in_headline else 0.0
                yield [
                    dataset.sample_ids[row],
                    run_index + 1,
                    class_names[y_true],
                    class_names[y_pred],
                    int(y_true == y_pred),
                    int(weight > 0),
                    *class_scores,
                    weight,
                    *y_probability,
                    class_names[y_cutoff],
                ]

    header = ["sample", "run", "class", "predicted", "correct", "in_headline"]
    header += [*(f"score_{name}" for name in class_names), "weight"]
    header += [*(f"probability_{name}" for name in class_names), "predicted_at_cutoff"]
    return concatenate_configuration_rows(results, header, iter_rows)


def concatenate_configuration_rows(
    results: StudyResults,
    header: Sequence[str],
    iter_rows: Callable[[ConfigurationSummary], CsvRows],
) -> CsvRows:
    """Yield `header`, then `iter_rows(summary)` for each configuration.

    A `method` column is inserted at index 1 if the plan has several configurations. A `note`
    column is appended if any subset size was picked after the search, and then `verdict`.
    """
    has_method_column = len(results.study.plan.configurations) > 1
    has_note_column = any(summary.is_size_picked for summary in results.summaries)

    def extend_row(row: Sequence[CsvCell], method: str, note: str, verdict: str) -> list[CsvCell]:
        cells = list(row)
        if has_method_column:
            cells.insert(1, method)
        if has_note_column:
            cells.append(note)
        return [*cells, verdict]

    yield extend_row(header, "method", "note", "verdict")
    for summary in results.summaries:
        note, verdict = format_picked_size_note(summary), summary.verdict
        for row in iter_rows(summary):
            yield extend_row(row, summary.label, note, verdict)
