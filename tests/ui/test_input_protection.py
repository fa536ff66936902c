"""The window refuses to replace an input, whichever dialog chose the path."""

import threading

import pytest
from PySide6.QtWidgets import QFileDialog

from eliga_gui.app.steps import WorkflowStep
from eliga_gui.app.tasks import spawn_task
from eliga_gui.io.loading import load_dataset
from eliga_gui.project.project import Project
from eliga_gui.project.storage import ProjectFile
from eliga_gui.ui import dialogs, output_paths
from eliga_gui.ui.plots.base import PlotPanel
from eliga_gui.ui.results.predictions import PredictionsDialog
from tests.project.examples import make_new_samples
from tests.studies import make_finished_study
from tests.ui.conftest import find_visible_dialog
from tests.ui.driving import click_button, trigger_action, wait_until_idle

TIMEOUT_MS = 60_000
SAMPLES_MESSAGE = "contains samples of this project's input data"


@pytest.fixture
def data_path(window, qtbot, finish, tmp_path, monkeypatch):
    """Open a saved project in `window` and return its data file, which has been renamed."""

    class UnconfirmedFileDialog(QFileDialog):
        """Accepts an existing file without an overwrite confirmation."""

        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.setOption(QFileDialog.Option.DontConfirmOverwrite)

    monkeypatch.setattr(dialogs, "QFileDialog", UnconfirmedFileDialog)
    make_new_samples().to_csv(path := tmp_path / "data.csv", index=False)
    study = make_finished_study(load_dataset(path), methods=("anova",), max_features=3, runs=2)
    ProjectFile(tmp_path / "p.eliga").save(Project(study.dataset, studies=[study]))
    finish(window.project_controller.open_file(str(tmp_path / "p.eliga")))
    wait_until_idle(qtbot, window)
    window.show_step(WorkflowStep.RESULTS)
    qtbot.waitUntil(lambda: window.results_page.results is not None, timeout=TIMEOUT_MS)
    return path.rename(tmp_path / "moved.csv")


@pytest.fixture
def assert_refused(choose_file, answer):
    """`assert_refused(path)` selects `path`, then asserts the error and an unchanged file."""

    def assert_path_refused(path, message=SAMPLES_MESSAGE):
        expected = path.read_bytes()
        choose_file(path)
        assert f"{path.name} {message}" in answer()
        assert path.read_bytes() == expected

    return assert_path_refused


@pytest.mark.parametrize("title", ["Data Cut Down", "Report"])
def test_export_refuses_the_data_file(window, data_path, assert_refused, title):
    trigger_action(window.results_page.export_menu, title)
    assert_refused(data_path)


def test_figure_refuses_the_data_file(window, data_path, assert_refused):
    plot = PlotPanel("Title", parent=window.results_page)
    spawn_task(plot.save_figure(".svg"))
    assert_refused(data_path.rename(data_path.with_suffix(".svg")))


def test_predictions_refuse_the_new_samples(window, qtbot, data_path, choose_file, assert_refused):
    path = data_path.with_name("new.csv")
    make_new_samples().drop(columns="class").add(1).to_csv(path, index=False)
    spawn_task(window.results_page.export_menu.predict_new_samples())
    choose_file(path)
    qtbot.waitUntil(
        lambda: bool(
            find_visible_dialog(PredictionsDialog)
            and find_visible_dialog(PredictionsDialog).prediction_report
        ),
        timeout=TIMEOUT_MS,
    )
    click_button(find_visible_dialog(PredictionsDialog), "Save as CSV…")
    assert_refused(path, "is an input file that is in use")


def test_save_as_refuses_the_data_file(window, data_path, assert_refused):
    spawn_task(window.project_controller.save_project_as())
    assert_refused(data_path)


def test_save_as_replaces_a_project_after_validating_in_a_worker_thread(
    window, qtbot, data_path, choose_file, monkeypatch
):
    threads, validate = [], output_paths.validate_output_paths

    def record_thread(*arguments, **options):
        threads.append(threading.current_thread())
        validate(*arguments, **options)

    monkeypatch.setattr(output_paths, "validate_output_paths", record_thread)
    task = spawn_task(window.project_controller.save_project_as())
    choose_file(data_path.with_name("p.eliga"))
    qtbot.waitUntil(task.done, timeout=TIMEOUT_MS)
    assert task.result()
    assert len(threads) == 1 and threads[0] is not threading.main_thread()
