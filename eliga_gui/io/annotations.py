"""Display names from another table: an annotations file, or another sheet of the workbook."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count, format_quoted_list, quote_text
from eliga_gui.io.cell_matrix import ignore_progress
from eliga_gui.io.column_names import normalize_id
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.feature_ids import clean_display_name
from eliga_gui.io.readers.files import read_file
from eliga_gui.io.readers.layout_names import rank_display_names
from eliga_gui.io.readers.request import ReadRequest
from eliga_gui.io.readers.workbook import find_annotation_sheets
from eliga_gui.io.table import SourceTable

# This many leading columns of an annotation table can hold the ids.
_N_KEY_COLUMNS = 8
# A sheet that the user did not name must have more than this fraction of the numeric columns.
_MIN_INFERRED_COVERAGE = 0.5
_N_EXAMPLE_IDS = 3


def add_display_names(table: SourceTable, path: Path, options: ReadOptions) -> SourceTable:
    """Return `table`, which was read from `path`, with the names of an annotation table if any."""
    if options.annotations == "" or options.name_column == "":
        return table
    if options.annotations is not None:
        return _join_names(table, Path(options.annotations), options.annotation_sheet, options)
    sheet = table.read_metadata.resolved_options.get("sheet")
    if not (other_sheets := tuple(name for name in table.sheets if name != sheet)):
        return table
    metadata = table.read_metadata.add_options({}, {"annotation_sheet": other_sheets})
    table = replace(table, read_metadata=metadata)
    if options.annotation_sheet:
        return _join_names(table, path, options.annotation_sheet, options)
    if options.annotation_sheet is None and not table.display_names:
        for name in find_annotation_sheets(path, other_sheets):
            with suppress(InputError):
                return _join_names(table, path, name, options, is_inferred=True)
    return table


def _join_names(
    table: SourceTable,
    path: Path,
    sheet: str | None,
    options: ReadOptions,
    is_inferred: bool = False,
) -> SourceTable:
    """Add the names in `sheet` of `path`. Raise an InputError if it has none for these features."""
    option = "annotations" if options.annotations else "annotation_sheet"
    file_options = ReadOptions(
        sheet=sheet or None,
        samples_in="rows",
        header="yes",
        profile="none",
        technical="keep",
        letter_case="keep",
    )
    try:
        source = read_file(path, ReadRequest(file_options, ignore_progress, is_metadata=True))
    except InputError as error:
        raise InputError(str(error), option) from error
    source_name = f"the sheet {quote_text(sheet)}" if sheet else source.name
    key, rows = _match_features(table, source)
    n_features = table.values.shape[1] - len(table.categories)
    if len(rows) <= (_MIN_INFERRED_COVERAGE * n_features if is_inferred else 0):
        features = [name for c, name in enumerate(table.column_names) if c not in table.categories]
        raise InputError(
            f"The ids in {source_name} "
            f"({format_quoted_list(source.get_column_texts(0), _N_EXAMPLE_IDS)}) do not match the "
            f"features of {table.name} ({format_quoted_list(features, _N_EXAMPLE_IDS)}).",
            option,
        )
    if (name_column := _select_name_column(source, key, options, is_inferred)) is None:
        raise InputError(f"There is no column of names beside the ids in {source_name}.", option)
    title = source.column_names[name_column]
    texts = [title, *source.get_column_texts(name_column)]
    names = {
        column: name for column, row in rows.items() if (name := clean_display_name(texts[row]))
    }
    metadata = table.read_metadata.add_options(
        {"name_column": title} | ({"annotation_sheet": sheet} if sheet else {}),
        {"name_column": tuple(name for c, name in enumerate(source.column_names) if c != key)},
    )
    count = format_count(len(names), "display name")
    note = f"{count} came from {quote_text(title)} in {source_name}."
    return replace(table, display_names=names, read_metadata=metadata, notes=(*table.notes, note))


def _match_features(table: SourceTable, source: SourceTable) -> tuple[int, dict[int, int]]:
    """Return the id column of `source`, and the row of each column of `table` that it has.

    Row 0 is the header, which is a feature in a file without one.
    """
    best: tuple[int, dict[int, int]] = 0, {}
    for normalize in (str, normalize_id):
        names = [normalize(name) for name in table.column_names]
        for key in range(min(source.n_columns, _N_KEY_COLUMNS)):
            ids = [source.column_names[key], *source.get_column_texts(key)]
            rows_by_id = {normalize(text): row for row, text in reversed(list(enumerate(ids)))}
            rows = {c: rows_by_id[name] for c, name in enumerate(names) if name in rows_by_id}
            if len(rows) > len(best[1]):
                best = key, rows
        if len(best[1]) >= table.values.shape[1] - len(table.categories):
            break
    return best


def _select_name_column(
    source: SourceTable, key: int, options: ReadOptions, is_inferred: bool
) -> int | None:
    """Return the requested column, else the best named one, else the first other text."""
    if options.name_column:
        return source.find_column_index(options.name_column, "name_column")
    ranked = rank_display_names(source.column_names) + ([] if is_inferred else [*source.categories])
    return next(
        (column for column in ranked if column != key and column in source.categories), None
    )
