"""The checks for technical artefacts: a button for each, which opens its explanation."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from eliga_gui.reporting.checks import Check, CheckStatus
from eliga_gui.ui.widgets import (
    NoticeBanner,
    NoticeLevel,
    clear_layout,
    format_tooltip,
    make_button,
    make_link_button,
    set_style_property,
)

# The symbol and the word both give the status, so that it does not depend on color.
_STATUS_STYLES: dict[CheckStatus, tuple[str, NoticeLevel]] = {
    "passed": ("✓", "good"),
    "corrected": ("↻", "info"),
    "failed": ("✕", "error"),
}


class ChecksPanel(QWidget):
    """Shows one row of checks, and the explanation of at most one. Hidden without checks."""

    help_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Checks")
        self._checks: dict[str, Check] = {}
        self._expanded_name: str | None = None
        # By `Check.name`.
        self.check_buttons: dict[str, QPushButton] = {}
        self.explanation_notice = NoticeBanner()
        self._help_button = make_link_button("About these checks", self.help_requested.emit)
        self._button_layout, row_layout = QHBoxLayout(), QHBoxLayout()
        row_layout.addLayout(self._button_layout)
        row_layout.addStretch()
        row_layout.addWidget(self._help_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row_layout)
        layout.addWidget(self.explanation_notice)
        self.hide()

    def show_checks(self, checks: Sequence[Check]) -> None:
        """Show `checks`. The buttons, and so the focus, survive an update of the same checks."""
        self._checks = {check.name: check for check in checks}
        if self._checks.keys() != self.check_buttons.keys():
            self._create_buttons()
        for check in checks:
            button, (symbol, level) = self.check_buttons[check.name], _STATUS_STYLES[check.status]
            button.setText(f"{symbol}  {check.title}: {check.status}")
            button.setAccessibleName(f"{check.title} check: {check.status}")
            button.setAccessibleDescription(check.sentence)
            button.setToolTip(format_tooltip(check.sentence))
            button.setChecked(check.name == self._expanded_name)
            set_style_property(button, "status", level)
        if expanded := self._checks.get(self._expanded_name or ""):
            self.explanation_notice.show_message(
                expanded.sentence, _STATUS_STYLES[expanded.status][1]
            )
        else:
            self.explanation_notice.show_message("")
        self.setVisible(bool(checks))

    def _create_buttons(self) -> None:
        """Replace the buttons, and put them before the help link in the tab order."""
        clear_layout(self._button_layout)
        self.check_buttons, self._expanded_name = {}, None
        previous_widget: QWidget = self._help_button
        for name in self._checks:
            self.check_buttons[name] = button = make_button("", partial(self._toggle_check, name))
            button.setCheckable(True)
            self._button_layout.addWidget(button)
            self.setTabOrder(previous_widget, previous_widget := button)
        self.setTabOrder(previous_widget, self._help_button)

    def _toggle_check(self, name: str) -> None:
        self._expanded_name = None if name == self._expanded_name else name
        self.show_checks(list(self._checks.values()))
