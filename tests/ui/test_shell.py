"""The main window: startup, preferences, menus, error handling and layout."""

import gc
import logging
import re
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from eliga_gui.app.steps import WorkflowStep
from eliga_gui.app.traces import BEST_FITNESS_COLUMN, TARGET_POINTS_PER_PLOT
from eliga_gui.app.workspace import get_option_declarations
from eliga_gui.core.directories import get_state_directory
from eliga_gui.core.errors import InputError
from eliga_gui.core.resources import HELP_DIRECTORY
from eliga_gui.io.examples import load_example
from eliga_gui.runtime import events
from eliga_gui.search.registry import METHODS
from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.options import from_preset
from eliga_gui.study.plan import make_plan
from eliga_gui.study.study import Study
from eliga_gui.ui import app, theme
from eliga_gui.ui.search.page import BASIC_OPTIONS
from eliga_gui.ui.shell.help import HELP_TOPICS
from tests.ui.driving import (
    click_button,
    drop_file,
    enter_text,
    select_item,
    trigger_action,
    wait_until_idle,
    write_table,
)


def test_the_window_starts_without_the_heavy_libraries(tmp_path):
    program = """
import asyncio, sys
from eliga_gui.ui import app
async def show_window():
    app.MainWindow().show()
    print(*{"numba", "scipy", "sklearn", "pandas"} & sys.modules.keys())
asyncio.run(show_window(), loop_factory=app.create_event_loop)
"""
    process = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert process.stdout.split() == []


def test_theme_and_window_size_are_restored(new_window):
    window = new_window()
    window.menus.theme_actions["dark"].trigger()
    window.resize(790, 600)
    window.shut_down()
    theme.apply_theme("light")
    reopened_window = type(window)()
    assert theme.get_theme_colors() is theme.DARK_COLORS
    assert reopened_window.size().toTuple() == (790, 600)
    reopened_window.menus.theme_actions["light"].trigger()
    assert theme.get_theme_colors() is theme.LIGHT_COLORS


def test_help_pages_open_and_link_to_each_other(window):
    assert {page.stem for page in HELP_DIRECTORY.iterdir()} == HELP_TOPICS.keys()
    for topic, title in HELP_TOPICS.items():
        window.show_help(topic)
        assert window.help_dialog.text_browser.toPlainText().startswith(title)
        assert (
            set(re.findall(r"\((\w+)\.md\)", (HELP_DIRECTORY / f"{topic}.md").read_text()))
            <= HELP_TOPICS.keys()
        )


@pytest.fixture
def error_handlers(monkeypatch):
    """Install the application's exception handlers for the duration of the test."""
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    app.install_error_handlers()
    log_handler = logging.getLogger().handlers[0]
    yield
    log_handler.close()


def test_an_error_in_a_slot_is_shown_and_logged(window, answer, error_handlers):
    QTimer.singleShot(0, lambda: 1 / 0)
    assert "Something went wrong" in answer("Close")
    assert "ZeroDivisionError" in (get_state_directory() / app.LOG_FILE_NAME).read_text()


def test_input_error_in_a_psygnal_slot_is_shown_as_its_message(window, answer, error_handlers):
    def raise_input_error():
        raise InputError("The seed is invalid.")

    window.workspace.options_changed.connect(raise_input_error)
    QTimer.singleShot(0, lambda: window.workspace.set_option("seed", 1))
    assert answer() == "The seed is invalid."


def test_weakly_referenced_slots_survive_garbage_collection(qtbot, window, tmp_path):
    _ = window.search_page, window.split_page
    gc.collect()
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    window.workspace.set_option("seed", 7)
    assert window.search_page.fields["seed"].editor.text() == "7"
    assert window.menus.recent_menu.isEnabled() and len(window.welcome_page.recent_buttons) == 1
    trigger_action(window.menus.recent_menu, "Clear")
    assert not window.menus.recent_menu.isEnabled() and not window.welcome_page.recent_buttons


