"""Descriptive charts of the samples' values. They are not estimates of performance."""

import numpy as np

from eliga_gui.core.formatting import format_list
from eliga_gui.core.records import Array, Floats, Ints
from eliga_gui.data.dataset import Dataset
from eliga_gui.reporting.figures.chart import (
    DEFAULT_WIDTH_PIXELS,
    AxisSpec,
    ChartSeries,
    ChartSpec,
    HeatMapCells,
    compute_padded_limits,
    compute_spaced_indices,
)
from eliga_gui.reporting.figures.corrected_values import list_steps
from eliga_gui.study.selected_features import SelectedFeature
from eliga_gui.study.study_results import StudyResults
lazy from eliga_gui.data.preprocessing import Preprocessor

MAX_POINTS = 800
MAX_HEAT_MAP_ROWS = 40
MAX_LEVELS = 20
# Markers are small in a chart with at least this many points.
_MIN_DENSE_POINTS = 300
_LARGE_MARKER_SIZE, _SMALL_MARKER_SIZE = 8, 6
# The margin on each side of a class's heat map block, in x-axis units, grows with the classes.
_MAX_BLOCK_HALF_WIDTH, _BLOCK_MARGIN_PER_CLASS, _MAX_BLOCK_MARGIN = 0.49, 0.004, 0.07
# Each class beyond the second widens the heat map, up to a limit.
_EXTRA_PIXELS_PER_CLASS, _MAX_EXTRA_PIXELS = 8, 200
_Z_SCORE_COLOR_LEGEND = (
    (2, "+2 SD or more"),
    (1, "+1 SD"),
    (0, "Mean"),
    (-1, "−1 SD"),
    (-2, "−2 SD or less"),
)


def get_marker_size(n_points: int) -> int:
    return _SMALL_MARKER_SIZE if n_points >= _MIN_DENSE_POINTS else _LARGE_MARKER_SIZE


def make_heat_map_chart(results: StudyResults) -> ChartSpec:
    """Return the z-scores of as many selected features as fit in `MAX_HEAT_MAP_ROWS`."""
    dataset, features = results.study.dataset, results.selected.features
    rows, n_classes = select_plotted_rows(dataset), dataset.target.n_classes
    row_names: list[str] = []
    z_score_rows: list[Floats] = []
    n_shown = 0
    numeric = [f.index for f in features[:MAX_HEAT_MAP_ROWS] if f.index not in dataset.categories]
    columns = _preprocess_features(results, rows, np.array(numeric, np.int64))
    columns_by_feature = dict(zip(numeric, columns, strict=True))
    for feature in features[:MAX_HEAT_MAP_ROWS]:
        feature_rows = _compute_heat_map_rows(dataset, rows, feature, columns_by_feature)
        if row_names and len(row_names) + len(feature_rows) > MAX_HEAT_MAP_ROWS:
            break
        row_names += feature_rows.keys()
        z_score_rows += feature_rows.values()
        n_shown += 1
    z_scores, labels = np.array(z_score_rows), dataset.target.labels[rows]
    half_width = _MAX_BLOCK_HALF_WIDTH - min(_BLOCK_MARGIN_PER_CLASS * n_classes, _MAX_BLOCK_MARGIN)
    extra_pixels = min(_EXTRA_PIXELS_PER_CLASS * (n_classes - 2), _MAX_EXTRA_PIXELS)
    subject = "The features"
    if n_shown < len(features):
        subject = f"The first {n_shown} of {len(features):,} features"
    missing_legend = [(np.nan, "Missing")] if np.isnan(z_scores).any() else []
    return ChartSpec(
        "Heat map of the selected features",
        f"{subject}, in standard deviations from their means{_format_transform_note(results)}. "
        "Each column is a sample, and each class gets the same width."
        f"{format_subsampling_note(dataset)}",
        AxisSpec("Samples by class", tick_labels=dataset.target.class_names),
        AxisSpec("Feature", tick_labels=row_names),
        [
            HeatMapCells(
                z_scores[:, labels == label], (label - half_width, label + half_width), "deviation"
            )
            for label in range(n_classes)
        ],
        color_legend=(*_Z_SCORE_COLOR_LEGEND, *missing_legend),
        width_pixels=DEFAULT_WIDTH_PIXELS + extra_pixels,
    )


