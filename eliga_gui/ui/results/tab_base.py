"""The base class of the result tabs, and the widgets that they share."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QTabWidget, QVBoxLayout, QWidget

from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.tasks import run_in_thread
from eliga_gui.reporting.display_tables import DisplayTable
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui.results.table import ResultTableView
from eliga_gui.ui.widgets import clear_layout, make_label, make_link_button

SPLITTER_HANDLE_WIDTH_PX = 14
# Multiplies the percentages of a splitter, so that each size exceeds its widget's minimum.
_SPLITTER_SCALE = 100


class ResultTab[Content](QWidget):
    """A tab whose content is computed in a worker thread, and only while the tab is visible.

    Controls that must keep their focus across updates go in `header_layout`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.results: StudyResults | None = None
        # None until the first content of a study is ready.
        self.content_widget: QWidget | None = None
        self._is_stale = False
        update_task = self.update_task = LatestTaskRunner()
        self.destroyed.connect(lambda: update_task.cancel_task())
        self.header_layout, self._content_layout = QVBoxLayout(), QVBoxLayout()
        layout = QVBoxLayout(self)
        layout.addLayout(self.header_layout)
        layout.addLayout(self._content_layout, 1)

    def compute_content(self, results: StudyResults) -> Content:
        """Return what `create_widget` needs. It runs in a worker thread, so it uses no widget."""
        raise NotImplementedError

    def create_widget(self, results: StudyResults, content: Content) -> QWidget:
        raise NotImplementedError

    def clear_content(self) -> None:
        """Discard the results and the view's state, as when another study is selected."""
        self.update_task.cancel_task()
        self.results = self.content_widget = None
        clear_layout(self._content_layout)

    def set_results(self, results: StudyResults) -> None:
        """Show `results`. The previous content stays until the new one is ready."""
        self.results, self._is_stale = results, True
        self._start_update()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._start_update()

    def _start_update(self) -> None:
        if self._is_stale and self.isVisible() and not self.update_task.is_running:
            self.update_task.start_task(self._update_content())

    async def _update_content(self) -> None:
        """Compute and show the content, repeating if it became stale in the meantime."""
        while self._is_stale and self.isVisible() and (results := self.results) is not None:
            self._is_stale = False
            if self.content_widget is None:
                self._show_widget(make_placeholder("Computing…"))
            content = await run_in_thread(self.compute_content, results)
            self.content_widget = self.create_widget(results, content)
            self._show_widget(self.content_widget)

    def _show_widget(self, widget: QWidget) -> None:
        clear_layout(self._content_layout)
        self._content_layout.addWidget(widget)


class TablePanel(QWidget):
    """A table with a footer, whose link shows the table's caption. `widgets` join the footer."""

    def __init__(self, table: DisplayTable[Any], title: str, *widgets: QWidget) -> None:
        super().__init__()
        self.view = ResultTableView(table, title)
        self.caption_label = make_label(table.caption, is_muted=True)
        self.caption_label.hide()
        self.caption_button = make_link_button("About this table", self._toggle_caption)
        footer_layout = QHBoxLayout()
        footer_layout.addWidget(self.caption_button)
        footer_layout.addStretch()
        for widget in widgets:
            footer_layout.addWidget(widget)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.caption_label)
        layout.addLayout(footer_layout)

    def _toggle_caption(self) -> None:
        is_shown = self.caption_label.isHidden()
        self.caption_label.setVisible(is_shown)
        self.caption_button.setText("Hide explanation" if is_shown else "About this table")


def make_placeholder(text: str) -> QWidget:
    label = make_label(text, is_muted=True)
    label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return label


def make_splitter(left: QWidget, right: QWidget, left_percent: int) -> QSplitter:
    """Return `left` beside `right`, with `left_percent` of the width."""
    splitter = QSplitter(childrenCollapsible=False, handleWidth=SPLITTER_HANDLE_WIDTH_PX)
    splitter.addWidget(left)
    splitter.addWidget(right)
    splitter.setSizes([left_percent * _SPLITTER_SCALE, (100 - left_percent) * _SPLITTER_SCALE])
    return splitter


def make_column(*widgets: QWidget) -> QWidget:
    """Return `widgets` one above the other. Only a `TablePanel` or a splitter stretches."""
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget, isinstance(widget, TablePanel | QSplitter))
    return column


def make_subtabs(panels: Mapping[str, QWidget]) -> QTabWidget:
    """Return frameless tabs that show one of `panels`, which are keyed by title, at a time."""
    tabs = QTabWidget()
    tabs.setStyleSheet("QTabWidget::pane { border: none; }")
    for title, panel in panels.items():
        tabs.addTab(panel, title)
    return tabs
