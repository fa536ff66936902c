"""Tests of the Results page without the main window."""

import subprocess
import sys

import pandas as pd
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QPushButton, QWidget

from eliga_gui.app import tasks
from eliga_gui.search.registry import METHODS
from eliga_gui.study.jobs import AnalysisJob, SearchJob
from eliga_gui.ui.results import export_menu
from eliga_gui.ui.results.figure_view import FigureGallery, FigureView
from eliga_gui.ui.results.predictions import PredictionsDialog
from eliga_gui.ui.results.prompts import PromptDialog
from eliga_gui.ui.results.table import ResultTableView
from tests.project.examples import make_example_study, make_new_samples, make_unstarted_study
from tests.ui.conftest import find_visible_dialog
from tests.ui.driving import get_column_texts, select_item


@pytest.fixture
def wait_for_prompt(wait_until):
    """`wait_for_prompt()` waits for a visible `PromptDialog` and returns it."""

    def wait_for_dialog():
        wait_until(lambda: find_visible_dialog(PromptDialog))
        return find_visible_dialog(PromptDialog)

    return wait_for_dialog


def find_table(parent, accessible_name):
    tables = parent.findChildren(ResultTableView)
    return [table for table in tables if table.accessibleName() == accessible_name][-1]


def click_visible_button(widget, title):
    buttons = widget.findChildren(QPushButton)
    next(button for button in buttons if button.text() == title and button.isVisible()).click()


def test_importing_page_does_not_import_numba_scipy_or_sklearn():
    code = "import sys, eliga_gui.ui.results.page; print(*sys.modules)"
    loaded_modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"pyqtgraph", "numba", "scipy", "sklearn", "matplotlib"} & {*loaded_modules} == {
        "pyqtgraph"
    }


def test_features_tab_sorts_plots_and_copies_features(
    find_tab_widget, page, show_studies, wait_until
):
    show_studies(make_example_study("awkward"))
    assert page.headline_panel.summary_label.text().startswith("With 6 features,")
    assert "optimistic" in page.headline_panel.detail_labels["Scores"][1].text()
    assert "chosen on other samples" in page.status_panel.get_text()
    table, view = find_tab_widget(ResultTableView), find_tab_widget(FigureView)
    table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    assert get_column_texts(table, 0)[:3] == ["-1+2", "<b>x</b>", "=A1"]
    table.selectRow(2)
    wait_until(lambda: view.plot and view.plot.title == "=A1 by class")
    table.copy_to_clipboard()
    wait_until(lambda: QGuiApplication.clipboard().text().startswith("Feature\t"))
    assert QGuiApplication.clipboard().text().splitlines()[1].startswith("'=A1\t100%\t")
    click_visible_button(page, "Copy Names")
    assert sorted(QGuiApplication.clipboard().text().splitlines()) == get_column_texts(table, 0)
    QGuiApplication.clipboard().clear()


@pytest.mark.parametrize("name", ["curve", "many"])
def test_no_tab_or_plot_enlarges_the_page(find_tab_widget, page, show_studies, wait_until, name):
    show_studies(make_example_study(name))
    for tab in filter(page.result_tabs.isTabVisible, range(page.result_tabs.count())):
        page.result_tabs.setCurrentIndex(tab)
        if isinstance(gallery := find_tab_widget(QWidget), FigureGallery):
            wait_until(lambda view=gallery.figure_view: view.plot)
            for row in range(1, gallery.figure_list.count()):
                previous_plot = gallery.figure_view.plot
                gallery.figure_list.setCurrentRow(row)
                wait_until(
                    lambda view=gallery.figure_view, previous_plot=previous_plot: (
                        view.plot is not previous_plot
                    )
                )
        assert not page.grab().isNull()
        assert (page.width(), page.height()) == (1176, 670)


def test_activating_comparison_row_selects_reference_configuration(
    find_tab_widget, page, show_studies, wait_until
):
    show_studies(make_example_study("compared"))
    assert "the mean of 3 runs" in page.headline_panel.detail_labels["Scores"][1].text()
    table = find_tab_widget(ResultTableView)
    assert get_column_texts(table, 0) == [METHODS[m].title for m in ("ga", "sfs", "fisher")]
    table.activated.emit(table.model().index(1, 0))
    wait_until(lambda: page.results.selected.label == "sfs")
    table = find_tab_widget(ResultTableView)
    differences = get_column_texts(table, table.model().columnCount() - 1)
    assert [bool(difference) for difference in differences] == [True, False, True]


