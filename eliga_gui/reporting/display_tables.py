"""Formatted tables and name-value lists, shared by the window, the report and the CLI."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from eliga_gui.core.formatting import format_count, format_list
from eliga_gui.reporting.messages import (
    VERDICT_TITLES,
    get_metric_title,
    list_caveats,
)
from eliga_gui.reporting.names import get_method_name, list_feature_labels
from eliga_gui.reporting.number_formats import format_interval
from eliga_gui.scoring.metrics import METRICS
from eliga_gui.search.registry import METHODS
from eliga_gui.stats.intervals import Interval
from eliga_gui.study.results import RunResult
from eliga_gui.study.study_results import PICKED_SIZE_LABEL, StudyResults
from eliga_gui.study.summary import ConfigurationSummary, RunMeans

UAR_DEFINITION = "UAR is the mean, over the classes, of the share of a class that is recognised."
# The number of items that a list shows before it is truncated.
_MAX_RUN_FEATURE_NAMES = 6
_MAX_SUBSET_FEATURE_NAMES = 12
_VALIDATION_SCORE_HELP = (
    "Measured on the rows that guided the search, so it is too high. Do not report it."
)


@dataclass(frozen=True)
class DisplayColumn[T]:
    """A column of a table whose rows have the type `T`."""

    title: str
    help: str
    # Returns the row's value, which is also its sort key; None gives an empty cell.
    get_value: Callable[[T], Any]
    format_value: Callable[[Any], str] = str
    is_numeric: bool = True
    # Its share of the report's width, where the automatic layout is poor.
    width_percent: int | None = None

    def format_cell(self, row: T) -> str:
        value = self.get_value(row)
        return "" if value is None else self.format_value(value)

    def get_sort_key(self, row: T) -> Any:
        """Return the value of `row`, or an interval's mean. Empty cells sort first."""
        value = self.get_value(row)
        if isinstance(value, Interval):
            return value.mean
        return (-math.inf if self.is_numeric else "") if value is None else value


@dataclass(frozen=True)
class DisplayTable[T]:
    """Rows with the columns that format them."""

    columns: Sequence[DisplayColumn[T]]
    rows: Sequence[T]
    caption: str


def describe_scores(summary: ConfigurationSummary) -> str:
    """Return the source of the headline score, followed by the mean validation score."""
    runs = format_count(len(summary.runs), "run")
    if summary.list_origin is not None:
        source = f"The score comes from {runs}; their test rows had helped to choose the list."
    elif summary.final_test_score is None:
        source = f"The estimate comes from {runs}, each tested on rows that it never saw."
        if summary.final.test is None and METHODS[summary.method].selects_features:
            source += " It describes the procedure, which then chose this list from all rows."
    else:
        mean = format_interval(summary.test_score)
        source = f"That is the final list's own score; the mean of {runs} is {mean}."
    return (
        f"{source} The search's own {get_metric_title(summary)}, "
        f"{summary.means.validation_score.mean:.2f} on average, is optimistic."
    )


def collect_notes(results: StudyResults) -> list[str]:
    """Return the selected configuration's caveats, and the number of failed jobs if any."""
    notes = list(list_caveats(results.study.plan, results.selected))
    if results.study.failures:
        notes.append(f"{format_count(len(results.study.failures), 'job')} failed.")
    return notes


