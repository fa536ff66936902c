"""Saving and loading project files, with I/O errors, conflicting saves and corrupt input."""

import errno
import json
import os
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eliga_gui.core.errors import InputError
from eliga_gui.project import file_format
from eliga_gui.project.migrations import FORMAT_VERSION
from eliga_gui.project.project import Project
from eliga_gui.project.storage import ProjectFile, is_project_file
from eliga_gui.reporting.result_json import make_result_json
from eliga_gui.study.execution import start_job
from eliga_gui.study.job_execution import JobContext
from tests.planted import make_planted_data, to_dataset
from tests.project.files import dump_project, read_members, simulate_full_disk, write_members
from tests.project.make_format_file import make_reference_project
from tests.runtime.support import dump_results, make_small_study
from tests.studies import run_pending_jobs

reuse_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(scope="module")
def project():
    return make_reference_project()


@pytest.fixture
def file(tmp_path, project):
    """A ProjectFile that has saved `project` in an otherwise empty directory."""
    (tmp_path / "work").mkdir()
    file = ProjectFile(tmp_path / "work" / "study.eliga")
    file.save(project)
    return file


def assert_save_fails(file, project, message_pattern):
    """Assert that the save fails with a message matching `message_pattern` and changes no file."""
    original_content = file.path.read_bytes()
    with pytest.raises(InputError, match=message_pattern):
        file.save(project)
    assert file.path.read_bytes() == original_content
    assert list(file.path.parent.iterdir()) == [file.path]


def test_project_round_trips_after_file_is_moved(file, project, tmp_path):
    moved_path = file.path.rename(tmp_path / "renamed")
    loaded = ProjectFile(moved_path).load()
    assert dump_project(loaded) == dump_project(project)
    assert loaded.dataset is loaded.studies[0].dataset is loaded.studies[2].dataset
    assert loaded.dataset.values.flags.f_contiguous
    assert is_project_file(moved_path) and not is_project_file(Path(__file__))
    assert not any(b"eliga_gui" in data for data in read_members(moved_path).values())


def test_empty_project_round_trips(file):
    file.save(Project())
    assert file.load() == Project()


def test_equal_datasets_are_stored_once(file):
    values = make_planted_data(n_features=30_000)[0][:, ::2]
    dataset, equal_dataset = (
        to_dataset(values.copy("K")[:, ::2], make_planted_data()[1]) for _ in range(2)
    )
    file.save(Project(dataset, studies=[make_small_study(dataset=equal_dataset)]))
    assert file.path.stat().st_size < 1.1 * dataset.values.nbytes
    assert np.array_equal(file.load().dataset.values, dataset.values)


def test_loaded_checkpoint_resumes_to_same_result(file, project):
    study = file.load().studies[2]
    job = study.get_pending_jobs()[0]
    execution = start_job(
        job, JobContext(study.dataset, study.plan, checkpoint=study.checkpoints[job.key])
    )
    study.results[job.key] = execution.run_to_completion()
    assert dump_results(run_pending_jobs(study)) == dump_results(
        run_pending_jobs(make_small_study(dataset=project.dataset, seed=3))
    )


@pytest.mark.parametrize("fraction", [0, 0.3, 0.99])
def test_full_disk_keeps_existing_file(file, project, fraction):
    with simulate_full_disk(fraction * file.path.stat().st_size):
        assert_save_fails(file, project, "the disk is full. The existing file is unchanged")
    file.save(project)