def test_picking_size_requests_feature_analysis(
    find_tab_widget, qtbot, page, show_studies, wait_until
):
    (study,) = show_studies(make_example_study("curve"))
    with qtbot.waitSignals([page.studies_changed, page.run_requested]):
        page.result_tabs.size_selector.combo_box.activated.emit(2)
    wait_until(lambda: page.results.selected.is_size_picked)
    assert study.get_pending_jobs() == [AnalysisJob(0, 6)]
    assert len(get_column_texts(find_tab_widget(ResultTableView), 0)) == 6
    assert "picked after the search" in page.status_panel.get_text()


def test_clicking_size_curve_picks_size(find_tab_widget, qtbot, page, show_studies, wait_until):
    (study,) = show_studies(make_example_study("curve"))
    page.result_tabs.select_tab("Plots")
    view = find_tab_widget(FigureView)
    wait_until(lambda: view.plot and view.plot.image)
    image = view.plot.image
    point = QPointF(*image.marker_positions[image.marker_x_values == 1][0]).toPoint()
    qtbot.mouseClick(view.plot, Qt.MouseButton.LeftButton, pos=point)
    assert study.picked_sizes == {0: 1}


def test_feature_analysis_is_deferred_while_another_study_runs(qtbot, page, show_studies):
    other, study = show_studies(make_example_study("awkward"), make_example_study("curve"))
    page.set_running_study(other)
    with qtbot.assertNotEmitted(page.run_requested):
        page.result_tabs.size_selector.combo_box.activated.emit(0)
    with qtbot.waitSignal(page.run_requested) as blocker:
        page.set_running_study(None)
    assert blocker.args[0] is study


def test_failed_jobs_are_shown_and_can_be_retried(qtbot, page, show_studies, wait_for_prompt):
    study, key = make_example_study("curve"), SearchJob(0, 3).key
    del study.results[key]
    study.failures[key] = "Out of memory."
    show_studies(study)
    assert "1 job failed" in page.status_panel.get_text()
    click_visible_button(page, "Show Errors")
    errors = wait_for_prompt().findChild(ResultTableView)
    assert (get_column_texts(errors, 0), get_column_texts(errors, 1)) == (
        ["anova, run 4"],
        ["Out of memory."],
    )
    wait_for_prompt().reject()
    with qtbot.waitSignal(page.run_requested):
        click_visible_button(page, "Try Again")


def test_study_without_results_can_only_be_resumed(qtbot, page, show_studies):
    show_studies(make_example_study("curve"))
    page.set_studies([make_unstarted_study("curve")], None)
    assert not page.export_menu.isEnabled()
    assert not page.headline_panel.isVisible()
    with qtbot.waitSignal(page.run_requested):
        click_visible_button(page, "Resume")


def test_rename_and_remove_study(qtbot, page, show_studies, wait_for_prompt, answer, wait_until):
    first, second = studies = show_studies(
        make_example_study("curve"), make_example_study("awkward")
    )
    tasks.spawn_task(page.rename_study())
    wait_for_prompt().accept()
    assert "already named" in wait_for_prompt().error_notice.get_text()
    wait_for_prompt().findChild(QLineEdit).setText(" <b>Panel ")
    with qtbot.waitSignal(page.studies_changed):
        wait_for_prompt().accept()
    assert second.name == "<b>Panel"
    tasks.spawn_task(page.remove_study())
    assert "<b>Panel" in answer("Remove")
    wait_until(lambda: page.study is first and page.results)
    assert [study is first for study in studies] == [True]


def test_assessment_validates_feature_names(qtbot, page, show_studies, wait_for_prompt):
    show_studies(make_example_study("curve"))
    click_visible_button(page, "Assess a List…")
    editor = wait_for_prompt().findChild(QPlainTextEdit)
    editor.setPlainText("f1, nope")
    wait_for_prompt().accept()
    assert "no feature named nope" in wait_for_prompt().error_notice.get_text()
    editor.setPlainText("f1\nf2\n")
    with qtbot.waitSignal(page.assessment_requested) as blocker:
        wait_for_prompt().accept()
    assert tuple(blocker.args[1]) == ("f1", "f2")


def test_exported_features_match_table(
    find_tab_widget, page, show_studies, choose_file, wait_until, tmp_path
):
    show_studies(make_example_study("curve"))
    actions = {action.text(): action for action in page.export_menu.actions()}
    actions["Selected Features (CSV)…"].trigger()
    choose_file(tmp_path / "list.csv")
    wait_until(lambda: page.status_label.text().startswith("Saved"))
    displayed_names = get_column_texts(find_tab_widget(ResultTableView), 0)
    assert pd.read_csv(tmp_path / "list.csv").feature.tolist() == displayed_names


