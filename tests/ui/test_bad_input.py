"""Each invalid input shows one error message next to its control and starts no search."""

from PySide6.QtWidgets import QLabel, QMessageBox

from eliga_gui.app.steps import WorkflowStep
from eliga_gui.io.table import ColumnRole
from tests.ui.conftest import find_visible_dialog
from tests.ui.driving import click_button, drop_file, enter_text, wait_until_idle, write_table


def trigger_start_error(qtbot, window, step):
    """Trigger Start, assert that the window navigates to `step`, and return its error message."""
    window.show_step(WorkflowStep.SPLIT if step != WorkflowStep.SPLIT else WorkflowStep.DATA)
    assert not window.run_bar.start_button.isEnabled()
    window.menus.start_action.trigger()
    qtbot.waitUntil(lambda: window.current_step == step)
    assert not window.workspace.project.studies
    assert find_visible_dialog(QMessageBox) is None
    labels = window.page_stack.currentWidget().findChildren(QLabel)
    (error_message,) = (
        label.text()
        for label in labels
        if label.isVisible() and (label.property("problem") or label.parent().property("notice"))
    )
    return error_message


def test_empty_file_keeps_the_loaded_data(qtbot, window, answer, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "good.csv", "xy" * 10))
    (tmp_path / "empty.csv").touch()
    window.open_file(str(tmp_path / "empty.csv"))
    message = answer()
    assert "empty.csv" in message and "is empty" in message
    assert find_visible_dialog(QMessageBox) is None
    assert window.data_page.title_label.text() == window.workspace.dataset.name == "good.csv"
    qtbot.waitUntil(lambda: "Checking" not in window.run_bar.status_label.text())


def test_single_class_is_rejected(qtbot, window, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "x" * 20))
    assert "two" in trigger_start_error(qtbot, window, WorkflowStep.DATA)


def test_small_class_is_reported_and_can_be_excluded(qtbot, window, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", [*"xy" * 10, "rare"]))
    assert "the class rare has 1" in trigger_start_error(qtbot, window, WorkflowStep.DATA)
    click_button(window.data_page.error_notice, "Leave It Out")
    wait_until_idle(qtbot, window)
    assert window.workspace.dataset.target.class_names == ("x", "y")
    assert window.run_bar.start_button.isEnabled()
    assert not window.data_page.classes_card.check_boxes["rare"].isChecked()


def test_missing_column_in_test_file_is_reported(qtbot, window, choose_file, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    window.show_step(WorkflowStep.SPLIT)
    card = window.split_page.test_card
    card.scheme_radio_buttons["file"].click()
    choose_file(write_table(tmp_path / "test.csv", "xy" * 4, "ab"))
    wait_until_idle(qtbot, window)
    message = trigger_start_error(qtbot, window, WorkflowStep.SPLIT)
    assert "test.csv" in message and "'c'" in message
    assert card.error_notice.get_text() == message
    click_button(card.file_selector, "Remove")
    wait_until_idle(qtbot, window)
    assert (
        window.run_bar.start_button.isEnabled() and card.scheme_radio_buttons["folds"].isChecked()
    )


def test_out_of_range_option_is_rejected(qtbot, window, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    advanced_panel = window.search_page.advanced_panel
    field = advanced_panel.reveal_option("alpha")
    enter_text(qtbot, field.editor, "1.5")
    advanced_panel.sections["Objective"].toggle_button.click()
    assert "from 0 to 1, not 1.5" in trigger_start_error(qtbot, window, WorkflowStep.SEARCH)
    assert field.editor.text() == "1.5"
    enter_text(qtbot, field.editor, "0.5")
    assert window.run_bar.start_button.isEnabled() and window.workspace.options.alpha == 0.5


def test_unknown_feature_name_is_rejected(qtbot, window, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    window.search_page.advanced_panel.reveal_option("forced").editor.setPlainText("a, zz")
    qtbot.waitUntil(lambda: window.data_source.error is not None)
    assert "no feature named zz" in trigger_start_error(qtbot, window, WorkflowStep.SEARCH)


def test_continuous_class_column_is_rejected(qtbot, window, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 20))
    window.data_source.set_role(1, ColumnRole.CLASS)
    wait_until_idle(qtbot, window)
    assert "'b'" in trigger_start_error(qtbot, window, WorkflowStep.DATA)


def test_corrupt_project_is_reported(window, answer, tmp_path):
    (path := tmp_path / "broken.eliga").write_text("no zip")
    window.open_file(str(path))
    assert "broken.eliga" in answer()
    assert window.project_controller.project_file is None
