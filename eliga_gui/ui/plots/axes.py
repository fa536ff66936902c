"""An axis whose category labels are elided, rotated or skipped so that they do not overlap."""

import math
from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QGuiApplication, QPainter

from eliga_gui.reporting.figures.ticks import format_log_tick, list_log_ticks

MAX_LABEL_WIDTH_PX = 170
MAX_ROTATED_LABEL_WIDTH_PX = 110
# Bottom-axis labels are rotated if their total width exceeds this.
MAX_UNROTATED_TOTAL_WIDTH_PX = 330
LABEL_ROTATION_DEGREES = 50
DEFAULT_FONT_PX = 12
TICK_LENGTH_PX = 4
# Labels up to this width are never rotated, because rotation would not save space.
MAX_NARROW_LABEL_WIDTH_PX = 13
_LOG_TICK_SPACING_PX = 60
# Relative to pyqtgraph's default number of ticks.
_TICK_DENSITY = 1.3
_LABEL_GAP_PX = 7
_LINE_HEIGHT_PX = 13
_AXIS_TITLE_HEIGHT_PX = 26
_ROTATED_LABEL_PADDING_PX = 4
_NUMERIC_LABEL_WIDTH_PX = 38
# Offsets from a tick to the text baseline that center a label on the tick.
_BASELINE_OFFSET_PX = 4
_ROTATED_BASELINE_OFFSET_PX = 6


def make_plot_font(pixel_size: int = DEFAULT_FONT_PX) -> QFont:
    """Return an unhinted, pixel-sized font, whose text layout is resolution-independent."""
    font = QGuiApplication.font()
    font.setPixelSize(pixel_size)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def elide_to_width(text: str, max_width: float = MAX_LABEL_WIDTH_PX) -> str:
    """Collapse whitespace in `text` and elide its middle to fit `max_width` pixels."""
    metrics = QFontMetricsF(make_plot_font())
    return metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideMiddle, max_width)


class CategoryAxisItem(pg.AxisItem):  # type: ignore[misc]
    """A numeric axis that shows category labels once `set_tick_labels` has been given some."""

    def __init__(self, side: str) -> None:
        self.category_labels: list[str] = []
        self._is_rotated = False
        super().__init__(side, maxTickLength=TICK_LENGTH_PX)
        self.enableAutoSIPrefix(False)
        self.setStyle(
            tickFont=make_plot_font(),
            maxTickLevel=0,
            tickAlpha=255,
            tickTextOffset=_LABEL_GAP_PX - TICK_LENGTH_PX,
            autoReduceTextSpace=False,
            hideOverlappingLabels=False,
        )
        self.setTickDensity(_TICK_DENSITY)
        self.textWidth = _NUMERIC_LABEL_WIDTH_PX
        self.label.setFont(make_plot_font())

    def set_tick_labels(self, labels: Sequence[str]) -> None:
        """Label position `i` with `labels[i]`. With no `labels`, the axis shows numeric ticks."""
        metrics, is_bottom = QFontMetricsF(make_plot_font()), self.orientation == "bottom"
        max_width = max(map(metrics.horizontalAdvance, labels), default=0)
        self._is_rotated = (
            is_bottom
            and max_width > MAX_NARROW_LABEL_WIDTH_PX
            and len(labels) * (max_width + _LABEL_GAP_PX) > MAX_UNROTATED_TOTAL_WIDTH_PX
        )
        width_limit = MAX_ROTATED_LABEL_WIDTH_PX if self._is_rotated else MAX_LABEL_WIDTH_PX
        self.category_labels = [elide_to_width(label, width_limit) for label in labels]
        self.setTicks([[(index, "") for index in range(len(labels))]] if labels else None)
        label_width = min(max_width, width_limit)
        if not is_bottom:
            self.setWidth(label_width + _LABEL_GAP_PX + _AXIS_TITLE_HEIGHT_PX if labels else None)
        elif self._is_rotated:
            self.setHeight(
                label_width * math.sin(math.radians(LABEL_ROTATION_DEGREES))
                + _LABEL_GAP_PX
                + _AXIS_TITLE_HEIGHT_PX
                + _ROTATED_LABEL_PADDING_PX
            )
        else:
            self.setHeight(None)

    def logTickValues(self, low: float, high: float, size: float, *_: Any) -> Any:
        """Return the log10 of the ticks in [`low`, `high`] for an axis of `size` pixels."""
        ticks = list_log_ticks(10**low, 10**high, int(size / _LOG_TICK_SPACING_PX))
        return [(None, [math.log10(tick) for tick in ticks])]

    def logTickStrings(self, values: Sequence[float], *_: Any) -> list[str]:
        return [format_log_tick(float(f"{10**value:.2g}")) for value in values]

    def boundingRect(self) -> QRectF:
        # The first rotated label extends below the left axis.
        rect: QRectF = super().boundingRect()
        return rect.adjusted(-MAX_ROTATED_LABEL_WIDTH_PX * self._is_rotated, 0, 0, 0)

    def drawPicture(self, painter: QPainter, *specs: Any) -> None:
        """Draw the axis and each category label that does not overlap the previous one."""
        super().drawPicture(painter, *specs)
        is_bottom, previous_position = self.orientation == "bottom", -math.inf
        metrics = QFontMetricsF(make_plot_font())
        painter.setFont(make_plot_font())
        painter.setPen(self.textPen())
        for index, label in enumerate(self.category_labels):
            point = self.linkedView().mapFromViewToItem(self, QPointF(index, index))
            position, width = (
                point.x() if is_bottom else point.y(),
                metrics.horizontalAdvance(label),
            )
            if position - previous_position < _LINE_HEIGHT_PX - 1:
                continue
            previous_position = position
            painter.save()
            if self._is_rotated:
                painter.translate(position, _LABEL_GAP_PX)
                painter.rotate(-LABEL_ROTATION_DEGREES)
                painter.drawText(QPointF(-width, _ROTATED_BASELINE_OFFSET_PX), label)
            elif is_bottom:
                painter.drawText(
                    QPointF(position - width / 2, _LABEL_GAP_PX + _LINE_HEIGHT_PX - 2), label
                )
            else:
                left = (
                    _LABEL_GAP_PX
                    if self.orientation == "right"
                    else self.size().width() - _LABEL_GAP_PX - width
                )
                painter.drawText(QPointF(left, position + _BASELINE_OFFSET_PX), label)
            painter.restore()
