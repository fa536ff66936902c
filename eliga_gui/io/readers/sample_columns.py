"""Separation of samples from feature annotations in a table with one column per sample.

The first rule that applies to a column decides.

1. The option `annotation_columns` lists the annotations.
2. A column of text, or one named like an annotation, is an annotation.
3. Where blocks of values exist (value_blocks.py), the samples are the chosen block.
4. Where a labeled row above the header starts, the samples start.
5. Where most headers are file names, the samples are those.
6. The samples are the longest run of the remaining columns, and columns named like those.
"""

from collections.abc import Sequence
from itertools import groupby
from math import inf

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list
from eliga_gui.core.name_index import NameIndex
from eliga_gui.core.records import Floats
from eliga_gui.io import column_names as naming
from eliga_gui.io.cell_matrix import BoolArray, CellMatrix
from eliga_gui.io.readers import layout_names as names
from eliga_gui.io.readers.header_rows import find_label_number, is_filled
from eliga_gui.io.readers.layout_inference import compute_kind_fractions
from eliga_gui.io.readers.request import LayoutContext
from eliga_gui.io.readers.value_blocks import Block, select_value_block

# An annotation column exceeds both the lowest text density of any column by this margin, and this
# fraction of text among its non-missing cells.
_TEXT_MARGIN = 0.2
_TEXT_THRESHOLD = 0.7
# The keys of cells above the header that mark a column of summary statistics.
_SUMMARY_KEYS = frozenset({"average", "mean", "stdev", "sd"})


def find_sample_columns(
    matrix: CellMatrix, header: Sequence[str], has_ids: bool, context: LayoutContext
) -> tuple[Block, list[int]]:
    """Return the name of each sample by column index, and the annotation columns.

    `has_ids` is whether `header`, the first row, contains names.
    """
    requested = _find_requested_annotations(header, context)
    if requested is None:
        is_annotation = _find_annotations(matrix, header, has_ids, context)
    else:
        is_annotation = np.isin(np.arange(len(header)), requested)
    samples = {column: header[column] for column in np.flatnonzero(~is_annotation).tolist()}
    numbers = matrix.column_numbers.tolist()
    block, block_columns = select_value_block(samples, numbers, context) if has_ids else ({}, set())
    if block:
        samples = block
    elif requested is None and has_ids:
        samples = _select_under_upper_rows(samples, numbers, context) or _select_by_names(
            samples, context
        )
    if not samples:
        raise InputError("It has no columns of samples.", "samples_in")
    annotations = sorted(set(range(len(header))) - samples.keys() - block_columns)
    if has_ids:
        context.choices["annotation_columns"] = tuple(filter(None, header[1:]))
        context.annotation_columns = tuple(filter(None, (header[c] for c in annotations if c)))
    if len(annotations) > 1:
        listed = format_quoted_list([header[column] for column in annotations[1:]])
        context.notes.append(f"Columns that describe the features are not samples: {listed}.")
    return samples, annotations


def _find_requested_annotations(header: Sequence[str], context: LayoutContext) -> list[int] | None:
    """Return the first column and those of the option `annotation_columns`, if it is set."""
    if (requested := context.options.annotation_columns) is None:
        return None
    index = NameIndex(header)
    columns = {name: index.find_index(name) for name in requested}
    if absent := [name for name, column in columns.items() if column is None]:
        raise InputError(f"It has no column {format_quoted_list(absent)}.", "annotation_columns")
    return [0, *filter(None, columns.values())]


def _find_annotations(
    matrix: CellMatrix, header: Sequence[str], has_ids: bool, context: LayoutContext
) -> BoolArray:
    """Apply rule 2. Rows of classes put some text in every column, and genotypes much."""
    text_density, number_density = compute_kind_fractions(matrix.values[1:], matrix.strings)
    is_named = np.array([has_ids and _has_annotation_name(name, context) for name in header])
    # Where the first column is one of the samples, the ids come later.
    is_named[0] = has_ids and not _starts_with_sample(header, number_density, text_density)
    is_reference = ~is_named & (text_density + number_density > 0)
    min_density = text_density[is_reference].min(initial=1)
    is_text = text_density > _TEXT_THRESHOLD * (text_density + number_density)
    # Among numbers, a sparse column of text, such as a flag, is an annotation too.
    margin = _TEXT_MARGIN if min_density else 0
    return np.asarray(is_named | (is_text & (text_density > min_density + margin)))


def _starts_with_sample(
    header: Sequence[str], number_density: Floats, text_density: Floats
) -> bool:
    """Return whether the first column is numeric and named like the second, and text follows."""
    masks = {naming.mask_digits(name) for name in header[:2]}
    return bool(
        len(masks) == 1
        and number_density[0] > text_density[0]
        and text_density.max() > _TEXT_THRESHOLD
    )


def _has_annotation_name(name: str, context: LayoutContext) -> bool:
    return (
        naming.matches_name(naming.FEATURE_ANNOTATION_PATTERN, name)
        or names.matches_key(names.ANNOTATION_PATTERN, name)
    ) and naming.normalize_id(name) not in context.hints.sample_ids


def _select_under_upper_rows(headers: Block, numbers: list[int], context: LayoutContext) -> Block:
    """Apply rule 4, or return nothing if no row above the header is filled like one of classes."""
    rows = [row for row in context.upper_rows if is_filled(row)]
    rows = [row for row in rows if len(row) > len(headers) / 4]
    first_number = min((min(row.keys() - {find_label_number(row)}) for row in rows), default=inf)
    return {
        column: name
        for column, name in headers.items()
        if numbers[column] >= first_number
        and not any(names.make_key(row.get(numbers[column], "")) in _SUMMARY_KEYS for row in rows)
    }


def _select_by_names(headers: Block, context: LayoutContext) -> Block:
    """Apply rules 5 and 6."""
    files = {c: name for c, name in headers.items() if names.FILE_EXTENSION_PATTERN.search(name)}
    runs = [
        [column for _, column in run]
        for _, run in groupby(enumerate(headers), key=lambda item: item[1] - item[0])
    ]
    matcher = context.hints.id_matcher
    known = [
        column
        for column, name in headers.items()
        if naming.normalize_id(name) in context.hints.sample_ids or matcher.find_matches(name)
    ]
    if len(known) > 1:
        core = [column for column in headers if known[0] <= column <= known[-1]] + list(files)
    elif len(files) > len(headers) / 2 or (len(files) > 1 and context.profile.name):
        return files
    else:
        core = max(runs, key=len, default=[])
    masks = {naming.mask_digits(headers[column]) for column in core}
    core_columns = set(core)
    # A run that continues the core, such as its blanks and pooled samples, has numbered names.
    adjacent = {column for run in runs if not core_columns.isdisjoint(run) for column in run}
    return {
        column: name
        for column, name in headers.items()
        if column in core_columns
        or naming.mask_digits(name) in masks
        or (column in adjacent and (column > core[0] or any(map(str.isdigit, name))))
    }
