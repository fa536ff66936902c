"""Atomic file replacement: a crash or a full disk leaves either the old or the new content."""

import errno
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

lazy import psutil

# The limit on the average write rate of automatic saves.
MAX_AUTOSAVE_BYTES_PER_SECOND = 2_000_000

# The delay before each retry of an operation on a file that another program has open.
RETRY_DELAYS_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.5)

_TEMPORARY_NAME_PATTERN = re.compile(r"\.eliga-(\d{1,9})-[0-9a-f]{8}\.saving")


def retry_while_busy[T](operation: Callable[[], T]) -> T:
    """Return `operation()`, with a bounded number of retries while its file may be in use.

    Windows and network shares refuse to replace or delete a file that a virus scanner, an indexer
    or a synchronization client has open, with the same error as for a missing permission.
    """
    for delay_seconds in RETRY_DELAYS_SECONDS:
        try:
            return operation()
        except OSError as error:
            if not isinstance(error, PermissionError) and error.errno != errno.EBUSY:
                raise
        time.sleep(delay_seconds)
    return operation()


@contextmanager
def write_atomically(
    path: Path,
    guard: Callable[[], AbstractContextManager[object]] = nullcontext,
    *,
    is_durable: bool = True,
) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` on success. The rename runs inside `guard()`.

    Without `is_durable`, the write is faster, but a power failure can damage the file.
    """

    def replace_file() -> None:
        with guard():
            temporary_path.replace(path)

    remove_stale_temporary_files(path.parent)
    temporary_path = path.with_name(f".eliga-{os.getpid()}-{token_hex(4)}.saving")
    try:
        with temporary_path.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(path, temporary_path)
            yield file
            if is_durable:
                file.flush()
                os.fsync(file.fileno())
        retry_while_busy(replace_file)
    except BaseException:
        with suppress(OSError):
            temporary_path.unlink()
        raise
    if is_durable:
        _sync_directory(path.parent)


def remove_stale_temporary_files(directory: Path) -> None:
    """Remove the temporary files in `directory` whose writing process no longer exists."""
    with suppress(OSError):
        for temporary_path in directory.glob(".eliga-*.saving"):
            match = _TEMPORARY_NAME_PATTERN.fullmatch(temporary_path.name)
            if match and not psutil.pid_exists(int(match[1])):
                temporary_path.unlink()


def _sync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to disk, so that a rename survives a power failure."""
    if sys.platform != "win32":
        # Some network file systems do not support this, and the rename has already succeeded.
        with suppress(OSError):
            descriptor = os.open(directory, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
