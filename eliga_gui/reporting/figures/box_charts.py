"""The distribution of features in each class: box plots, or counts for nominal features."""

from dataclasses import replace

import numpy as np

from eliga_gui.core.formatting import format_count, format_list
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import Dataset
from eliga_gui.reporting.figures.chart import (
    AxisSpec,
    ChartSeries,
    ChartSpec,
    compute_log_limits,
    compute_padded_limits,
    join_polylines,
    make_panel_chart,
)
from eliga_gui.reporting.figures.corrected_values import compute_corrected_values
from eliga_gui.reporting.figures.count_cells import FRACTION_COLOR_LEGEND, make_count_cells
from eliga_gui.reporting.figures.sample_charts import (
    MAX_LEVELS,
    format_subsampling_note,
    get_marker_size,
    select_plotted_rows,
)
from eliga_gui.study.study_results import StudyResults

MAX_PANELS = 32
# Many classes reduce the panels, so that they hold at most about this many boxes.
_MAX_BOXES, _MIN_PANELS = 160, 3
BOX_NOTE = (
    "A box spans the quartiles, its line is the median, and its whiskers reach the last values "
    "within 1.5 box lengths."
)
_WHISKER_FACTOR = 1.5
# In y-axis units, in which adjacent classes are 1 apart.
_BOX_HALF_HEIGHT, _CAP_HALF_HEIGHT, _MAX_JITTER = 0.3, 0.12, 0.22
# Markers are small in a panel, and in a chart with at least this many classes.
_MIN_DENSE_CLASSES, _SMALL_MARKER_SIZE = 6, 4
# Values are skewed if the maximum is this many times as far from the median as the minimum is.
_MIN_SKEW_RATIO = 4
# Below this ratio of the maximum to the smallest positive value, a log axis is nearly linear.
_MIN_LOG_RANGE = 10
# With zeros, the axis is logarithmic over at most this ratio.
_MAX_LOG_RANGE = 1e6


def make_feature_by_class_chart(results: StudyResults, subset_index: int = 0) -> ChartSpec:
    """Return the distribution in each class of `results.selected.features[subset_index]`."""
    (chart,), _ = _make_distribution_charts(
        results, [results.selected.features[subset_index].index]
    )
    return replace(chart, title=f"{chart.title} by class")


