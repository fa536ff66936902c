"""Autosaves and their recovery after a crash."""

import subprocess
import sys
from pathlib import Path

import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.project.project import Project
from eliga_gui.project.recovery import Autosave, find_orphaned_autosaves
from tests.planted import make_planted_data, to_dataset
from tests.project.files import simulate_full_disk
from tests.runtime.support import make_small_study

AUTOSAVE_PROGRAM = """
from pathlib import Path
from eliga_gui.project.project import Project
from eliga_gui.project.recovery import Autosave
from tests.runtime.support import make_small_study

autosave, study = Autosave(), make_small_study(seed=5)
autosave.save(Project(study.dataset, studies=[study]), Path("study.eliga"))
print(flush=True)
input()
"""


def test_autosave_is_listed_once_after_its_process_is_killed(state_directory):
    repository_root, pipe = Path(__file__).parents[2], subprocess.PIPE
    command = [sys.executable, "-c", AUTOSAVE_PROGRAM]
    with subprocess.Popen(command, cwd=repository_root, stdin=pipe, stdout=pipe) as process:
        assert process.stdout.readline()
        assert find_orphaned_autosaves() == []
        process.kill()
    (orphan,) = find_orphaned_autosaves()
    assert find_orphaned_autosaves() == []
    assert orphan.original_path == repository_root / "study.eliga"
    assert orphan.load().studies[0].plan.options.seed == 5
    next(state_directory.rglob("*.data")).write_bytes(b"damaged")
    with pytest.raises(InputError, match="cannot be recovered"):
        orphan.load()
    orphan.discard()
    assert not list((state_directory / "recovery").iterdir())


def test_dataset_is_written_once_and_removed_when_unused(state_directory):
    autosave, study = Autosave(), make_small_study()
    autosave.save(Project(study.dataset), None)
    (dataset_path,) = state_directory.rglob("*.data")
    inode_and_mtime = dataset_path.stat().st_ino, dataset_path.stat().st_mtime_ns
    autosave.save(Project(study.dataset, studies=[study]), None)
    assert (dataset_path.stat().st_ino, dataset_path.stat().st_mtime_ns) == inode_and_mtime
    autosave.save(Project(to_dataset(*make_planted_data(seed=1))), None)
    assert not dataset_path.exists() and len(list(state_directory.rglob("*.data"))) == 1
    autosave.discard()
    assert not list((state_directory / "recovery").iterdir())


def test_full_disk_keeps_previous_autosave():
    autosave, study = Autosave(), make_small_study()
    autosave.save(Project(study.dataset, studies=[study]), None)
    with simulate_full_disk(100), pytest.raises(InputError, match="the disk is full"):
        autosave.save(Project(), None)
    del autosave
    (orphan,) = find_orphaned_autosaves()
    assert orphan.original_path is None and len(orphan.load().studies) == 1
    orphan.discard()
