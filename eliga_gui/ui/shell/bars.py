"""The status bars for file operations (above the page) and for the search (below it)."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QVBoxLayout

from eliga_gui.app.captions import format_methods
from eliga_gui.app.data_source import DataSource
from eliga_gui.app.project_controller import ProjectController
from eliga_gui.app.search_controller import SearchPhase
from eliga_gui.app.session import Session
from eliga_gui.core.formatting import format_count
from eliga_gui.runtime.remaining_time import format_duration
from eliga_gui.ui.widgets import (
    PAGE_MARGIN_PX,
    ElidedLabel,
    compute_text_width,
    make_button,
    set_style_property,
)

PROGRESS_MAXIMUM = 1000
BUTTON_WIDTH_CHARACTERS = 13
RUN_BAR_PADDING_PX = 32
# The loading bar stays hidden for operations shorter than one interval.
POLL_INTERVAL_MS = 200


def _make_progress_bar(accessible_name: str) -> QProgressBar:
    bar = QProgressBar(maximum=PROGRESS_MAXIMUM, textVisible=False)
    bar.setAccessibleName(accessible_name)
    return bar


class LoadingBar(QFrame):
    """Shows the progress of loading a table, or of opening or saving a project."""

    def __init__(self, data_source: DataSource, project_controller: ProjectController) -> None:
        super().__init__()
        self._data_source, self._project_controller = data_source, project_controller
        self.setObjectName("loadingBar")
        self.status_label = ElidedLabel()
        self.progress_bar = _make_progress_bar("Progress of the file")
        self.cancel_button = make_button("Cancel", data_source.cancel_load)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(PAGE_MARGIN_PX, 6, PAGE_MARGIN_PX, 6)
        layout.addWidget(self.status_label, 1)
        layout.addWidget(self.progress_bar, 1)
        layout.addWidget(self.cancel_button)
        self._poll_timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self._refresh_status)
        data_source.load_started.connect(self._start_polling)
        project_controller.state_changed.connect(self._start_polling)
        self.hide()

    def _start_polling(self) -> None:
        # psygnal cannot inspect the signature of the overloaded `QTimer.start`.
        self._poll_timer.start()

    def _refresh_status(self) -> None:
        """Show the current file operation, or hide the bar and stop polling if there is none."""
        data_source, status_text = self._data_source, self._project_controller.status_text
        is_reading = (
            data_source.load_task.is_running and data_source.requested is not data_source.loaded
        )
        self.status_label.setText(
            f"Reading {data_source.requested.display_name}…"
            if is_reading
            else status_text or "Opening…"
        )
        self.progress_bar.setMaximum(PROGRESS_MAXIMUM if is_reading else 0)
        self.progress_bar.setValue(round(data_source.progress_fraction * PROGRESS_MAXIMUM))
        self.cancel_button.setVisible(is_reading)
        is_busy = data_source.load_task.is_running or bool(status_text)
        self.setVisible(is_busy)
        if not is_busy:
            self._poll_timer.stop()


class RunBar(QFrame):
    """The Start, Pause and Stop buttons, with the plan's summary or the search's progress."""

    def __init__(self, session: Session, show_error: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("runBar")
        self.status_label = ElidedLabel()
        self.progress_bar = _make_progress_bar("Progress of the search")
        self.show_error_button = make_button("Show Me", show_error)
        self.start_button = make_button(
            "Start", session.launch_controller.launch_search, is_primary=True
        )
        self.pause_button = make_button("Pause", session.toggle_pause)
        self.stop_button = make_button("Stop", session.stop_search)
        self.start_button.setToolTip("Start a search with these data and options")
        self.pause_button.setToolTip("Free the processor, and go on later from the same point")
        self.stop_button.setToolTip("End the search, and keep the runs that have finished")
        self._buttons = (
            self.show_error_button,
            self.start_button,
            self.pause_button,
            self.stop_button,
        )
        status_layout = QVBoxLayout()
        status_layout.setSpacing(4)
        status_layout.addWidget(self.status_label)
        status_layout.addWidget(self.progress_bar)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(PAGE_MARGIN_PX, 8, PAGE_MARGIN_PX, 8)
        layout.addLayout(status_layout, 1)
        layout.addSpacing(16)
        for button in self._buttons:
            button.setMinimumWidth(compute_text_width(self, BUTTON_WIDTH_CHARACTERS))
            layout.addWidget(button)
        self.setMinimumHeight(self.fontMetrics().height() + RUN_BAR_PADDING_PX)

    def move_to_tab_order_end(self) -> None:
        """Move the buttons to the end of the window's tab order."""
        previous_widget = self.window().previousInFocusChain()
        while previous_widget and (
            previous_widget.focusPolicy() == Qt.FocusPolicy.NoFocus or previous_widget.focusProxy()
        ):
            previous_widget = previous_widget.previousInFocusChain()
        assert previous_widget is not None
        for button in self._buttons:
            self.setTabOrder(previous_widget, previous_widget := button)

    def refresh_controls(self) -> None:
        """Update the buttons, the progress bar and the status text from the controllers."""
        session, controller = self._session, self._session.search_controller
        phase, progress, is_active = controller.phase, controller.progress, controller.is_active
        is_idle = not session.can_stop
        is_loading = session.data_source.load_task.is_running
        error_step = session.error_step if is_idle and not is_loading else None
        is_blocked = error_step is not None
        search_buttons = (self.start_button, self.pause_button, self.stop_button)
        focused_button = next((button for button in search_buttons if button.hasFocus()), None)
        self.show_error_button.setVisible(is_blocked)
        self.start_button.setVisible(is_idle)
        self.start_button.setEnabled(not is_blocked)
        self.pause_button.setVisible(session.can_toggle_pause)
        self.pause_button.setText("Resume" if phase is SearchPhase.PAUSED else "Pause")
        self.stop_button.setVisible(session.can_stop)
        if focused_button is not None and focused_button.isHidden():
            (self.start_button if is_idle else self).setFocus()
        self.progress_bar.setVisible(not is_idle)
        # A maximum of 0 makes the progress bar indeterminate.
        is_determinate = phase is SearchPhase.PAUSED or (
            is_active and progress and progress.fraction
        )
        self.progress_bar.setMaximum(PROGRESS_MAXIMUM if is_determinate else 0)
        self.progress_bar.setValue(
            round(progress.fraction * PROGRESS_MAXIMUM) if progress and is_active else 0
        )
        if error_step is not None:
            text = f"The {error_step.label} step needs your attention before a search can start."
        else:
            text = self._format_progress() if is_active else self._format_plan_summary()
        self.status_label.setText(text)
        set_style_property(self.status_label, "problem", is_blocked)

    def _format_progress(self) -> str:
        """Return the status text of the active search."""
        controller = self._session.search_controller
        study, progress = controller.study, controller.progress
        assert study is not None
        status_parts = [study.name]
        is_paused = controller.phase is SearchPhase.PAUSED
        if progress and progress.fraction:
            status_parts.append(f"{progress.fraction:.0%} done")
        elif not is_paused:
            status_parts.append("getting ready, which takes longer the first time")
        if is_paused:
            status_parts.append("paused")
        elif progress and progress.remaining_seconds is not None:
            status_parts.append(f"{format_duration(progress.remaining_seconds)} left")
        if study.failures:
            status_parts.append(f"{format_count(len(study.failures), 'job')} failed")
        return " · ".join(status_parts)

    def _format_plan_summary(self) -> str:
        """Return the status text while no search is active."""
        plan, controller = self._session.workspace.plan, self._session.search_controller
        if plan is None or self._session.data_source.load_task.is_running:
            return "Checking the data…"
        status_parts = [f"{format_count(plan.n_runs, 'run')} of {format_methods(plan)}"]
        if plan.options.permutations:
            status_parts.append(format_count(plan.options.permutations, "permutation"))
        if controller.estimated_seconds is not None:
            status_parts.append(f"will take {format_duration(controller.estimated_seconds)}")
        elif controller.estimation_task.is_running:
            status_parts.append("measuring how long that takes…")
        if self._session.workspace.design_warning:
            status_parts.append("the design is confounded")
        if plan.notes:
            status_parts.append(f"{format_count(len(plan.notes), 'note')} on the Search step")
        return " · ".join(status_parts)
