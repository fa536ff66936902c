"""The pages of the workflow steps: lazy construction and their connections to the session."""

import importlib
from collections.abc import Callable
from functools import cached_property

import pyqtgraph  # noqa: F401  Too slow to import once the window shows, and unsafe in a thread.
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from eliga_gui.app.session import Session
from eliga_gui.app.steps import WorkflowStep
from eliga_gui.app.tasks import spawn_task, yield_to_event_loop
from eliga_gui.runtime import events
from eliga_gui.study.study import Study
from eliga_gui.ui.shell.welcome import WelcomePage
from eliga_gui.ui.widgets import make_scroll_area
lazy from eliga_gui.ui.data.page import DataPage
lazy from eliga_gui.ui.results.page import ResultsPage
lazy from eliga_gui.ui.search.live import LivePlots
lazy from eliga_gui.ui.search.page import SearchPage
lazy from eliga_gui.ui.split.page import SplitPage


class PageStack(QStackedWidget):
    """Imports and constructs each step's page on first access, to keep startup fast."""

    page_added = Signal()
    # Emitted after the Results page has renamed, removed or extended a study.
    studies_edited = Signal()

    def __init__(self, session: Session, show_help: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self._show_help = show_help
        project_controller = session.project_controller
        self.welcome_page = WelcomePage(
            lambda: spawn_task(project_controller.browse_and_open_file()),
            lambda path: spawn_task(project_controller.open_file(path)),
            show_help,
        )
        self._welcome_area = make_scroll_area(self.welcome_page)
        self.addWidget(self._welcome_area)
        project_controller.recent_files_changed.connect(self._refresh_recent_files)
        session.workspace.project_replaced.connect(self._on_project_replaced)
        session.search_controller.search_started.connect(self._on_search_started)
        session.search_controller.event_received.connect(self._on_study_event)
        session.search_controller.search_ended.connect(self._on_search_ended)
        self._refresh_recent_files()

    @cached_property
    def data_page(self) -> DataPage:
        session = self._session
        return self._add_page(DataPage(session.workspace, session.data_source, self._show_help))

    @cached_property
    def split_page(self) -> SplitPage:
        session = self._session
        return self._add_page(SplitPage(session.workspace, session.data_source, self._show_help))

    @cached_property
    def search_page(self) -> SearchPage:
        session = self._session
        return self._add_page(
            SearchPage(
                session.workspace, session.search_controller, self._live_plots, self._show_help
            )
        )

    @cached_property
    def results_page(self) -> ResultsPage:
        launch_controller = self._session.launch_controller
        page = self._add_page(ResultsPage())
        page.studies_changed.connect(self._on_studies_changed)
        page.run_requested.connect(lambda study: launch_controller.resume_study(study))
        page.assessment_requested.connect(
            lambda *request: spawn_task(launch_controller.assess_subset(*request))
        )
        page.checks_panel.help_requested.connect(lambda: self._show_help("artefacts"))
        return page

    @cached_property
    def _live_plots(self) -> LivePlots:
        return LivePlots(self._session.search_controller)

    def get_visible_page(self, step: WorkflowStep) -> QWidget:
        """Return the page to show for `step`: for DATA without data, the welcome page."""
        loaded = self._session.data_source.loaded
        if step == WorkflowStep.DATA and not (loaded.path or loaded.table):
            return self._welcome_area
        return self._get_step_page(step)

    def select_study(self, study: Study | None) -> None:
        self.results_page.set_studies(self._session.workspace.project.studies, study)

    async def preload_pages(self) -> None:
        """Import and construct all pages, yielding to the event loop between the slow parts."""
        # PySide creates its classes on first use, so Qt code must be imported in the main thread.
        for step in WorkflowStep:
            await yield_to_event_loop()
            importlib.import_module(f"eliga_gui.ui.{step.name.lower()}.page")
            await yield_to_event_loop()
            if step == WorkflowStep.SEARCH:
                _ = self._live_plots
                await yield_to_event_loop()
            self._get_step_page(step)

    def _get_step_page(self, step: WorkflowStep) -> QWidget:
        match step:
            case WorkflowStep.DATA:
                return self.data_page
            case WorkflowStep.SPLIT:
                return self.split_page
            case WorkflowStep.SEARCH:
                return self.search_page
            case WorkflowStep.RESULTS:
                return self.results_page

    def _add_page[Page: QWidget](self, page: Page) -> Page:
        self.addWidget(page)
        self.page_added.emit()
        return page

    def _refresh_recent_files(self) -> None:
        self.welcome_page.set_recent_files(self._session.project_controller.recent_files)

    def _on_project_replaced(self) -> None:
        studies = self._session.workspace.project.studies
        self.select_study(studies[-1] if studies else None)

    def _on_studies_changed(self) -> None:
        self._session.workspace.project_edited.emit()
        self.studies_edited.emit()

    def _on_search_started(self, study: Study) -> None:
        self.results_page.set_running_study(study)
        self.select_study(study)

    def _on_study_event(self, event: events.StudyEvent) -> None:
        is_job_done = isinstance(event, events.JobFinished | events.JobFailed)
        if is_job_done and self.currentWidget() is self.results_page:
            self.results_page.refresh_view()

    def _on_search_ended(self) -> None:
        self.results_page.set_running_study(None)
        self.results_page.refresh_view()
        spawn_task(self._refresh_results_when_idle())

    async def _refresh_results_when_idle(self) -> None:
        """Show the jobs that finish between the Stop command and the end of the search task."""
        await self._session.search_controller.search_task.wait_until_idle()
        self.results_page.refresh_view()
