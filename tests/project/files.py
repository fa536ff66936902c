"""Helpers that compare projects, edit their archives and simulate a full disk."""

import errno
import os
from contextlib import contextmanager
from pathlib import Path
from unittest import mock
from zipfile import ZIP_DEFLATED, ZipFile

from tests.runtime.support import dump_record


def dump_project(project):
    """Return the whole content of `project` as plain values that support ==."""
    return (
        project.dataset and dump_record(project.dataset),
        project.read_options,
        project.options,
        [
            (
                (study.name, study.created, study.versions, study.failures, study.picked_sizes),
                (dump_record(study.dataset), dump_record(study.plan)),
                {key: dump_record(result) for key, result in study.results.items()},
                {key: dump_record(checkpoint) for key, checkpoint in study.checkpoints.items()},
            )
            for study in project.studies
        ],
    )


def read_members(path):
    """Return the content of each member of the zip file at `path`, by name."""
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    """Replace `path` with a zip file of `members`, a dict from name to content."""
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@contextmanager
def simulate_full_disk(max_bytes):
    """Make the temporary files of `write_atomically` raise ENOSPC beyond `max_bytes`."""
    original_open = Path.open

    def open_with_limit(path, mode="r", *args, **kwargs):
        file = original_open(path, mode, *args, **kwargs)
        if mode == "xb":
            original_write = file.write

            def write_with_limit(data):
                if file.tell() + len(data) > max_bytes:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                return original_write(data)

            file.write = write_with_limit
        return file

    with mock.patch.object(Path, "open", open_with_limit):
        yield
