"""The controllers of one window, and the commands that their combined state allows."""

import importlib
from pathlib import Path

from eliga_gui.app.data_source import DataSource
from eliga_gui.app.interfaces import Preferences, Prompts
from eliga_gui.app.launch_controller import LaunchController
from eliga_gui.app.project_controller import ProjectController
from eliga_gui.app.search_controller import SearchController, SearchPhase
from eliga_gui.app.steps import WorkflowStep, get_error_step
from eliga_gui.app.tasks import run_in_thread, spawn_task
from eliga_gui.app.workspace import Workspace
from eliga_gui.io.loading import list_input_paths
from eliga_gui.io.options import ReadOptions
from eliga_gui.project.project import Project
from eliga_gui.study.options import StudyOptions


class Session:
    """Owns the controllers. Signals hold bound methods weakly, so they do not keep one alive."""

    def __init__(self, prompts: Prompts, preferences: Preferences) -> None:
        self._preferences = preferences
        self.workspace = Workspace(preferences.runtime_options)
        self.data_source = DataSource(self.workspace)
        self.search_controller = SearchController(self.workspace)
        self.launch_controller = LaunchController(
            self.workspace, self.data_source, self.search_controller, prompts
        )
        self.project_controller = ProjectController(
            self.workspace, self.data_source, self.search_controller, prompts, preferences
        )

    @property
    def has_data(self) -> bool:
        """Whether data are loaded or loading."""
        source = self.data_source
        return bool(source.requested.path or source.loaded.table or self.workspace.dataset)

    @property
    def has_studies(self) -> bool:
        return bool(self.workspace.project.studies)

    @property
    def can_save(self) -> bool:
        return self.has_data or self.has_studies

    @property
    def can_start(self) -> bool:
        """Whether a launch can be requested. With invalid input it emits `launch_blocked`."""
        return self.has_data and not self.can_stop

    @property
    def can_toggle_pause(self) -> bool:
        return self.search_controller.is_active

    @property
    def can_stop(self) -> bool:
        """Whether a search is being prepared, running or paused."""
        return (
            self.search_controller.is_active or self.launch_controller.preparation_task.is_running
        )

    @property
    def error_step(self) -> WorkflowStep | None:
        """The step on which the current input error can be corrected, or None without an error."""
        error = self.data_source.error
        return get_error_step(error, self.data_source.loaded) if error else None

    def is_step_enabled(self, step: WorkflowStep) -> bool:
        """Return whether the inputs of `step` exist."""
        has_table = self.data_source.loaded.table is not None
        match step:
            case WorkflowStep.DATA:
                return True
            case WorkflowStep.SPLIT:
                return has_table
            case WorkflowStep.SEARCH:
                return bool(has_table or self.workspace.dataset or self.search_controller.is_active)
            case WorkflowStep.RESULTS:
                return self.has_studies

    def toggle_pause(self) -> None:
        """Pause a running search, or resume a paused one."""
        controller = self.search_controller
        if controller.phase is SearchPhase.RUNNING:
            controller.pause_search()
        elif controller.study is not None:
            controller.run_study(controller.study)

    def stop_search(self) -> None:
        """Cancel a pending launch and stop the active search."""
        self.launch_controller.cancel_launch()
        self.search_controller.stop_search()

    def get_inputs(self) -> tuple[Project, list[Path]]:
        """Return a snapshot of the project and the paths of the files loaded or loading."""
        paths = [
            path
            for state in (self.data_source.loaded, self.data_source.requested)
            for path in list_input_paths(state.path or "", state.options)
        ]
        return self.workspace.project.make_snapshot(), paths

    async def recover_or_open(self, path: str | None) -> None:
        """Offer to recover an autosaved project. If none is recovered, open `path`."""
        if await self.project_controller.offer_recovery():
            await self.launch_controller.offer_resume()
        elif path:
            await self.project_controller.open_file(path)

    async def warm_up(self) -> None:
        """Import slow modules in a thread and start the workers, ahead of their first use."""
        await run_in_thread(importlib.import_module, "eliga_gui.runtime.runner")
        spawn_task(self.search_controller.runner.warm_up(self.workspace.runtime_options))
        for options_class in (ReadOptions, StudyOptions):
            await run_in_thread(options_class.get_declarations)
        await run_in_thread(importlib.import_module, "eliga_gui.reporting.report")

    def close(self) -> None:
        """Store the preferences, cancel all work and terminate the workers. Keep the autosave."""
        self._preferences.runtime_options = self.workspace.runtime_options
        self.project_controller.autosave_task.cancel_task()
        self.data_source.load_task.cancel_task()
        self.launch_controller.preparation_task.cancel_task()
        self.workspace.planning_task.cancel_task()
        self.search_controller.close()
