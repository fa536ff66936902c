"""Column matching, recoding and row-wise concatenation of tables from different files."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list, quote_text
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.limits import check_matrix_size
from eliga_gui.io.cell_matrix import ProgressCallback, iter_block_slices, select_submatrix
from eliga_gui.io.column_names import normalize_text
from eliga_gui.io.readers.cells import CellKind, classify_cell, parse_formatted_number
from eliga_gui.io.table import SourceTable


def find_matching_columns(table: SourceTable, names: Sequence[str]) -> Ints:
    """Return the column index of each of `names`, or -1 if it is absent.

    Unlike `SourceTable.find_column_index`, a case-insensitive match must also be unique among
    `names`, so that no two names share a column.
    """
    columns_by_name = table.columns_by_name
    if unmatched_names := [name for name in names if name not in columns_by_name]:
        folded_counts = Counter(name.casefold() for name in (*table.column_names, *names))
        folded_columns = {name.casefold(): column for name, column in columns_by_name.items()}
        columns_by_name = columns_by_name | {
            name: folded_columns[key]
            for name in unmatched_names
            # One occurrence in the table and one in `names`.
            if folded_counts[key := name.casefold()] == 2 and key in folded_columns
        }
    return np.array([columns_by_name.get(name, -1) for name in names], np.int64)


def find_optional_column(table: SourceTable, name: str) -> int | None:
    """Return the index of the column that matches `name`, or None."""
    [column] = find_matching_columns(table, [name]).tolist()
    return None if column < 0 else column


def match_columns(table: SourceTable, names: Sequence[str], option: str | None = None) -> Ints:
    """Return the column index of each of `names`; raise an InputError for `option` if absent."""
    columns = find_matching_columns(table, names)
    if missing_names := [names[index] for index in np.flatnonzero(columns < 0).tolist()]:
        noun = "column" if len(missing_names) == 1 else "columns"
        raise InputError(
            f"{table.name} lacks the {noun} {format_quoted_list(missing_names)}.", option
        )
    return columns


def recode_column(
    table: SourceTable, column: int, categories: Sequence[str]
) -> tuple[Floats, list[str]]:
    """Return `(codes, new_categories)`, where `codes` index `[*categories, *new_categories]`."""
    codes_by_key = {_normalize_category(name): code for code, name in enumerate(categories)}
    codes_by_text = {name: code for code, name in enumerate(categories)}
    new_categories: list[str] = []
    texts = table.get_column_texts(column)
    for text in dict.fromkeys(texts):
        if text and text not in codes_by_text:
            next_code = len(categories) + len(new_categories)
            codes_by_text[text] = codes_by_key.get(_normalize_category(text), next_code)
            if codes_by_text[text] == next_code:
                new_categories.append(text)
    codes = np.array([codes_by_text[text] if text else np.nan for text in texts], float)
    return codes, new_categories


def _normalize_category(text: str) -> str | float:
    """Return a key under which "1.0" equals "1" and "Tumour" equals "tumour"."""
    return normalize_text(text) if (value := parse_formatted_number(text)) is None else value


def parse_numeric_column(
    table: SourceTable, column: int, notes: list[str], option: str | None = None
) -> Floats:
    """Convert a categorical `column` to numbers. Other text becomes NaN and is added to `notes`."""
    name, categories = quote_text(table.column_names[column]), table.categories[column]
    decimal = "," if table.read_metadata.resolved_options.get("decimal") == "comma" else "."
    parsed = {category: classify_cell(category, decimal) for category in categories}
    kinds = {kind for kind, _ in parsed.values()}
    non_numeric = [text for text, (kind, _) in parsed.items() if kind >= CellKind.NOT_MEASURED]
    if CellKind.TEXT in kinds and kinds <= {CellKind.MISSING, CellKind.NOT_MEASURED, CellKind.TEXT}:
        raise InputError(
            f"The column {name} should hold numbers, but in {table.name} it holds text such as "
            f"{quote_text(non_numeric[0])}.",
            option,
        )
    if non_numeric:
        notes.append(
            f"{table.name}: Read as missing in the numeric column {name}: "
            f"{format_quoted_list(non_numeric)}."
        )
    codes = np.nan_to_num(table.get_column_values(column), nan=len(categories)).astype(np.int64)
    return np.array([*(parsed[category][1] for category in categories), np.nan])[codes]


def concatenate_tables(
    table: SourceTable,
    partition_tables: dict[str, SourceTable],
    features: Ints,
    notes: list[str],
    progress: ProgressCallback,
) -> tuple[Floats, dict[int, tuple[str, ...]]]:
    """Stack the `features` of `table` and the same-named columns of `partition_tables`.

    `partition_tables` is keyed by option name. Return the matrix and each feature's categories.
    """
    n_rows = table.n_rows + sum(source.n_rows for source in partition_tables.values())
    check_matrix_size(n_rows, len(features))
    values = np.empty((n_rows, len(features)))
    categories = get_feature_categories(table, features)
    names = [table.column_names[column] for column in features.tolist()]
    start = 0
    for option, source in {"": table, **partition_tables}.items():
        columns = match_columns(source, names, option)
        output = values[start : start + source.n_rows]
        matrix = source.get_matrix_containing(columns)
        for rows, _ in iter_block_slices(output, progress):
            output[rows] = select_submatrix(matrix[rows], np.arange(len(output[rows])), columns)
        for feature in get_feature_categories(source, columns).keys() - categories.keys():
            output[:, feature] = parse_numeric_column(source, int(columns[feature]), notes, option)
        for feature, known_categories in categories.items():
            output[:, feature], new_categories = recode_column(
                source, int(columns[feature]), known_categories
            )
            categories[feature] = (*known_categories, *new_categories)
        start += source.n_rows
    return values, categories


def get_feature_categories(table: SourceTable, columns: Ints) -> dict[int, tuple[str, ...]]:
    """Return the categories of the categorical `columns`, keyed by index into `columns`."""
    nominal = np.flatnonzero(np.isin(columns, list(table.categories)))
    return {feature: table.categories[int(columns[feature])] for feature in nominal.tolist()}
