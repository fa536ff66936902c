"""Charts of the selected configuration's searches: sizes, selection frequencies and fitness."""

from collections.abc import Iterable
from itertools import cycle, islice

import numpy as np

from eliga_gui.core.formatting import format_count
from eliga_gui.core.records import Bools, Floats
from eliga_gui.reporting.figures.chart import (
    BLUE_STYLE,
    ORANGE_STYLE,
    RED_STYLE,
    AxisSpec,
    BandSeries,
    BarSeries,
    ChartMark,
    ChartSeries,
    ChartSpec,
    compute_padded_limits,
    compute_spaced_indices,
    make_generation_axis,
    make_reference_line,
    make_score_axis,
    make_size_axis,
)
from eliga_gui.reporting.messages import describe_stability
from eliga_gui.search.registry import METHODS
from eliga_gui.study.results import CORE_FREQUENCY
from eliga_gui.study.study_results import StudyResults

MAX_BARS = 22
MAX_HISTORIES = 20
MAX_POINTS_PER_LINE = 250
# The axis extends beyond 100, so that marks at its end are not clipped.
_PERCENTAGE_LIMITS = (0, 102)
# A size curve with more points has smaller markers.
_MAX_SPARSE_SIZES = 15
# The styles of baselines, which must differ from those of the two scores and the chosen size.
_BASELINE_STYLES = (2, 3, 6, 7, 4)


def make_size_curve_chart(results: StudyResults) -> ChartSpec:
    """Return the tested and the inner score by subset size, with the baseline rankings."""
    summary, metric_title = results.selected, results.study.metric.title
    sizes = np.array([len(point.features) for point in summary.curve])
    scores = np.array([point.score for point in summary.curve])
    scores_by_size, marks = dict(zip(sizes.tolist(), scores, strict=True)), list[ChartMark]()
    marker_size = 8 if len(sizes) <= _MAX_SPARSE_SIZES else 5
    for style_index, (method, baseline) in zip(cycle(_BASELINE_STYLES), summary.baselines.items()):
        name = f"{METHODS[method].title if method in METHODS else method}, inner folds"
        marks.append(
            ChartSeries(
                sizes,
                baseline,
                style_index,
                name,
                line_width=0.8,
                marker_size=4,
                is_translucent=True,
            )
        )
    marks.append(
        ChartSeries(
            sizes, scores, ORANGE_STYLE, "Inner folds", line_width=1.6, marker_size=marker_size
        )
    )
    caption = "Inner folds repeat the selection without the test rows, and choose the size."
    if tested := summary.size_scores:
        x, y, low, high = np.array(
            [(entry.size, entry.score.mean, entry.score.low, entry.score.high) for entry in tested]
        ).T
        scores_by_size |= {entry.size: entry.score.mean for entry in tested}
        marks += [
            ChartSeries(x, y, BLUE_STYLE, "Test rows", line_width=2.2, marker_size=marker_size),
            BandSeries(x, low, high, BLUE_STYLE, "95% interval, test rows"),
        ]
        caption += (
            " The tested scores fix the size in every run, so they can differ from the headline. "
            "Picking a size by its tested score flatters that score."
        )
    else:
        standard_errors = np.array([point.standard_error for point in summary.curve])
        low, high = (scores - standard_errors).clip(0), (scores + standard_errors).clip(max=1)
        marks.append(BandSeries(sizes, low, high, ORANGE_STYLE, "± 1 standard error"))

    def mark_size(size: int, style_index: int | None, name: str) -> None:
        if size in scores_by_size:
            y = [scores_by_size[size]]
            marks.append(ChartSeries([size], y, style_index, name, marker_size=17, is_hollow=True))

    mark_size(len(summary.final.features), RED_STYLE, "Search's choice")
    if summary.is_size_picked:
        mark_size(len(summary.features), None, "Picked afterwards")
    x_axis, chance = make_size_axis(sizes), summary.chance_level
    y_values = np.concatenate([low, high, scores, *summary.baselines.values()])
    y_axis = make_score_axis(metric_title, y_values)
    if y_axis.view_limits[0] <= chance <= y_axis.view_limits[1]:
        marks.append(make_reference_line(x_axis.view_limits, (chance, chance), "Chance"))
    return ChartSpec(f"{metric_title} against list size", caption, x_axis, y_axis, marks)


