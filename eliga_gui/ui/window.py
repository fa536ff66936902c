"""The main window: layout, navigation between the workflow steps, startup and shutdown."""

from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QApplication, QHBoxLayout, QMainWindow, QMenu, QVBoxLayout, QWidget

from eliga_gui.app.captions import format_step_caption
from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.session import Session
from eliga_gui.app.steps import WorkflowStep
from eliga_gui.app.tasks import spawn_task
from eliga_gui.core.resources import ICON_PATH
from eliga_gui.project.project import Project
from eliga_gui.study.study import Study
from eliga_gui.ui.shell.bars import LoadingBar, RunBar
from eliga_gui.ui.shell.help import HelpDialog
from eliga_gui.ui.shell.menus import MainMenus
from eliga_gui.ui.shell.page_stack import PageStack
from eliga_gui.ui.shell.preferences import QtPreferences
from eliga_gui.ui.shell.prompts import QtPrompts
from eliga_gui.ui.shell.sidebar import Sidebar
from eliga_gui.ui.theme import apply_theme
lazy from eliga_gui.ui.data.page import DataPage
lazy from eliga_gui.ui.results.page import ResultsPage
lazy from eliga_gui.ui.search.page import SearchPage
lazy from eliga_gui.ui.split.page import SplitPage

DEFAULT_SIZE = QSize(1360, 860)
WINDOW_FRAME_SIZE = QSize(6, 40)


