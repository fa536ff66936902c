"""The widget that shows a chart which matplotlib renders in a worker thread."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPalette

from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.reporting.figures.chart import ChartSpec
from eliga_gui.reporting.figures.rendering import ChartImage, preload_renderer, render_chart_image
from eliga_gui.reporting.figures.style import FigureTheme
from eliga_gui.ui.plots.savable_plot import SavablePlot

# A render waits this long for further changes, such as those of a resize in progress.
DEBOUNCE_SECONDS = 0.04
CLICK_RADIUS_PX = 10
STALE_OPACITY = 0.35
# A narrower widget shows a reduced image.
MIN_WIDTH_PX = 320
# A chart is drawn at most this many times as wide, or as high, as its exported figure.
MAX_WIDTH_FACTOR, MAX_HEIGHT_FACTOR = 1.6, 2
_APPEARANCE_EVENTS = (
    QEvent.Type.Show,
    QEvent.Type.Resize,
    QEvent.Type.PaletteChange,
    QEvent.Type.DevicePixelRatioChange,
)

# With one thread, a request that is cancelled while another renders never starts.
_render_pool = ThreadPoolExecutor(1, "eliga-figure")


@cache
def start_renderer() -> None:
    """Load matplotlib in the background, ahead of the first chart."""
    _render_pool.submit(preload_renderer)


class ChartCanvas(SavablePlot):
    """Shows `chart` at the widget's size, pixel ratio and palette, and follows their changes.

    Until it is rendered, the image of the canvas `previous` is shown faded, which avoids flicker.
    """

    # Emitted with the x value, in data coordinates, of the clicked marker.
    point_clicked = Signal(float)

    def __init__(self, chart: ChartSpec, previous: ChartCanvas | None = None) -> None:
        super().__init__()
        self.chart = chart
        # The latest rendering; None until the first has finished.
        self.image: ChartImage | None = None
        self._requested: tuple[tuple[int, int], float, FigureTheme] | None = None
        self._painted_image: ChartImage | None = previous._painted_image if previous else None
        render_task = self.render_task = LatestTaskRunner()
        self.destroyed.connect(lambda: render_task.cancel_task())
        self.set_title(chart.title)
        self.setAccessibleDescription(chart.caption)
        self.setMinimumHeight(chart.min_height_pixels)

    def get_chart(self) -> ChartSpec:
        return self.chart

    def event(self, event: QEvent) -> bool:
        if event.type() in _APPEARANCE_EVENTS and self.isVisible():
            self._request_image()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the latest image, reduced if the widget has shrunk since it was rendered."""
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if (painted := self._painted_image) is None:
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drawing…")
                return
            height, width, _ = painted.rgba.shape
            image = QImage(painted.rgba.data, width, height, QImage.Format.Format_RGBX8888)
            size = QRectF(image.rect()).size() / painted.pixel_ratio
            if size.width() > self.width() + 1 or size.height() > self.height() + 1:
                size.scale(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
            painter.setOpacity(1 if self.image else STALE_OPACITY)
            painter.drawImage(QRectF(0, 0, size.width(), size.height()), image)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Emit `point_clicked` for the nearest marker within `CLICK_RADIUS_PX`."""
        if self.image is not None and event.button() == Qt.MouseButton.LeftButton:
            x, y = self.image.marker_positions.T
            distances = np.hypot(x - event.position().x(), y - event.position().y())
            if (distances <= CLICK_RADIUS_PX).any():
                self.point_clicked.emit(self.image.marker_x_values[np.nanargmin(distances)])
        super().mousePressEvent(event)

    def _request_image(self) -> None:
        """Start a render, unless the latest one is for the current appearance."""
        export_width, export_height = self.chart.size_pixels
        size = (
            min(max(self.width(), MIN_WIDTH_PX), round(export_width * MAX_WIDTH_FACTOR)),
            min(self.height(), export_height * MAX_HEIGHT_FACTOR),
        )
        roles = QPalette.ColorRole.Base, QPalette.ColorRole.Text
        theme = FigureTheme(*(self.palette().color(role).name() for role in roles))
        if (request := (size, self.devicePixelRatioF(), theme)) != self._requested:
            self._requested = request
            self.render_task.start_task(self._render_image(*request))

    async def _render_image(self, size: tuple[int, int], ratio: float, theme: FigureTheme) -> None:
        await asyncio.sleep(DEBOUNCE_SECONDS)
        future = _render_pool.submit(render_chart_image, self.chart, size, ratio, theme)
        self.image = self._painted_image = await asyncio.wrap_future(future)
        self.update()
