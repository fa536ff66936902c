"""The Export menu and the workflow that predicts a file of new samples."""

import re
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from eliga_gui.app.tasks import run_in_thread, spawn_task
from eliga_gui.reporting.exports import EXPORT_FORMATS, ExportFormat
from eliga_gui.reporting.figures.figure_files import save_figures
from eliga_gui.reporting.figures.style import FIGURE_FORMATS
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui.dialogs import ask_open_path, run_dialog
from eliga_gui.ui.output_paths import ask_output_path
from eliga_gui.ui.plots import figure_export
from eliga_gui.ui.results.predictions import PredictionsDialog

type _ExportWriter = Callable[[StudyResults, Path], Awaitable[None]]


class ExportMenu(QMenu):
    """Exports the results given to `set_results`; disabled while there are none."""

    # Emitted with a progress or completion message, or with "" to clear it.
    status_changed = Signal(str)

    def __init__(self, page: QWidget) -> None:
        super().__init__("&Export", page)
        self._page = page
        self.set_results(None)
        for suffix in (".html", ".pdf"):
            self._add_export_action("Report", "report", suffix, figure_export.save_report)
        self.addAction("All Figures (PNG, SVG and PDF)…", lambda: spawn_task(self._save_figures()))
        self.addSeparator()
        for export_format in EXPORT_FORMATS.values():
            self._add_export_action(
                export_format.title,
                export_format.key,
                export_format.suffix,
                partial(_write_export, export_format),
            )

    def set_results(self, results: StudyResults | None) -> None:
        self._results = results
        self.setEnabled(results is not None)

    async def predict_new_samples(self) -> None:
        """Prompt for a file of samples, show its predictions and optionally save them as CSV."""
        results = self._results
        if not results or not (path := await ask_open_path(self._page, "Choose the New Samples")):
            return
        dialog = PredictionsDialog(self._page, results, path)
        if await run_dialog(dialog) and (report := dialog.prediction_report):
            file_stem = f"{_make_file_stem(path.name)}-predicted"
            await self._prompt_and_export(
                results,
                "Predictions",
                file_stem,
                ".csv",
                lambda _, output_path: run_in_thread(report.write_csv, output_path),
                dialog.get_input_paths(),
            )

    def _add_export_action(
        self, title: str, key: str, suffix: str, write_file: _ExportWriter
    ) -> None:
        """Add an action that exports with `write_file`, by default to `<dataset>-<key><suffix>`."""

        def start_export() -> None:
            if results := self._results:
                file_stem = f"{_make_file_stem(results.study.dataset.name)}-{key}"
                spawn_task(self._prompt_and_export(results, title, file_stem, suffix, write_file))

        self.addAction(f"{title} ({suffix[1:].upper()})…", start_export)

    async def _prompt_and_export(
        self,
        results: StudyResults,
        title: str,
        file_stem: str,
        suffix: str,
        write_file: _ExportWriter,
        input_paths: Sequence[Path] = (),
    ) -> None:
        """Prompt for a path, which must not be an input file, and call `write_file` with it."""
        name_filter = f"{suffix[1:].upper()} file (*{suffix})"
        path = await ask_output_path(
            self._page,
            f"Export: {title}",
            file_stem + suffix,
            name_filter,
            studies=[results.study],
            input_paths=input_paths,
        )
        if path:
            await self._await_with_status(f"Writing {path.name}…", write_file(results, path))
            self.status_changed.emit(f"Saved {path}")

    async def _save_figures(self) -> None:
        """Prompt for a parent directory and save all figures, in all formats, below it."""
        results = self._results
        dialog = QFileDialog(self._page, "Choose the Parent Directory for the Figures")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        if results and await run_dialog(dialog):
            # Use a new directory, because the user has not confirmed replacing any existing file.
            base_name = f"{_make_file_stem(results.study.dataset.name)}-figures"
            directory_names = chain(
                [base_name], (f"{base_name}-{sequence_number}" for sequence_number in count(2))
            )
            candidate_paths = map(Path(dialog.selectedFiles()[0]).joinpath, directory_names)
            output_directory = next(
                output_directory
                for output_directory in candidate_paths
                if not output_directory.exists()
            )
            operation = run_in_thread(save_figures, results, output_directory, [*FIGURE_FORMATS])
            await self._await_with_status("Drawing the figures…", operation)
            self.status_changed.emit(f"Saved the figures in {output_directory}")

    async def _await_with_status[T](self, status_text: str, operation: Awaitable[T]) -> T:
        """Await `operation` while `status_text` is shown."""
        self.status_changed.emit(status_text)
        try:
            return await operation
        finally:
            self.status_changed.emit("")


async def _write_export(export_format: ExportFormat, results: StudyResults, path: Path) -> None:
    await run_in_thread(export_format.write_file, results, path)


def _make_file_stem(name: str) -> str:
    """Return `name` up to its first dot, reduced to characters that are safe in a file name."""
    return re.sub(r"[^\w-]+", "-", name.partition(".")[0]).strip("-") or "eliga"