@pytest.mark.parametrize("function_name", ["fsync", "replace"])
def test_read_only_directory_keeps_existing_file(file, project, monkeypatch, function_name):
    def raise_read_only_error(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(os, function_name, raise_read_only_error)
    assert_save_fails(file, project, "read-only")


def test_save_over_other_revision_is_rejected(file, project):
    other_file = ProjectFile(file.path)
    assert_save_fails(other_file, project, "exists already")
    other_file.save(other_file.load())
    assert_save_fails(file, project, "changed by another window")
    overwriting_file = ProjectFile(file.path, overwrite=True)
    overwriting_file.save(project)
    other_file.save(other_file.load())
    assert_save_fails(overwriting_file, project, "changed by another window")


def test_one_of_two_concurrent_saves_is_rejected(file, project, monkeypatch):
    other_file, barrier, errors = ProjectFile(file.path), threading.Barrier(2), []
    other_file.load()
    write_project = file_format.write_project

    def write_after_barrier(*args):
        barrier.wait()
        write_project(*args)

    monkeypatch.setattr(file_format, "write_project", write_after_barrier)

    def save_project(project_file):
        try:
            project_file.save(project)
        except InputError as error:
            errors.append(error)

    threads = [
        threading.Thread(target=save_project, args=[writer]) for writer in (file, other_file)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(errors) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and permission bits")
def test_save_preserves_symlink_and_permissions(file, tmp_path):
    file.path.chmod(0o640)
    (link := tmp_path / "link.eliga").symlink_to(file.path)
    ProjectFile(link, overwrite=True).save(Project())
    assert link.is_symlink() and not file.load().studies
    assert file.path.stat().st_mode & 0o777 == 0o640


def test_newer_format_is_neither_loaded_nor_overwritten(file, project):
    write_members(
        file.path,
        {file_format.HEADER_MEMBER: json.dumps({"format": FORMAT_VERSION + 1})},
    )
    with pytest.raises(InputError, match="newer version"):
        file.load()
    assert_save_fails(file, project, "not overwritten")


def test_file_exceeding_available_memory_is_rejected(file, monkeypatch):
    write_members(file.path, read_members(file.path) | {file_format.CONTENTS_MEMBER: b" " * 10**7})
    monkeypatch.setattr(file_format, "get_available_memory", lambda: 10**8)
    with pytest.raises(InputError, match=r"needs 0\.1 GB of memory"):
        file.load()


def test_missing_file_error_names_file(tmp_path):
    with pytest.raises(InputError, match=r"missing\.eliga cannot be opened"):
        ProjectFile(tmp_path / "missing.eliga").load()


@reuse_fixtures
@given(
    fraction=st.floats(0.001, 0.9999), should_truncate=st.booleans(), bit_index=st.integers(0, 7)
)
def test_truncated_or_bit_flipped_file_is_rejected_or_loads_intact(
    file, project, fraction, should_truncate, bit_index
):
    data = bytearray(file.path.read_bytes())
    byte_index = int(fraction * len(data))
    data[byte_index] ^= 1 << bit_index
    damaged_file = ProjectFile(file.path.parent.parent / "damaged" / "study.eliga")
    damaged_file.path.parent.mkdir(exist_ok=True)
    damaged_file.path.write_bytes(data[:byte_index] if should_truncate else data)
    try:
        loaded = damaged_file.load()
    except InputError as error:
        assert "study.eliga" in str(error)
        assert_save_fails(damaged_file, project, "not overwritten")
    else:
        assert not should_truncate and dump_project(loaded) == dump_project(project)


def iter_json_locations(node):
    """Yield (container, key) for each value nested in `node`, but not within the options."""
    for key, value in enumerate(node) if isinstance(node, list) else node.items():
        yield node, key
        if isinstance(value, list | dict) and key not in ("options", "read_options"):
            yield from iter_json_locations(value)


@settings(reuse_fixtures, max_examples=60)
@given(st.randoms(use_true_random=True))
def test_edited_file_is_rejected_or_usable(file, random):
    members = read_members(file.path)
    member_name = random.choice(
        [name for name, data in members.items() if ".json" in name and data]
    )
    content = members[member_name]
    lines = content.splitlines() if member_name.endswith(".jsonl") else [content]
    documents = [json.loads(line) for line in lines]
    node, key = random.choice(list(iter_json_locations(documents)))
    node[key] = random.choice([None, -1, 0, 1, 7, 10**12, "", "0", "|O", [], {}, float("nan")])
    edited_path = shutil.copy(file.path, file.path.with_name("modified.eliga"))
    write_members(edited_path, members | {member_name: "\n".join(map(json.dumps, documents))})
    try:
        loaded = ProjectFile(edited_path).load()
    except InputError:
        return
    for study in loaded.studies:
        assert json.dumps(make_result_json(study), allow_nan=False)
