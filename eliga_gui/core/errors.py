"""Errors and warnings whose text is written for the user."""

import errno
import logging
from functools import cache

from eliga_gui.core.formatting import replace_surrogates

# Without a configured handler, as on the command line, logging prints to standard error.
WARNING_LOGGER = logging.getLogger("eliga_gui.warnings")


class InputError(ValueError):
    """Bad data or options. The message names the cause and, where there is one, the remedy."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(replace_surrogates(message))
        # The option to change, so that the window can show the message beside it.
        self.option = option


def describe_os_error(error: OSError) -> str:
    """Return the cause of `error` as a lower-case clause for a message to the user."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full"
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return "the file or its directory is read-only, or another program has it open"
    if error.errno == errno.ENOENT:
        return "its directory does not exist"
    return (error.strerror or str(error)).lower()


@cache
def log_warning_once(message: str) -> None:
    """Log `message`, unless this process has logged it before."""
    WARNING_LOGGER.warning(message)
