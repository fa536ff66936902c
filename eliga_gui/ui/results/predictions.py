"""The dialog that shows predictions for a file of new samples."""

from collections.abc import Callable
from contextlib import suppress
from operator import itemgetter
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHBoxLayout, QVBoxLayout, QWidget

from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.load_state import LoadState
from eliga_gui.app.tasks import run_in_thread
from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import list_input_paths, read_table
from eliga_gui.io.options import ReadOptions
from eliga_gui.reporting.csv_encoding import CsvCell
from eliga_gui.reporting.display_tables import DisplayColumn, DisplayTable
from eliga_gui.study.study_results import StudyResults, format_picked_size_note
from eliga_gui.ui.data.cards import ReadOptionsCard
from eliga_gui.ui.results.headline import VERDICT_NOTICE_LEVELS
from eliga_gui.ui.results.performance_tab import PerformanceContent
from eliga_gui.ui.results.tab_base import make_subtabs
from eliga_gui.ui.results.table import ResultTableView
from eliga_gui.ui.widgets import (
    NoticeBanner,
    clear_layout,
    compute_text_width,
    make_heading,
    strip_cli_flags,
)
lazy from eliga_gui.reporting.cohort import ScaleShiftError
lazy from eliga_gui.reporting.prediction_report import PredictionReport, apply_model

CARD_WIDTH_CHARACTERS = 40
_TEXT_COLUMNS = {"sample", "predicted", "class", "correct", "out_of_range"}
# These have one value for all samples, which the banners show.
_CONSTANT_COLUMNS = {"note", "verdict"}


class PredictionsDialog(QDialog):
    """Predicts the samples in `path`, and predicts again whenever a read option changes.

    `prediction_report` is None while predicting and after an error. The dialog is accepted when the
    user chooses to save the report.
    """

    def __init__(self, parent: QWidget, results: StudyResults, path: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Predictions for {path.name}")
        self._results, self._path, self._options = results, path, ReadOptions()
        self.prediction_report: PredictionReport | None = None
        self.summary_label, self.notice = make_heading(""), NoticeBanner()
        self.verdict_notice = NoticeBanner()
        self.read_options_card = ReadOptionsCard(self._restart_prediction)
        self.read_options_card.setFixedWidth(compute_text_width(self, CARD_WIDTH_CHARACTERS))
        self.read_options_card.show_options(LoadState(str(path)))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self._save_button = buttons.addButton(
            "Save as CSV…", QDialogButtonBox.ButtonRole.AcceptRole
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

        self._table_layout = QVBoxLayout()
        content_layout = QHBoxLayout()
        content_layout.addLayout(self._table_layout, 1)
        content_layout.addWidget(
            self.read_options_card, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight
        )
        layout = QVBoxLayout(self)
        layout.addWidget(self.summary_label)
        layout.addWidget(self.verdict_notice)
        layout.addWidget(self.notice)
        layout.addLayout(content_layout, 1)
        layout.addWidget(buttons)
        self.resize(1200, 580)
        self._prediction_task = LatestTaskRunner()
        self.finished.connect(lambda: self._prediction_task.cancel_task())
        self._restart_prediction()

    def get_input_paths(self) -> list[Path]:
        """Return the file of new samples and its labels file, if any."""
        return list_input_paths(self._path, self._options)

    def _restart_prediction(self, *, allow_shift: bool = False, **changes: object) -> None:
        """Apply `changes` to the read options, clear the report and predict again."""
        self._options = self._options.replace_values(**changes)
        self.prediction_report = None
        self.summary_label.setText(f"Predicting the samples in {self._path.name}…")
        self.notice.show_message("")
        self.verdict_notice.show_message("")
        self._save_button.setEnabled(False)
        clear_layout(self._table_layout)
        self._prediction_task.start_task(self._predict_samples(allow_shift))

    async def _predict_samples(self, allow_shift: bool) -> None:
        """Predict in a worker thread, and show the report or the `InputError`."""
        results, path, options = self._results, self._path, self._options
        input_error = table = None
        try:
            report = await run_in_thread(
                lambda: apply_model(results, path, options, allow_shift=allow_shift)
            )
            content = None
            if report.performance is not None:
                content = await run_in_thread(
                    PerformanceContent.from_performance, results, report.performance
                )
            self._show_report(report, content)
        except ScaleShiftError as error:
            self.summary_label.setText("These samples seem to be on another scale.")
            action = ("Predict Anyway", lambda: self._restart_prediction(allow_shift=True))
            self.notice.show_message(strip_cli_flags(error), "error", action)
        except InputError as error:
            input_error = error
            self.summary_label.setText("These samples cannot be predicted as the file was read.")
            self.notice.show_message(strip_cli_flags(error), "error")
        required_columns = {
            results.study.dataset.target.name,
            *(feature.name for feature in results.selected.features),
        }
        # Read the table for the options card. `notice` already shows any read error.
        with suppress(InputError):
            table = await run_in_thread(read_table, path, options, None, required_columns)
        self.read_options_card.show_options(LoadState(str(path), options, table, error=input_error))

    def _show_report(self, report: PredictionReport, content: PerformanceContent | None) -> None:
        """Show `report` and, for samples of known class, their `content`; enable saving."""
        self.prediction_report = report
        self.summary_label.setText(report.sentence)
        self.verdict_notice.show_message(
            report.verdict_sentence, VERDICT_NOTICE_LEVELS[report.verdict]
        )
        notes = list(report.notes)
        if picked_size_note := format_picked_size_note(self._results.selected):
            notes.append(f"{picked_size_note.capitalize()}.")
        self.notice.show_message("\n".join(notes), "warning")
        table = ResultTableView(_make_display_table(report.rows), "Predictions")
        self._table_layout.addWidget(
            make_subtabs({"Predictions": table, **content.create_panels()}) if content else table
        )
        self._save_button.setEnabled(True)
        self._save_button.setDefault(True)


def _make_display_table(rows: list[list[CsvCell]]) -> DisplayTable[list[CsvCell]]:
    """Convert CSV `rows`, header first, to a display table without `_CONSTANT_COLUMNS`."""
    columns: list[DisplayColumn[list[CsvCell]]] = [
        DisplayColumn(
            _format_column_title(column_name),
            "",
            itemgetter(index),
            _get_cell_formatter(column_name),
            is_numeric=column_name not in _TEXT_COLUMNS,
        )
        for index, column_name in enumerate(map(str, rows[0]))
        if column_name not in _CONSTANT_COLUMNS
    ]
    # Text columns come first, so that scores cannot push a warning out of view.
    columns.sort(key=lambda column: column.is_numeric)
    return DisplayTable(columns, rows[1:], "")


def _format_column_title(column_name: str) -> str:
    if column_name == "out_of_range":
        return "Out of range"
    return column_name[0].upper() + column_name[1:].replace("_", " ", 1)


def _get_cell_formatter(column_name: str) -> Callable[[CsvCell], str]:
    if column_name == "correct":
        return lambda cell: "yes" if cell else "no"
    return lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell)
