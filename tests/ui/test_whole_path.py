"""End-to-end tests of the window, with real worker processes."""

import csv
import shutil

import numpy as np
import psutil
import pytest
from PySide6.QtCore import Qt

from eliga_gui.app import launch_controller, project_controller
from eliga_gui.app.search_controller import SearchPhase
from eliga_gui.app.steps import WorkflowStep
from eliga_gui.app.traces import BEST_FITNESS_COLUMN, MEAN_FITNESS_COLUMN, SUBSET_SIZE_COLUMN
from eliga_gui.core.directories import get_state_directory
from eliga_gui.project import recovery
from eliga_gui.project.recovery import find_orphaned_autosaves
from eliga_gui.project.storage import ProjectFile
from eliga_gui.reporting.messages import describe_headline
from eliga_gui.study.execution import start_job
from eliga_gui.study.job_execution import JobContext
from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.results import RunResult
from eliga_gui.study.summary import summarize_study
from tests.ui.driving import (
    TIMEOUT_MS,
    drop_file,
    enter_text,
    open_example,
    select_item,
    start_search,
    trigger_action,
    wait_for_search_end,
    wait_until_idle,
    write_table,
)


def configure_eliga_search(qtbot, window, generations):
    """Open an example and configure two small ELIGA runs of `generations` generations."""
    open_example(qtbot, window, "wide")
    window.show_step(WorkflowStep.SEARCH)
    page = window.search_page
    select_item(page.fields["preset"].editor, "2017 paper (ELIGA)")
    enter_text(qtbot, page.fields["runs"].editor, "2")
    enter_text(qtbot, page.fields["workers"].editor, "2")
    for name, text in {"generations": generations, "subpopulations": 1, "population": 12}.items():
        enter_text(qtbot, page.advanced_panel.reveal_option(name).editor, str(text))


def get_child_processes():
    return set(psutil.Process().children(recursive=True))


def get_search_results(study):
    return {key: result for key, result in study.results.items() if isinstance(result, RunResult)}


def get_selected_features(study):
    return {key: result.features.tolist() for key, result in get_search_results(study).items()}


def compute_uninterrupted_features(study):
    """Run each search job of `study` in this process and return its features by job key."""
    search_jobs = (job for job in study.iter_jobs() if isinstance(job, SearchJob))
    return {
        job.key: start_job(job, JobContext(study.dataset, study.plan))
        .run_to_completion()
        .features.tolist()
        for job in search_jobs
    }


