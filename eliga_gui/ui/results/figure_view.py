"""A view of one figure with its caption, and a gallery of several figures."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QVBoxLayout, QWidget

from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.tasks import run_in_thread
from eliga_gui.reporting.figures.catalog import SIZE_CURVE_KEY, FigureSpec
from eliga_gui.ui.plots.chart_canvas import ChartCanvas
from eliga_gui.ui.widgets import make_label, make_scroll_area

FIGURE_LIST_PADDING_PX = 30


class FigureView(QWidget):
    """Builds and shows a figure asynchronously. `plot` is None until the first one is ready."""

    # Emitted with the subset size of a point clicked on the size curve.
    size_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.plot: ChartCanvas | None = None
        render_task = self._render_task = LatestTaskRunner()
        self.destroyed.connect(lambda: render_task.cancel_task())
        self._scroll_area = make_scroll_area(make_label("Drawing…", is_muted=True))
        self._caption_label = make_label(is_muted=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._scroll_area, 1)
        layout.addWidget(self._caption_label)

    def show_figure(self, figure: FigureSpec) -> None:
        self._render_task.start_task(self._render_figure(figure))

    async def _render_figure(self, figure: FigureSpec) -> None:
        """Compute the chart of `figure` in a worker thread, then replace the displayed plot."""
        chart = await run_in_thread(figure.make_chart)
        self.plot = ChartCanvas(chart, self.plot)
        self._scroll_area.setWidget(self.plot)
        self._caption_label.setText(chart.caption)
        if figure.key == SIZE_CURVE_KEY:
            self.plot.point_clicked.connect(lambda size: self.size_clicked.emit(round(size)))
            self._caption_label.setText(
                f"{chart.caption} Click a point to take the list of that size."
            )


class FigureGallery(QWidget):
    """A list of figure titles beside a `FigureView` of the selected figure."""

    def __init__(self, figures: Sequence[FigureSpec], initial_index: int = 0) -> None:
        super().__init__()
        self.figure_view, self.figure_list = FigureView(), QListWidget()
        self.figure_list.setAccessibleName("Plots")
        self.figure_list.setFrameShape(self.figure_list.Shape.NoFrame)
        self.figure_list.setStyleSheet("QListView::item { padding: 6px 4px; }")
        self.figure_list.addItems([figure.title for figure in figures])
        self.figure_list.setFixedWidth(
            self.figure_list.sizeHintForColumn(0) + FIGURE_LIST_PADDING_PX
        )
        self.figure_list.currentRowChanged.connect(
            lambda row: self.figure_view.show_figure(figures[row])
        )
        self.figure_list.setCurrentRow(min(initial_index, len(figures) - 1))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(12)
        layout.addWidget(self.figure_list)
        layout.addWidget(self.figure_view, 1)
