"""The base of pyqtgraph plots: title, axis labels, legend and theme colors."""

import html

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QSizeF, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QWidget

from eliga_gui.reporting.figures.chart import AxisSpec, ChartSpec
from eliga_gui.ui.plots.axes import (
    DEFAULT_FONT_PX,
    CategoryAxisItem,
    elide_to_width,
    make_plot_font,
)
from eliga_gui.ui.plots.savable_plot import SavablePlot
from eliga_gui.ui.plots.snapshot import convert_plot_items

pg.setConfigOptions(antialias=True)

MAX_AXIS_TITLE_WIDTH_PX = 330
MAX_TITLE_WIDTH_PX = 470
MAX_LEGEND_LABEL_WIDTH_PX = 190
TITLE_FONT_PX = 13
# (row, column) in the grid layout of `pg.PlotItem`, to the right of the right axis.
LEGEND_GRID_CELL = (2, 3)


class PlotPanel(SavablePlot):
    """Add items to `plot_item` and label them with `add_to_legend`. All text is plain text."""

    def __init__(
        self, title: str = "", x_label: str = "", y_label: str = "", parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self._legend_names: dict[pg.GraphicsItem, str] = {}
        self._axes = {side: CategoryAxisItem(side) for side in ("bottom", "left", "right")}
        self.plot_item = pg.PlotItem(enableMenu=False, axisItems=self._axes)
        # Delete the unused menu on the GUI thread; the garbage collector may run on any thread.
        self.destroyed.connect(self.plot_item.ctrlMenu.deleteLater)
        self.plot_item.hideAxis("right")
        self.plot_item.setMouseEnabled(False, False)
        self.plot_item.hideButtons()
        self.plot_item.layout.setContentsMargins(6, 6, 14, 6)
        self.plot_item.titleLabel.item.setFont(make_plot_font(TITLE_FONT_PX))
        # The legend has a separate layout column so that it never covers data.
        self.legend = pg.LegendItem(verSpacing=-7, horSpacing=4, frame=False)
        self.plot_item.layout.addItem(self.legend, *LEGEND_GRID_CELL, Qt.AlignmentFlag.AlignTop)
        self._resize_legend()
        self.graphics_view = pg.GraphicsView()
        self.graphics_view.setAntialiasing(True)
        self.graphics_view.setCentralItem(self.plot_item)
        self.graphics_view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.graphics_view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

        self._grid_layout.addWidget(self.graphics_view, 0, 0)
        self.graphics_view.lower()
        self.set_axis_labels(x_label, y_label)
        self.set_title(title)
        self._apply_palette()

    def set_title(self, title: str) -> None:
        """Set the displayed `title`, the accessible name and the default file name."""
        super().set_title(title)
        self.plot_item.setTitle(
            html.escape(elide_to_width(title, MAX_TITLE_WIDTH_PX)),
            bold=True,
            size=f"{TITLE_FONT_PX}px",
            justify="left",
        )

    def set_axis_labels(self, x_label: str, y_label: str) -> None:
        self._axis_labels = x_label, y_label
        for side, label in (("bottom", x_label), ("left", y_label)):
            self._axes[side].setLabel(html.escape(elide_to_width(label, MAX_AXIS_TITLE_WIDTH_PX)))
            # pyqtgraph centers a label only when its axis is resized.
            self._axes[side].resizeEvent()

    def add_to_legend(self, series: pg.GraphicsItem, name: str) -> None:
        """Add a legend entry `name` that shows the style of `series`."""
        self.legend.addItem(series, html.escape(elide_to_width(name, MAX_LEGEND_LABEL_WIDTH_PX)))
        self._legend_names[series] = name
        sample, label = self.legend.items[-1]
        # Disable click-to-hide.
        sample.mouseClickEvent = lambda event: None
        label.item.setFont(make_plot_font())
        label.setText(
            label.text, size=f"{DEFAULT_FONT_PX}px", color=self.foreground_color, justify="left"
        )
        self._resize_legend()

    def clear_plot(self) -> None:
        self.plot_item.clear()
        self.legend.clear()
        self._legend_names.clear()
        self._resize_legend()

    def get_chart(self) -> ChartSpec:
        """Return the plot's items within its current ranges."""
        (x_range, y_range), (x_label, y_label) = self.plot_item.viewRange(), self._axis_labels
        categories = self._axes["left"].category_labels
        y_axis = AxisSpec(y_label, tuple(y_range), categories)
        marks = convert_plot_items(self.plot_item, self._legend_names)
        x_axis = AxisSpec(x_label, tuple(x_range), is_integer=True)
        return ChartSpec(self.title, "", x_axis, y_axis, marks)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._apply_palette()
        super().changeEvent(event)

    def _resize_legend(self) -> None:
        """Shrink the legend to its entries, and hide it if there are none."""
        self.legend.setVisible(bool(self.legend.items))
        self.legend.layout.invalidate()
        preferred_size = self.legend.layout.effectiveSizeHint(Qt.SizeHint.PreferredSize)
        self.legend.setMaximumSize(preferred_size if self.legend.items else QSizeF(0, 0))
        self.plot_item.layout.invalidate()

    def _apply_palette(self) -> None:
        """Apply the theme to the background, the axes, the title and the legend labels."""
        self.graphics_view.setBackground(self.palette().color(QPalette.ColorRole.Base))
        color = self.foreground_color = self.palette().color(QPalette.ColorRole.Text)
        for axis in self._axes.values():
            axis.setPen(color)
            axis.setTextPen(color)
        for label in [self.plot_item.titleLabel] + [label for _, label in self.legend.items]:
            label.setText(label.text, color=color)