def make_runs_table(results: StudyResults) -> DisplayTable[RunResult]:
    """Return a table with a row for each finished run of the selected configuration."""
    summary, dataset = results.selected, results.study.dataset
    metric_title = results.study.metric.title
    format_score = "{:.3f}".format

    def format_subset(run: RunResult) -> str:
        names = [dataset.get_feature_label(feature) for feature in run.features.tolist()]
        return format_list(names, _MAX_RUN_FEATURE_NAMES // (2 if dataset.display_names else 1))

    columns: list[DisplayColumn[RunResult]] = [
        DisplayColumn("Run", "", lambda run: (run.run_index or 0) + 1),
        DisplayColumn(
            "Features", "The size of the run's list.", lambda run: len(run.features), "{:,}".format
        ),
        DisplayColumn(
            f"Test\n{metric_title}",
            "On rows that the run never saw.",
            lambda run: run.test and run.test.score,
            format_score,
        ),
        DisplayColumn(
            "Test\naccuracy", "", lambda run: run.test and run.test.accuracy, format_score
        ),
        DisplayColumn(
            f"Own {metric_title}\n(optimistic)",
            _VALIDATION_SCORE_HELP,
            lambda run: run.validation_score,
            format_score,
        ),
        DisplayColumn(
            "Fitness", "What the search maximises.", lambda run: run.fitness, "{:.4g}".format
        ),
        DisplayColumn(
            "Converged\nat", "The generation of the last improvement.", lambda run: run.converged_at
        ),
        DisplayColumn("Seconds", "", lambda run: run.seconds, "{:,.2f}".format),
        DisplayColumn("List", "", format_subset, is_numeric=False),
    ]
    if (run_index := summary.final.run_index) is None:
        source = "The final list comes from one more search, on all rows."
    else:
        source = f"The final list is from run {run_index + 1}, which has the best fitness."
    caption = f"{source} Test scores play no part in choosing it."
    if summary.is_size_picked:
        caption = f"{source} Its size was picked afterwards."
    return DisplayTable(columns, list(summary.runs.values()), caption)


def make_comparison_table(results: StudyResults) -> DisplayTable[ConfigurationSummary]:
    """Return a table with a row for each configuration."""
    metric_title, reference_name = results.study.metric.title, get_method_name(results.selected)

    def get_difference(summary: ConfigurationSummary) -> Interval | None:
        difference = results.differences.get(summary.label)
        return difference.interval if difference else None

    columns: list[DisplayColumn[ConfigurationSummary]] = [
        DisplayColumn("Method", "", get_method_name, is_numeric=False),
        *_make_run_mean_columns(results),
        DisplayColumn(
            f"Test {metric_title}\n(95% interval)",
            "This interval also covers sampling variability. It is the one to report.",
            lambda summary: summary.test_score,
            format_interval,
        ),
        DisplayColumn(
            f"Paired difference\nin test {metric_title}",
            f"This method's test {metric_title} minus that of “{reference_name}”, on the same "
            "splits.",
            get_difference,
            lambda interval: format_interval(interval, "+"),
        ),
    ]
    caption = (
        "Means over runs. ± gives the papers' 95% t-interval, which covers only the spread of the "
        "runs, and is written out where it is cut at a limit. The 95% interval and the paired "
        f"difference also cover sampling variability. Differences are from “{reference_name}”."
    )
    return DisplayTable(columns, results.summaries, caption)


def _make_run_mean_columns(results: StudyResults) -> list[DisplayColumn[ConfigurationSummary]]:
    """Return the comparison table's columns of means over runs, with their t-intervals."""
    plan = results.study.plan
    search_metrics = {
        plan.get_options(summary.configuration).metric for summary in results.summaries
    }
    has_common_metric = search_metrics == {plan.options.metric}
    search_metric_title = METRICS[plan.options.metric].title if has_common_metric else "score"
    columns = [
        _make_mean_column(
            "Converged at\ngeneration",
            "The last improvement.",
            lambda means: means.converged_at,
            decimals=0,
        ),
        _make_mean_column(
            "Features", "The size of the runs' lists.", lambda means: means.size, decimals=1
        ),
        _make_mean_column(
            "Seconds to\nconverge",
            "The time until the last improvement.",
            lambda means: means.converged_seconds,
        ),
        _make_mean_column(
            f"Own {search_metric_title}\n(optimistic)",
            _VALIDATION_SCORE_HELP,
            lambda means: means.validation_metric_score,
        ),
    ]
    if plan.options.preset == "paper-2013" or "accuracy" in search_metrics:
        columns.append(_make_mean_column("Test\naccuracy", "", lambda means: means.test_accuracy))
    columns.append(
        _make_mean_column(
            f"Test {results.study.metric.title}\n± t-interval",
            "The 95% t-interval over runs.",
            lambda means: means.test_score,
        )
    )
    return columns


def _make_mean_column(
    title: str, help: str, get_interval: Callable[[RunMeans], Interval], decimals: int = 2
) -> DisplayColumn[ConfigurationSummary]:
    """Return a column that shows the interval from `get_interval` as "mean ± half-width".

    One that is clipped to the range of its statistic is shown with its limits.
    """

    def format_mean(interval: Interval) -> str:
        if not math.isclose(
            interval.high - interval.mean, interval.mean - interval.low, abs_tol=1e-9
        ):
            return format_interval(interval, decimals=decimals)
        return f"{interval.mean:,.{decimals}f} ± {interval.high - interval.mean:,.{decimals}f}"

    return DisplayColumn(title, help, lambda summary: get_interval(summary.means), format_mean)


def describe_subsets(results: StudyResults) -> dict[str, str]:
    """Return the feature names and the verdict of each final subset, by method name."""
    entries = {}
    for summary in results.summaries:
        label = get_method_name(summary) + f", {PICKED_SIZE_LABEL}" * summary.is_size_picked
        names = list_feature_labels(summary)
        verdict = VERDICT_TITLES[summary.verdict]
        entries[label] = f"{format_list(names, _MAX_SUBSET_FEATURE_NAMES)} ({verdict.lower()})"
    return entries