def _compute_heat_map_rows(
    dataset: Dataset, rows: Ints, feature: SelectedFeature, columns_by_feature: dict[int, Floats]
) -> dict[str, Floats]:
    """Return z-scores of the samples `rows` by name: of `feature`, or of its level indicators."""
    raw_values, label = (
        dataset.values[rows, feature.index],
        dataset.get_feature_label(feature.index),
    )
    if levels := dataset.categories.get(feature.index):
        values_by_name = {
            f"{label} = {level}": (raw_values == code).astype(float)
            for code, level in enumerate(levels[: 1 if len(levels) == 2 else MAX_LEVELS])
        }
    else:
        values_by_name = {label: columns_by_feature[feature.index]}
    is_missing = np.isnan(raw_values)
    return {name: _compute_z_scores(values, is_missing) for name, values in values_by_name.items()}


def compute_principal_components(columns: Floats) -> tuple[Floats, tuple[AxisSpec, AxisSpec]]:
    """Return two components, (2, n_rows), of centered `columns`, (n_columns, n_rows), and axes."""
    # The Gram matrix has the covariance matrix's spectrum, and at most MAX_POINTS rows.
    eigenvalues, eigenvectors = np.linalg.eigh(columns.T @ columns)
    eigenvalues = eigenvalues[::-1].clip(0)
    x, y = components = (eigenvectors[:, ::-1][:, :2] * np.sqrt(eigenvalues[:2])).T
    x_fraction, y_fraction = eigenvalues[:2] / (eigenvalues.sum() or 1)
    return components, (
        AxisSpec(f"Component 1 ({x_fraction:.0%} of the variance)", compute_padded_limits(x)),
        AxisSpec(f"Component 2 ({y_fraction:.0%})", compute_padded_limits(y)),
    )


def make_projection_chart(results: StudyResults) -> ChartSpec:
    """Return the samples on the first two principal components of the selected features."""
    dataset = results.study.dataset
    rows = select_plotted_rows(dataset)
    columns = _preprocess_features(results, rows, results.selected.model.features)
    (x, y), (x_axis, y_axis) = compute_principal_components(columns)
    labels, marker_size = dataset.target.labels[rows], get_marker_size(len(rows))
    return ChartSpec(
        "Principal components (descriptive only)",
        "The samples on the first two components of the selected features"
        f"{_format_transform_note(results)}. Those were chosen to separate these classes, so "
        "even noise would look separated: this is no evidence that the list works."
        f"{format_subsampling_note(dataset)}",
        x_axis,
        y_axis,
        [
            ChartSeries(
                x[labels == label], y[labels == label], label, name, marker_size=marker_size
            )
            for label, name in enumerate(dataset.target.class_names)
        ],
    )


def select_plotted_rows(dataset: Dataset) -> Ints:
    """Return all row indices or, above `MAX_POINTS`, evenly spaced rows of each class."""
    if dataset.n_samples <= MAX_POINTS:
        return np.arange(dataset.n_samples)
    target = dataset.target
    max_class_size = max(MAX_POINTS // target.n_classes, 1)
    class_rows = (np.flatnonzero(target.labels == label) for label in range(target.n_classes))
    return np.concatenate(
        [rows[compute_spaced_indices(len(rows), max_class_size)] for rows in class_rows]
    )


def format_subsampling_note(dataset: Dataset) -> str:
    if (n_plotted := len(select_plotted_rows(dataset))) == dataset.n_samples:
        return ""
    return f" {n_plotted:,} of the {dataset.n_samples:,} samples are drawn."


def _format_transform_note(results: StudyResults) -> str:
    model = results.selected.model
    steps = list_steps(model.fitted.preprocessor, model.options.transform)
    return f", after {format_list(steps, last_separator=' and ')}" if steps else ""


def _preprocess_features(results: StudyResults, rows: Ints, features: Ints) -> Floats:
    """Return `features` after the model's preprocessing, z-scored, shape (n_columns, n_rows)."""
    model = results.selected.model
    options = model.options.model_copy(update={"scaling": "z-score"})
    preprocessor = Preprocessor(model.dataset, options, model.training_rows, features).fit()
    columns = preprocessor.transform_rows(model.dataset, rows).astype(float)
    return np.asarray(columns - columns.mean(axis=1, keepdims=True))


def _compute_z_scores(values: Floats, is_missing: Array) -> Floats:
    """Return `values` standardized over the non-missing entries, and NaN where `is_missing`."""
    observed = values[~is_missing]
    if not len(observed):
        return np.full(len(values), np.nan)
    return np.where(is_missing, np.nan, (values - observed.mean()) / (observed.std() or 1))
