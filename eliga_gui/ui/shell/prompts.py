"""Qt implementations of `Prompts` and `ErrorDisplay`."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from eliga_gui.project.storage import PROJECT_SUFFIX
from eliga_gui.ui import dialogs
from eliga_gui.ui.forms.file_selector import TABLE_PATTERNS
from eliga_gui.ui.output_paths import ask_output_path
from eliga_gui.ui.widgets import commit_focused_editor

_PROJECT_FILTER = f"ELIGA projects (*{PROJECT_SUFFIX})"
_INPUT_FILTERS = (
    f"Tables and projects ({TABLE_PATTERNS} *{PROJECT_SUFFIX});;{_PROJECT_FILTER};;All files (*)"
)


class QtPrompts:
    """Implements `Prompts` with dialogs whose parent is `window`."""

    def __init__(self, window: QWidget) -> None:
        self._window = window

    def commit_pending_input(self) -> None:
        commit_focused_editor()

    async def ask_question(self, text: str, *answers: str, detail: str = "") -> str | None:
        return await dialogs.ask_question(self._window, text, *answers, detail=detail)

    async def ask_input_path(self) -> Path | None:
        return await dialogs.ask_open_path(
            self._window, "Open a table or a project", _INPUT_FILTERS
        )

    async def ask_project_output_path(self, default_name: str) -> Path | None:
        return await ask_output_path(
            self._window, "Save the project", default_name, _PROJECT_FILTER, allow_project=True
        )

    def set_initial_directory(self, directory: Path) -> None:
        dialogs.set_initial_directory(directory)


class QtErrorDisplay:
    """Implements `ErrorDisplay` with message boxes."""

    def show_input_error(self, message: str) -> None:
        dialogs.show_warning(None, message)

    def show_internal_error(self, traceback_text: str) -> None:
        dialogs.show_crash_report(traceback_text)
