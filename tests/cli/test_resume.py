"""Interruption, failures and the command `resume`."""

import json
import signal

import psutil
import pytest

from eliga_gui.cli import progress, study_runner
from eliga_gui.core.errors import InputError
from eliga_gui.project.project import Project
from eliga_gui.project.storage import ProjectFile
from eliga_gui.runtime.events import HistoryUpdated
from tests.runtime.support import ONE_WORKER, dump_results, make_long_study, make_small_study
from tests.studies import run_pending_jobs


@pytest.fixture
def project_file(tmp_path):
    return ProjectFile(tmp_path / "study.eliga")


def get_child_processes():
    return set(psutil.Process().children(recursive=True))


def test_interrupted_study_is_saved_and_resume_finishes_all_studies(
    project_file, run_cli, capsys, monkeypatch
):
    initial_children, workers = get_child_processes(), set()

    def interrupt_on_history(_, event):
        if isinstance(event, HistoryUpdated):
            workers.update(get_child_processes() - initial_children)
            signal.raise_signal(signal.SIGINT)

    studies = [make_long_study(), make_small_study()]
    project = Project(studies=studies)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(progress.ProgressLine, "handle_event", interrupt_on_history)
        study_runner.run_study(studies[0], ONE_WORKER, lambda: project_file.save(project))
    assert workers
    assert get_child_processes() <= initial_children
    assert project_file.load().studies[0].checkpoints
    assert "eliga resume" in capsys.readouterr().err

    stdout, _ = run_cli("resume study.eliga --workers 1 --json")
    assert len(json.loads(stdout)["results"][0]["runs"]) == 2
    expected = [
        dump_results(run_pending_jobs(make_long_study())),
        dump_results(run_pending_jobs(make_small_study())),
    ]
    assert [dump_results(study) for study in project_file.load().studies] == expected
    assert run_cli("resume study.eliga --json").stdout == stdout


def test_results_are_printed_when_the_final_save_fails(project_file, run_cli, monkeypatch):
    def fail_with_results(_, project):
        if project.studies[0].results:
            raise InputError("The disk is full.")

    project_file.save(Project(studies=[make_small_study(runs=1)]))
    monkeypatch.setattr(ProjectFile, "save", fail_with_results)
    stdout, stderr = run_cli("resume study.eliga --workers 1 --json", expected_status=2)
    assert stderr.endswith("Error: The disk is full.\n")
    assert json.loads(stdout)["results"][0]["features"]


def test_failed_jobs_are_reported_by_name(capsys):
    study = make_small_study(methods=("ga", "eliga-pr"), runs=1)
    first, second = study.plan.configurations
    invalid = first.model_copy(update={"overrides": {"forced": ("absent",)}})
    study.plan = study.plan.model_copy(update={"configurations": (invalid, second)})
    study_runner.run_study(study, ONE_WORKER)
    assert "Failed: 'ga, run 1' and 'ga, search on all rows'. " in capsys.readouterr().err


def test_project_without_studies_prints_one_error(project_file, assert_input_error):
    project_file.save(Project())
    assert_input_error("resume study.eliga", "holds no search")


def test_corrupt_project_prints_one_error(project_file, assert_input_error):
    project_file.path.write_text("a,b\n1,2\n")
    assert_input_error("resume study.eliga", "damaged")
