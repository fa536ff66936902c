"""Tests of the Data and Split pages in the main window."""

import threading

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel

from eliga_gui.app import load_state
from eliga_gui.app.load_state import LoadState
from eliga_gui.app.steps import WorkflowStep
from eliga_gui.io.table import ColumnRole, SourceTable
from tests.ui.driving import (
    click_button,
    drop_file,
    enter_text,
    select_item,
    trigger_action,
    wait_until_idle,
    write_table,
)


@pytest.fixture
def clinic_path(tmp_path):
    """A CSV file of 24 rows with two candidate class columns and two split columns."""
    rng = np.random.default_rng(0)
    lines = ["m1,m2,colour,shape,m3,first,second"] + [
        ",".join(
            [
                *(f"{x:.3f}" for x in rng.normal(size=2)),
                ["red", "blue"][row % 2],
                ["round", "flat"][row // 2 % 2],
                f"{rng.normal():.3f}",
                "train" if row < 16 else "test",
                ["train", "validation", "test"][row // 8],
            ]
        )
        for row in range(24)
    ]
    (tmp_path / "clinic.csv").write_text("\n".join(lines))
    return tmp_path / "clinic.csv"


def set_column_role(qtbot, window, column_name, role_title):
    """Click the header of the column `column_name` and select `role_title` in its menu."""
    preview = window.data_page.preview_table
    column_names = [
        preview.preview_model.table.column_names[column]
        for column in preview.preview_model.column_order
    ]
    header = preview.horizontalHeader()
    position = QPoint(header.sectionViewportPosition(column_names.index(column_name)) + 30, 10)
    qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=position)
    assert preview.role_menu.isVisible()
    trigger_action(preview.role_menu, role_title)
    preview.role_menu.close()
    wait_until_idle(qtbot, window)


def test_ambiguous_target_is_prompted_and_header_menu_changes_roles(qtbot, window, clinic_path):
    drop_file(qtbot, window, clinic_path)
    page = window.data_page
    assert window.workspace.dataset is None
    assert "Choose the class" in page.error_notice.get_text()
    assert "--" not in page.error_notice.get_text()
    assert "needs your attention" in window.run_bar.status_label.text()
    assert not window.run_bar.start_button.isEnabled()
    click_button(page.error_notice, "Use colour")
    wait_until_idle(qtbot, window)
    assert window.workspace.dataset.feature_names == ("m1", "m2", "shape", "m3")

    set_column_role(qtbot, window, "m1", "Ignored")
    set_column_role(qtbot, window, "shape", "Class")
    dataset = window.workspace.dataset
    # The previous class column must not become a feature.
    assert (dataset.target.name, dataset.feature_names) == ("shape", ("m2", "m3"))
    set_column_role(qtbot, window, "m1", "Feature")
    assert window.workspace.dataset.feature_names == ("m1", "m2", "m3")
    set_column_role(qtbot, window, "shape", "Ignored")
    assert window.workspace.dataset is None


def test_chart_shows_every_split_scheme(qtbot, window, clinic_path, choose_file):
    drop_file(qtbot, window, clinic_path)
    select_item(window.data_page.columns_card.role_combo_boxes[ColumnRole.CLASS], "colour")
    wait_until_idle(qtbot, window)
    window.show_step(WorkflowStep.SPLIT)
    page = window.split_page

    def get_partition_sizes():
        wait_until_idle(qtbot, window)
        return {title: sum(counts) for title, counts in page.chart.bar_counts.items()}

    page.test_card.folds_spin_box.setValue(4)
    assert get_partition_sizes() == {"Training and validation": 18, "Test": 6}
    page.test_card.scheme_radio_buttons["share"].click()
    page.test_card.percentage_spin_box.setValue(50)
    assert get_partition_sizes() == {"Training and validation": 12, "Test": 12}
    select_item(page.test_card.column_combo_box, "second")
    assert get_partition_sizes() == {"Training": 8, "Validation": 8, "Test": 8}
    assert page.validation_card.scheme_radio_buttons["column"].isChecked()
    select_item(page.test_card.column_combo_box, "first")
    page.validation_card.percentage_spin_box.setValue(25)
    wait_until_idle(qtbot, window)
    page.validation_card.scheme_radio_buttons["share"].click()
    assert get_partition_sizes() == {"Training": 12, "Validation": 4, "Test": 8}

    test_file_path = clinic_path.with_name("other.csv")
    test_file_path.write_text("\n".join(clinic_path.read_text().splitlines()[:7]))
    page.test_card.scheme_radio_buttons["file"].click()
    choose_file(test_file_path)
    assert get_partition_sizes() == {"Training": 18, "Validation": 6, "Test": 6}
    assert "repeat subjects of the training rows" in page.design_notice.get_text()
    page.test_card.scheme_radio_buttons["folds"].click()
    wait_until_idle(qtbot, window)
    assert window.workspace.plan.n_test_folds == 4
    assert window.workspace.dataset.feature_names == ("m1", "m2", "shape", "m3")


def test_selecting_sheet_reloads_dataset(qtbot, window, tmp_path):
    workbook = openpyxl.Workbook()
    for sheet, row_count in ((workbook.active, 20), (workbook.create_sheet("Pilot"), 10)):
        sheet.append(["a", "b", "class"])
        for row in range(row_count):
            sheet.append([row * 7 % 11 + 0.5, row * 5 % 13 + 0.25, "xy"[row % 2]])
    workbook.save(tmp_path / "book.xlsx")
    drop_file(qtbot, window, tmp_path / "book.xlsx")
    assert window.workspace.dataset.n_samples == 20
    select_item(window.data_page.read_options_card.option_combo_boxes["sheet"], "Pilot")
    wait_until_idle(qtbot, window)
    assert window.workspace.dataset.n_samples == 10


def test_cancel_stops_loading_and_keeps_previous_dataset(qtbot, window, tmp_path, monkeypatch):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    read_ended = threading.Event()

    def read_until_canceled(path, options, progress):
        # `progress` raises once the load has been canceled.
        try:
            while not read_ended.wait(0.01):
                progress(0.5)
        finally:
            read_ended.set()

    monkeypatch.setattr(load_state, "read_table", read_until_canceled)
    window.open_file(str(tmp_path / "huge.csv"))
    qtbot.waitUntil(window.loading_bar.cancel_button.isVisible)
    assert window.loading_bar.status_label.text() == "Reading huge.csv…"
    assert window.loading_bar.progress_bar.value() > 0
    window.loading_bar.cancel_button.click()
    qtbot.waitUntil(lambda: read_ended.is_set() and window.loading_bar.isHidden())
    assert window.workspace.dataset.name == "t.csv"


def test_preview_formats_only_visible_cells(qtbot, window, tmp_path, monkeypatch):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    row_count, column_count = 1_000_000, 850_000
    names = tuple(f"cg{index}" for index in range(column_count))
    table = SourceTable("big", names, np.broadcast_to(0.5, (row_count, column_count)), None, None)
    accessed_cells = []
    monkeypatch.setattr(
        SourceTable,
        "get_cell_text",
        lambda _, row, column: accessed_cells.append((row, column)) or "1",
    )
    page = window.data_page
    page.preview_table.show_table(LoadState("big", table=table))
    page.column_search_box.column_names = names
    enter_text(qtbot, page.column_search_box, "CG849990")
    qtbot.waitUntil(lambda: page.preview_table.currentIndex().column() == 849_990)
    page.preview_table.scrollToBottom()
    qtbot.waitUntil(lambda: (row_count - 1, 849_990) in accessed_cells)
    assert len(accessed_cells) < 3000


def test_leaking_feature_requires_confirmation(qtbot, window, answer, tmp_path, monkeypatch):
    # One code is wrong, since an exact copy of the class is no feature in the first place.
    lines = [f"{row * 7 % 11}.5,{row % 2 or int(row == 4)},{'xy'[row % 2]}" for row in range(60)]
    (path := tmp_path / "t.csv").write_text("\n".join(["a,<b>code,class", *lines]))
    started_studies = []
    monkeypatch.setattr(window.search_controller, "add_and_run_study", started_studies.append)
    drop_file(qtbot, window, path)
    for button_title, expected_count in (("Cancel", 0), ("Leave Out", 1)):
        window.run_bar.start_button.click()
        assert "<b>code nearly duplicates the class" in answer(button_title)
        qtbot.waitUntil(lambda: not window.launch_controller.preparation_task.is_running)
        assert len(started_studies) == expected_count
    assert started_studies[0].plan.options.excluded == ("<b>code",)

    drop_file(qtbot, window, path)
    window.run_bar.start_button.click()
    answer("Keep")
    qtbot.waitUntil(lambda: len(started_studies) == 2)
    assert "nearly duplicates" in started_studies[1].plan.notes[0]


def test_start_during_loading_uses_new_dataset(qtbot, window, tmp_path, monkeypatch):
    started_studies = []
    monkeypatch.setattr(window.search_controller, "add_and_run_study", started_studies.append)
    drop_file(qtbot, window, write_table(tmp_path / "old.csv", "xy" * 10))
    window.data_source.open_file(str(write_table(tmp_path / "new.csv", "xy" * 12)))
    window.run_bar.start_button.click()
    qtbot.waitUntil(lambda: len(started_studies) == 1)
    assert (started_studies[0].dataset.name, len(started_studies[0].plan.split_groups)) == (
        "new.csv",
        24,
    )


def test_reopened_project_shows_split_column(qtbot, window, clinic_path, choose_file, tmp_path):
    drop_file(qtbot, window, clinic_path)
    window.data_source.update_read_options(target="colour", split_column="first")
    window.menus.save_action.trigger()
    choose_file(tmp_path / "clinic.eliga")
    qtbot.waitUntil(lambda: window.project_controller.project_file is not None)
    window.open_file(str(tmp_path / "clinic.eliga"))
    qtbot.waitUntil(
        lambda: (
            window.data_source.loaded.display_name == "clinic.csv"
            and not window.data_source.loaded.path
        )
    )
    assert window.split_page.test_card.column_combo_box.currentText() == "first"
    assert window.split_page.validation_card.scheme_radio_buttons["folds"].isChecked()
    set_column_role(qtbot, window, "m1", "Ignored")
    assert window.workspace.dataset.feature_names == ("m2", "shape", "m3")
    assert window.workspace.plan.has_fixed_test


def test_user_text_is_not_interpreted_as_markup(qtbot, window, tmp_path):
    path = write_table(
        tmp_path / "R&D [final].csv", ["<i>x</i>", "A&B"] * 8 + ["<h1>z"], ["<b>a", "b"]
    )
    drop_file(qtbot, window, path)
    for step in (WorkflowStep.SEARCH, WorkflowStep.SPLIT, WorkflowStep.DATA):
        window.show_step(step)
    markup_labels = [label for label in window.findChildren(QLabel) if "<" in label.text()]
    assert markup_labels
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in markup_labels)
    page = window.data_page
    assert page.classes_card.check_boxes["A&B"].text() == "A&&B"
    assert "&lt;i&gt;" in page.classes_card.check_boxes["<i>x</i>"].toolTip()
    tooltip = page.preview_table.preview_model.headerData(
        1, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole
    )
    assert "&lt;b&gt;a" in tooltip
    assert window.menus.recent_menu.actions()[0].text().startswith("R&&D")