def test_menus_do_not_depend_on_button_state(qtbot, window, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    menus = window.menus
    window.run_bar.start_button.hide()
    window.run_bar.pause_button.show()
    window.run_bar.stop_button.show()
    for button in window.sidebar.step_buttons.values():
        button.setEnabled(not button.isEnabled())
    menus.refresh_actions()
    assert menus.start_action.isEnabled()
    assert not menus.pause_action.isEnabled() and not menus.stop_action.isEnabled()
    assert [action.isEnabled() for action in menus.step_actions.values()] == [
        True,
        True,
        True,
        False,
    ]


def test_every_option_has_an_accessible_control_and_pages_fit_a_small_screen(
    qtbot, window, tmp_path
):
    drop_file(
        qtbot, window, write_table(tmp_path / ("long name " * 20 + ".csv"), ["x" * 300, "y"] * 10)
    )
    sections = window.search_page.advanced_panel.sections.values()
    for section in sections:
        section.toggle_button.click()
    displayed_options = {
        *BASIC_OPTIONS,
        "methods",
        "comparison",
        *(name for section in sections for name in section.fields),
    }
    assert {
        declaration.section
        for name, declaration in get_option_declarations().items()
        if name not in displayed_options
    } == {"Split"}
    control_types = (
        QAbstractButton,
        QAbstractItemView,
        QAbstractSpinBox,
        QComboBox,
        QLineEdit,
        QPlainTextEdit,
    )
    for step in (WorkflowStep.DATA, WorkflowStep.SPLIT, WorkflowStep.SEARCH):
        window.show_step(step)
        qtbot.wait(10)
        assert window.minimumSizeHint().width() <= 1200 and window.minimumSizeHint().height() <= 680
        for widget in window.page_stack.currentWidget().findChildren(QWidget):
            is_internal = (
                isinstance(widget.parent(), control_types)
                or isinstance(widget, QHeaderView)
                or widget.window() is not window
            )
            if (
                isinstance(widget, control_types)
                and not is_internal
                and widget.focusPolicy() != Qt.FocusPolicy.NoFocus
            ):
                assert widget.accessibleName() or (
                    isinstance(widget, QAbstractButton) and widget.text()
                ), widget


def test_presets_and_comparisons_update_options_and_sections(qtbot, window, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    page, workspace = window.search_page, window.workspace
    sections = page.advanced_panel.sections
    assert sections["Ant colony"].isHidden()
    page.methods_panel.method_items["aco"].setCheckState(Qt.CheckState.Checked)
    assert not sections["Ant colony"].isHidden()
    enter_text(qtbot, page.fields["max_features"].editor, "2")
    enter_text(qtbot, page.advanced_panel.reveal_option("generations").editor, "3")
    select_item(page.methods_panel.comparison_combo_box, "2017 study (ELIGA)")
    wait_until_idle(qtbot, window)
    assert workspace.options == from_preset(comparison="2017", max_features=2)
    assert len(workspace.plan.configurations) == 12
    assert sections["Ant colony"].isHidden()
    select_item(page.fields["preset"].editor, "Recommended")
    assert workspace.options == from_preset(max_features=2)


def test_costs_load_from_a_file(qtbot, window, choose_file, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    (costs := tmp_path / "costs.csv").write_text("feature,cost\na,1\nb,2.5\nc,4\n")
    click_button(window.search_page.advanced_panel.reveal_option("costs").editor, "Load a File…")
    choose_file(costs)
    qtbot.waitUntil(lambda: window.workspace.options.costs == {"a": 1, "b": 2.5, "c": 4})


def make_study(**options):
    dataset = load_example("wide")
    return Study("Search 1", dataset, make_plan(dataset, from_preset(**options)))


def test_live_plots_downsample_many_runs_and_report_failures(qtbot, window):
    study = window.search_controller.study = make_study(comparison="2013")
    page = window.search_page
    window.page_stack.setCurrentWidget(page)
    rows = [[generation, generation / 200, 0, 5] for generation in range(201)]
    runs = [
        job for job in study.iter_jobs() if isinstance(job, SearchJob) and job.run_index is not None
    ]
    for job in runs:
        window.search_controller.event_received.emit(events.HistoryUpdated(job, 0, rows))
    select_item(page.live_plots.highlight_combo_box, METHODS["sfs"].title)
    other_values, highlighted_values = (
        series.curves[BEST_FITNESS_COLUMN].getData()[1] for series in page.live_plots.series
    )
    assert (len(runs), (other_values == 1).sum(), (highlighted_values == 1).sum()) == (430, 420, 10)
    assert len(other_values) < 2 * TARGET_POINTS_PER_PLOT
    assert not len(page.live_plots.series[0].step_markers[BEST_FITNESS_COLUMN].data)

    study.failures[SearchJob(1, 2).key] = "It ran out of memory."
    window.search_controller.event_received.emit(
        events.JobFailed(SearchJob(1, 2), "It ran out of memory.")
    )
    assert "run 3 of Forward selection: It ran out of memory." in page.failure_notice.get_text()


def test_cycles_are_collected_only_in_the_main_thread():
    program = """
import asyncio, threading
from eliga_gui.ui import app
from eliga_gui.app import tasks
thread_names = []
class Cycle:
    def __init__(self):
        self.reference = self
    def __del__(self):
        thread_names.append(threading.current_thread().name)
async def allocate_cycles():
    while not thread_names:
        await tasks.run_in_thread(lambda: [bool(Cycle()) for _ in range(20_000)])
        await asyncio.sleep(0.2)
asyncio.run(allocate_cycles(), loop_factory=app.create_event_loop)
print(*set(thread_names))
"""
    process = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True, timeout=120
    )
    assert process.stdout.split() == ["MainThread"]
