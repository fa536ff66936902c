"""Functions that operate the window through its widgets."""

from PySide6.QtCore import QCoreApplication, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QPushButton

from eliga_gui.app.search_controller import SearchPhase

# Long enough for the kernels to compile.
TIMEOUT_MS = 300_000


def wait_until_idle(qtbot, window):
    """Wait until loading and planning have finished."""
    qtbot.wait(20)
    task_runners = (window.data_source.load_task, window.workspace.planning_task)
    qtbot.waitUntil(
        lambda: not any(runner.is_running for runner in task_runners), timeout=TIMEOUT_MS
    )


def drop_file(qtbot, window, path):
    """Drop `path` on `window` and wait until it is loaded."""
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(path)])
    event_arguments = (
        Qt.DropAction.CopyAction,
        mime_data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    previous_state = window.data_source.loaded
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(300, 300), *event_arguments))
    QApplication.sendEvent(window, QDropEvent(QPointF(300, 300), *event_arguments))
    qtbot.waitUntil(lambda: window.data_source.loaded is not previous_state, timeout=TIMEOUT_MS)
    wait_until_idle(qtbot, window)


def open_example(qtbot, window, key):
    window.welcome_page.example_buttons[key].click()
    qtbot.waitUntil(lambda: window.workspace.plan is not None, timeout=TIMEOUT_MS)


def select_item(combo_box, title):
    titles = [combo_box.itemText(index) for index in range(combo_box.count())]
    combo_box.setCurrentIndex(titles.index(title))
    combo_box.activated.emit(titles.index(title))


def enter_text(qtbot, editor, text):
    editor.selectAll()
    qtbot.keyClicks(editor, text)
    qtbot.keyClick(editor, Qt.Key.Key_Return)


def click_button(parent, title):
    """Click the only visible button in `parent` whose text is `title`."""
    # A widget that was just added to a visible layout is shown by a posted event.
    QCoreApplication.sendPostedEvents()
    (matching_button,) = (
        button
        for button in parent.findChildren(QPushButton)
        if button.text() == title and button.isVisibleTo(parent)
    )
    matching_button.click()


def trigger_action(menu, title):
    """Trigger the first action of `menu` whose text starts with `title`."""
    menu.aboutToShow.emit()
    next(
        action for action in menu.actions() if action.text().replace("&", "").startswith(title)
    ).trigger()


def start_search(qtbot, window):
    """Click Start and return the new study."""
    study_count = len(window.workspace.project.studies)
    window.run_bar.start_button.click()
    qtbot.waitUntil(lambda: len(window.workspace.project.studies) > study_count, timeout=TIMEOUT_MS)
    return window.workspace.project.studies[-1]


def wait_for_search_end(qtbot, window):
    qtbot.waitUntil(lambda: window.search_controller.phase is SearchPhase.IDLE, timeout=TIMEOUT_MS)


def write_table(path, classes, columns=("a", "b", "c"), separator=","):
    """Write one row per element of `classes`. Only the first feature correlates with the class."""
    class_names = list(dict.fromkeys(classes))

    def format_cell(row, column):
        class_offset = 2 * class_names.index(classes[row]) if column == 0 else 0
        return f"{(row * (37 + 10 * column) % 101) / 25 + class_offset:.2f}"

    rows = [
        [*(format_cell(row, column) for column in range(len(columns))), name]
        for row, name in enumerate(classes)
    ]
    path.write_text("\n".join(separator.join(row) for row in [[*columns, "class"], *rows]) + "\n")
    return path


def get_column_texts(table, column_index):
    return [
        table.model().index(row, column_index).data() for row in range(table.model().rowCount())
    ]
