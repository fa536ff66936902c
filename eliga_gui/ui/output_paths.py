"""Ask for an output path, and refuse one that would replace an input of the open project."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol, runtime_checkable

from PySide6.QtWidgets import QWidget

from eliga_gui.app.tasks import run_in_thread
from eliga_gui.project.project import Project
from eliga_gui.reporting.output_validation import validate_output_paths
from eliga_gui.study.study import Study
from eliga_gui.ui import dialogs


@runtime_checkable
class InputProvider(Protocol):
    """A top-level window that has an open project."""

    def get_inputs(self) -> tuple[Project, list[Path]]:
        """Return a snapshot of the open project and the paths of the files being read."""


async def ask_output_path(
    parent: QWidget,
    title: str,
    name: str,
    filters: str,
    *,
    studies: Sequence[Study] = (),
    input_paths: Sequence[str | Path | None] = (),
    allow_project: bool = False,
) -> Path | None:
    """Like `dialogs.ask_save_path`, but raise `InputError` if the chosen file is an input.

    The inputs are those of the window that contains `parent`, of `studies`, and `input_paths`.
    """
    window = parent.window()
    path = await dialogs.ask_save_path(parent, title, name, filters)
    if path is None:
        return None
    project, open_paths = (
        window.get_inputs() if isinstance(window, InputProvider) else (Project(), [])
    )
    project = replace(project, studies=[*project.studies, *studies])
    known_paths = [*open_paths, *input_paths]
    await run_in_thread(
        lambda: validate_output_paths([path], project, known_paths, allow_project=allow_project)
    )
    return path
