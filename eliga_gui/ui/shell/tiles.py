"""A button with a title and a detail line."""

from collections.abc import Callable

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout

from eliga_gui.ui.widgets import ElidedLabel


class TileButton(QPushButton):
    """Shows `title` above `detail`, both elided to the available width."""

    def __init__(self, title: str, detail: str, on_click: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("tile", True)
        self.setAccessibleName(title)
        self.clicked.connect(lambda: on_click())
        title_label = ElidedLabel(title)
        font = title_label.font()
        font.setWeight(font.Weight.DemiBold)
        title_label.setFont(font)
        self.detail_label = ElidedLabel(is_muted=True)
        self.set_detail(detail)
        text_layout = QVBoxLayout()
        text_layout.setSpacing(1)
        text_layout.addWidget(title_label)
        text_layout.addWidget(self.detail_label)
        self.row_layout = QHBoxLayout(self)
        self.row_layout.setContentsMargins(8, 6, 6, 6)
        self.row_layout.setSpacing(10)
        self.row_layout.addLayout(text_layout, 1)

    def set_detail(self, detail: str) -> None:
        self.detail_label.setText(detail)
        self.setAccessibleDescription(detail)

    def sizeHint(self) -> QSize:
        return self.row_layout.sizeHint()
