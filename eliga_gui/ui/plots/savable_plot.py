"""The base of plot widgets: actions that save or copy the plot's chart."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QGuiApplication, QImage
from PySide6.QtWidgets import QGridLayout, QMenu, QToolButton, QWidget

from eliga_gui.reporting.figures.chart import ChartSpec
from eliga_gui.reporting.figures.style import FIGURE_FORMATS
lazy from eliga_gui.app import tasks
lazy from eliga_gui.reporting.figures import rendering
lazy from eliga_gui.ui import output_paths

CLIPBOARD_DPI = 300


class SavablePlot(QWidget):
    """A widget with a Save button. Its exports do not depend on its size or its theme."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.title = ""
        self._grid_layout = QGridLayout(self)
        self._grid_layout.setContentsMargins(0, 0, 0, 0)
        top_right = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight
        self._grid_layout.addWidget(self._make_save_button(), 0, 0, top_right)

    def get_chart(self) -> ChartSpec:
        """Return the current content, in a form that any thread can render."""
        raise NotImplementedError

    def set_title(self, title: str) -> None:
        """Set the accessible name and the default file name."""
        self.title = title
        self.setAccessibleName(f"Plot: {title}")

    async def save_figure(self, suffix: str) -> None:
        """Prompt for a path and save the plot in the format `suffix`, a key of `FIGURE_FORMATS`."""
        file_name = re.sub(r"\W+", "-", self.title.lower()).strip("-") + suffix
        name_filter = f"{FIGURE_FORMATS[suffix]} (*{suffix})"
        # New results may replace this plot while the dialog is open.
        chart = self.get_chart()
        if path := await output_paths.ask_output_path(
            self.window(), "Save the Figure", file_name, name_filter
        ):
            await tasks.run_in_thread(lambda: rendering.save_chart(chart, path))

    async def copy_to_clipboard(self) -> None:
        chart = self.get_chart()
        image = await tasks.run_in_thread(
            lambda: QImage.fromData(rendering.encode_chart(chart, ".png", CLIPBOARD_DPI))
        )
        QGuiApplication.clipboard().setImage(image)

    def _make_save_button(self) -> QToolButton:
        """Add the save and copy actions to the context menu; return a button that lists them."""
        for suffix in FIGURE_FORMATS:
            action = QAction(f"Save as {suffix[1:].upper()}…", self)
            action.triggered.connect(
                lambda _=False, suffix=suffix: tasks.spawn_task(self.save_figure(suffix))
            )
            self.addAction(action)
        copy_action = QAction("Copy to the Clipboard", self)
        copy_action.triggered.connect(lambda: tasks.spawn_task(self.copy_to_clipboard()))
        self.addAction(copy_action)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        menu = QMenu(self)
        menu.addActions(self.actions())
        button = QToolButton(self)
        button.setText("Save ▾")
        button.setStyleSheet("QToolButton::menu-indicator { image: none; }")
        button.setAccessibleName("Save or copy this plot")
        button.setAutoRaise(True)
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button
