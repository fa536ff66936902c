"""The convergence and test score plots that update while a search runs."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout

from eliga_gui.app.search_controller import SearchController
from eliga_gui.app.traces import (
    BEST_FITNESS_COLUMN,
    GENERATION_COLUMN,
    MEAN_FITNESS_COLUMN,
    SUBSET_SIZE_COLUMN,
    ConvergenceTraces,
)
from eliga_gui.reporting.names import get_method_name
from eliga_gui.runtime import events
from eliga_gui.search.registry import METHODS
from eliga_gui.study.study import Study
from eliga_gui.ui.plots.base import PlotPanel
from eliga_gui.ui.plots.colors import GRAY, get_series_color, get_series_symbol
from eliga_gui.ui.widgets import CardFrame, ElidedLabel, ValueComboBox, make_label

REDRAW_INTERVAL_MS = 250
# With more configurations than this, one is highlighted and the others are gray.
MAX_COLORED_SERIES = 8
# Upper limits of the generation and size axes: before any data, and the minimum with data.
INITIAL_AXIS_LIMIT = 10
MIN_AXIS_LIMIT = 5
# Above 1, so that the marker of a perfect score is not clipped.
SCORE_AXIS_LIMIT = 1.04
LINE_WIDTH_PX = 1.3
# Width, in runs, over which the test score markers of one run are spread.
MARKER_SPREAD = 0.6
# Up to this many points in one plot, each step has a marker; more would hide the lines.
MAX_STEP_MARKERS = 1500
STEP_MARKER_SIZE_PX, END_MARKER_SIZE_PX = 4, 8
_IDLE_HINT = "Press Start, and each run draws a line here."


@dataclass(frozen=True)
class LiveSeries:
    """The runs of `configuration_indices` in one color, joined into one curve for speed."""

    configuration_indices: list[int]
    # The dictionaries are keyed by history column index.
    curves: dict[int, pg.PlotCurveItem]
    step_markers: dict[int, pg.ScatterPlotItem]
    end_markers: dict[int, pg.ScatterPlotItem]
    test_score_markers: pg.ScatterPlotItem


class LivePlots(CardFrame):
    """Plots the study of `search_controller`, at most once per `REDRAW_INTERVAL_MS`."""

    def __init__(self, search_controller: SearchController) -> None:
        super().__init__()
        self.traces: ConvergenceTraces | None = None
        self.series: list[LiveSeries] = []
        self.fitness_plot = PlotPanel("Fitness of each run (optimistic)")
        self.size_plot = PlotPanel("Features selected")
        self.test_score_plot = PlotPanel("Test UAR of each run", "Run", "UAR")
        self._plots = (self.fitness_plot, self.size_plot, self.test_score_plot)
        self.highlight_combo_box = ValueComboBox(self._rebuild_series)
        self.highlight_combo_box.setAccessibleName("Method to highlight")
        self._highlight_label = make_label("Highlight", word_wrap=False)
        self._hint_label = ElidedLabel(is_muted=True)
        header_layout = QHBoxLayout()
        header_layout.addWidget(self._hint_label, 1)
        header_layout.addWidget(self._highlight_label)
        header_layout.addWidget(self.highlight_combo_box, 1)
        grid = QGridLayout()
        grid.addWidget(self.fitness_plot, 0, 0, 1, 2)
        grid.addWidget(self.size_plot, 1, 0)
        grid.addWidget(self.test_score_plot, 1, 1)
        self.body_layout.addLayout(header_layout)
        self.body_layout.addLayout(grid, 1)
        self._redraw_timer = QTimer(self, singleShot=True, interval=REDRAW_INTERVAL_MS)
        self._redraw_timer.timeout.connect(self._redraw_plots)
        search_controller.search_started.connect(self.set_study)
        search_controller.event_received.connect(self._on_study_event)
        self.set_study(search_controller.study)

    def set_study(self, study: Study | None) -> None:
        """Plot the runs of `study`; None clears the plots."""
        self.traces = ConvergenceTraces(study) if study else None
        configurations = study.plan.configurations if study else ()
        self.highlight_combo_box.set_choices(
            (get_method_name(entry), index) for index, entry in enumerate(configurations)
        )
        for widget in (self._highlight_label, self.highlight_combo_box):
            widget.setVisible(len(configurations) > MAX_COLORED_SERIES)
        step_titles = {METHODS[entry.method].step_title for entry in configurations}
        step_title = step_titles.pop() if len(step_titles) == 1 else "Step"
        self.fitness_plot.set_axis_labels(step_title, "Fitness")
        self.size_plot.set_axis_labels(step_title, "Features")
        self._rebuild_series(0)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw_plots()
        super().showEvent(event)

    def _on_study_event(self, event: events.StudyEvent) -> None:
        """Add `event` to the traces and schedule a redraw if none is pending."""
        if self.traces and isinstance(event, events.HistoryUpdated | events.JobFinished):
            self.traces.handle_event(event)
            if not self._redraw_timer.isActive():
                self._redraw_timer.start()

    def _rebuild_series(self, highlighted_index: int) -> None:
        """Recreate all plot items. `highlighted_index` applies above `MAX_COLORED_SERIES`."""
        for plot in self._plots:
            plot.clear_plot()
            y_limit = INITIAL_AXIS_LIMIT if plot is self.size_plot else 1
            plot.plot_item.setRange(xRange=(0, INITIAL_AXIS_LIMIT), yRange=(0, y_limit))
        self.series = []
        if self.traces is None:
            self._redraw_plots()
            return
        study = self.traces.study
        labels = [get_method_name(configuration) for configuration in study.plan.configurations]
        if len(labels) > MAX_COLORED_SERIES:
            other_indices = [index for index in range(len(labels)) if index != highlighted_index]
            self._add_series(other_indices, "other methods", None)
            self._add_series([highlighted_index], labels[highlighted_index], 0)
        else:
            for index, label in enumerate(labels):
                self._add_series([index], label if len(labels) > 1 else "", index)
        if len(labels) == 1:
            legend_colors = (get_series_color(0), get_series_color(1))
        else:
            legend_colors = (GRAY, _make_translucent(GRAY))
        for name, color in zip(("best list", "population mean"), legend_colors, strict=True):
            self.fitness_plot.add_to_legend(pg.PlotDataItem(pen=color), name)
        self._add_chance_line(study)
        self._redraw_plots()

    def _add_chance_line(self, study: Study) -> None:
        """Mark the chance level of `study` on the test score plot and set its ranges."""
        pen = pg.mkPen(GRAY, style=Qt.PenStyle.DashLine)
        label_options = {"position": 0.12, "color": GRAY, "anchors": [(0.5, 0), (0.5, 0)]}
        chance_level = 1 / study.dataset.target.n_classes
        self.test_score_plot.plot_item.addItem(
            pg.InfiniteLine(chance_level, 0, pen, label="chance", labelOpts=label_options)
        )
        self.test_score_plot.plot_item.setRange(
            xRange=(0.5, study.plan.n_runs + 0.5), yRange=(0, SCORE_AXIS_LIMIT), padding=0
        )

    def _add_series(
        self, configuration_indices: list[int], label: str, style_index: int | None
    ) -> None:
        """Add the items of one series: gray if `style_index` is None, unlisted without `label`."""
        color = _make_translucent(GRAY) if style_index is None else get_series_color(style_index)
        marker_style = {"symbol": get_series_symbol(style_index or 0), "brush": color, "pen": None}
        # Antialiasing hundreds of lines would take longer than one frame.
        is_antialiased = style_index is not None
        curve_colors = {
            MEAN_FITNESS_COLUMN: _make_translucent(color if label else get_series_color(1)),
            BEST_FITNESS_COLUMN: color,
            SUBSET_SIZE_COLUMN: color,
        }
        series = LiveSeries(
            configuration_indices=configuration_indices,
            curves={
                column: pg.PlotCurveItem(
                    pen=curve_color, connect="finite", antialias=is_antialiased
                )
                for column, curve_color in curve_colors.items()
            },
            step_markers={
                column: pg.ScatterPlotItem(size=STEP_MARKER_SIZE_PX, **marker_style)
                for column in (BEST_FITNESS_COLUMN, SUBSET_SIZE_COLUMN)
            },
            end_markers={
                column: pg.ScatterPlotItem(size=END_MARKER_SIZE_PX, **marker_style)
                for column in (BEST_FITNESS_COLUMN, SUBSET_SIZE_COLUMN)
            },
            test_score_markers=pg.ScatterPlotItem(size=9, **marker_style),
        )
        for column in (BEST_FITNESS_COLUMN, SUBSET_SIZE_COLUMN) if is_antialiased else ():
            series.curves[column].setPen(color, width=LINE_WIDTH_PX * self.devicePixelRatio())
            # A wide pen is many times faster on separate segments than on one path.
            series.curves[column].setSegmentedLineMode("on")
        for items in (series.curves, series.step_markers, series.end_markers):
            for column, item in items.items():
                plot = self.size_plot if column == SUBSET_SIZE_COLUMN else self.fitness_plot
                plot.plot_item.addItem(item)
        self.test_score_plot.plot_item.addItem(series.test_score_markers)
        if label:
            self.fitness_plot.add_to_legend(series.test_score_markers, label)
        self.series.append(series)

    def _redraw_plots(self) -> None:
        """Update the hint and, if this widget is visible, all series and axis ranges."""
        study = self.traces and self.traces.study
        self._hint_label.setText(f"{study.name}, on {study.dataset.name}" if study else _IDLE_HINT)
        if self.traces is None or not self.isVisible():
            return
        has_step_markers = self.traces.point_count <= MAX_STEP_MARKERS
        for series in self.series:
            _update_series(series, self.traces, has_step_markers)
        self._update_axis_ranges(self.traces)

    def _update_axis_ranges(self, traces: ConvergenceTraces) -> None:
        """Fit the fitness and size plots to `traces`, if any run has a history."""
        all_indices = list(range(len(traces.test_scores)))
        if not len(last_rows := traces.get_last_rows(all_indices)):
            return
        max_generation = max(last_rows[:, GENERATION_COLUMN].max(), MIN_AXIS_LIMIT)
        sizes = traces.concatenate_histories(all_indices)[:, SUBSET_SIZE_COLUMN]
        max_size = max(np.nanmax(sizes), MIN_AXIS_LIMIT)
        self.fitness_plot.plot_item.enableAutoRange(axis="y")
        self.fitness_plot.plot_item.setXRange(0, max_generation)
        self.size_plot.plot_item.setRange(xRange=(0, max_generation), yRange=(0, max_size))


def _update_series(series: LiveSeries, traces: ConvergenceTraces, has_step_markers: bool) -> None:
    """Set the data of the curves and markers of `series` from `traces`."""
    histories = traces.concatenate_histories(series.configuration_indices)
    last_rows = traces.get_last_rows(series.configuration_indices)
    for column, curve in series.curves.items():
        curve.setData(histories[:, GENERATION_COLUMN], histories[:, column], connect="finite")
    step_rows = histories if has_step_markers else histories[:0]
    for markers_by_column, rows in (
        (series.step_markers, step_rows),
        (series.end_markers, last_rows),
    ):
        for column, markers in markers_by_column.items():
            finite_rows = rows[np.isfinite(rows[:, column])]
            markers.setData(finite_rows[:, GENERATION_COLUMN], finite_rows[:, column])
    # Offset each configuration horizontally so that equal scores do not overlap.
    configuration_count = len(traces.test_scores)
    points = [
        (
            run_index
            + 1
            + MARKER_SPREAD * ((configuration_index + 0.5) / configuration_count - 0.5),
            score,
        )
        for configuration_index in series.configuration_indices
        for run_index, score in traces.test_scores[configuration_index].items()
    ]
    series.test_score_markers.setData(pos=np.reshape(points, (-1, 2)))


def _make_translucent(color: QColor) -> QColor:
    """Return `color` with one third of its opacity."""
    return QColor(color.red(), color.green(), color.blue(), color.alpha() // 3)
