"""The New, Open and Save commands, autosave and crash recovery."""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path

from psygnal import Signal

from eliga_gui.app.data_source import DataSource
from eliga_gui.app.interfaces import Preferences, Prompts
from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.search_controller import SearchController, SearchPhase
from eliga_gui.app.tasks import report_error, run_in_thread
from eliga_gui.app.workspace import Workspace
from eliga_gui.io.examples import EXAMPLE_PREFIX
from eliga_gui.project.project import Project
from eliga_gui.project.recovery import Autosave, find_orphaned_autosaves
from eliga_gui.project.storage import PROJECT_SUFFIX, ProjectFile, is_project_file

AUTOSAVE_SECONDS = 3.0
MAX_RECENT_FILES = 8
# One or more file name suffixes, such as ".csv.gz".
_FILE_SUFFIXES = re.compile(r"(\.\w{1,5})+$")


class ProjectController:
    """Opens and saves the workspace's project, and tracks its unsaved changes."""

    state_changed = Signal()
    recent_files_changed = Signal()

    def __init__(
        self,
        workspace: Workspace,
        data_source: DataSource,
        search_controller: SearchController,
        prompts: Prompts,
        preferences: Preferences,
    ) -> None:
        self._workspace = workspace
        self._data_source = data_source
        self._search_controller = search_controller
        self._prompts = prompts
        self._preferences = preferences
        self.project_file: ProjectFile | None = None
        # The path of `project_file`, or of the project that was recovered.
        self._project_path: Path | None = None
        # Describes the file operation in progress. Empty if there is none.
        self.status_text = ""
        self.autosave_task = LatestTaskRunner()
        self._autosave = Autosave()
        self._write_lock = asyncio.Lock()
        # Each edit increments the revision, so an edit made during a save remains unsaved.
        self._revision = self._saved_revision = self._autosaved_revision = 0
        if preferences.recent_files:
            prompts.set_initial_directory(Path(preferences.recent_files[0]).parent)
        workspace.project_edited.connect(self._mark_dirty)
        data_source.file_opened.connect(self._on_file_opened)

    @property
    def is_dirty(self) -> bool:
        return self._revision != self._saved_revision

    @property
    def project_name(self) -> str:
        return self._project_path.stem if self._project_path else "Untitled"

    @property
    def recent_files(self) -> list[str]:
        return self._preferences.recent_files

    def clear_recent_files(self) -> None:
        self._preferences.recent_files = []
        self.recent_files_changed.emit()

    async def create_project(self) -> None:
        if await self.confirm_close_project():
            await self._replace_project(Project(), None)

    async def browse_and_open_file(self) -> None:
        if path := await self._prompts.ask_input_path():
            await self.open_file(str(path))

    async def open_file(self, name: str) -> None:
        """Open a project, or replace the dataset by a table or an example and keep the studies."""
        if name.startswith(EXAMPLE_PREFIX):
            self._data_source.open_file(name)
            return
        path = Path(name).absolute()
        if not await run_in_thread(is_project_file, path):
            self._data_source.open_file(str(path))
        elif await self.confirm_close_project():
            file = ProjectFile(path)
            await self._replace_project(
                await self._run_with_status(f"Opening {path.name}…", file.load), file
            )
            self._add_recent_file(path)

    async def save_project(self) -> bool:
        return await (
            self._save_to_file(self.project_file) if self.project_file else self.save_project_as()
        )

    async def save_project_as(self) -> bool:
        """Ask for a path and save the project there. Return False if the user cancels."""
        stem = (
            self.project_name
            if self._project_path
            else _FILE_SUFFIXES.sub("", self._data_source.loaded.display_name)
        )
        name = (stem or self.project_name) + PROJECT_SUFFIX
        path = await self._prompts.ask_project_output_path(name)
        return path is not None and await self._save_to_file(ProjectFile(path, overwrite=True))

    async def confirm_close_project(self) -> bool:
        """Offer to save unsaved changes. Return whether the project may be closed."""
        self._prompts.commit_pending_input()
        if not self.is_dirty:
            return True
        is_running = self._search_controller.phase is SearchPhase.RUNNING
        detail = "The search will stop. If you save, you can resume it later." if is_running else ""
        question = f"Save the changes to {self.project_name}?"
        answer = await self._prompts.ask_question(question, "Save", "Don’t Save", detail=detail)
        if answer != "Save":
            return answer is not None
        if self._search_controller.phase is SearchPhase.RUNNING:
            self._search_controller.pause_search()
        await self._search_controller.search_task.wait_until_idle()
        return await self.save_project()

    async def discard_autosave(self) -> None:
        async with self._write_lock:
            self._autosaved_revision = self._revision
            await run_in_thread(self._autosave.discard)

    def start_autosave(self) -> None:
        self.autosave_task.start_task(self._run_autosave_loop())

    async def offer_recovery(self) -> bool:
        """Offer to recover each orphaned autosave. Return whether one was opened."""
        for orphan in await run_in_thread(find_orphaned_autosaves):
            name = orphan.original_path.name if orphan.original_path else "an untitled project"
            answer = await self._prompts.ask_question(
                f"ELIGA did not close properly. Recover the unsaved work on {name}?",
                "Recover",
                "Discard",
                detail=f"It is from {orphan.saved_at:%d %B %Y, %H:%M}. With Cancel, you will be "
                "asked again at the next start.",
            )
            if answer == "Discard":
                await run_in_thread(orphan.discard)
            elif answer == "Recover" and await self.confirm_close_project():
                # No `project_file`: the original may have changed and must not be overwritten.
                await self._replace_project(
                    await self._run_with_status("Recovering…", orphan.load), None
                )
                if orphan.original_path:
                    self._project_path = orphan.original_path
                    self._prompts.set_initial_directory(orphan.original_path.parent)
                self._mark_dirty()
                await self._write_autosave()
                await run_in_thread(orphan.discard)
                return True
        return False

    async def _run_autosave_loop(self) -> None:
        """Autosave periodically. Report only the first of consecutive errors."""
        is_error_reported = False
        while True:
            await asyncio.sleep(max(AUTOSAVE_SECONDS, self._autosave.min_interval_seconds))
            try:
                await self._write_autosave()
                is_error_reported = False
            except Exception as error:
                if not is_error_reported:
                    report_error(error)
                is_error_reported = True

    async def _write_autosave(self) -> None:
        """Write the autosave if the project is dirty and was edited since the last one."""
        async with self._write_lock:
            if self.is_dirty and (revision := self._revision) != self._autosaved_revision:
                project = self._workspace.project.make_snapshot()
                await run_in_thread(self._autosave.save, project, self._project_path)
                self._autosaved_revision = revision

    async def _save_to_file(self, file: ProjectFile) -> bool:
        """Wait for a pending load, save to `file` and make it the project's file."""
        self._prompts.commit_pending_input()
        await self._data_source.load_task.wait_until_idle()
        async with self._write_lock:
            project, revision = self._workspace.project.make_snapshot(), self._revision
            await self._run_with_status(f"Saving {file.path.name}…", lambda: file.save(project))
            self.project_file, self._project_path, self._saved_revision = file, file.path, revision
        self._add_recent_file(file.path)
        self.state_changed.emit()
        if not self.is_dirty:
            await self.discard_autosave()
        return True

    async def _run_with_status[T](self, status_text: str, function: Callable[[], T]) -> T:
        """Run `function` in a thread, and publish `status_text` until it returns."""
        self.status_text = status_text
        self.state_changed.emit()
        try:
            return await run_in_thread(function)
        finally:
            self.status_text = ""
            self.state_changed.emit()

    async def _replace_project(self, project: Project, file: ProjectFile | None) -> None:
        """Stop the search and open `project`. `file` is None for an unsaved project."""
        self._search_controller.stop_search()
        self._search_controller.study = None
        async with self._write_lock:
            self.project_file, self._saved_revision = file, self._revision
            self._project_path = file.path if file else None
            self._workspace.replace_project(project)
        self.state_changed.emit()
        await self.discard_autosave()

    def _mark_dirty(self) -> None:
        """Increment the revision, and emit `state_changed` if the project was clean."""
        was_dirty = self.is_dirty
        self._revision += 1
        if not was_dirty:
            self.state_changed.emit()

    def _on_file_opened(self, name: str) -> None:
        # Opening a table in an empty, untitled project does not make it dirty.
        if self.project_file or self._workspace.project.studies or self.is_dirty:
            self._mark_dirty()
        if not name.startswith(EXAMPLE_PREFIX):
            self._add_recent_file(Path(name))

    def _add_recent_file(self, path: Path) -> None:
        """Move `path` to the front of the recent files, and start file choices in its directory."""
        unique_paths = dict.fromkeys([str(path), *self.recent_files])
        self._preferences.recent_files = list(unique_paths)[:MAX_RECENT_FILES]
        self._prompts.set_initial_directory(path.parent)
        self.recent_files_changed.emit()
