"""Awaitable dialogs and the display of task errors."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from eliga_gui.app.tasks import run_in_thread, spawn_task
from eliga_gui.core.errors import InputError
from eliga_gui.ui import dialogs
from tests.ui.conftest import find_visible_dialog


def test_question_returns_the_clicked_answer(answer, finish):
    for clicked, expected in [("Keep", "Keep"), ("Drop", "Drop"), ("Cancel", None)]:
        task = spawn_task(dialogs.ask_question(None, "Well?", "Keep", "Drop"))
        answer(clicked)
        assert finish(task) == expected


def test_save_path_gets_the_default_suffix(qtbot, choose_file, finish, tmp_path):
    parent = QWidget()
    qtbot.addWidget(parent)
    task = spawn_task(dialogs.ask_save_path(parent, "Save", "list.csv"))
    choose_file(tmp_path / "mine")
    assert finish(task) == tmp_path / "mine.csv"


def test_input_error_in_a_thread_is_shown_as_plain_text(qtbot, answer):
    def raise_input_error():
        raise InputError("<b>x</b> is no class.")

    spawn_task(run_in_thread(raise_input_error))
    qtbot.waitUntil(lambda: find_visible_dialog(QMessageBox) is not None)
    assert find_visible_dialog(QMessageBox).textFormat() == Qt.TextFormat.PlainText
    assert answer() == "<b>x</b> is no class."


def test_an_unexpected_error_has_details_to_copy(answer, caplog):
    spawn_task(run_in_thread(divmod, 1, 0))
    assert "still open" in answer("Copy Details")
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert "ZeroDivisionError" in caplog.text
