"""Detection of the titles, comments and empty rows above a table."""

from collections.abc import Sequence
from statistics import median_high

from eliga_gui.io.readers.dialect import COMMENT_PREFIXES
from eliga_gui.io.readers.layout_inference import compute_text_fraction, count_non_empty

# The table's width is estimated from this many of the last rows.
_N_WIDTH_REFERENCE_ROWS = 11
# The text fractions above which a row is a header, and a short row is a title.
_HEADER_TEXT_THRESHOLD = 0.9
_TITLE_TEXT_THRESHOLD = 0.4
# In a table of at most this width, a row that lacks one cell can already be a title.
_MAX_NARROW_WIDTH = 4


def count_preamble_rows(head: Sequence[Sequence[str]]) -> int:
    """Return how many leading rows of `head` are titles, comments or empty."""
    indices = [index for index, row in enumerate(head) if any(row)]
    if not indices:
        return len(head)
    rows = [head[index] for index in indices]
    width = _estimate_table_width(rows)
    for position, index in enumerate(indices[:-1]):
        if not _is_preamble_row(rows, position, width):
            return index
    return indices[-1]


def _is_comment_row(row: Sequence[str]) -> bool:
    return row[0].startswith(COMMENT_PREFIXES)


def _estimate_table_width(rows: Sequence[Sequence[str]]) -> int:
    """Return the median count of non-empty cells in the last rows, never in the first third."""
    counts = [count_non_empty(row) for row in rows if not _is_comment_row(row)]
    return median_high(counts[len(counts) // 3 :][-_N_WIDTH_REFERENCE_ROWS:] or [1])


def _is_preamble_row(rows: Sequence[Sequence[str]], index: int, width: int) -> bool:
    """Classify `rows[index]`, which is not the last of the non-empty `rows`."""
    row, next_row = rows[index], rows[index + 1]
    n_cells = count_non_empty(row)
    precedes_header = compute_text_fraction(next_row) > _HEADER_TEXT_THRESHOLD and index + 2 < len(
        rows
    )
    if _is_comment_row(row):
        # The header itself can have a comment prefix, as numpy.savetxt writes it.
        has_header_width = width <= n_cells <= len(next_row)
        return _is_comment_row(next_row) or precedes_header or not has_header_width
    if n_cells <= width / 2:
        # A sample with many missing values still has its class in the last column.
        fills_last_column = len(row) >= width and bool(row[-1])
        is_title = n_cells == 1 or compute_text_fraction(row) > _TITLE_TEXT_THRESHOLD
        return precedes_header or (is_title and not fills_last_column)
    # R's header lacks one cell, the first; a title lacks cells at the end.
    is_short = n_cells < width - 1 or (n_cells < width <= _MAX_NARROW_WIDTH and bool(row[0]))
    return is_short and precedes_header and compute_text_fraction(rows[-1]) < _HEADER_TEXT_THRESHOLD