class MainWindow(QMainWindow):
    """Owns a `Session` and the widgets that display it."""

    window_closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.preferences = QtPreferences()
        self._apply_theme()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.session = session = Session(QtPrompts(self), self.preferences)
        self.workspace = session.workspace
        self.data_source = session.data_source
        self.search_controller = session.search_controller
        self.launch_controller = session.launch_controller
        self.project_controller = session.project_controller
        self.current_step = WorkflowStep.DATA
        self._preload_task = LatestTaskRunner()
        self._close_task = LatestTaskRunner()
        self._is_shut_down = False

        self.sidebar = Sidebar(self.show_step)
        self.loading_bar = LoadingBar(self.data_source, self.project_controller)
        self.page_stack = PageStack(session, self.show_help)
        self.welcome_page = self.page_stack.welcome_page
        self.run_bar = RunBar(session, self.show_error)
        self.menus = MainMenus(self.menuBar(), session, self.preferences, self)
        self._build_layout()
        self._connect_signals()
        self.show_step(WorkflowStep.DATA)
        self.welcome_page.open_button.setFocus()

    @property
    def data_page(self) -> DataPage:
        return self.page_stack.data_page

    @property
    def split_page(self) -> SplitPage:
        return self.page_stack.split_page

    @property
    def search_page(self) -> SearchPage:
        return self.page_stack.search_page

    @property
    def results_page(self) -> ResultsPage:
        return self.page_stack.results_page

    @cached_property
    def help_dialog(self) -> HelpDialog:
        return HelpDialog(self)

    def start_up(self, path: str | None = None) -> None:
        """Show the window, start the background tasks and open `path`."""
        self.show()
        self.project_controller.start_autosave()
        self._preload_task.start_task(self._preload_modules())
        spawn_task(self.session.recover_or_open(path))

    def shut_down(self) -> None:
        """Cancel all work and close without confirmation. Unsaved work stays in the autosave."""
        self._preload_task.cancel_task()
        self.preferences.window_geometry = self.saveGeometry()
        self.session.close()
        self.preferences.flush_to_disk()
        self._is_shut_down = True
        self.close()
        self.window_closed.emit()

    def open_file(self, path: str) -> None:
        spawn_task(self.project_controller.open_file(path))

    def show_step(self, step: WorkflowStep) -> None:
        """Show the page of `step`, or that of DATA if `step` is disabled."""
        self._refresh_controls()
        self.current_step = step if self.session.is_step_enabled(step) else WorkflowStep.DATA
        page = self.page_stack.get_visible_page(self.current_step)
        if page is not self.page_stack.currentWidget():
            step_button = self.sidebar.step_buttons[self.current_step]
            # Focus the page and not a control on it, so that a key press cannot edit a value.
            focus_widget = step_button if step_button.hasFocus() else page
            self.page_stack.setCurrentWidget(page)
            focus_widget.setFocus()
        self.sidebar.set_current_step(self.current_step)
        if self.current_step == WorkflowStep.RESULTS:
            self.results_page.refresh_view()
        self._refresh_controls()

    def show_error(self) -> None:
        """Navigate to the control that corrects the current input error."""
        error, step = self.data_source.error, self.session.error_step
        if error is not None and step is not None:
            self.show_step(step)
            if self.current_step == WorkflowStep.SEARCH and error.option:
                self.search_page.reveal_option(error.option)

    def show_help(self, topic: str) -> None:
        self.help_dialog.show_topic(topic)

    def focus_column_finder(self) -> None:
        self.show_step(WorkflowStep.DATA)
        self.data_page.focus_column_finder()

    def get_export_menu(self) -> QMenu:
        return self.results_page.export_menu

    def get_inputs(self) -> tuple[Project, list[Path]]:
        """Implement `output_paths.InputProvider`."""
        return self.session.get_inputs()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        event.setAccepted(len(urls) == 1 and urls[0].isLocalFile())

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_file(event.mimeData().urls()[0].toLocalFile())

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._is_shut_down)
        if not self._is_shut_down and not self._close_task.is_running:
            self._close_task.start_task(self._confirm_and_close())

    async def _confirm_and_close(self) -> None:
        """Offer to save. Unless the user cancels, discard the autosave and shut down."""
        if await self.project_controller.confirm_close_project():
            self.project_controller.autosave_task.cancel_task()
            await self.project_controller.discard_autosave()
            self.shut_down()

    async def _preload_modules(self) -> None:
        await self.session.warm_up()
        await self.page_stack.preload_pages()

    def _build_layout(self) -> None:
        """Arrange the widgets and restore the saved window geometry."""
        content_layout = QVBoxLayout()
        content_layout.addWidget(self.loading_bar)
        content_layout.addWidget(self.page_stack, 1)
        content_layout.addWidget(self.run_bar)
        self.setCentralWidget(central_widget := QWidget())
        layout = QHBoxLayout(central_widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.sidebar)
        layout.addLayout(content_layout, 1)
        self.setWindowIcon(QIcon(str(ICON_PATH)))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self.preferences.window_geometry):
            self.resize(DEFAULT_SIZE.boundedTo(self.screen().availableSize() - WINDOW_FRAME_SIZE))

    def _connect_signals(self) -> None:
        for signal in (
            self.data_source.load_started,
            self.data_source.load_ended,
            self.search_controller.state_changed,
            self.launch_controller.state_changed,
            self.project_controller.state_changed,
        ):
            signal.connect(self._refresh_controls)
        self.data_source.data_changed.connect(self._refresh_current_step)
        self.data_source.file_opened.connect(lambda: self.show_step(WorkflowStep.DATA))
        self.workspace.project_replaced.connect(lambda: self.show_step(WorkflowStep.RESULTS))
        self.launch_controller.launch_blocked.connect(self.show_error)
        self.launch_controller.search_launched.connect(lambda: self.show_step(WorkflowStep.SEARCH))
        self.search_controller.search_ended.connect(self._on_search_ended)
        self.page_stack.page_added.connect(self.run_bar.move_to_tab_order_end)
        self.page_stack.studies_edited.connect(self._refresh_current_step)

    def _apply_theme(self) -> None:
        apply_theme(self.preferences.theme)

    def _refresh_current_step(self) -> None:
        self.show_step(self.current_step)

    def _refresh_controls(self) -> None:
        """Update the sidebar, the run bar, the menus and the title from the controllers."""
        session = self.session
        for step in WorkflowStep:
            self.sidebar.set_step_status(
                step,
                format_step_caption(step, session),
                is_enabled=session.is_step_enabled(step),
                has_error=step == session.error_step,
            )
        self.run_bar.refresh_controls()
        self.run_bar.setVisible(
            self.search_controller.is_active
            or (session.has_data and self.current_step != WorkflowStep.RESULTS)
        )
        self.menus.refresh_actions()
        # "[*]" is Qt's placeholder for the modified marker. Doubling it escapes it.
        project_name = self.project_controller.project_name.replace("[*]", "[*][*]")
        self.setWindowTitle(f"{project_name}[*] – ELIGA")
        self.setWindowModified(self.project_controller.is_dirty)

    def _on_search_ended(self, study: Study) -> None:
        """Alert the user. Switch from Search to Results if `study` has a finished run."""
        QApplication.alert(self)
        if self.current_step == WorkflowStep.SEARCH and any(
            study.get_finished_runs(index) for index in range(len(study.plan.configurations))
        ):
            self.page_stack.select_study(study)
            self.show_step(WorkflowStep.RESULTS)
