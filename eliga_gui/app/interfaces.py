"""The interfaces that the controllers require of a user interface."""

from pathlib import Path
from typing import Protocol

from eliga_gui.runtime.options import RuntimeOptions


class Prompts(Protocol):
    """Confirmations and file choices. Each `ask_` method returns None if the user cancels."""

    def commit_pending_input(self) -> None:
        """Apply text that the user has typed but not yet confirmed."""

    async def ask_question(self, text: str, *answers: str, detail: str = "") -> str | None:
        """Return the selected element of `answers`. The first is the default."""

    async def ask_input_path(self) -> Path | None:
        """Return the path of an existing table or project."""

    async def ask_project_output_path(self, default_name: str) -> Path | None:
        """Return the path to save the project to. Raise `InputError` if it is an input file."""

    def set_initial_directory(self, directory: Path) -> None:
        """Start subsequent file choices in `directory`."""


class ErrorDisplay(Protocol):
    """Shows errors without blocking the caller."""

    def show_input_error(self, message: str) -> None: ...

    def show_internal_error(self, traceback_text: str) -> None: ...


class Preferences(Protocol):
    """Settings that persist between sessions."""

    runtime_options: RuntimeOptions
    # Paths of projects and tables, most recent first.
    recent_files: list[str]
