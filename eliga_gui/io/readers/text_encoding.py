"""Detection of a text file's encoding."""

import codecs
import re

lazy import chardet

from eliga_gui.core.errors import InputError

# Text with a larger fraction of NUL bytes is UTF-16 or binary data.
MAX_NUL_FRACTION = 0.25
NOT_TEXT_MESSAGE = "It is neither a workbook nor text in a known encoding."
# The option value for each codec that detection can return.
DETECTED_ENCODINGS = {
    "utf-8": "utf-8",
    "utf-8-sig": "utf-8",
    "utf-16": "utf-16",
    "utf-16-le": "utf-16-le",
    "utf-16-be": "utf-16-be",
    "cp1252": "windows-1252",
    "cp1250": "windows-1250",
    "cp1251": "windows-1251",
    "mac-roman": "mac-roman",
    "gb18030": "gb18030",
    "cp932": "cp932",
}
_UTF_16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
# None of these bytes occurs inside a multibyte character of the detected encodings.
_CELL_BOUNDARY_PATTERN = re.compile(rb'[\t\n\r\0,;"]')
_CONTROL_BYTES = bytes([*range(1, 9), *range(14, 26), *range(27, 32)])
_MAX_CONTROL_FRACTION = 0.05
_MAX_INSPECTED_BYTES = 200_000


def detect_encoding(sample: bytes) -> str:
    """Return the encoding of `sample`, a prefix of a file that ends with a whole line."""
    head = sample[:_MAX_INSPECTED_BYTES]
    n_control_bytes = len(head) - len(head.translate(None, _CONTROL_BYTES))
    is_wide_or_binary = (
        head.startswith(_UTF_16_MARKS)
        or head.count(0) > MAX_NUL_FRACTION * len(head)
        or n_control_bytes > _MAX_CONTROL_FRACTION * len(head)
    )
    cells = [head] if is_wide_or_binary else _find_non_ascii_cells(sample)
    if not cells:
        return "utf-8"
    if all(len(cell) == 1 for cell in cells):
        # Single characters, such as Å or µ, show no language.
        return DETECTED_ENCODINGS["cp1252"]
    codec = chardet.detect(
        head if is_wide_or_binary else b" ".join(cells) + b"\n",
        max_bytes=_MAX_INSPECTED_BYTES,
        include_encodings=DETECTED_ENCODINGS,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if codec not in DETECTED_ENCODINGS:
        raise InputError(NOT_TEXT_MESSAGE, "encoding")
    return DETECTED_ENCODINGS[codec]


def _find_non_ascii_cells(sample: bytes) -> list[bytes]:
    """Return the distinct cells that are not ASCII. Numbers would dilute the language models."""
    if sample.isascii():
        return []
    cells = dict.fromkeys(
        cell
        for line in sample.splitlines()
        if not line.isascii()
        for cell in _CELL_BOUNDARY_PATTERN.split(line)
        if not cell.isascii()
    )
    return list(cells)


def get_codec_name(encoding: str) -> str:
    """Return the codec that reads `encoding`; raise an InputError if it is no text encoding."""
    try:
        "".encode(encoding)
    except LookupError, ValueError:
        raise InputError(
            f"There is no encoding named {encoding}. Examples are utf-8, windows-1250, "
            "iso-8859-7, koi8-r and shift-jis.",
            "encoding",
        ) from None
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name == "utf-8" else name