def make_subset_by_class_chart(results: StudyResults) -> ChartSpec:
    """Return a panel for each selected feature, or for the first of a large subset."""
    features, dataset = results.selected.features, results.study.dataset
    n_panels = min(max(_MAX_BOXES // dataset.target.n_classes, _MIN_PANELS), MAX_PANELS)
    charts, steps = _make_distribution_charts(results, [f.index for f in features[:n_panels]])
    panels = [replace(chart, y_axis=replace(chart.y_axis, label="")) for chart in charts]
    caption = f"{_describe_values(steps)} {BOX_NOTE}{format_subsampling_note(dataset)}"
    if len(panels) < len(features):
        caption = f"The first {len(panels)} of {len(features):,} features. {caption}"
    return make_panel_chart("The selected features by class", caption, panels)


def _make_distribution_charts(
    results: StudyResults, features: list[int]
) -> tuple[list[ChartSpec], list[str]]:
    """Return a chart for each of `features`, titled with its label, and the corrections applied."""
    dataset = results.study.dataset
    numeric = [feature for feature in features if not dataset.categories.get(feature)]
    columns, steps = compute_corrected_values(results.selected.model, np.array(numeric, np.int64))
    values_by_feature, is_panel = dict(zip(numeric, columns, strict=True)), len(features) > 1
    charts = [
        _make_box_chart(dataset, feature, values_by_feature[feature], steps, is_panel)
        if feature in values_by_feature
        else _make_contingency_chart(dataset, feature)
        for feature in features
    ]
    return charts, steps


def _make_box_chart(
    dataset: Dataset, feature: int, values: Floats, steps: list[str], is_panel: bool
) -> ChartSpec:
    """Return the box plots of `values`, which are those of `feature` after `steps`."""
    target = dataset.target
    value_axis, marks = make_box_marks(
        "Corrected value" if steps and not is_panel else "Value",
        values,
        target.labels,
        select_plotted_rows(dataset),
        is_panel,
    )
    notes = f"{_format_missing_note(values)}{format_subsampling_note(dataset)}"
    return ChartSpec(
        dataset.get_feature_label(feature),
        f"{_describe_values(steps)} {BOX_NOTE}{notes}",
        _compress_axis_with_zeros(value_axis, values[~np.isnan(values)]),
        AxisSpec("Class", tick_labels=target.class_names),
        marks,
    )


def _make_contingency_chart(dataset: Dataset, feature: int) -> ChartSpec:
    """Return the class-by-level counts of a nominal `feature`, with rare levels merged."""
    values, levels = dataset.values[:, feature], dataset.categories[feature]
    is_present = ~np.isnan(values)
    counts = np.zeros((dataset.target.n_classes, len(levels)))
    np.add.at(counts, (dataset.target.labels[is_present], values[is_present].astype(int)), 1)
    if len(levels) > MAX_LEVELS:
        top_levels = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[: MAX_LEVELS - 1])
        other_counts = np.delete(counts, top_levels, axis=1).sum(axis=1)
        counts = np.column_stack([counts[:, top_levels], other_counts])
        levels = (*(levels[level] for level in top_levels), "(all others)")
    return ChartSpec(
        dataset.get_feature_label(feature),
        f"How many samples of each class have each value.{_format_missing_note(values)}",
        AxisSpec("Value", tick_labels=levels),
        AxisSpec("Class", tick_labels=dataset.target.class_names),
        [make_count_cells(counts)],
        color_legend=FRACTION_COLOR_LEGEND,
    )


def make_box_marks(
    name: str, values: Floats, labels: Ints, plotted_rows: Ints, is_small: bool = False
) -> tuple[AxisSpec, list[ChartSeries]]:
    """Return the x axis `name`, and at each y = label its `plotted_rows` and its box plot."""
    is_present = ~np.isnan(values)
    plotted_rows, present = plotted_rows[is_present[plotted_rows]], values[is_present]
    is_logarithmic = _is_skewed(present) and bool(present.min() > 0)
    jitter = np.random.default_rng(0).uniform(-_MAX_JITTER, _MAX_JITTER, len(values))
    classes = np.unique(labels[is_present])
    is_small |= len(classes) >= _MIN_DENSE_CLASSES
    marker_size = _SMALL_MARKER_SIZE if is_small else get_marker_size(len(plotted_rows))
    marks, statistics = [], np.empty((len(classes), 5))
    for index, label in enumerate(classes.tolist()):
        rows = plotted_rows[labels[plotted_rows] == label]
        y = label + jitter[rows]
        marks.append(
            ChartSeries(values[rows], y, label, marker_size=marker_size, is_translucent=True)
        )
        class_values = values[is_present & (labels == label)]
        statistics[index] = compute_box_statistics(class_values, is_logarithmic)
    first, lower, median, upper, last = statistics.T
    top, bottom = classes - _BOX_HALF_HEIGHT, classes + _BOX_HALF_HEIGHT
    cap_y = classes, classes, classes - _CAP_HALF_HEIGHT, classes + _CAP_HALF_HEIGHT
    polylines = (
        ((lower, first, first, first), cap_y, 1.0),
        ((upper, last, last, last), cap_y, 1.0),
        ((lower, upper, upper, lower, lower), (top, top, bottom, bottom, top), 1.0),
        ((median, median), (top, bottom), 2.2),
    )
    marks += [
        ChartSeries(join_polylines(*xs), join_polylines(*ys), line_width=width, is_foreground=True)
        for xs, ys, width in polylines
    ]
    shown = np.append(values[plotted_rows], statistics)
    if is_logarithmic:
        axis = AxisSpec(f"{name} (log scale)", compute_log_limits(shown), is_logarithmic=True)
        return axis, marks
    return AxisSpec(name, compute_padded_limits(shown)), marks


def compute_box_statistics(values: Floats, is_logarithmic: bool) -> Floats:
    """Return the lower whisker, the three quartiles and the upper whisker, by Tukey's rule.

    If `is_logarithmic`, the whiskers' reach is measured on the logarithms of `values`.
    """
    quartiles = np.quantile(values, [0.25, 0.5, 0.75])
    lower, _, upper = np.log(quartiles) if is_logarithmic else quartiles
    scaled, reach = np.log(values) if is_logarithmic else values, _WHISKER_FACTOR * (upper - lower)
    inliers = values[(scaled >= lower - reach) & (scaled <= upper + reach)]
    return np.array(
        [inliers.min(initial=quartiles[0]), *quartiles, inliers.max(initial=quartiles[2])]
    )


def _is_skewed(values: Floats) -> bool:
    """Return whether `values` are not negative and a linear axis would compress most of them."""
    if not len(values) or values.min() < 0 or not values.any():
        return False
    low, median, high = np.quantile(values, [0, 0.5, 1])
    has_wide_range = high > _MIN_LOG_RANGE * values[values > 0].min()
    return bool(has_wide_range and high - median > _MIN_SKEW_RATIO * (median - low))


def _compress_axis_with_zeros(axis: AxisSpec, values: Floats) -> AxisSpec:
    """Return `axis`, made logarithmic beyond its start if the skewed `values` include zeros."""
    if axis.is_logarithmic or not _is_skewed(values):
        return axis
    positive = values[values > 0]
    threshold = float(max(positive.min(), positive.max() / _MAX_LOG_RANGE))
    limits = -threshold / 4, compute_log_limits(positive)[1]
    return AxisSpec(f"{axis.label} (log from 0)", limits, linear_threshold=threshold)


def _describe_values(steps: list[str]) -> str:
    if not steps:
        return "Values as they were read."
    return f"Values after {format_list(steps, last_separator=' and ')}."


def _format_missing_note(values: Floats) -> str:
    n_missing = int(np.isnan(values).sum())
    return f" {format_count(n_missing, 'sample')} with no value left out." if n_missing else ""