def test_open_split_run_export_save_and_reopen(qtbot, new_window, choose_file, tmp_path):
    unrelated_processes = get_child_processes()
    window = new_window()
    window.start_up()
    configure_eliga_search(qtbot, window, 15)
    window.show_step(WorkflowStep.SPLIT)
    window.split_page.test_card.percentage_spin_box.setValue(25)
    wait_until_idle(qtbot, window)
    assert window.split_page.chart.bar_counts == {
        "Training": [33, 33],
        "Validation": [12, 12],
        "Test": [15, 15],
    }

    study = start_search(qtbot, window)
    assert window.current_step == WorkflowStep.SEARCH
    wait_for_search_end(qtbot, window)
    assert window.current_step == WorkflowStep.RESULTS
    assert not study.get_pending_jobs()
    window.show_step(WorkflowStep.SEARCH)
    (series,) = window.search_page.live_plots.series
    for column in (BEST_FITNESS_COLUMN, MEAN_FITNESS_COLUMN, SUBSET_SIZE_COLUMN):
        plotted_values = series.curves[column].getData()[1]
        expected = [result.history[:, column] for result in get_search_results(study).values()]
        assert sorted(plotted_values[~np.isnan(plotted_values)]) == sorted(np.concat(expected))
    assert sorted(series.step_markers[SUBSET_SIZE_COLUMN].getData()[1]) == sorted(
        np.concat(expected)
    )
    assert sorted(series.test_score_markers.getData()[1]) == sorted(
        result.test.score for result in study.get_finished_runs(0).values()
    )

    window.show_step(WorkflowStep.RESULTS)
    qtbot.waitUntil(lambda: window.results_page.results is not None, timeout=TIMEOUT_MS)
    export_path, project_path = tmp_path / "list.csv", tmp_path / "mine.eliga"
    trigger_action(window.menus.export_menu, "Selected")
    choose_file(export_path)
    qtbot.waitUntil(export_path.exists)
    (summary,) = summarize_study(study)
    rows = csv.DictReader(export_path.read_text("utf-8-sig").splitlines())
    assert [row["feature"] for row in rows] == [feature.name for feature in summary.features]

    assert window.isWindowModified()
    window.menus.save_action.trigger()
    choose_file(project_path)
    qtbot.waitUntil(lambda: not window.isWindowModified())
    assert get_child_processes() - unrelated_processes
    with qtbot.waitSignal(window.window_closed):
        window.close()
    assert get_child_processes() <= unrelated_processes
    assert not find_orphaned_autosaves()

    reopened_window = new_window()
    reopened_window.welcome_page.recent_buttons[0].click()
    qtbot.waitUntil(lambda: reopened_window.results_page.results is not None, timeout=TIMEOUT_MS)
    assert reopened_window.current_step == WorkflowStep.RESULTS
    reopened_summary = reopened_window.results_page.results.selected
    assert describe_headline(reopened_summary) == describe_headline(summary)
    assert get_selected_features(
        reopened_window.workspace.project.studies[0]
    ) == get_selected_features(study)
    assert reopened_window.workspace.options == study.plan.options
    assert reopened_window.workspace.runtime_options.workers == 2
    assert not reopened_window.isWindowModified()


def test_pause_crash_recovery_and_resume_preserve_the_results(
    qtbot, new_window, answer, monkeypatch, tmp_path
):
    monkeypatch.setattr(project_controller, "AUTOSAVE_SECONDS", 0.05)
    window = new_window()
    window.start_up()
    configure_eliga_search(qtbot, window, 120)
    study = start_search(qtbot, window)
    live_plots = window.search_page.live_plots
    qtbot.waitUntil(lambda: len(live_plots.traces.get_last_rows([0])) > 0, timeout=TIMEOUT_MS)
    # A worker that is paused while it compiles cannot return a checkpoint.
    qtbot.waitUntil(lambda: bool(study.checkpoints or study.results), timeout=TIMEOUT_MS)
    window.run_bar.pause_button.click()
    assert window.run_bar.pause_button.text() == "Resume"
    assert "paused" in window.run_bar.status_label.text()
    window.run_bar.pause_button.click()
    assert window.search_controller.phase is SearchPhase.RUNNING
    window.run_bar.pause_button.click()
    qtbot.wait(300)
    controller = window.project_controller
    qtbot.waitUntil(lambda: controller._autosaved_revision == controller._revision)
    assert study.get_pending_jobs()

    # Simulate a crash: the autosave remains, and no process holds a lock on its copy.
    window.shut_down()
    state_copy = tmp_path / "after_crash"
    shutil.copytree(get_state_directory(), state_copy, ignore=shutil.ignore_patterns("*.lock"))
    monkeypatch.setattr(recovery, "get_state_directory", lambda: state_copy)
    reopened_window = new_window()
    reopened_window.start_up()
    assert "untitled project" in answer("Recover")
    assert "Search 1 is not finished" in answer("Resume")
    qtbot.waitUntil(lambda: reopened_window.search_controller.study is not None)
    wait_for_search_end(qtbot, reopened_window)
    assert get_selected_features(
        reopened_window.search_controller.study
    ) == compute_uninterrupted_features(study)
    assert reopened_window.isWindowModified()


