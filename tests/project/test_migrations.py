"""Files of released formats are loaded completely and saved in the current format.

The files in formats/ were written by the release of their format. Never regenerate them.
formats/recovery_1 is the recovery directory of ELIGA 1.0.0 after an autosave of 1.eliga.
"""

import json
import shutil
from pathlib import Path

import pytest

from eliga_gui.project.file_format import HEADER_MEMBER
from eliga_gui.project.migrations import FORMAT_VERSION
from eliga_gui.project.recovery import Autosave, find_orphaned_autosaves
from eliga_gui.project.storage import ProjectFile
from eliga_gui.reporting.result_json import make_result_json
from tests.project.files import dump_project, read_members
from tests.project.make_format_file import FORMATS_DIRECTORY, summarize_project

STORED_PROJECT_PATHS = sorted(FORMATS_DIRECTORY.glob("*.eliga"))
# Every earlier format must have a reference file. The current format gets one at its release.
RELEASED_VERSIONS = [
    version
    for version in range(1, FORMAT_VERSION + 1)
    if version < FORMAT_VERSION or (FORMATS_DIRECTORY / f"{version}.eliga").exists()
]


def read_format_version(path):
    return json.loads(read_members(path)[HEADER_MEMBER])["format"]


@pytest.mark.parametrize("version", RELEASED_VERSIONS)
def test_reference_file_of_released_format_loads_completely(version):
    path = FORMATS_DIRECTORY / f"{version}.eliga"
    assert read_format_version(path) == version
    project = ProjectFile(path).load()
    assert summarize_project(project) == json.loads(path.with_suffix(".json").read_text())
    assert [len(make_result_json(study)["results"]) for study in project.studies[:2]] == [1, 2]
    assert [study.get_pending_jobs() for study in project.studies[:2]] == [[], []]


@pytest.mark.parametrize("stored_path", STORED_PROJECT_PATHS, ids=lambda path: path.stem)
def test_stored_project_round_trips_through_current_format(stored_path, tmp_path):
    file = ProjectFile(shutil.copyfile(stored_path, tmp_path / stored_path.name))
    project = file.load()
    assert file.path.read_bytes() == stored_path.read_bytes()
    file.save(project)
    assert read_format_version(file.path) == FORMAT_VERSION
    assert dump_project(ProjectFile(file.path).load()) == dump_project(project)


def test_format_1_recovery_directory_is_recovered(state_directory):
    directory = state_directory / "recovery" / "0123456789abcdef"
    shutil.copytree(FORMATS_DIRECTORY / "recovery_1", directory)
    assert read_format_version(directory / "project.zip") == 1
    expected = dump_project(ProjectFile(FORMATS_DIRECTORY / "1.eliga").load())

    (orphan,) = find_orphaned_autosaves()
    assert orphan.original_path == Path("/data/study.eliga")
    project = orphan.load()
    assert dump_project(project) == expected

    # The window autosaves the recovered project before it discards the orphan.
    autosave = Autosave()
    autosave.save(project, orphan.original_path)
    orphan.discard()
    assert not directory.exists()
    del autosave
    (orphan,) = find_orphaned_autosaves()
    assert dump_project(orphan.load()) == expected
    orphan.discard()
