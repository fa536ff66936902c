"""The quality view: one chart of the loaded samples, by a column that the user selects."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QVBoxLayout, QWidget

from eliga_gui.app.data_source import DataSource
from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.load_state import LoadState
from eliga_gui.app.quality.kinds import QualityChartKind
from eliga_gui.app.quality.variables import list_variable_names
from eliga_gui.app.tasks import run_in_thread
from eliga_gui.ui.plots.chart_plot import ChartPlot
from eliga_gui.ui.widgets import (
    ValueComboBox,
    compute_text_width,
    make_button,
    make_label,
    make_scroll_area,
)
lazy from eliga_gui.app.quality.charts import QualityCharts

COMBO_BOX_WIDTH_CHARACTERS = 24


class QualityView(QWidget):
    """Computes its chart in a worker thread, and only while visible. `plot` is None without one."""

    def __init__(self, source: DataSource) -> None:
        super().__init__()
        self._source = source
        self.plot: ChartPlot | None = None
        self._kind = QualityChartKind.COMPONENTS
        # The user's choice of column: for the design chart (True), and for all others (False).
        self._selected_names: dict[bool, str] = {}
        self._charts: QualityCharts | None = None
        # The load state, chart kind and column name of `plot`.
        self._displayed: tuple[LoadState, QualityChartKind, str | None] | None = None
        render_task = self.render_task = LatestTaskRunner()
        self.destroyed.connect(lambda: render_task.cancel_task())

        toolbar, button_group = QHBoxLayout(), QButtonGroup(self)
        self.kind_buttons = {
            kind: make_button(kind, partial(self.show_chart, kind)) for kind in QualityChartKind
        }
        for button in self.kind_buttons.values():
            button.setCheckable(True)
            button_group.addButton(button)
            toolbar.addWidget(button)
        self.variable_combo_box = ValueComboBox(lambda name: self.show_chart(self._kind, name))
        self.variable_combo_box.setAccessibleName("Column that colours the chart")
        self.variable_combo_box.setPlaceholderText("Choose…")
        self.variable_combo_box.setMaximumWidth(
            compute_text_width(self, COMBO_BOX_WIDTH_CHARACTERS)
        )
        self._variable_label = make_label(word_wrap=False)
        self._variable_label.setBuddy(self.variable_combo_box)
        toolbar.addStretch(1)
        toolbar.addWidget(self._variable_label)
        toolbar.addWidget(self.variable_combo_box, stretch=20)
        self._scroll_area = make_scroll_area(QWidget())
        self.caption_label, self.message_label = (
            make_label(is_muted=True),
            make_label(is_muted=True),
        )
        self.message_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = QVBoxLayout(self)
        layout.addLayout(toolbar)
        layout.addWidget(self._scroll_area, 1)
        layout.addWidget(self.message_label, 1)
        layout.addWidget(self.caption_label)
        source.data_changed.connect(self._refresh_view)
        source.file_opened.connect(self._on_file_opened)

    def show_chart(self, kind: QualityChartKind, variable_name: str | None = None) -> None:
        """Select the chart `kind` and, unless it is None, the column `variable_name`."""
        self._kind = kind
        if variable_name is not None:
            self._selected_names[kind is QualityChartKind.DESIGN] = variable_name
        self._refresh_view()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh_view()

    def hideEvent(self, event: QHideEvent) -> None:
        self.render_task.cancel_task()
        super().hideEvent(event)

    def _on_file_opened(self, _path: str) -> None:
        self._selected_names.clear()
        self._refresh_view()

    def _refresh_view(self) -> None:
        """Update the controls, and start rendering unless the view is hidden or up to date."""
        loaded, kind = self._source.loaded, self._kind
        if self._displayed is None or self._displayed[0] is not loaded:
            self._displayed = self._charts = None
            self._show_content("Drawing…" if loaded.dataset else "Choose the class column first.")
        if not self.isVisible():
            return
        self.render_task.cancel_task()
        name = self._get_variable_name(loaded)
        self.kind_buttons[kind].setChecked(True)
        self._variable_label.setText("Colour by" if kind is QualityChartKind.COMPONENTS else "By")
        names = dict.fromkeys(filter(None, [*list_variable_names(loaded), name]))
        self.variable_combo_box.set_choices((choice, choice) for choice in names)
        self.variable_combo_box.set_value(name)
        if loaded.dataset and (self._displayed is None or self._displayed[1:] != (kind, name)):
            self.render_task.start_task(self._render_chart(loaded, kind, name))

    def _get_variable_name(self, loaded: LoadState) -> str | None:
        """Return the selected column if it exists, else the class or, for the design, a batch."""
        if not (loaded.dataset and loaded.table):
            return None
        is_design = self._kind is QualityChartKind.DESIGN
        name = self._selected_names.get(is_design, "")
        if name in loaded.table.columns_by_name or name == loaded.dataset.group_column:
            return name
        if is_design:
            return next((batch.name for batch in loaded.dataset.batches), None)
        return loaded.dataset.target.name

    async def _render_chart(
        self, loaded: LoadState, kind: QualityChartKind, name: str | None
    ) -> None:
        """Compute the chart in a worker thread, then show it or the reason that there is none."""
        if self._charts is None:
            # The lambda resolves the lazy import, which loads numba, in the worker thread.
            self._charts = await run_in_thread(lambda: QualityCharts(loaded))
        chart = await run_in_thread(self._charts.make_chart, kind, name)
        if isinstance(chart, str):
            self._show_content(chart)
        else:
            self._show_content("", await ChartPlot.from_chart(chart))
        self._displayed = loaded, kind, name

    def _show_content(self, text: str, plot: ChartPlot | None = None) -> None:
        """Show `plot` with its caption, or `text` if there is none."""
        self.plot = plot
        self._scroll_area.setWidget(plot or QWidget())
        self._scroll_area.setVisible(plot is not None)
        self.caption_label.setText(plot.chart.caption if plot else "")
        self.message_label.setText(text)
        self.message_label.setVisible(plot is None)
