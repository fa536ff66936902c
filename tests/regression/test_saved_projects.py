"""Project files of format 1 keep their results, predictions and checkpoints.

The files in tests/project/formats stand for users' files, so never write them again with newer
code. NAME.json has, by search name, the results of NAME.eliga (once resumed) and its predictions
for NAME.new.csv.
"""

import json
import shutil
from pathlib import Path

import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.project.migrations import RESTART_NOTE
from eliga_gui.project.storage import ProjectFile
from eliga_gui.study.study_results import StudyResults
from tests.regression.snapshots import (
    assert_matches,
    predict_samples,
    run_cli_json,
    summarize_results,
)
from tests.shared_data import require_data_file

FORMATS_DIRECTORY = Path(__file__).parents[1] / "project" / "formats"
# The elapsed time stored in every checkpoint. A restarted job gives the same subset as a resumed
# one, so only its `seconds` shows that the checkpoint was used.
CHECKPOINT_SECONDS = 1000


def copy_project(source_path, directory):
    """Return the path of a writable copy of the project, and the project's expected results."""
    expected = json.loads(source_path.with_suffix(".json").read_text(encoding="utf-8"))
    return shutil.copyfile(source_path, directory / source_path.name), expected


def assert_searches_match(project_path, expected_searches):
    samples_path = FORMATS_DIRECTORY / f"{project_path.stem}.new.csv"
    for search_name, expected in expected_searches.items():
        search_argument = f"--search={search_name}"
        document = run_cli_json("export", project_path, search_argument)
        results = summarize_results(document)
        assert list(results) == list(expected["results"])
        assert_matches(results, expected["results"], search_name)
        assert_matches(document["options"], expected["options"], f"{search_name}.options")
        for label, expected_predictions in expected["predictions"].items():
            arguments = (search_argument, f"--method={label}")
            predictions = predict_samples(
                project_path, samples_path, project_path.parent, *arguments
            )
            if project_path.stem == "guided_mixed":
                # Its new samples repeat patients, whom the interval of 1.0.0 counted several times.
                expected_uar = expected_predictions["uar"]
                assert predictions["uar"]["low"] < expected_uar.pop("low")
                assert predictions["uar"]["high"] > expected_uar.pop("high")
            assert_matches(predictions, expected_predictions, f"{search_name}.{label}")
        resumed_runs = [
            [result["label"], run["run"]]
            for result in document["results"]
            for run in result["runs"]
            if run["seconds"] >= CHECKPOINT_SECONDS
        ]
        assert resumed_runs == expected["resumed_runs"]


@pytest.mark.parametrize("name", ["guided", "guided_mixed", "comparison"])
def test_finished_project_keeps_results_and_predictions(name, tmp_path):
    project_path, expected = copy_project(FORMATS_DIRECTORY / f"{name}.eliga", tmp_path)
    assert_searches_match(project_path, expected)


def test_interrupted_guided_search_restarts_without_its_old_runs(tmp_path):
    project_path, expected = copy_project(FORMATS_DIRECTORY / "interrupted_guided.eliga", tmp_path)
    studies = ProjectFile(project_path).load().studies
    assert [study.name for study in studies] == list(expected)
    for study in studies:
        assert not study.results and not study.checkpoints
        assert RESTART_NOTE in study.plan.notes
    (result,) = run_cli_json("resume", project_path, "--workers=1")["results"]
    assert result["complete"]
    assert all(run["seconds"] < CHECKPOINT_SECONDS for run in result["runs"])
    assert ProjectFile(project_path).load().studies[0].plan.notes.count(RESTART_NOTE) == 1


@pytest.mark.parametrize("name", ["interrupted_population", "interrupted_sequential"])
def test_interrupted_project_resumes_from_checkpoints(name, tmp_path):
    project_path, expected = copy_project(FORMATS_DIRECTORY / f"{name}.eliga", tmp_path)
    run_cli_json("resume", project_path, "--workers=1")
    assert_searches_match(project_path, expected)


@pytest.mark.parametrize("name", ["guided", "comparison", "interrupted"])
def test_shared_project_keeps_results_and_predictions(name, tmp_path):
    project_path, expected = copy_project(require_data_file(f"projects/{name}.eliga"), tmp_path)
    resumed = run_cli_json("resume", project_path, "--workers=1")
    assert_matches(resumed["results"], expected["results"])
    assert_matches(run_cli_json("export", project_path)["results"], expected["results"])
    if "predicted" in expected:
        samples_path = require_data_file(f"projects/{name}.new.csv")
        predictions = predict_samples(project_path, samples_path, tmp_path)
        assert predictions["predicted"] == expected["predicted"]


@pytest.mark.parametrize("name", ["guided", "guided_mixed", "comparison"])
def test_finished_project_gives_the_figures_that_need_no_test_probabilities(name, tmp_path):
    project_path, _ = copy_project(FORMATS_DIRECTORY / f"{name}.eliga", tmp_path)
    for study in ProjectFile(project_path).load().studies:
        results = StudyResults.from_study(study)
        performance, model = results.performance.positive, results.selected.model
        assert performance.auc.mean > 0.5 and performance.sensitivity and performance.roc_curve
        assert performance.calibration is None and not results.performance.has_probabilities
        assert model.fitted.calibration_set is not None
        with pytest.raises(InputError, match="Run the search again"):
            study.set_reporting_options(cutoff_rule="youden")
