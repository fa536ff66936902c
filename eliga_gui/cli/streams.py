"""Standard streams whose write errors do not interrupt a command."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO


class GuardedStream:
    """Wraps `stream`, and records a write error in `error` instead of raising it.

    The command can then finish its search and write its files. `stream` is None in a process
    without a console.
    """

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def write(self, text: str) -> int:
        if self._stream is not None:
            with self._record_error(self._stream):
                self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        if self._stream is not None:
            with self._record_error(self._stream):
                self._stream.flush()

    @contextmanager
    def _record_error(self, stream: TextIO) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error
            # Otherwise the interpreter fails again when it flushes the buffer at exit.
            with suppress(OSError), open(os.devnull, "wb") as null_device:  # noqa: PTH123
                os.dup2(null_device.fileno(), stream.fileno())