def make_selection_frequency_chart(results: StudyResults) -> ChartSpec:
    """Return how often features are selected: by half-samples if there are any, else by runs."""
    summary = results.selected
    if any(feature.resample_frequency is not None for feature in summary.features):
        return _make_resample_frequency_chart(results)
    final_subset = {feature.index for feature in summary.features}
    top_frequencies = dict(islice(summary.frequencies.items(), MAX_BARS))
    is_final = np.array([feature in final_subset for feature in top_frequencies])
    return ChartSpec(
        "Selection frequency",
        f"The {len(top_frequencies)} most frequent of the "
        f"{format_count(len(summary.frequencies), 'feature')} that any run selected. "
        f"{describe_stability(summary)}",
        AxisSpec(f"Runs that selected it (% of {len(summary.runs)})", _PERCENTAGE_LIMITS),
        _make_feature_axis(results, top_frequencies),
        _make_bars(list(top_frequencies.values()), is_final, "In the final list", "Not in it"),
    )


def _make_resample_frequency_chart(results: StudyResults) -> ChartSpec:
    """Return the subset's frequencies in half-samples, beside chance and the core's threshold."""
    summary = results.selected
    features = sorted(summary.features[:MAX_BARS], key=lambda f: -(f.resample_frequency or 0))
    frequencies = [feature.resample_frequency or 0 for feature in features]
    is_core, y_range = np.array([f.is_core for f in features]), (-0.5, len(features) - 0.5)
    run_percentages, core = [100 * f.frequency for f in features], 100 * CORE_FREQUENCY
    runs = f"In the {format_count(len(summary.runs), 'tested run')}"
    marks: list[ChartMark] = [
        *_make_bars(frequencies, is_core, "Core", "Not in the core"),
        ChartSeries(run_percentages, range(len(features)), ORANGE_STYLE, runs, marker_size=9),
        ChartSeries((core, core), y_range, name="Core threshold", line_width=1, is_foreground=True),
    ]
    caption = (
        f"Bars show how many of {summary.n_resamples} half-samples selected each feature of the "
        f"list. The core reaches {CORE_FREQUENCY:.0%} and exceeds chance, which is the top "
        f"frequency when the outcome is permuted. {describe_stability(summary)}"
    )
    if summary.chance_frequency is not None:
        x = [100 * summary.chance_frequency] * 2
        marks.append(ChartSeries(x, y_range, RED_STYLE, "Chance", line_width=1.6, is_dashed=True))
    if len(features) < len(summary.features):
        caption = f"The first {len(features)} of {len(summary.features):,} features. {caption}"
    x_axis = AxisSpec("Selection frequency (%)", _PERCENTAGE_LIMITS)
    y_axis = _make_feature_axis(results, (feature.index for feature in features))
    return ChartSpec("Selection frequency", caption, x_axis, y_axis, marks)


def _make_feature_axis(results: StudyResults, features: Iterable[int]) -> AxisSpec:
    labels = [results.study.dataset.get_feature_label(feature) for feature in features]
    return AxisSpec("Feature", tick_labels=labels)


def _make_bars(
    frequencies: list[float], is_marked: Bools, marked_name: str, other_name: str
) -> list[BarSeries]:
    """Return `frequencies` as percentages: blue bars where `is_marked`, else gray ones."""
    categories = ((is_marked, BLUE_STYLE, marked_name), (~is_marked, None, other_name))
    return [
        BarSeries(np.flatnonzero(mask), 100 * np.array(frequencies)[mask], style_index, name)
        for mask, style_index, name in categories
        if mask.any()
    ]


def make_fitness_history_chart(results: StudyResults) -> ChartSpec:
    """Return the best and the mean fitness by generation of the first `MAX_HISTORIES` runs."""
    histories = [run.history for run in islice(results.selected.runs.values(), MAX_HISTORIES)]
    separator = np.full((1, histories[0].shape[1]), np.nan)
    lines = np.vstack([block for rows in histories for block in (downsample_rows(rows), separator)])
    generations, best_fitness, mean_fitness = lines[:, :3].T
    return ChartSpec(
        "Fitness by generation",
        f"A line for each of {format_count(len(histories), 'run')}. Fitness is what the search "
        "maximises; it does not say how well a list will do on new samples.",
        make_generation_axis(generations),
        AxisSpec("Fitness", compute_padded_limits([best_fitness, mean_fitness])),
        [
            ChartSeries(
                generations, mean_fitness, ORANGE_STYLE, "Mean", line_width=1, is_translucent=True
            ),
            ChartSeries(generations, best_fitness, BLUE_STYLE, "Best", line_width=1),
        ],
    )


def downsample_rows(rows: Floats) -> Floats:
    """Return at most `MAX_POINTS_PER_LINE` evenly spaced `rows`, including the first and last."""
    return rows[compute_spaced_indices(len(rows), MAX_POINTS_PER_LINE)]
