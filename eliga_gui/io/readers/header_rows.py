"""Location of the header among titles and further header rows, and of the file's profile."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from eliga_gui.io.readers.dialect import COMMENT_PREFIXES
from eliga_gui.io.readers.layout_inference import (
    compute_text_fraction,
    count_non_empty,
    has_repeated_values,
)
from eliga_gui.io.readers.layout_names import make_key
from eliga_gui.io.readers.preamble import count_preamble_rows
from eliga_gui.io.readers.profiles import GENERIC_PROFILE, PROFILES, ExportProfile
from eliga_gui.io.readers.request import ReadRequest

# The most rows that can describe the columns above a header. SomaScan writes about 30.
_MAX_UPPER_ROWS = 60
_HEADER_TEXT_THRESHOLD = 0.9
# A profile's header is at most this many rows below the first row that is no title.
_MAX_PROFILE_OFFSET = 12
# A row has a value per column, not spans, with this many cells and this fraction filled.
_MIN_FILLED_CELLS = 2
_FILLED_FRACTION = 0.7

type TextRows = Sequence[Sequence[str]]


class HeaderLocation(NamedTuple):
    """The index of the header in a file's first rows, and what lies above it."""

    header_index: int
    # The rows from this index to the header may describe the columns.
    first_upper_index: int
    profile: ExportProfile


def locate_header(head: TextRows, request: ReadRequest) -> HeaderLocation:
    """Find the header in `head`, whose first row it is if the option `skip_rows` is set."""
    is_fixed = request.options.skip_rows is not None
    index = 0 if is_fixed else count_preamble_rows(head)
    profile, profile_index = _find_profile(head[: index + (1 if is_fixed else _MAX_PROFILE_OFFSET)])
    if request.profile or request.options.profile == "none":
        profile, profile_index = request.profile or GENERIC_PROFILE, None
    if profile_index is not None:
        index = profile_index
    elif not is_fixed and request.options.header != "no":
        index = _find_lower_header(head, index) or index
    return HeaderLocation(index, max(0, index - _MAX_UPPER_ROWS), profile)


def _find_profile(rows: TextRows) -> tuple[ExportProfile, int | None]:
    """Return the first profile whose signature is in `rows`, and the index of its header."""
    first_keys = [make_key(row[0]) if row else "" for row in rows]
    # A signature is text, so rows of numbers cost little.
    row_keys = [{make_key(cell) for cell in row if not cell[:1].isdigit()} for row in rows]
    for profile in PROFILES:
        for signature in profile.signatures:
            if profile.header_label:
                if signature <= set(first_keys):
                    return profile, first_keys.index(profile.header_label)
                continue
            for index, keys in enumerate(row_keys):
                if signature <= keys:
                    return profile, index
    return GENERIC_PROFILE, None


def _count_leading_blanks(row: Sequence[str]) -> int:
    return next((column for column, cell in enumerate(row) if cell), len(row))


def find_blank_end(row: Sequence[str]) -> int:
    """Return the index from which all cells of `row` are empty."""
    return len(row) - _count_leading_blanks(row[::-1])


def _find_lower_header(head: TextRows, index: int) -> int | None:
    """Return the index of a header below the indented row `index`, or None if that is the header.

    The lower row names the leading columns. It names the others too if the rows above it repeat
    their values, as classes do, and otherwise leaves that to them.
    """
    if index >= len(head) or not (indent := _count_leading_blanks(head[index])):
        return None
    lower_indices = (
        lower
        for lower in range(index + 1, min(index + _MAX_UPPER_ROWS, len(head) - 1))
        if any(head[lower][:indent])
    )
    if (lower := next(lower_indices, None)) is None:
        return None
    leading, names = head[lower][:indent], head[lower][indent + 1 :]
    if compute_text_fraction(leading) < _HEADER_TEXT_THRESHOLD:
        return None
    if not any(names):
        return lower if count_non_empty(leading) > 1 else None
    has_classes = any(
        has_repeated_values(row[indent:]) or 0 < count_non_empty(row[indent:]) <= len(names) / 2
        for row in head[:lower]
        if not any(row[:indent])
    )
    is_header = (
        compute_text_fraction(names) > _HEADER_TEXT_THRESHOLD
        and len(set(names)) > 1
        and compute_text_fraction(head[lower + 1][indent:]) < _HEADER_TEXT_THRESHOLD
    )
    return lower if has_classes and is_header else None


def index_upper_rows(
    rows: Iterable[Sequence[str]], first_column_number: int = 1
) -> list[dict[int, str]]:
    """Return the non-empty cells, by column number, of `rows` other than blanks and comments."""
    return [
        {number: cell for number, cell in enumerate(row, first_column_number) if cell}
        for row in rows
        if any(row) and not row[0].startswith(COMMENT_PREFIXES)
    ]


def fill_spans(row: Mapping[int, str], column_numbers: Sequence[int]) -> list[str]:
    """Return the cells of `row` at `column_numbers`; a blank continues the cell before it."""
    texts, text = [], ""
    for number in column_numbers:
        text = row.get(number, text)
        texts.append(text)
    return texts


def is_filled(row: Mapping[int, str]) -> bool:
    """Return whether `row` has a value in most columns after its first cell, and thus no spans."""
    numbers = list(row)[1:]
    return len(numbers) >= _MIN_FILLED_CELLS and len(numbers) > _FILLED_FRACTION * (
        numbers[-1] - numbers[0] + 1
    )


def find_label_number(row: Mapping[int, str]) -> int | None:
    """Return the column number of the first cell of `row`, unless it recurs and is a value."""
    number, *other_numbers = row
    return None if any(row[other] == row[number] for other in other_numbers) else number
