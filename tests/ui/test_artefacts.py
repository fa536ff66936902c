"""Tests of how the window shows batches, subjects, censored cells, corrections and checks."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from eliga_gui.app.quality.kinds import QualityChartKind
from eliga_gui.app.steps import WorkflowStep
from eliga_gui.io.table import ColumnRole
from eliga_gui.reporting.checks import Check
from eliga_gui.ui.results.checks_panel import ChecksPanel
from tests.artefact_studies import simulate_study
from tests.ui.driving import (
    TIMEOUT_MS,
    click_button,
    drop_file,
    select_item,
    start_search,
    trigger_action,
    wait_for_search_end,
    wait_until_idle,
)


@pytest.fixture
def drop_table(qtbot, window, tmp_path):
    def write_and_drop(table):
        table.to_csv(tmp_path / "study.csv", index=False)
        drop_file(qtbot, window, tmp_path / "study.csv")

    return write_and_drop


def make_plate_table(plates):
    """Return 48 samples of alternating classes, with `plates` repeated along them."""
    values = np.random.default_rng(0).normal(10, 1, (48, 4))
    values[::2, 0] += 4
    table = pd.DataFrame(values.round(3), columns=["a", "b", "c", "d"])
    return table.assign(plate=np.resize(plates, 48), **{"class": np.resize(["ill", "well"], 48)})


def wait_for_chart(qtbot, view, title):
    qtbot.waitUntil(lambda: bool(view.plot and view.plot.title == title), timeout=TIMEOUT_MS)


def test_confounded_design_is_announced_and_fails_the_batch_check(qtbot, window, drop_table):
    drop_table(make_plate_table(["P1", "P2"]))
    page = window.data_page
    assert "cannot be separated from 'plate'" in page.design_notice.get_text()
    assert page.columns_card.reason_labels[ColumnRole.BATCH].isVisible()
    assert page.quality_view.plot is None
    assert not page.quality_view.render_task.is_running
    click_button(page.design_notice, "Show Why")
    wait_for_chart(qtbot, page.quality_view, "class by plate")
    page.quality_view.kind_buttons[QualityChartKind.COMPONENTS].click()
    select_item(page.quality_view.variable_combo_box, "plate")
    wait_for_chart(qtbot, page.quality_view, "Principal components by plate")
    assert not window.split_page.test_card.scheme_radio_buttons["batches"].isEnabled()

    window.workspace.set_option("workers", 1)
    window.workspace.set_option("runs", 5)
    start_search(qtbot, window)
    wait_for_search_end(qtbot, window)
    results_page = window.results_page
    qtbot.waitUntil(results_page.checks_panel.isVisible, timeout=TIMEOUT_MS)
    assert results_page.headline_panel.verdict_label.text().startswith("Confounded")
    assert "failed" in results_page.checks_panel.check_buttons["batch"].text()

    trigger_action(page.columns_card.role_buttons[ColumnRole.BATCH].column_menu, "None")
    wait_until_idle(qtbot, window)
    assert page.design_notice.get_text() == ""
    assert window.workspace.dataset.feature_names == ("a", "b", "c", "d")


def test_one_batch_at_a_time_is_charted_by_batch(qtbot, window, drop_table):
    drop_table(make_plate_table(["P1", "P1", "P2", "P2", "P3", "P3"]))
    window.show_step(WorkflowStep.SPLIT)
    window.split_page.test_card.scheme_radio_buttons["batches"].click()
    wait_until_idle(qtbot, window)
    expected_counts = {"Training and validation": [0, 16, 16], "Test": [16, 0, 0]}
    assert window.split_page.chart.bar_counts == expected_counts
    field = window.search_page.advanced_panel.reveal_option("adjust_batches")
    assert "adjusts for 'plate'" in field.resolution_label.text()
    field.editor.click()
    wait_until_idle(qtbot, window)
    assert "need this correction" in field.resolution_label.text()


def test_repeated_test_rows_are_named(qtbot, window, drop_table):
    table = make_plate_table(["P1"]).drop(columns="plate")
    table.iloc[[40, 41], :4] = table.iloc[[0, 1], :4].to_numpy()
    table["split"] = np.where(table.index < 32, "train", "test")
    drop_table(table)
    window.show_step(WorkflowStep.SPLIT)
    assert window.split_page.repeated_rows_view.toPlainText().endswith("(2 test rows): 41, 42.")
    assert window.split_page.chart.bar_counts["Left out"] == [1, 1]
    assert "the same 14 rows" in window.split_page.description_label.text()


def test_group_from_id_stems_is_shown_and_can_be_overruled(qtbot, window, drop_table):
    drop_table(simulate_study("id_stems", 0, False))
    card = window.data_page.columns_card
    combo_box = card.role_combo_boxes[ColumnRole.GROUP]
    assert combo_box.currentText().endswith(" stem")
    assert "share a stem" in card.reason_labels[ColumnRole.GROUP].text()
    select_item(combo_box, "None")
    wait_until_idle(qtbot, window)
    assert window.workspace.dataset.groups is None
    select_item(combo_box, "Automatic")
    wait_until_idle(qtbot, window)
    assert window.workspace.dataset.groups is not None


def test_censored_cells_are_counted_and_explained(window, drop_table):
    table = make_plate_table(["P1"]).drop(columns="plate").astype({"b": object})
    table.loc[:2, "b"] = ["<LOD", ">30", ""]
    drop_table(table)
    assert "1 censored value (0.52%) · 1 missing value" in window.data_page.subtitle_label.text()
    model = window.data_page.preview_table.preview_model
    section = model.column_order.tolist().index(1)
    assert [model.index(row, section).data() for row in range(3)] == ["<LOD", ">30", ""]
    for row, expected in enumerate(["counts as low", "counts as 30", "Missing"]):
        assert expected in model.index(row, section).data(Qt.ItemDataRole.ToolTipRole)


def test_check_explanation_opens_on_demand_and_survives_an_update(qtbot):
    qtbot.addWidget(panel := ChecksPanel())
    panel.show_checks([Check("batch", "Batch", "passed", "First.")])
    assert panel.explanation_notice.isHidden()
    (button := panel.check_buttons["batch"]).click()
    panel.show_checks([Check("batch", "Batch", "failed", "Second.")])
    assert panel.explanation_notice.get_text() == "Second."
    assert button.accessibleName() == "Batch check: failed"
    button.click()
    assert panel.explanation_notice.isHidden()
    panel.show_checks([])
    assert panel.isHidden()
