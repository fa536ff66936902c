"""The sidebar that navigates between the workflow steps."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QButtonGroup, QFrame, QHBoxLayout, QLabel, QVBoxLayout

from eliga_gui.app.steps import WorkflowStep
from eliga_gui.core.resources import ICON_PATH
from eliga_gui.ui.shell.tiles import TileButton
from eliga_gui.ui.widgets import compute_text_width, make_heading, make_label, set_style_property

WIDTH_CHARACTERS = 25
LOGO_SIZE_PX = 28
BADGE_SIZE_PX = 24


class Sidebar(QFrame):
    """One button per step. A click calls `show_step`."""

    def __init__(self, show_step: Callable[[WorkflowStep], None]) -> None:
        super().__init__()
        self.setObjectName("side")
        self.setAccessibleName("Steps")
        self.setFixedWidth(compute_text_width(self, WIDTH_CHARACTERS))
        logo = QLabel()
        logo.setPixmap(QIcon(str(ICON_PATH)).pixmap(LOGO_SIZE_PX))
        header_layout = QHBoxLayout()
        header_layout.setContentsMargins(6, 4, 0, 12)
        header_layout.setSpacing(8)
        header_layout.addWidget(logo)
        header_layout.addWidget(make_heading("ELIGA", 1), 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 10, 9, 10)
        layout.setSpacing(4)
        layout.addLayout(header_layout)
        button_group = QButtonGroup(self)
        self.step_buttons: dict[WorkflowStep, TileButton] = {}
        self._badges: dict[WorkflowStep, QLabel] = {}
        for step in WorkflowStep:
            self.step_buttons[step] = button = TileButton(step.label, "", partial(show_step, step))
            self._badges[step] = badge = make_label(str(step + 1))
            badge.setObjectName("badge")
            badge.setFixedSize(BADGE_SIZE_PX, BADGE_SIZE_PX)
            badge.setAlignment(Qt.AlignmentFlag.AlignCenter)
            button.row_layout.insertWidget(0, badge)
            button.setCheckable(True)
            # A mouse click must move the focus to the page, not to the button.
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button_group.addButton(button)
            layout.addWidget(button)
        layout.addStretch()

    def set_current_step(self, current_step: WorkflowStep) -> None:
        self.step_buttons[current_step].setChecked(True)
        for step, badge in self._badges.items():
            set_style_property(badge, "current", step == current_step)

    def set_step_status(
        self, step: WorkflowStep, detail: str, *, is_enabled: bool, has_error: bool
    ) -> None:
        """Update the button of `step`. With `has_error`, a warning replaces `detail`."""
        button = self.step_buttons[step]
        button.setEnabled(is_enabled)
        button.set_detail("Needs attention" if has_error else detail)
        set_style_property(button.detail_label, "problem", has_error)
