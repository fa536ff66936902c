"""Detection of rows that repeat a sample or a subject, which a split must not separate.

A grouping is an integer array that holds, for each row, the index of its group's first row.
"""

from eliga_gui.data.duplicates.split_groups import find_repeated_test_rows, find_split_groups

__all__ = ["find_repeated_test_rows", "find_split_groups"]
