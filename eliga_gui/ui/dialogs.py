"""Awaitable dialogs. `QDialog.exec()` would run a nested event loop inside a task."""

import asyncio
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox, QWidget

from eliga_gui.core.version import VERSION

_FILE_DIALOG_SIZE_PX = (860, 520)
_CANCEL_LABEL = "Cancel"
_CRASH_DIALOG_NAME = "crash"
_initial_directory = ""


async def run_dialog(dialog: QDialog) -> int:
    """Show a dialog and return its result once it closes."""
    result_future: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(
        lambda result: None if result_future.done() else result_future.set_result(result)
    )
    dialog.open()
    try:
        return await result_future
    finally:
        dialog.hide()
        dialog.deleteLater()


def set_initial_directory(directory: Path) -> None:
    """Open subsequent file dialogs in `directory`."""
    global _initial_directory
    _initial_directory = str(directory)


async def ask_open_path(parent: QWidget, title: str, filters: str = "") -> Path | None:
    """Return an existing file, or None. `filters` is like 'Tables (*.csv *.tsv);;All files (*)'."""
    dialog = QFileDialog(parent, title, _initial_directory, filters)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return await _run_file_dialog(dialog)


async def ask_save_path(parent: QWidget, title: str, name: str, filters: str = "") -> Path | None:
    """Return an output path, or None. `name` is the default and supplies a missing suffix."""
    dialog = QFileDialog(parent, title, _initial_directory, filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(name)
    return await _run_file_dialog(dialog)


async def ask_question(
    parent: QWidget | None, text: str, *answers: str, detail: str = ""
) -> str | None:
    """Return the selected element of `answers`, or None for Cancel. The first is the default."""
    box = _make_message_box(parent, QMessageBox.Icon.Question, text, detail)
    buttons = {
        box.addButton(answer, QMessageBox.ButtonRole.AcceptRole): answer for answer in answers
    }
    box.setDefaultButton(next(iter(buttons)))
    box.setEscapeButton(box.addButton(_CANCEL_LABEL, QMessageBox.ButtonRole.RejectRole))
    await run_dialog(box)
    return next(
        (answer for button, answer in buttons.items() if button is box.clickedButton()), None
    )


async def show_information(parent: QWidget | None, text: str, detail: str = "") -> None:
    await run_dialog(_make_message_box(parent, QMessageBox.Icon.Information, text, detail))


def show_warning(parent: QWidget | None, text: str) -> None:
    """Show a warning and return without waiting for the dialog to close."""
    _show_message_box(_make_message_box(parent, QMessageBox.Icon.Warning, text))


def show_crash_report(details: str) -> None:
    """Show an internal error with `details` to copy, unless such a dialog is already open."""
    # An error in a timer or a paint handler would otherwise open a dialog on every call.
    if any(
        widget.objectName() == _CRASH_DIALOG_NAME and widget.isVisible()
        for widget in QApplication.topLevelWidgets()
    ):
        return
    box = _make_message_box(
        None,
        QMessageBox.Icon.Critical,
        "Something went wrong inside ELIGA.",
        "Your project is still open, and you can save it. If you report this, please include the "
        "details. They are also in the log file (Help > Show Log Folder).",
    )
    box.setObjectName(_CRASH_DIALOG_NAME)
    box.setDetailedText(f"ELIGA {VERSION}\n{details}")
    box.setEscapeButton(box.addButton(QMessageBox.StandardButton.Close))
    copy_button = box.addButton("Copy Details", QMessageBox.ButtonRole.ActionRole)
    copy_button.clicked.connect(lambda: QApplication.clipboard().setText(box.detailedText()))
    _show_message_box(box)


def _make_message_box(
    parent: QWidget | None, icon: QMessageBox.Icon, text: str, detail: str = ""
) -> QMessageBox:
    """Return a plain-text message box. `parent` defaults to the main window."""
    box = QMessageBox(icon, "ELIGA", "", parent=parent or _find_main_window())
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{text}\n\n{detail}" if detail else text)
    return box


def _find_main_window() -> QWidget | None:
    """Return the first visible top-level widget without a parent, or None."""
    windows = (
        widget
        for widget in QApplication.topLevelWidgets()
        if widget.isVisible() and not widget.parent()
    )
    return next(windows, None)


def _show_message_box(box: QMessageBox) -> None:
    # The connection keeps a box that has no parent alive until it closes.
    box.finished.connect(lambda: box.deleteLater())
    box.open()


async def _run_file_dialog(dialog: QFileDialog) -> Path | None:
    """Return the path selected in `dialog`, or None. The next dialog opens in its directory."""
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.resize(*_FILE_DIALOG_SIZE_PX)
    if not await run_dialog(dialog):
        return None
    path = Path(dialog.selectedFiles()[0])
    set_initial_directory(path.parent)
    return path
