"""Atomic writing of output files."""

import errno
import os
from pathlib import Path

from eliga_gui.core.atomic_write import write_atomically
from eliga_gui.core.errors import InputError, describe_os_error
from eliga_gui.project.storage import is_project_file


def write_output_file(path: Path, content: bytes) -> None:
    """Replace `path` with `content`. Raise `InputError` if it is unwritable or a project."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} could not be written: it is a directory or a device.")
        if path.is_file() and is_project_file(path):
            raise InputError(f"{path} is a project, so it was not overwritten.")
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "read-only")
        with write_atomically(path.resolve()) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"{path} could not be written: {describe_os_error(error)}.") from error
