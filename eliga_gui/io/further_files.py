"""Repetition of the main file's cell conversions in test, validation and new-sample files."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import quote_text
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.preparation import Preparation
from eliga_gui.io.joining import find_optional_column
from eliga_gui.io.missing_codes import repeat_missing_codes
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.cells import parse_formatted_number
from eliga_gui.io.row_selection import parse_row_filters, select_rows
from eliga_gui.io.table import SourceTable

# Returns the non-test values of a numeric column of the main file by its name, or None.
type TrainingValuesGetter = Callable[[str], Floats | None]


def inherit_options(options: ReadOptions, preparation: Preparation) -> ReadOptions:
    """Return `options` with those of `preparation` that apply while a file is parsed."""
    return options.replace_values(
        missing_codes=tuple(dict.fromkeys([*preparation.missing_codes, *options.missing_codes])),
        numeric_columns=(*options.numeric_columns, *preparation.units),
        detect_missing_codes=(
            options.detect_missing_codes if preparation.detects_missing_codes else "no"
        ),
    )


def repeat_cell_conversions(
    table: SourceTable,
    options: ReadOptions,
    preparation: Preparation,
    get_training_values: TrainingValuesGetter,
) -> SourceTable:
    """Check the units of `table`, read with `inherit_options`, and replace its missing codes."""
    for name, unit in preparation.units.items():
        if (column := find_optional_column(table, name)) is not None:
            actual_unit = table.preparation.units.get(table.column_names[column], unit)
            if actual_unit != unit:
                raise InputError(
                    f"The column {quote_text(name)} has the unit {quote_text(unit)} in the "
                    f"training data, but {quote_text(actual_unit)} in {table.name}."
                )
    detects_codes = options.detect_missing_codes == "auto"
    codes = preparation.model_copy(
        update={
            "missing_codes": options.missing_codes,
            "detects_missing_codes": detects_codes,
            "detected_codes": preparation.detected_codes if detects_codes else (),
        }
    )
    return repeat_missing_codes(table, codes, lambda i: get_training_values(table.column_names[i]))


def get_table_training_values(table: SourceTable, name: str) -> Floats | None:
    """A TrainingValuesGetter for the main `table`."""
    column = find_optional_column(table, name)
    if column is None or column in table.categories:
        return None
    return table.get_non_test_values(column)


def prepare_new_samples(
    table: SourceTable, dataset: Dataset, options: ReadOptions
) -> tuple[SourceTable, Ints]:
    """Repeat the preparation of `dataset`; return the remaining rows' table and their indices.

    `keep_rows` and `qc_samples` in `options` replace those of `dataset`.
    """
    preparation = dataset.preparation
    table = repeat_cell_conversions(table, options, preparation, _make_values_getter(dataset))
    changes: dict[str, object] = {}
    if options.keep_rows is not None:
        changes["row_filters"] = parse_row_filters(table, options.keep_rows)
    if options.qc_samples != "auto":
        changes["excludes_qc_samples"] = options.qc_samples == "exclude"
    target = find_optional_column(table, options.target or dataset.target.name)
    selection = select_rows(table, preparation.model_copy(update=changes), target, None)
    if not len(rows := np.flatnonzero(selection.is_selected)):
        raise InputError(f"No sample of {table.name} is left. {' '.join(selection.notes)}")
    return _take_rows(replace(table, notes=(*table.notes, *selection.notes)), rows), rows


def _make_values_getter(dataset: Dataset) -> TrainingValuesGetter:
    """Return a TrainingValuesGetter for the features and the numbered classes of `dataset`."""
    rows = np.flatnonzero(dataset.get_partitions() != Partition.TEST)
    features = {name.casefold(): index for index, name in enumerate(dataset.feature_names)}
    features |= {name: index for index, name in enumerate(dataset.feature_names)}

    def get_training_values(name: str) -> Floats | None:
        if name.casefold() == dataset.target.name.casefold():
            names = [*dataset.target.class_names, *dataset.preparation.class_renames]
            numbers = [n for text in names if (n := parse_formatted_number(text)) is not None]
            return np.resize(np.array(numbers, float), len(rows)) if numbers else None
        feature = features.get(name, features.get(name.casefold()))
        if feature is None or feature in dataset.categories:
            return None
        return np.asarray(dataset.values[rows, feature])

    return get_training_values


def _take_rows(table: SourceTable, rows: Ints) -> SourceTable:
    """Return a copy of `table` with only `rows`; `table` itself if those are all its rows."""
    if len(rows) == table.n_rows:
        return table
    return replace(
        table,
        values=table.values[rows],
        source_rows=table.source_rows[rows],
        raw_texts={i: [texts[row] for row in rows] for i, texts in table.raw_texts.items()},
        limit_cells={},
        sample_pairs=(),
        appended_values=None if table.appended_values is None else table.appended_values[rows],
        non_test_mask=None,
        sample_weight=None if table.sample_weight is None else table.sample_weight[rows],
    )
