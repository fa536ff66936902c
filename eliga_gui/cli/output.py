"""Printing of a study's results to standard output."""

import json
from typing import Any

from eliga_gui.reporting import display_tables, performance_tables, search_comparison
from eliga_gui.reporting.checks import list_checks
from eliga_gui.reporting.feature_tables import make_features_table
from eliga_gui.reporting.messages import (
    SELECTION_BIAS_WARNING,
    describe_headline,
    describe_stability,
    describe_verdict,
    list_caveats,
    list_findings,
)
from eliga_gui.reporting.names import get_method_name
from eliga_gui.reporting.result_json import make_result_json, replace_non_finite
from eliga_gui.stats.diagnostic_performance import DiagnosticPerformance
from eliga_gui.study.comparison import compare_searches
from eliga_gui.study.study import Study
from eliga_gui.study.study_results import StudyResults

MAX_FEATURE_ROWS = 50


def print_json(document: object) -> None:
    print(json.dumps(replace_non_finite(document), indent=2, allow_nan=False))


def print_results(study: Study, as_json: bool, label: str | None = None) -> None:
    """Print the JSON document, the comparison, or the summary of the configuration `label`."""
    if as_json:
        print_json(make_result_json(study))
    elif not any(map(study.get_finished_runs, range(len(study.plan.configurations)))):
        print("No run has finished.")
    elif (results := StudyResults.from_study(study, label)).is_comparison and not label:
        _print_comparison(results)
    else:
        _print_summary(results)


def _print_summary(results: StudyResults) -> None:
    """Print the headline, the notes and the features table of `results.selected`."""
    summary = results.selected
    lines = (
        describe_headline(summary),
        describe_verdict(summary),
        _format_key_figures(results),
        *list_findings(summary),
        *_format_checks(results),
        display_tables.describe_scores(summary),
        summary.explanation,
        describe_stability(summary),
        performance_tables.describe_shorter_subset(summary),
        *display_tables.collect_notes(results),
    )
    print(*filter(None, lines), sep="\n", end="\n\n")
    _print_table(make_features_table(summary), MAX_FEATURE_ROWS)
    if (n_omitted := len(summary.features) - MAX_FEATURE_ROWS) > 0:
        print(f"There are {n_omitted:,} more features; --features-csv writes them all.")


def _format_key_figures(results: StudyResults) -> str:
    """Return the key figures that the headline does not give, and the class that they refer to."""
    figures = [
        f"{figure.title} {figure.value_text} ({figure.interval_text})"
        for figure in performance_tables.list_key_figures(results)[1:]
    ]
    return f"{'; '.join(figures)}. {performance_tables.describe_positive_class(results)}"


def print_performance(results: StudyResults, performance: DiagnosticPerformance) -> None:
    """Print the tables of `performance`, which is that of the model of `results` on a cohort."""
    tables: list[display_tables.DisplayTable[Any] | None] = [
        performance_tables.make_performance_table(results, performance),
        performance_tables.make_class_table(results, performance),
    ]
    if len(performance.confusion_table) <= performance_tables.MAX_PRINTED_CLASSES:
        tables.append(performance_tables.make_confusion_table(results, performance))
    for table in filter(None, tables):
        print()
        _print_table(table)


def print_search_comparison(first: StudyResults, second: StudyResults, as_json: bool) -> None:
    """Print the selected configurations of `first` and `second` side by side."""
    sides = (first, second, compare_searches(first, second))
    if as_json:
        print_json(search_comparison.make_search_comparison_json(*sides))
    else:
        print(*search_comparison.describe_search_comparison(*sides), sep="\n", end="\n\n")
        _print_table(search_comparison.make_search_comparison_table(*sides))


def _print_comparison(results: StudyResults) -> None:
    """Print the comparison table, each final subset and the distinct notes."""
    _print_table(display_tables.make_comparison_table(results))
    print(SELECTION_BIAS_WARNING, end="\n\n")
    for label, feature_names in display_tables.describe_subsets(results).items():
        print(f"{label}: {feature_names}")
    for summary in results.summaries:
        if summary.list_origin is not None:
            print(f"{get_method_name(summary)}: {describe_verdict(summary)}")
    if results.selected.is_confounded:
        print(describe_verdict(results.selected))
    for line in _format_checks(results):
        print(line)
    plan = results.study.plan
    notes = [note for summary in results.summaries for note in list_caveats(plan, summary)]
    for note in dict.fromkeys(notes):
        print(note)


def _format_checks(results: StudyResults) -> list[str]:
    checks = list_checks(results.study, results.selected)
    return [f"  {check.title}: {check.status}. {check.sentence}" for check in checks]


def _print_table(table: display_tables.DisplayTable[Any], max_rows: int | None = None) -> None:
    """Print the first `max_rows` rows of `table` in left-aligned columns, then its caption."""
    header_height = max(column.title.count("\n") for column in table.columns) + 1
    columns = [
        [
            *(column.title.split("\n") + [""] * header_height)[:header_height],
            *map(column.format_cell, table.rows[:max_rows]),
        ]
        for column in table.columns
    ]
    widths = [max(map(len, cells)) for cells in columns]
    for row in zip(*columns, strict=True):
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
    print(f"\n{table.caption}")
