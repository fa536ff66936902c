"""Autosaves of unsaved work, and their recovery after a crash.

Each running application has a recovery directory and holds its lock file, which the operating
system releases when the process exits. Each data set is written there once, to a separate file.
"""

import json
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from secrets import token_hex
from zipfile import ZipFile

lazy from filelock import BaseFileLock, FileLock

from eliga_gui.core.atomic_write import (
    MAX_AUTOSAVE_BYTES_PER_SECOND,
    retry_while_busy,
    write_atomically,
)
from eliga_gui.core.directories import get_state_directory
from eliga_gui.core.errors import InputError, describe_os_error
from eliga_gui.data.dataset import Dataset
from eliga_gui.project import file_format
from eliga_gui.project.project import Project

_PROJECT_FILENAME = "project.zip"
_LOCK_FILENAME = "owner.lock"
_DATASET_SUFFIX = ".data"
# The member of _PROJECT_FILENAME that holds the path of the project's file, or null.
_ORIGINAL_PATH_MEMBER = "origin.json"
_DIRECTORY_TOKEN_BYTES = 8
_LOCK_TIMEOUT_SECONDS = 5


def _get_recovery_root() -> Path:
    return get_state_directory() / "recovery"


@contextmanager
def _lock_recovery_root() -> Iterator[None]:
    """Hold the lock that keeps a new, not yet locked directory from being listed as orphaned."""
    with FileLock(get_state_directory() / "recovery.lock", timeout=_LOCK_TIMEOUT_SECONDS):
        yield


def _lock_directory(directory: Path) -> BaseFileLock:
    """Acquire and return the lock of `directory`. Raises OSError if it is already held."""
    lock = FileLock(directory / _LOCK_FILENAME, blocking=False, thread_local=False)
    lock.acquire()
    return lock


def _remove_directory(directory: Path, lock: BaseFileLock) -> None:
    """Release `lock` and remove `directory`, ignoring I/O errors."""
    # Without the project file, a directory that a crash leaves incomplete is not recovered.
    with suppress(OSError):
        retry_while_busy((directory / _PROJECT_FILENAME).unlink)
    lock.release()
    shutil.rmtree(directory, ignore_errors=True)


class Autosave:
    """Writes a project to a recovery directory that is locked for the lifetime of this object."""

    def __init__(self) -> None:
        # The recovery directory and its lock, from the first save on.
        self._locked_directory: tuple[Path, BaseFileLock] | None = None
        self._save_lock = threading.Lock()
        # The delay before the next save that keeps to MAX_AUTOSAVE_BYTES_PER_SECOND.
        self.min_interval_seconds = 0.0

    def save(self, project: Project, original_path: Path | None) -> None:
        """Save a snapshot of `project`, whose project file is `original_path` if it has one."""
        with self._save_lock:
            try:
                self._write_files(self._ensure_directory(), project.make_snapshot(), original_path)
            except OSError as error:
                raise InputError(
                    "The copy for recovery after a crash could not be saved: "
                    f"{describe_os_error(error)}. Save the project to another disk."
                ) from error

    def discard(self) -> None:
        """Remove the recovery directory. A later `save` creates a new one."""
        with self._save_lock:
            if self._locked_directory is not None:
                _remove_directory(*self._locked_directory)
            self._locked_directory = None

    def _ensure_directory(self) -> Path:
        """Return the recovery directory, creating and locking one if it does not exist."""
        if self._locked_directory is None or not self._locked_directory[0].exists():
            directory = _get_recovery_root() / token_hex(_DIRECTORY_TOKEN_BYTES)
            with _lock_recovery_root():
                directory.mkdir(parents=True)
                self._locked_directory = directory, _lock_directory(directory)
        return self._locked_directory[0]

    def _write_files(self, directory: Path, project: Project, original_path: Path | None) -> None:
        """Write the new data sets and then `project` to `directory`; remove unused data sets."""
        datasets = file_format.collect_datasets(project)
        for digest, dataset in datasets.items():
            if not (dataset_path := directory / f"{digest}{_DATASET_SUFFIX}").exists():
                with write_atomically(dataset_path) as file, ZipFile(file, "w") as archive:
                    file_format.write_dataset(archive, dataset)
        project_path = directory / _PROJECT_FILENAME
        with write_atomically(project_path) as file, ZipFile(file, "w") as archive:
            file_format.write_project(archive, project, revision=directory.name)
            path_text = None if original_path is None else str(original_path.absolute())
            archive.writestr(_ORIGINAL_PATH_MEMBER, json.dumps(path_text))
        self.min_interval_seconds = project_path.stat().st_size / MAX_AUTOSAVE_BYTES_PER_SECOND
        for dataset_path in directory.glob(f"*{_DATASET_SUFFIX}"):
            if dataset_path.stem not in datasets:
                # If another program has the file open, a later save removes it.
                with suppress(OSError):
                    dataset_path.unlink()


class OrphanedAutosave:
    """The autosave of a process that has exited. It holds `lock`, so no other process lists it."""

    def __init__(self, directory: Path, lock: BaseFileLock) -> None:
        self._directory = directory
        self._lock = lock
        self._project_path = directory / _PROJECT_FILENAME
        self.saved_at = datetime.fromtimestamp(self._project_path.stat().st_mtime).astimezone()
        self.original_path: Path | None = None
        with suppress(InputError), file_format.open_archive(self._project_path) as archive:
            path_text = json.loads(archive.read(_ORIGINAL_PATH_MEMBER))
            self.original_path = Path(path_text) if path_text else None

    def load(self) -> Project:
        """Return the saved project, migrated to the current format. Raises InputError."""
        try:
            with file_format.open_archive(self._project_path) as archive:
                return file_format.read_project(archive, self._load_dataset)
        except InputError as error:
            raise InputError(f"The unsaved work cannot be recovered. {error}") from error

    def discard(self) -> None:
        """Remove the recovery directory."""
        _remove_directory(self._directory, self._lock)

    def _load_dataset(self, digest: str, version: int) -> Dataset:
        with file_format.open_archive(self._directory / f"{digest}{_DATASET_SUFFIX}") as archive:
            return file_format.read_dataset(archive, digest, version)


def find_orphaned_autosaves() -> list[OrphanedAutosave]:
    """Lock and return the unlocked autosaves, newest first. Remove those without a project."""
    orphans = []
    with suppress(OSError), _lock_recovery_root():
        for directory in _get_recovery_root().iterdir():
            with suppress(OSError):
                lock = _lock_directory(directory)
                if (directory / _PROJECT_FILENAME).exists():
                    orphans.append(OrphanedAutosave(directory, lock))
                else:
                    _remove_directory(directory, lock)
    return sorted(orphans, key=lambda orphan: orphan.saved_at, reverse=True)
