"""The charts of the quality view. They describe the data as read, before any correction."""

from dataclasses import replace

import numpy as np

from eliga_gui.app.load_state import LoadState
from eliga_gui.app.quality.kinds import QualityChartKind
from eliga_gui.app.quality.sample import QualitySample
from eliga_gui.app.quality.variables import LevelCodes, SampleVariable, get_variable
from eliga_gui.core.formatting import format_count, quote_text
from eliga_gui.core.records import Floats
from eliga_gui.data.corrections.association import compute_stratum_means
from eliga_gui.reporting.figures.box_charts import BOX_NOTE, make_box_marks
from eliga_gui.reporting.figures.chart import (
    AxisSpec,
    ChartSeries,
    ChartSpec,
    compute_spaced_indices,
)
from eliga_gui.reporting.figures.count_cells import FRACTION_COLOR_LEGEND, make_count_cells
from eliga_gui.reporting.figures.sample_charts import MAX_POINTS, get_marker_size

_MIN_ROWS = 3


class QualityCharts:
    """Makes the charts of `loaded`, which has a dataset, and caches what they share."""

    def __init__(self, loaded: LoadState) -> None:
        assert loaded.dataset is not None
        self.loaded, self._dataset = loaded, loaded.dataset
        self._sample = QualitySample.from_dataset(loaded.dataset)

    def make_chart(self, kind: QualityChartKind, variable_name: str | None) -> ChartSpec | str:
        """Return the chart `kind` by the column `variable_name`, or the reason that it is empty."""
        if variable_name is None:
            return "No column has the role Batch. Choose any column to see it against the class."
        if kind is QualityChartKind.DESIGN:
            return self._make_design_chart(variable_name)
        if len(self._sample.rows) < _MIN_ROWS:
            return f"This chart needs at least {_MIN_ROWS} samples outside the test rows."
        variable = get_variable(self.loaded, variable_name, self._sample.rows)
        match kind:
            case QualityChartKind.COMPONENTS:
                return self._make_components_chart(variable)
            case QualityChartKind.TOTALS:
                return self._make_totals_chart(variable)
            case QualityChartKind.MISSING:
                return self._make_missing_chart(variable)

    def _make_components_chart(self, variable: SampleVariable) -> ChartSpec:
        """Return the samples on two principal components, with a series per level."""
        sample, levels = self._sample, variable.encode_levels()
        (x, y), (x_axis, y_axis) = sample.principal_components
        series = [
            ChartSeries(
                x[levels.codes == code],
                y[levels.codes == code],
                code if code < levels.n_proper_levels else None,
                name,
                marker_size=get_marker_size(len(x)),
                is_hollow=code > levels.n_proper_levels,
            )
            for code, name in enumerate(levels.names)
        ]
        x_fraction, y_fraction = (compute_explained_fraction(values, variable) for values in (x, y))
        caption = self._join_sentences(
            f"The column {quote_text(variable.name)} explains {x_fraction:.0%} of component 1 and "
            f"{y_fraction:.0%} of component 2.",
            f"Similar samples lie close together; features are "
            f"{'logged and ' if sample.is_skewed else ''}standardised, and nothing is corrected.",
        )
        return ChartSpec(
            f"Principal components by {variable.name}", caption, x_axis, y_axis, series
        )

    def _make_totals_chart(self, variable: SampleVariable) -> ChartSpec | str:
        """Return the sum of each sample's numeric features, by level."""
        values, levels = self._sample.numeric_values, variable.encode_levels()
        if not values.size:
            return "No feature is numeric, so the samples have no totals."
        totals = np.nansum(values, axis=1)
        medians = [np.median(totals[levels.codes == code]) for code in range(len(levels.names))]
        finding = ""
        if len(medians) > 1 and min(medians) > 0:
            finding = f"The highest median is {max(medians) / min(medians):.2f} times the lowest."
        caption = self._join_sentences(
            finding, "Totals that differ point to unequal dilution or sequencing depth.", BOX_NOTE
        )
        axis_label = f"Sum of {format_count(values.shape[1], 'feature')}"
        chart = _make_box_chart(totals, axis_label, levels, variable.name)
        return replace(chart, title=f"Sample totals by {variable.name}", caption=caption)

    def _make_missing_chart(self, variable: SampleVariable) -> ChartSpec | str:
        """Return the percentage of each sample's features that are empty or censored, by level."""
        n_empty, n_censored = self.loaded.n_missing_values, self.loaded.n_censored_values
        if not n_empty + n_censored:
            return "No value is missing, or marked as beyond the measuring range."
        percentages = 100 * np.isnan(self._sample.values).mean(axis=1)
        caption = self._join_sentences(
            f"Empty: {format_count(n_empty, 'cell')}. Beyond the measuring range: {n_censored:,}.",
            "A class that lacks more values may have been handled differently.",
            BOX_NOTE,
        )
        axis_label = "Features without a measured value (%)"
        chart = _make_box_chart(percentages, axis_label, variable.encode_levels(), variable.name)
        return replace(chart, title=f"Missing values by {variable.name}", caption=caption)

    def _make_design_chart(self, name: str) -> ChartSpec:
        """Return the samples of each class by the column `name`. It uses all rows."""
        target, rows = self._dataset.target, np.arange(self._dataset.n_samples)
        variable, title = get_variable(self.loaded, name, rows), f"{target.name} by {name}"
        classes = get_variable(self.loaded, target.name, rows).encode_levels()
        if variable.is_continuous:
            return replace(
                _make_box_chart(variable.values, name, classes, target.name),
                title=title,
                caption=f"Classes can be compared only where their ranges overlap. {BOX_NOTE}",
            )
        levels = variable.encode_levels()
        counts = np.zeros((len(levels.names), len(classes.names)))
        np.add.at(counts, (levels.codes, classes.codes), 1)
        n_mixed = np.count_nonzero(np.count_nonzero(counts[: levels.n_proper_levels], axis=1) > 1)
        return ChartSpec(
            title,
            f"Each cell counts samples. More than one class occurs in {n_mixed:,} of "
            f"{levels.n_proper_levels:,} rows. Classes are compared only where they share a batch.",
            AxisSpec(target.name, tick_labels=classes.names),
            AxisSpec(name, tick_labels=levels.names),
            [make_count_cells(counts)],
            color_legend=FRACTION_COLOR_LEGEND,
        )

    def _join_sentences(self, *sentences: str) -> str:
        """Return the non-empty `sentences`, followed by the scope of the sample."""
        return " ".join(filter(None, (*sentences, self._sample.describe_scope())))


def compute_explained_fraction(values: Floats, variable: SampleVariable) -> float:
    """Return the adjusted R² of `values` on the levels, or the quartiles, of `variable`."""
    is_known = ~np.isnan(variable.values)
    codes = variable.encode_levels().codes if variable.is_continuous else variable.values
    values, strata = values[is_known], np.unique_inverse(codes[is_known]).inverse_indices
    n_residual = len(values) - len(np.unique(strata))
    if n_residual < 1 or not np.ptp(values):
        return 0.0
    residuals = values - compute_stratum_means(values, strata)[strata]
    return max(float(1 - residuals @ residuals / n_residual / values.var(ddof=1)), 0.0)


def _make_box_chart(
    values: Floats, value_label: str, levels: LevelCodes, level_label: str
) -> ChartSpec:
    """Return an untitled chart with the points and the quartile box of `values` per level."""
    plotted_rows = compute_spaced_indices(len(values), MAX_POINTS)
    value_axis, marks = make_box_marks(value_label, values, levels.codes, plotted_rows)
    return ChartSpec("", "", value_axis, AxisSpec(level_label, tick_labels=levels.names), marks)
