"""Widgets and widget factories shared by all pages. None interprets its text as markup."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

type ModelIndex = QModelIndex | QPersistentModelIndex
type NoticeLevel = Literal["info", "good", "warning", "error"]

PAGE_MARGIN_PX = 16
SPACING_PX = 10
# Heading level -> font size relative to body text.
HEADING_FONT_SCALES = {1: 1.5, 2: 1.1}
POPUP_PADDING_PX = 30
MAX_POPUP_WIDTH_PX = 500
NOTES_HORIZONTAL_PADDING_PX = 40
NOTES_VERTICAL_PADDING_PX = 18


def make_label(text: str = "", *, is_muted: bool = False, word_wrap: bool = True) -> QLabel:
    """Return a plain-text label, in the theme's muted color if `is_muted`."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(word_wrap)
    label.setProperty("muted", is_muted)
    return label


def make_heading(text: str, level: Literal[1, 2] = 2) -> QLabel:
    """Return a heading label: `level` 1 for a page title, 2 for a section title."""
    label = make_label(text)
    font = label.font()
    font.setPointSizeF(font.pointSizeF() * HEADING_FONT_SCALES[level])
    font.setWeight(font.Weight.DemiBold)
    label.setFont(font)
    return label


def format_tooltip(text: str) -> str:
    """Escape `text` for `setToolTip`, which otherwise auto-detects rich text."""
    return f"<qt>{html.escape(text).replace('\n', '<br>')}</qt>" if text else ""


def escape_mnemonics(text: str) -> str:
    """Escape `&` in `text`, which marks a mnemonic in buttons, tabs and menus."""
    return text.replace("&", "&&")


def strip_cli_flags(error: Exception) -> str:
    """Return the message of `error` without command-line hints such as ` (--target)`."""
    return re.sub(r" \(--[a-z-]+\)", "", str(error))


def make_button(
    text: str, callback: Callable[[], object], *, is_primary: bool = False
) -> QPushButton:
    """Return a button that calls `callback` without arguments when clicked."""
    button = QPushButton(text)
    button.setProperty("primary", is_primary)
    button.clicked.connect(lambda: callback())
    return button


def make_link_button(text: str, callback: Callable[[], object]) -> QPushButton:
    """Return a button that is styled as a hyperlink and calls `callback`."""
    button = make_button(text, callback)
    button.setProperty("link", True)
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    button.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
    return button


def commit_focused_editor() -> None:
    """Trigger a focus-out event so that the focused editor commits its pending text."""
    if (focused_widget := QApplication.focusWidget()) is not None:
        focused_widget.clearFocus()
        focused_widget.setFocus()


def compute_text_width(widget: QWidget, character_count: int) -> int:
    """Return the width in pixels of `character_count` digits in the font of `widget`."""
    return widget.fontMetrics().horizontalAdvance("0") * character_count


def truncate_text(text: str, max_length: int = 21) -> str:
    """Return `text` limited to `max_length` characters, including the ellipsis."""
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"


