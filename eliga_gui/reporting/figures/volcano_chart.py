"""The volcano plot: every feature's effect against its p-value, with the subset marked."""

import numpy as np

from eliga_gui.core.formatting import format_count
from eliga_gui.core.records import Floats, Ints
from eliga_gui.reporting.figures.chart import (
    BLUE_STYLE,
    ORANGE_STYLE,
    AxisSpec,
    ChartMark,
    ChartSeries,
    ChartSpec,
    PointLabels,
    compute_padded_limits,
    make_reference_line,
)
from eliga_gui.study.study_results import StudyResults

MAX_Q_VALUE = 0.05
MAX_LABELS = 12
# Beyond this many points, only one is drawn in each cell of a grid with this many cells per axis.
MAX_POINTS, _GRID_CELLS = 3000, 120
# The x axis shows AUCs if fewer than this fraction of the tested features have a fold change.
_MIN_FOLD_CHANGE_FRACTION = 0.5
_X_PADDING_FRACTION, _Y_HEADROOM_FACTOR = 0.12, 1.1


def make_volcano_chart(results: StudyResults) -> ChartSpec:
    """Return −log10 p against the log2 fold change or, where values have none, the AUC."""
    statistics, dataset = results.feature_statistics, results.study.dataset
    names, positive = dataset.target.class_names, statistics.positive_class
    contrast = f"{names[positive]} against {names[1 - positive] if len(names) == 2 else 'the rest'}"
    y = -np.log10(statistics.p_values.clip(np.finfo(float).tiny))
    x, center, x_label = statistics.log2_fold_changes, 0.0, f"log₂ fold change, {contrast}"
    if np.isfinite(x + y).sum() < _MIN_FOLD_CHANGE_FRACTION * np.isfinite(statistics.aucs).sum():
        x, center, x_label = statistics.aucs, 0.5, f"AUC of the feature alone, {contrast}"
    is_plotted, is_significant = np.isfinite(x + y), statistics.q_values <= MAX_Q_VALUE
    subset = np.array([f.index for f in results.selected.features if is_plotted[f.index]], np.int64)
    is_other = is_plotted.copy()
    is_other[subset] = False
    extent = np.abs(x[is_plotted] - center).max(initial=0)
    x_limits = compute_padded_limits([center - extent, center + extent], _X_PADDING_FRACTION)
    marks: list[ChartMark] = []
    for mask, style_index, name in (
        (is_other & ~is_significant, None, f"q > {MAX_Q_VALUE}"),
        (is_other & is_significant, BLUE_STYLE, f"q ≤ {MAX_Q_VALUE}"),
    ):
        if len(shown := _thin_points(x, y, np.flatnonzero(mask))):
            marks.append(
                ChartSeries(
                    x[shown], y[shown], style_index, name, marker_size=5, is_translucent=True
                )
            )
    if (is_significant & is_plotted).any():
        # The p-value up to which the Benjamini-Hochberg procedure rejects.
        threshold = -np.log10(MAX_Q_VALUE * is_significant.sum() / np.isfinite(y).sum())
        marks.append(make_reference_line(x_limits, (threshold, threshold), f"q = {MAX_Q_VALUE}"))
    labeled, shown = subset[:MAX_LABELS], _thin_points(x, y, subset)
    marks += [
        ChartSeries(x[shown], y[shown], ORANGE_STYLE, "In the list", marker_size=10),
        PointLabels(x[labeled], y[labeled], [dataset.get_feature_label(f) for f in labeled]),
    ]
    caption = (
        f"Each point is a feature, in {format_count(statistics.n_rows, 'sample')}. p is from the "
        f"{statistics.test_name} test{' across all classes' if len(names) > 2 else ''}; "
        f"{is_significant.sum():,} of {np.isfinite(y).sum():,} features have a Benjamini-Hochberg "
        f"q of at most {MAX_Q_VALUE}. This describes the data, and is no test of the list."
    )
    if n_omitted := len(dataset.feature_names) - len(dataset.covariates) - int(is_plotted.sum()):
        caption += f" Not drawn, for lack of a value: {format_count(n_omitted, 'feature')}."
    y_limits = (0.0, _Y_HEADROOM_FACTOR * float(y[is_plotted].max(initial=1)))
    if center:
        x_limits = max(x_limits[0], 0), min(x_limits[1], 1)
    x_axis, y_axis = AxisSpec(x_label, x_limits), AxisSpec("−log₁₀ p", y_limits)
    return ChartSpec("Volcano plot", caption, x_axis, y_axis, marks)


def _thin_points(x: Floats, y: Floats, indices: Ints) -> Ints:
    """Return `indices` or, if they are many, those whose markers no other one would cover."""
    if len(indices) <= MAX_POINTS:
        return indices
    column, row = (
        np.round((values - values.min()) / (np.ptp(values) or 1) * (_GRID_CELLS - 1))
        for values in (x[indices], y[indices])
    )
    return indices[np.unique(column * _GRID_CELLS + row, return_index=True)[1]]
