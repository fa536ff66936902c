"""Loading project files, and saving them atomically with detection of conflicting saves."""

import errno
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from secrets import token_hex
from zipfile import ZipFile

lazy from filelock import FileLock

from eliga_gui.core.atomic_write import (
    remove_stale_temporary_files,
    retry_while_busy,
    write_atomically,
)
from eliga_gui.core.directories import get_state_directory
from eliga_gui.core.errors import InputError, describe_os_error
from eliga_gui.project import file_format
from eliga_gui.project.project import Project

PROJECT_SUFFIX = ".eliga"
# The byte offset of the first member's name in a zip file.
_FIRST_MEMBER_NAME_OFFSET = 30
_SIGNATURE_BYTES = 64
_REVISION_BYTES = 16
_LOCK_TIMEOUT_SECONDS = 5


def is_project_file(path: Path) -> bool:
    """Return whether `path` has the suffix or the signature of a project, even a damaged one."""
    if path.suffix.lower() == PROJECT_SUFFIX:
        return True
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                member_name = file.read(_SIGNATURE_BYTES)[_FIRST_MEMBER_NAME_OFFSET:]
            return member_name.startswith(file_format.HEADER_MEMBER.encode())
    return False


class ProjectFile:
    """The project file at `path`.

    `save` replaces only the revision that this object last loaded or saved. With `overwrite`, the
    first successful save replaces any file.
    """

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        self.path = path
        self._overwrite = overwrite
        self._revision: str | None = None
        self._save_lock = threading.Lock()

    def load(self) -> Project:
        """Return the project, migrated to the current format. Raises InputError."""
        with file_format.open_archive(self.path) as archive:
            project = file_format.read_project(archive, partial(file_format.read_dataset, archive))
            self._revision = file_format.read_revision(archive)
        remove_stale_temporary_files(self.path.resolve().parent)
        return project

    def save(self, project: Project) -> None:
        """Save a snapshot of `project`, or raise InputError and leave the file unchanged."""
        with self._save_lock:
            project, revision = project.make_snapshot(), token_hex(_REVISION_BYTES)
            try:
                self._check_replaceable()
                with (
                    write_atomically(self.path.resolve(), self._guard_replacement) as file,
                    ZipFile(file, "w") as archive,
                ):
                    file_format.write_project(archive, project, revision)
                    for dataset in file_format.collect_datasets(project).values():
                        file_format.write_dataset(archive, dataset)
            except OSError as error:
                note = " The existing file is unchanged." if self.path.is_file() else ""
                raise InputError(
                    f"{self.path.name} could not be saved: {describe_os_error(error)}.{note} "
                    "Try another directory or disk."
                ) from error
            self._revision, self._overwrite = revision, False

    @contextmanager
    def _guard_replacement(self) -> Iterator[None]:
        """Check the file again, under a lock that excludes this user's other processes."""
        with ExitStack() as stack:
            # Saving must also work without a writable state directory.
            with suppress(OSError):
                lock_path = get_state_directory() / "saving.lock"
                stack.enter_context(FileLock(lock_path, timeout=_LOCK_TIMEOUT_SECONDS))
            self._check_replaceable()
            yield

    def _check_replaceable(self) -> None:
        """Raise InputError or PermissionError if `path` exists and must not be replaced."""
        if not self.path.exists():
            return
        name = self.path.name
        if not self.path.is_file():
            raise InputError(f"{name} is a directory or a device. Save under another name.")
        if not os.access(self.path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(self.path))
        if self._overwrite or not self.path.stat().st_size:
            return
        # A file that another program has locked must not be reported as damaged.
        retry_while_busy(partial(self.path.open, "rb")).close()
        try:
            with file_format.open_archive(self.path) as archive:
                revision = file_format.read_revision(archive)
        except InputError as error:
            raise InputError(
                f"{name} is damaged, is not a project, or comes from a newer version of ELIGA, so "
                "it was not overwritten. Save under another name."
            ) from error
        if self._revision is None:
            raise InputError(f"{name} exists already and was not overwritten. Choose another name.")
        if revision != self._revision:
            raise InputError(
                f"{name} has been changed by another window or program since it was opened here, "
                "so it was not overwritten. Save under another name to keep both."
            )
