"""Saving while another program, such as a virus scanner on Windows, has the file open."""

import errno
from pathlib import Path

import pytest

from eliga_gui.core import atomic_write
from eliga_gui.core.errors import InputError
from eliga_gui.project.project import Project
from eliga_gui.project.recovery import Autosave, find_orphaned_autosaves
from eliga_gui.project.storage import ProjectFile
from tests.planted import make_planted_data, to_dataset

N_RETRIES = 4


@pytest.fixture
def hold_file(monkeypatch):
    """Return a function that makes the next `n_failures` calls of a Path method fail."""
    monkeypatch.setattr(atomic_write, "RETRY_DELAYS_SECONDS", (0,) * N_RETRIES)

    def patch_method(name, suffix, n_failures, on_failure=lambda: None):
        original_method, failures = getattr(Path, name), iter(range(n_failures))

        def call_or_fail(path, *args, **kwargs):
            if path.suffix == suffix and next(failures, None) is not None:
                on_failure()
                raise PermissionError(errno.EACCES, "Access is denied")
            return original_method(path, *args, **kwargs)

        monkeypatch.setattr(Path, name, call_or_fail)

    return patch_method


@pytest.fixture
def file(tmp_path):
    project_file = ProjectFile(tmp_path / "study.eliga")
    project_file.save(Project())
    return project_file


def make_project(n_features=10):
    return Project(to_dataset(*make_planted_data(30, n_features)))


@pytest.mark.parametrize("operation", [("replace", ".saving"), ("open", ".eliga")])
def test_save_waits_until_the_file_is_released(file, hold_file, operation):
    hold_file(*operation, N_RETRIES)
    file.save(make_project())
    assert file.load().dataset.n_features == 10


@pytest.mark.parametrize("operation", [("replace", ".saving"), ("open", ".eliga")])
def test_retries_are_bounded_and_the_message_names_the_cause(file, hold_file, operation):
    hold_file(*operation, N_RETRIES + 1)
    with pytest.raises(InputError, match="another program has it open"):
        file.save(make_project())
    assert file.load().dataset is None
    assert not list(file.path.parent.glob("*.saving"))


def test_file_that_is_saved_elsewhere_between_retries_is_not_overwritten(file, hold_file):
    other_file = ProjectFile(file.path.with_name("other.eliga"))
    other_file.save(make_project(12))
    hold_file("replace", ".saving", 1, lambda: other_file.path.copy(file.path))
    with pytest.raises(InputError, match="changed by another"):
        file.save(make_project())
    assert file.load().dataset.n_features == 12


def test_autosave_tolerates_files_that_cannot_be_deleted_yet(hold_file):
    autosave = Autosave()
    autosave.save(make_project(), None)
    hold_file("unlink", ".data", 1)
    autosave.save(make_project(12), None)
    hold_file("unlink", ".zip", N_RETRIES)
    autosave.discard()
    assert not find_orphaned_autosaves()