def test_later_edits_do_not_affect_a_study(qtbot, window, tmp_path, answer):
    drop_file(qtbot, window, write_table(tmp_path / "first.csv", "xy" * 15))
    page = window.search_page
    page.methods_panel.method_items["guided"].setCheckState(Qt.CheckState.Unchecked)
    page.methods_panel.method_items["anova"].setCheckState(Qt.CheckState.Checked)
    study = start_search(qtbot, window)
    # Change the options and the data while the search is running.
    enter_text(qtbot, page.fields["seed"].editor, "7")
    drop_file(qtbot, window, write_table(tmp_path / "second.csv", "pq" * 15, "def"))
    wait_for_search_end(qtbot, window)
    assert window.workspace.dataset.target.class_names == ("p", "q")
    assert (study.dataset.name, study.plan.options.seed) == ("first.csv", 0)
    assert {feature.name for feature in summarize_study(study)[0].features} <= set("abc")

    window.results_page.assessment_requested.emit(study, ("b",), "auto")
    qtbot.waitUntil(lambda: len(window.workspace.project.studies) == 2)
    wait_for_search_end(qtbot, window)
    assessment = window.workspace.project.studies[1]
    assert [feature.name for feature in summarize_study(assessment)[0].features] == ["b"]


def test_long_search_requires_confirmation_and_stop_keeps_checkpoints(
    qtbot, window, answer, monkeypatch
):
    monkeypatch.setattr(launch_controller, "MAX_UNCONFIRMED_SECONDS", 0)
    configure_eliga_search(qtbot, window, 100_000)
    enter_text(qtbot, window.search_page.fields["runs"].editor, "50")
    window.run_bar.start_button.click()
    assert "This search will take about" in answer("Cancel")
    qtbot.waitUntil(window.run_bar.start_button.isVisible)
    assert not window.workspace.project.studies
    assert "will take about" in window.run_bar.status_label.text()

    window.run_bar.start_button.click()
    answer("Start")
    qtbot.waitUntil(window.run_bar.pause_button.isVisible)
    window.run_bar.stop_button.click()
    assert window.run_bar.start_button.isVisible()
    assert window.workspace.project.studies[0].checkpoints


@pytest.mark.parametrize(
    ("choice", "phase"), [("Go On", SearchPhase.RUNNING), ("Cancel", SearchPhase.IDLE)]
)
def test_search_without_estimate_requires_confirmation_if_it_is_long(
    qtbot, window, answer, monkeypatch, choice, phase
):
    monkeypatch.setattr(launch_controller, "MAX_UNCONFIRMED_SECONDS", 0)
    monkeypatch.setattr("eliga_gui.app.search_controller.ESTIMATE_DEBOUNCE_SECONDS", 3600)
    configure_eliga_search(qtbot, window, 100_000)
    start_search(qtbot, window)
    assert "Go on with it?" in answer(choice)
    qtbot.wait(50)
    assert window.search_controller.phase is phase


@pytest.mark.parametrize("choice", ["Save", "Don’t Save", "Cancel"])
def test_unsaved_changes_prompt(qtbot, window, answer, choose_file, tmp_path, choice):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    assert not window.isWindowModified()
    enter_text(qtbot, window.search_page.fields["seed"].editor, "5")
    window.close()
    assert answer(choice) == "Save the changes to Untitled?"
    if choice == "Save":
        choose_file(tmp_path / "kept.eliga")
    qtbot.wait(50)
    qtbot.waitUntil(lambda: window.isVisible() == (choice == "Cancel"))
    if choice == "Save":
        assert ProjectFile(tmp_path / "kept.eliga").load().options.seed == 5


def test_failed_save_keeps_the_window_open(qtbot, window, answer, choose_file, tmp_path):
    drop_file(qtbot, window, write_table(tmp_path / "t.csv", "xy" * 10))
    window.menus.save_action.trigger()
    choose_file(path := tmp_path / "both.eliga")
    qtbot.waitUntil(lambda: window.project_controller.project_file is not None)
    other_file = ProjectFile(path)
    other_file.save(other_file.load())
    enter_text(qtbot, window.search_page.fields["seed"].editor, "5")
    window.close()
    answer("Save")
    assert "changed by another window" in answer()
    assert window.isVisible() and window.isWindowModified()
