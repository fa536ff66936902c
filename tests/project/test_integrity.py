"""Integrity errors name the invalid field and its value."""

import re

import numpy as np
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.project.integrity import check_dataset, check_study
from eliga_gui.project.project import Project
from eliga_gui.project.storage import ProjectFile
from tests.planted import to_dataset, to_target
from tests.project.make_format_file import FORMATS_DIRECTORY

CLASS_NAMES = ("a", "b", "c")


def make_dataset(**fields):
    """Return a valid data set of 3 samples and 2 features, with `fields` replaced unchecked."""
    return to_dataset(np.full((3, 2), 2.0), np.arange(3), CLASS_NAMES).model_copy(update=fields)


def assert_check_fails(check, record, expected_message):
    with pytest.raises(ValueError, match=re.escape(expected_message)):
        check(record)


@pytest.fixture
def studies():
    """The reference studies by name. Each has 8 features; "Finished" has 48 samples, 2 runs."""
    project = ProjectFile(FORMATS_DIRECTORY / "1.eliga").load()
    return {study.name: study for study in project.studies}


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        (
            {"target": to_target(np.array([0, 1, 7]), CLASS_NAMES)},
            "Dataset.target.labels must be integers in [0, 3); got a maximum of 7.",
        ),
        (
            {"target": to_target(np.array([0, 1, 1]), CLASS_NAMES)},
            "Dataset.target.labels must contain all 3 classes; got 2.",
        ),
        (
            {"values": np.zeros((3, 5))},
            "Dataset.values must be a float array of shape (3, 2); got dtype float64 and shape "
            "(3, 5).",
        ),
        ({"values": np.full((3, 2), -np.inf)}, "Dataset.values must be finite or NaN; got -inf."),
        ({"sample_ids": ("s0",)}, "Dataset.sample_ids must have length 3; got 1."),
        ({"categories": {2: ("x",)}}, "A key of Dataset.categories must be in [0, 1]; got 2."),
        (
            {"categories": {1: ("x", "y")}},
            "Dataset.values[:, 1] must be category codes in [0, 2); got 2.0.",
        ),
        ({"groups": np.zeros(3)}, "Dataset.groups must be a 1-D integer array; got dtype float64"),
        (
            {"partitions": np.array([0, -1, 2])},
            "Dataset.partitions must be integers in [0, 3); got a minimum of -1.",
        ),
        (
            {"sample_weight": np.array([1, -2.5, 1])},
            "Dataset.sample_weight must be finite and non-negative; got -2.5.",
        ),
    ],
)
def test_invalid_dataset_field_is_named(fields, expected_message):
    assert_check_fails(check_dataset, make_dataset(**fields), expected_message)


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"features": np.array([8])}, ".features must be integers in [0, 8); got a maximum of 8."),
        ({"partitions": np.zeros(5, np.int64)}, ".partitions must have length 48; got 5."),
        ({"fitness": np.nan}, ".fitness must be finite; got nan."),
        ({"validation_score": 7.0}, ".validation_score must be in [-1, 1]; got 7.0."),
        ({"run_index": 1}, ".run_index must be 0; got 1."),
        ({"test": None}, ".test must hold the predictions of the run; got None."),
    ],
)
def test_invalid_result_field_is_named(studies, fields, expected_message):
    study, key = studies["Finished"], "0-run-0-0"
    study.results[key] = study.results[key].model_copy(update=fields)
    assert_check_fails(check_study, study, f"Study.results['{key}']{expected_message}")


def test_job_outside_plan_is_named(studies):
    studies["Finished"].failures["0-run-2-0"] = "Job error."
    expected_message = "The run index of Study.failures['0-run-2-0'] must be in [0, 1]; got 2."
    assert_check_fails(check_study, studies["Finished"], expected_message)


def test_missing_dependency_is_named(studies):
    del studies["Finished"].results["0-final-0-0"]
    expected_message = "Study.results['0-analysis-0-0'] must have a result for '0-final-0-0'"
    assert_check_fails(check_study, studies["Finished"], expected_message)


def test_invalid_checkpoint_field_is_named(studies):
    checkpoints, key = studies["Paused"].checkpoints, "0-run-0-0"
    checkpoints[key] = checkpoints[key].model_copy(update={"seconds": np.inf})
    expected_message = f"Study.checkpoints['{key}'].seconds must be finite; got inf."
    assert_check_fails(check_study, studies["Paused"], expected_message)


def test_integrity_error_is_the_cause_of_the_load_error(tmp_path):
    file = ProjectFile(tmp_path / "study.eliga")
    file.save(Project(make_dataset(sample_ids=("s0",))))
    with pytest.raises(InputError, match=r"study\.eliga is damaged") as error_info:
        file.load()
    assert str(error_info.value.__cause__) == "Dataset.sample_ids must have length 3; got 1."
