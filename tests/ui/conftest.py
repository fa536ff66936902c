"""Every UI test has a running asyncio loop, so `qtbot.waitUntil` advances its tasks."""

import asyncio
import gc

import pytest
import qasync
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from eliga_gui.app.tasks import cancel_all_tasks, set_error_display
from eliga_gui.ui.shell.prompts import QtErrorDisplay


@pytest.fixture(autouse=True, scope="package")
def collect_in_the_main_thread():
    """Disable automatic collection: collecting a Qt object in another thread can crash."""
    gc.disable()
    yield
    gc.collect()
    gc.enable()


@pytest.fixture(autouse=True)
def loop(qapp, tmp_path, monkeypatch):
    """Yield a running qasync loop, with a temporary state directory and error dialogs."""
    monkeypatch.setenv("ELIGA_HOME", str(tmp_path / "home"))
    qapp.setQuitOnLastWindowClosed(False)
    event_loop = qasync.QEventLoop(qapp, already_running=True)
    set_error_display(QtErrorDisplay())
    yield event_loop
    for task in asyncio.all_tasks(event_loop):
        task.cancel()
    for widget in qapp.topLevelWidgets():
        if isinstance(widget, QMessageBox):
            widget.hide()
    # Stopping outside exec() would make every later Qt event loop return at once.
    QTimer.singleShot(1, event_loop.stop)
    qapp.exec()
    event_loop.close()
    set_error_display(None)
    asyncio.events._set_running_loop(None)
    gc.collect(1)


@pytest.fixture
def finish(qtbot, loop):
    """`finish(coroutine)` runs `coroutine` to completion and returns its result."""

    def run_coroutine(coroutine, timeout=60):
        task = asyncio.ensure_future(coroutine, loop=loop)
        qtbot.waitUntil(task.done, timeout=timeout * 1000)
        return task.result()

    return run_coroutine


def find_visible_dialog(dialog_type):
    """Return a visible top-level widget of `dialog_type`, or None."""
    visible_dialogs = (
        widget
        for widget in QApplication.topLevelWidgets()
        if isinstance(widget, dialog_type) and widget.isVisible()
    )
    return next(visible_dialogs, None)


@pytest.fixture
def answer(qtbot):
    """`answer("Save")` waits for a message box, presses that button and returns the box's text."""

    def click_answer(title="OK"):
        qtbot.waitUntil(lambda: find_visible_dialog(QMessageBox) is not None, timeout=60_000)
        box = find_visible_dialog(QMessageBox)
        text = box.text()
        buttons = {button.text().replace("&", ""): button for button in box.buttons()}
        assert title in buttons, text
        buttons[title].click()
        return text

    return click_answer


@pytest.fixture
def choose_file(qtbot):
    """`choose_file(path)` waits for a file dialog and accepts it with that path."""

    def accept_path(path):
        qtbot.waitUntil(lambda: find_visible_dialog(QFileDialog) is not None, timeout=60_000)
        dialog = find_visible_dialog(QFileDialog)
        if focused_widget := dialog.focusWidget():
            focused_widget.clearFocus()  # selectFile does not update a focused file name field
        dialog.selectFile(str(path))
        dialog.accept()

    return accept_path


@pytest.fixture
def new_window(loop, qtbot, finish):
    """`new_window()` shows a window with a new session. Workers start only once it has data."""
    from eliga_gui.ui.window import MainWindow

    windows = []

    def make_window():
        windows.append(window := MainWindow())
        window.resize(1366, 700)
        window.show()
        return window

    yield make_window
    for window in windows:
        window.shut_down()
    finish(cancel_all_tasks())
    for window in windows:
        window.deleteLater()


@pytest.fixture
def window(new_window):
    return new_window()