def set_style_property(widget: QWidget, name: str, value: object) -> None:
    """Set a dynamic property used by style sheet selectors, and repolish `widget`."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def clear_layout(layout: QLayout) -> None:
    """Remove all items from `layout` and schedule its widgets for deletion."""
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()


def make_scroll_area(content: QWidget) -> QScrollArea:
    """Wrap `content` in a frameless scroll area that scrolls only vertically."""
    scroll_area = QScrollArea()
    scroll_area.setWidgetResizable(True)
    scroll_area.setFrameShape(QFrame.Shape.NoFrame)
    scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    scroll_area.setWidget(content)
    return scroll_area


class CardFrame(QFrame):
    """A bordered panel with an optional title. Add content to `body_layout`."""

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self.setProperty("card", True)
        self.body_layout = QVBoxLayout(self)
        self.body_layout.setContentsMargins(12, 10, 12, 12)
        self.body_layout.setSpacing(8)
        if title:
            self.setAccessibleName(title)
            self.body_layout.addWidget(make_heading(title))


class NoticeBanner(QFrame):
    """A message banner with optional buttons, hidden while its text is empty."""

    def __init__(self) -> None:
        super().__init__()
        self._label = make_label()
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._button_layout = QHBoxLayout()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 6, 8, 6)
        layout.addWidget(self._label, 1)
        layout.addLayout(self._button_layout)
        self.hide()

    def show_message(
        self, text: str, level: NoticeLevel = "info", *actions: tuple[str, Callable[[], object]]
    ) -> None:
        """Show `text` with one button per `(title, callback)` in `actions`; hide if it is empty."""
        if not actions and not self._button_layout.count() and text == self.get_text():
            return
        self._label.setText(text)
        self.setAccessibleName(text)
        set_style_property(self, "notice", level)
        clear_layout(self._button_layout)
        for title, callback in actions:
            self._button_layout.addWidget(make_button(escape_mnemonics(title), callback))
        self.setVisible(bool(text))

    def get_text(self) -> str:
        return self._label.text()


class ElidedLabel(QLabel):
    """A single-line label that elides its text to the available width."""

    def __init__(self, text: str = "", *, is_muted: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("muted", is_muted)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class ValueComboBox(QComboBox):
    """A combo box of `(title, value)` items that passes the user's selection to `on_selected`."""

    def __init__(self, on_selected: Callable[[Any], object]) -> None:
        super().__init__()
        self._values: list[object] = []
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setMaxVisibleItems(16)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(lambda index: on_selected(self._values[index]))

    def set_choices(self, choices: Iterable[tuple[str, object]]) -> None:
        """Replace the items with the `(title, value)` pairs in `choices`."""
        items = list(choices)
        self._values = [value for _, value in items]
        self.clear()
        self.addItems([title for title, _ in items])

    def set_value(self, value: object) -> None:
        """Select the item for `value`, or none if it is absent, without calling `on_selected`."""
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(
            min(self.view().sizeHintForColumn(0) + POPUP_PADDING_PX, MAX_POPUP_WIDTH_PX)
        )
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Let the parent scroll instead of changing the selection.
        event.ignore()


class NotesView(QPlainTextEdit):
    """A read-only list of notes that grows to `MAX_VISIBLE_LINES` lines and then scrolls."""

    MAX_VISIBLE_LINES = 5

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notes")
        self.setAccessibleName("Notes")
        self.setReadOnly(True)
        self.hide()

    def set_notes(self, notes: Sequence[str]) -> None:
        """Show `notes`, as a bulleted list if there are several; hide if there are none."""
        text = "\n".join(f"• {note}" if len(notes) > 1 else note for note in notes)
        if text != self.toPlainText():
            self.setPlainText(text)
            self._update_height()
        self.setVisible(bool(notes))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_height()

    def _update_height(self) -> None:
        """Fit the height to the wrapped text, up to `MAX_VISIBLE_LINES` lines."""
        available_rect = QRect(0, 0, self.width() - NOTES_HORIZONTAL_PADDING_PX, 0)
        text_rect = self.fontMetrics().boundingRect(
            available_rect, Qt.TextFlag.TextWordWrap, self.toPlainText()
        )
        line_count = min(
            round(text_rect.height() / self.fontMetrics().lineSpacing()), self.MAX_VISIBLE_LINES
        )
        self.setFixedHeight(
            (self.fontMetrics().height() + 1) * line_count + NOTES_VERTICAL_PADDING_PX
        )


class StepPage(QWidget):
    """The base of a workflow page: a title, a subtitle and the contents of `body_layout`."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.title_label = ElidedLabel(title)
        self.title_label.setFont(make_heading("", 1).font())
        self.subtitle_label = ElidedLabel(subtitle, is_muted=True)
        title_layout = QVBoxLayout()
        title_layout.setSpacing(2)
        title_layout.addWidget(self.title_label)
        title_layout.addWidget(self.subtitle_label)
        self.header_layout = QHBoxLayout()
        self.header_layout.addLayout(title_layout, 1)
        self.body_layout = QVBoxLayout(self)
        self.body_layout.setContentsMargins(PAGE_MARGIN_PX, 12, PAGE_MARGIN_PX, 12)
        self.body_layout.setSpacing(SPACING_PX)
        self.body_layout.addLayout(self.header_layout)
