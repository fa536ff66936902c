"""The figures that are available for a study's results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

from eliga_gui.reporting.figures import (
    box_charts,
    comparison_charts,
    performance_charts,
    sample_charts,
    subset_charts,
    volcano_chart,
)
from eliga_gui.reporting.figures.chart import ChartSpec
from eliga_gui.reporting.messages import VERDICT_TITLES
from eliga_gui.study.study_results import PICKED_SIZE_LABEL, StudyResults
from eliga_gui.study.summary import ConfigurationSummary

# More series than this are not distinguishable by color and marker.
MAX_CONFIGURATIONS_PER_CHART = 16
SIZE_CURVE_KEY = "size-curve"
_PICKED_SIZE_FOOTNOTE = f"{PICKED_SIZE_LABEL.capitalize()}, after the results had been seen"


@dataclass(frozen=True)
class FigureSpec:
    """A figure whose chart is computed on demand."""

    # Also the stem of its file name.
    key: str
    title: str
    # Can be slow. It uses no widgets, so it may run in a worker thread.
    make_chart: Callable[[], ChartSpec]


def list_subset_figures(results: StudyResults) -> list[FigureSpec]:
    """Return the figures of the selected configuration."""
    summary = results.selected
    figures = []

    def add_figure(key: str, title: str, make_chart: Callable[[StudyResults], ChartSpec]) -> None:
        figures.append(_make_figure(key, title, [summary], partial(make_chart, results)))

    if len(summary.curve) > 1:
        add_figure(SIZE_CURVE_KEY, "Size curve", subset_charts.make_size_curve_chart)
    add_figure("roc", "ROC", performance_charts.make_roc_chart)
    add_figure("confusion", "Confusion matrix", performance_charts.make_confusion_matrix_chart)
    if all(test.y_probability is not None for test in summary.headline_predictions):
        add_figure("calibration", "Calibration", performance_charts.make_calibration_chart)
        add_figure("decision-curve", "Decision curve", performance_charts.make_decision_curve_chart)
    add_figure("frequency", "Selection frequency", subset_charts.make_selection_frequency_chart)
    dataset = results.study.dataset
    if len({*dataset.categories, *dataset.covariates}) < dataset.n_features:
        add_figure("volcano", "Volcano plot", volcano_chart.make_volcano_chart)
    add_figure("heat-map", "Heat map", sample_charts.make_heat_map_chart)
    add_figure("by-class", "Top feature by class", box_charts.make_feature_by_class_chart)
    if len(summary.features) > 1:
        add_figure("list-by-class", "List by class", box_charts.make_subset_by_class_chart)
        add_figure("projection", "2-D projection", sample_charts.make_projection_chart)
    if comparison_charts.has_multiple_generations(summary):
        add_figure("fitness", "Fitness by generation", subset_charts.make_fitness_history_chart)
    return figures


def list_all_figures(results: StudyResults) -> list[FigureSpec]:
    return [*list_subset_figures(results), *list_comparison_figures(results)]


def make_feature_figure(results: StudyResults, subset_index: int) -> FigureSpec:
    """Return the by-class figure of `results.selected.features[subset_index]`."""
    make_chart = partial(box_charts.make_feature_by_class_chart, results, subset_index)
    return _make_figure("by-class", "", [results.selected], make_chart)


def list_comparison_figures(results: StudyResults) -> list[FigureSpec]:
    """Return the figures that compare configurations; none if there is only one."""
    if not results.is_comparison:
        return []
    difference_figures, score_figures, size_figures = [], [], []
    if results.differences:
        make_chart = partial(comparison_charts.make_paired_differences_chart, results)
        difference_figures.append(
            _make_figure("differences", "Paired differences", results.summaries, make_chart)
        )
    batches, metric_title = _batch_summaries(results), results.study.metric.title
    for number, summaries in enumerate(batches, 1):
        key_suffix = f"-{number}" if len(batches) > 1 else ""
        title_suffix = f" ({number} of {len(batches)})" if len(batches) > 1 else ""
        score_figures.append(
            _make_figure(
                f"uar-by-size{key_suffix}",
                f"{metric_title} against size{title_suffix}",
                summaries,
                partial(comparison_charts.make_score_by_size_chart, summaries, title_suffix),
            )
        )
        if any(map(comparison_charts.has_multiple_generations, summaries)):
            size_figures.append(
                _make_figure(
                    f"feature-counts{key_suffix}",
                    f"Feature counts{title_suffix}",
                    summaries,
                    partial(comparison_charts.make_feature_counts_chart, summaries, title_suffix),
                )
            )
    return [*difference_figures, *score_figures, *size_figures]


def _batch_summaries(results: StudyResults) -> list[Sequence[ConfigurationSummary]]:
    """Return a batch of summaries per chart, grouped by `max_features` if several are needed."""
    if len(results.summaries) <= MAX_CONFIGURATIONS_PER_CHART:
        return [results.summaries]
    summaries_by_limit = defaultdict[float | None, list[ConfigurationSummary]](list)
    for summary in results.summaries:
        options = results.study.plan.get_options(summary.configuration)
        summaries_by_limit[options.max_features].append(summary)
    return [
        batch
        for summaries in summaries_by_limit.values()
        for batch in batched(summaries, MAX_CONFIGURATIONS_PER_CHART, strict=False)
    ]


def _make_figure(
    key: str,
    title: str,
    summaries: Sequence[ConfigurationSummary],
    make_chart: Callable[[], ChartSpec],
) -> FigureSpec:
    """Return a figure whose footnote has the verdicts of `summaries`, and marks a picked size."""
    counts = Counter(VERDICT_TITLES[summary.verdict].lower() for summary in summaries)
    footnote = f"Verdict: {next(iter(counts))}"
    if len(counts) > 1:
        footnote = "Verdicts: " + ", ".join(f"{n} {verdict}" for verdict, n in counts.items())
    if any(summary.is_size_picked for summary in summaries):
        footnote += f". {_PICKED_SIZE_FOOTNOTE}"
    return FigureSpec(key, title, lambda: replace(make_chart(), footnote=footnote))
