"""Limits on the dimensions and the memory of a table."""

import sys
from contextlib import suppress
from pathlib import Path

lazy import psutil

from eliga_gui.core.errors import InputError

MAX_SAMPLES = MAX_FEATURES = 1_000_000
# Applies before the orientation is known, and allows for header, id and class rows or columns.
MAX_DIMENSION = MAX_FEATURES + 1_000
# A long table has a row per value, so that only the memory limits it in practice.
MAX_LONG_ROWS = 1_000_000_000
# In characters; allows 64 per cell.
MAX_LINE_LENGTH = 64 * MAX_FEATURES
# Allocations up to this size are not checked against the available memory.
_MAX_UNCHECKED_BYTES = 2**24
# The assumed fraction of other programs' active memory that macOS can evict or free by compression.
_MACOS_RECLAIMABLE_FRACTION = 0.5


def get_available_memory() -> int:
    """Return the number of bytes that this process can still allocate."""
    memory = psutil.virtual_memory()
    available_bytes = int(memory.available)
    if sys.platform == "darwin":
        # There, `available` has only the free and inactive pages, and not the active file cache.
        other_active_bytes = max(memory.active - psutil.Process().memory_info().rss, 0)
        available_bytes += int(_MACOS_RECLAIMABLE_FRACTION * other_active_bytes)
    # A container may allow less than the machine has.
    with suppress(OSError, ValueError):
        limit_bytes = int(Path("/sys/fs/cgroup/memory.max").read_text())
        available_bytes = min(available_bytes, limit_bytes - psutil.Process().memory_info().rss)
    return available_bytes


def check_memory(n_bytes: float, subject: str) -> None:
    """Raise an InputError that starts with `subject` unless `n_bytes` of memory are available."""
    if n_bytes > _MAX_UNCHECKED_BYTES and n_bytes > (available_bytes := get_available_memory()):
        raise InputError(
            f"{subject} needs about {n_bytes / 1e9:,.1f} GB, and the limit is the free memory, "
            f"{available_bytes / 1e9:,.1f} GB."
        )


def check_dimensions(n_rows: int, n_columns: int, max_dimension: int = MAX_DIMENSION) -> None:
    """Raise an InputError if `n_rows` or `n_columns` exceeds `max_dimension`."""
    if max(n_rows, n_columns) > max_dimension:
        axis_name = "rows" if n_rows > n_columns else "columns"
        raise InputError(
            f"The table has more than {MAX_FEATURES:,} {axis_name}. "
            f"The limit is {MAX_SAMPLES:,} samples and {MAX_FEATURES:,} features."
        )


def check_matrix_size(n_rows: int, n_columns: int, max_dimension: int = MAX_DIMENSION) -> None:
    """Raise an InputError if a float64 matrix of this shape exceeds the limits or the memory."""
    check_dimensions(n_rows, n_columns, max_dimension)
    check_memory(8 * n_rows * n_columns, f"A table of {n_rows:,} rows and {n_columns:,} columns")
