"""Two searches side by side, as sentences, a display table and JSON."""

from typing import Any

from eliga_gui.core.formatting import format_count, format_list
from eliga_gui.reporting.display_tables import DisplayColumn, DisplayTable
from eliga_gui.reporting.messages import VERDICT_TITLES, format_estimate
from eliga_gui.reporting.names import get_method_name, make_label_lookup
from eliga_gui.reporting.number_formats import format_interval
from eliga_gui.reporting.performance_tables import MEASURES
from eliga_gui.reporting.result_json import serialize_optional_interval
from eliga_gui.reporting.study_entries import format_option_value
from eliga_gui.study.comparison import SearchComparison, SettingDifference
from eliga_gui.study.study_results import PICKED_SIZE_LABEL, StudyResults

# A title, and the text of each search.
type ComparisonRow = tuple[str, str, str]

_MAX_NAMED_FEATURES = 20


def get_search_titles(first: StudyResults, second: StudyResults) -> tuple[str, str]:
    """Return each study's name, with the selected method if it has several."""
    first_title, second_title = (
        results.study.name
        + (f" ({get_method_name(results.selected)})" if results.is_comparison else "")
        for results in (first, second)
    )
    return first_title, second_title


def describe_search_comparison(
    first: StudyResults, second: StudyResults, comparison: SearchComparison
) -> list[str]:
    """Return the sentences on the paired differences and on the overlap of the subsets."""
    first_title, second_title = get_search_titles(first, second)
    if (difference := comparison.score_difference) is None:
        sentences = [f"There is no paired difference. {comparison.unpaired_reason}"]
    else:
        text = (
            f"On the same test rows, {first_title} minus {second_title} is "
            f"{format_estimate(difference, '+')} in {first.study.metric.title}"
        )
        if comparison.auc_difference is not None:
            text += f" and {format_estimate(comparison.auc_difference, '+')} in AUC"
        conclusion = f"Neither has a clearly higher {first.study.metric.title}."
        if difference.low > 0 or difference.high < 0:
            better = first_title if difference.low > 0 else second_title
            conclusion = f"{better} has the higher {first.study.metric.title}."
        sentences = [f"{text}.", conclusion]
    shared = format_count(len(comparison.shared_features), "feature")
    sentences.append(f"The lists share {shared} (Jaccard index {comparison.jaccard_index:.2f}).")
    return sentences


def make_search_comparison_table(
    first: StudyResults, second: StudyResults, comparison: SearchComparison
) -> DisplayTable[ComparisonRow]:
    """Return both searches' results and subsets, and the data and options in which they differ."""
    first_cells = _describe_results(first, comparison, comparison.first_only_features)
    second_cells = _describe_results(second, comparison, comparison.second_only_features)
    rows = [(title, text, second_cells.get(title, "")) for title, text in first_cells.items()]
    rows += [
        (entry.title, format_option_value(entry.first), format_option_value(entry.second))
        for entry in (*comparison.data_differences, *comparison.option_differences)
        if entry.name != "method"
    ]
    first_title, second_title = get_search_titles(first, second)
    columns: list[DisplayColumn[ComparisonRow]] = [
        DisplayColumn("Item", "", lambda row: row[0], is_numeric=False),
        DisplayColumn(first_title, "", lambda row: row[1], is_numeric=False),
        DisplayColumn(second_title, "", lambda row: row[2], is_numeric=False),
    ]
    caption = (
        "Estimates have 95% intervals. Data and options are listed only where they differ. "
        "Picking the search with the higher test score overestimates it."
    )
    return DisplayTable(columns, rows, caption)


def _describe_results(
    results: StudyResults, comparison: SearchComparison, own_features: tuple[str, ...]
) -> dict[str, str]:
    """Return the cells of one search by row title. `own_features` are not in the other's subset."""
    summary, dataset, figures = (
        results.selected,
        results.study.dataset,
        results.performance.positive,
    )
    get_label = make_label_lookup(dataset)

    def format_features(names: tuple[str, ...]) -> str:
        return format_list([get_label(name) for name in names], _MAX_NAMED_FEATURES) or "none"

    cells = {
        "Method": get_method_name(summary),
        "Verdict": VERDICT_TITLES[summary.verdict],
        summary.metric.title: format_interval(summary.headline),
        "Figures are for": dataset.target.class_names[figures.label],
    }
    for measure in (MEASURES[key] for key in ("auc", "sensitivity", "specificity")):
        interval = measure.get_interval(figures)
        cells[measure.title] = format_interval(interval) if interval else ""
    picked = f" ({PICKED_SIZE_LABEL})" if summary.is_size_picked else ""
    return cells | {
        "List size": f"{len(summary.features):,}{picked}",
        "In both lists": format_features(comparison.shared_features),
        "Only in this list": format_features(own_features),
    }


def make_search_comparison_json(
    first: StudyResults, second: StudyResults, comparison: SearchComparison
) -> dict[str, Any]:
    """Return the document that `export --compare --json` prints."""

    def serialize_search(results: StudyResults, own_features: tuple[str, ...]) -> dict[str, Any]:
        summary = results.selected
        return {
            "name": results.study.name,
            "label": summary.label,
            "verdict": summary.verdict,
            "test_score": serialize_optional_interval(summary.headline),
            "auc": serialize_optional_interval(results.performance.positive.auc),
            "size_picked": summary.is_size_picked,
            "own_features": own_features,
        }

    def serialize_differences(entries: tuple[SettingDifference, ...]) -> dict[str, Any]:
        return {entry.name: [entry.first, entry.second] for entry in entries}

    return {
        "first": serialize_search(first, comparison.first_only_features),
        "second": serialize_search(second, comparison.second_only_features),
        "shared_features": comparison.shared_features,
        "jaccard_index": comparison.jaccard_index,
        "score_difference": serialize_optional_interval(comparison.score_difference),
        "auc_difference": serialize_optional_interval(comparison.auc_difference),
        "data_differences": serialize_differences(comparison.data_differences),
        "option_differences": serialize_differences(comparison.option_differences),
        "sentences": describe_search_comparison(first, second, comparison),
    }
