"""Line and block iteration over a plain or gzipped text file, with encoding detection."""

import gzip
import io
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Self, TextIO, cast

from eliga_gui.core.errors import InputError
from eliga_gui.data.limits import MAX_FEATURES, MAX_LINE_LENGTH
from eliga_gui.io.cell_matrix import ProgressCallback
from eliga_gui.io.readers.text_encoding import (
    MAX_NUL_FRACTION,
    NOT_TEXT_MESSAGE,
    detect_encoding,
    get_codec_name,
)

# Encoding detection reads only a prefix; the whole file could take more memory than the table.
_ENCODING_SAMPLE_BYTES = 2**24
# Progress is reported after this many characters. Each read counts as some more.
_PROGRESS_INTERVAL = 2**16
_READ_OVERHEAD = 64
_BLOCK_LENGTH = 2**18
# Layout inference needs several rows even of a table whose lines are very long.
_LONG_LINE_LENGTH = 1000
_MIN_LONG_LINES = 3
_GZIP_SIGNATURE = b"\x1f\x8b"
_DOS_END_OF_FILE = "\x1a"
# Bounds the blank and comment lines, which the limit on rows does not count.
_MAX_LINES = 4 * MAX_FEATURES


class TextSource:
    """An iterator over lines, with lookahead. Every line ending is normalized to a line feed."""

    def __init__(
        self, file: BinaryIO, text: TextIO, encoding: str, progress: ProgressCallback
    ) -> None:
        self.encoding = encoding
        # The count of lines consumed, which is the 1-based number of the latest one.
        self.line_number = 0
        self.max_lines = _MAX_LINES
        self._file = file
        self._file_size = max(1, Path(file.name).stat().st_size)
        self._text = text
        self._lookahead: deque[str] = deque()
        self._progress = progress
        self._unreported_work = 0

    @property
    def fraction_read(self) -> float:
        """The fraction of the file's bytes that have been read, including buffered ones."""
        return min(1.0, self._file.tell() / self._file_size)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if not (line := self._lookahead.popleft() if self._lookahead else self._read_lines(0)):
            raise StopIteration
        self.line_number += 1
        return line

    def peek_lines(self, max_lines: int, max_characters: int) -> list[str]:
        """Return up to `max_lines` lines without consuming them.

        Reading stops after `max_characters`, but not before `_MIN_LONG_LINES` long lines.
        """
        n_characters = sum(map(len, self._lookahead))
        n_long_lines = sum(len(line) >= _LONG_LINE_LENGTH for line in self._lookahead)
        while (
            len(self._lookahead) < max_lines
            and (n_characters < max_characters or n_long_lines < _MIN_LONG_LINES)
            and (line := self._read_lines(0))
        ):
            self._lookahead.append(line)
            n_characters += len(line)
            n_long_lines += len(line) >= _LONG_LINE_LENGTH
        return list(self._lookahead)[:max_lines]

    def iter_blocks(self) -> Iterator[str]:
        """Yield blocks of whole lines. The caller advances `line_number` or calls `push_back`."""
        while block := self._pop_lookahead_block() or self._read_lines(_BLOCK_LENGTH):
            yield block

    def push_back(self, block: str) -> int:
        """Prepend the lines of `block` to the lookahead and return their count."""
        lines = block.split("\n")[:-1]
        self._lookahead.extendleft(line + "\n" for line in reversed(lines))
        return len(lines)

    def replace_remaining_lines(self, lines: list[str], line_number: int) -> None:
        """Yield `lines`, the first of which follows `line_number`, and then nothing."""
        self._lookahead, self._text, self.line_number = deque(lines), io.StringIO(), line_number

    def _pop_lookahead_block(self) -> str:
        """Remove and return about one block of lines from the lookahead, or "" if it is empty."""
        lines, size = [], 0
        while self._lookahead and size < _BLOCK_LENGTH:
            lines.append(self._lookahead.popleft())
            size += len(lines[-1])
        return "".join(lines)

    def _read_lines(self, min_characters: int) -> str:
        """Read `min_characters` and then to the end of the line. Return "" at end of file."""
        chunks = [self._text.read(min_characters)]
        while chunk := self._text.readline(_BLOCK_LENGTH):
            chunks.append(chunk)
            if chunk.endswith("\n"):
                break
            if len(chunks) * _BLOCK_LENGTH > MAX_LINE_LENGTH:
                raise InputError(
                    f"A line is longer than {MAX_LINE_LENGTH:,} characters. "
                    f"The limit is {MAX_FEATURES:,} features."
                )
        text = "".join(chunks)
        if "\0" in text and text.count("\0") > MAX_NUL_FRACTION * len(text):
            raise InputError(NOT_TEXT_MESSAGE, "encoding")
        # Fixed-width exports pad text with NULs.
        text = text.replace("\0", "")
        if self.line_number > self.max_lines:
            raise InputError(f"It has more lines than the limit of {MAX_FEATURES:,} rows allows.")
        self._unreported_work += len(text) + _READ_OVERHEAD
        if self._unreported_work > _PROGRESS_INTERVAL:
            self._unreported_work = 0
            self._progress(self.fraction_read)
        return text if not text or text.endswith("\n") else text.rstrip(_DOS_END_OF_FILE) + "\n"


def read_text[T](
    path: Path, encoding: str, progress: ProgressCallback, parse: Callable[[TextSource], T]
) -> T:
    """Open `path` as a TextSource and return the result of `parse`. `encoding` can be "auto"."""
    with path.open("rb") as file:
        is_gzipped = file.peek(2).startswith(_GZIP_SIGNATURE)
        stream = cast(BinaryIO, gzip.GzipFile(fileobj=file)) if is_gzipped else file
        if encoding == "auto":
            encoding = detect_encoding(_read_sample(stream))
            stream.seek(0)
        try:
            with io.TextIOWrapper(stream, get_codec_name(encoding)) as text:
                return parse(TextSource(file, text, encoding, progress))
        except UnicodeError as error:
            message = f"It is not all {encoding} text. Choose its encoding."
            raise InputError(message, "encoding") from error


def _read_sample(stream: BinaryIO) -> bytes:
    """Return a prefix of `stream` without a truncated last line."""
    sample = stream.read(_ENCODING_SAMPLE_BYTES)
    if len(sample) < _ENCODING_SAMPLE_BYTES:
        return sample
    return sample[: max(sample.rfind(b"\n"), sample.rfind(b"\r")) + 1] or sample