def test_all_figures_are_saved_in_new_directory(
    page, show_studies, choose_file, wait_until, tmp_path, monkeypatch
):
    monkeypatch.setattr(export_menu, "FIGURE_FORMATS", {".svg": "SVG"})
    (tmp_path / "planted-figures").mkdir()
    show_studies(make_example_study("curve"))
    page.export_menu.actions()[2].trigger()
    choose_file(tmp_path)
    wait_until(lambda: page.status_label.text().startswith("Saved"))
    assert not any((tmp_path / "planted-figures").iterdir())
    assert (tmp_path / "planted-figures-2" / "size-curve.svg").exists()


@pytest.fixture
def open_predictions(page, show_studies, choose_file, wait_until):
    """`open_predictions(path)` applies a model to `path` and returns the dialog."""

    def open_dialog(path):
        show_studies(make_example_study("curve"))
        click_visible_button(page, "Apply to New Samples…")
        choose_file(path)
        wait_until(lambda: find_visible_dialog(PredictionsDialog))
        return find_visible_dialog(PredictionsDialog)

    return open_dialog


def test_changing_sheet_repeats_prediction(open_predictions, wait_until, tmp_path):
    new_samples = make_new_samples()
    with pd.ExcelWriter(tmp_path / "new.xlsx") as writer:
        new_samples.add_prefix("old ").to_excel(writer, sheet_name="Old", index=False)
        new_samples.head(7).to_excel(writer, sheet_name="New", index=False)
    dialog = open_predictions(tmp_path / "new.xlsx")
    sheet_combo_box = dialog.read_options_card.option_combo_boxes["sheet"]
    wait_until(lambda: sheet_combo_box.count() == 3)
    select_item(sheet_combo_box, "Old")
    wait_until(lambda: "cannot be predicted" in dialog.summary_label.text())
    assert dialog.prediction_report is None and "new.xlsx" in dialog.notice.get_text()
    select_item(sheet_combo_box, "New")
    wait_until(lambda: dialog.prediction_report)
    assert dialog.summary_label.text().startswith("7 samples predicted.")
    dialog.reject()


def test_samples_on_another_scale_are_predicted_only_on_request(
    open_predictions, wait_until, tmp_path
):
    new_samples = make_new_samples()
    new_samples[new_samples.select_dtypes(float).columns] += 1000
    new_samples.to_csv(tmp_path / "new.csv", index=False)
    dialog = open_predictions(tmp_path / "new.csv")
    wait_until(lambda: "another scale" in dialog.summary_label.text())
    assert dialog.prediction_report is None and "--" not in dialog.notice.get_text()
    click_visible_button(dialog, "Predict Anyway")
    wait_until(lambda: dialog.prediction_report)
    assert "probably wrong" in dialog.notice.get_text()
    assert dialog.verdict_notice.get_text() == dialog.prediction_report.verdict_sentence
    table = find_table(dialog, "Predictions")
    model = table.model()
    titles = [model.headerData(i, Qt.Orientation.Horizontal) for i in range(model.columnCount())]
    assert all(get_column_texts(table, titles.index("Out of range")))
    dialog.reject()


def test_saved_predictions_match_table(open_predictions, choose_file, wait_until, tmp_path):
    make_new_samples().to_csv(tmp_path / "new.csv", index=False)
    dialog = open_predictions(tmp_path / "new.csv")
    wait_until(lambda: dialog.prediction_report)
    displayed_predictions = get_column_texts(find_table(dialog, "Predictions"), 1)
    click_visible_button(dialog, "Save as CSV…")
    choose_file(tmp_path / "out.csv")
    wait_until((tmp_path / "out.csv").exists)
    assert pd.read_csv(tmp_path / "out.csv").predicted.tolist() == displayed_predictions


def test_labelled_samples_get_a_confusion_table(open_predictions, wait_until, tmp_path):
    new_samples = make_new_samples()
    new_samples.to_csv(tmp_path / "new.csv", index=False)
    dialog = open_predictions(tmp_path / "new.csv")
    wait_until(lambda: dialog.prediction_report)
    table = find_table(dialog, "Confusion table")
    totals = zip(get_column_texts(table, 0), map(int, get_column_texts(table, 3)), strict=True)
    assert dict(totals) == new_samples["class"].value_counts().to_dict()
    assert "AUC" in get_column_texts(find_table(dialog, "Diagnostic performance"), 0)
    dialog.reject()
