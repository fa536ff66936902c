"""Numbers that stand for a missing value, such as -99 and 999.

A cell is missing if its number is one of the customary codes, and

1. the code is isolated: far outside the other values of its column, and
2. chance cannot explain that, given how many columns have an extreme value of that size.

A code that passes both rules somewhere in the table needs less distance in the other columns.
Only non-test rows are evidence. Test rows and further files are compared with those.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from eliga_gui.core.formatting import format_count, format_list, format_quoted_list
from eliga_gui.core.records import Floats
from eliga_gui.data.preparation import Preparation
from eliga_gui.io import column_names as naming
from eliga_gui.io.cell_matrix import BoolArray, format_cell_number, iter_block_slices
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.cells import parse_formatted_number
from eliga_gui.io.table import ColumnRole, SourceTable

# Returns the training values of a column by its index, or None if there are none.
type ReferenceGetter = Callable[[int], Floats | None]

_UNSIGNED_CODES = (99, 888, 997, 998, 999, 8888, 9997, 9998, 9999, 99999, 999999, 9999999)
_DECIMAL_CODES = (999.9, 999.99, 9999.9, 9999.99)
_NEGATIVE_CODES = (-9, -77, -88, -97, -98, -99.9, -99.99, -666, -777, -999.25)
_CODES = np.array(
    [sign * code for code in _UNSIGNED_CODES + _DECIMAL_CODES for sign in (1, -1)]
    + list(_NEGATIVE_CODES),
    float,
)
# Among words, a smaller positive number can be a category such as a dose.
_MIN_POSITIVE_CATEGORY_CODE = 999
# GCT's mark for a missing annotation.
_GCT_CODE = -666.0
_MIN_REFERENCE_VALUES = 8
# The distance from a code to the nearest value, in multiples of the range of the values. A
# positive code must also exceed the maximum by this factor.
_MIN_DISTANCE, _MIN_DISTANCE_OF_DETECTED_CODE = 3, 1
# Extreme values within this factor of a code show how likely it is to occur by chance.
_NEIGHBORHOOD_FACTOR = 2
_MAX_CHANCE_PROBABILITY = 0.005


def replace_missing_codes(table: SourceTable, options: ReadOptions) -> SourceTable:
    """Set the declared and the detected codes to NaN in place, and record them in the result."""
    detects_codes = options.detect_missing_codes == "auto"
    preparation = table.preparation.model_copy(
        update={
            "missing_codes": options.missing_codes,
            "detects_missing_codes": detects_codes,
            "detected_codes": _detect_codes(table) if detects_codes else (),
        }
    )
    table = replace(table, preparation=preparation)
    return repeat_missing_codes(table, preparation, table.get_non_test_values)


def repeat_missing_codes(
    table: SourceTable, preparation: Preparation, get_reference: ReferenceGetter
) -> SourceTable:
    """Set the codes of `preparation` to NaN in place where they are isolated from the reference."""
    declared = parse_declared_codes(preparation)
    codes = [*declared, *preparation.detected_codes]
    is_gct = table.read_metadata.format == "GCT"
    columns = {*_find_columns_with_values(table, codes), *table.categories}
    categories, raw_texts = dict(table.categories), dict(table.raw_texts)
    counts: Counter[float] = Counter()
    names = []
    for column in sorted(columns.union(table.declared_roles if is_gct else ())):
        if _is_id_column(table, column):
            continue
        cells = table.get_column_values(column)
        certain = [*declared, _GCT_CODE] if is_gct and column in table.declared_roles else declared
        if column in categories:
            categories[column], column_counts = _remove_code_categories(
                cells, categories[column], certain, preparation.detects_missing_codes
            )
        else:
            isolated = _find_isolated_codes(get_reference(column), preparation.detected_codes)
            is_code = np.isin(cells, [*certain, *isolated])
            column_counts = Counter(cells[is_code].tolist())
            cells[is_code] = np.nan
            if column in raw_texts:
                pairs = zip(raw_texts[column], is_code, strict=True)
                raw_texts[column] = ["" if is_missing else text for text, is_missing in pairs]
        if column_counts:
            counts += column_counts
            names.append(table.column_names[column])
    if not counts:
        return table
    listed_codes = format_list(
        [format_cell_number(code) for code in counts], last_separator=" and "
    )
    note = (
        f"Codes for missing values: {listed_codes} ({format_count(counts.total(), 'cell')} "
        f"of {format_quoted_list(names)})."
    )
    if counts.keys() - {*declared, _GCT_CODE}:
        note += " If they are values, set 'Detect missing codes' (detect_missing_codes) to no."
    return replace(table, categories=categories, raw_texts=raw_texts, notes=(*table.notes, note))


def parse_declared_codes(preparation: Preparation) -> list[float]:
    """Return the numbers among `preparation.missing_codes`."""
    numbers = map(parse_formatted_number, preparation.missing_codes)
    return [number for number in numbers if number is not None]


def _iter_matrices(table: SourceTable) -> Iterator[tuple[int, Floats]]:
    """Yield each matrix of `table` after the index of its first column."""
    yield 0, table.values
    if table.appended_values is not None:
        yield table.values.shape[1], table.appended_values


def _find_columns_with_values(table: SourceTable, values: Sequence[float]) -> Iterator[int]:
    """Yield the index of each column that has one of `values`, possibly several times."""
    for offset, matrix in _iter_matrices(table) if values else ():
        for rows, columns in iter_block_slices(matrix):
            has_value = np.isin(matrix[rows, columns], values).any(axis=0)
            yield from (np.flatnonzero(has_value) + offset + columns.start).tolist()


def _compute_extremes(table: SourceTable) -> Floats:
    """Return each column's non-test minimum and maximum, shape (2, n_columns)."""
    extremes = np.full((2, table.n_columns), np.nan)
    for offset, matrix in _iter_matrices(table):
        for rows, columns in iter_block_slices(matrix):
            block = matrix[rows, columns]
            if table.non_test_mask is not None:
                block = block[table.non_test_mask[rows]]
            for output, combine in zip(extremes[:, offset:], (np.fmin, np.fmax), strict=True):
                block_extremes = combine.reduce(block, initial=np.nan)
                target = output[: matrix.shape[1]][columns]
                combine(target, block_extremes, out=target)
    extremes[:, list(table.categories)] = np.nan
    return extremes


def _detect_codes(table: SourceTable) -> tuple[float, ...]:
    """Return the codes that pass both rules of the module's docstring."""
    extremes = _compute_extremes(table)
    is_code = np.isin(extremes, _CODES)
    counts: Counter[float] = Counter()
    for column in np.flatnonzero(is_code.any(axis=0)).tolist():
        if not _is_id_column(table, column):
            values = table.get_non_test_values(column)
            isolated = _find_isolated_codes(values, _CODES.tolist(), _MIN_DISTANCE)
            counts.update(values[np.isin(values, isolated)].tolist())
    others = extremes[~is_code]
    return tuple(sorted(code for code in counts if not _is_coincidence(code, counts[code], others)))


def _is_coincidence(code: float, count: int, extremes: Floats) -> bool:
    """Return whether `count` cells could equal `code` by chance, given the other `extremes`."""
    low, high = sorted([code / _NEIGHBORHOOD_FACTOR, code * _NEIGHBORHOOD_FACTOR])
    neighbors = extremes[(extremes >= low) & (extremes <= high)]
    # An integer code can be hit only by integers, and another code only by fractions.
    n_neighbors = np.count_nonzero((neighbors % 1 == 0) == code.is_integer())
    expected_count = (n_neighbors + 1) / (high - low)
    # An upper bound on the tail of the Poisson distribution.
    log_probability = count * math.log(expected_count) - math.lgamma(count + 1)
    return log_probability > math.log(_MAX_CHANCE_PROBABILITY)


def _find_isolated_codes(
    reference: Floats | None,
    codes: Sequence[float],
    min_distance: float = _MIN_DISTANCE_OF_DETECTED_CODE,
) -> list[float]:
    """Return those of `codes` that lie far outside the other values of `reference`."""
    if reference is None:
        return []
    is_other: BoolArray = ~np.isnan(reference) & ~np.isin(reference, _CODES)
    if np.count_nonzero(is_other) < _MIN_REFERENCE_VALUES:
        return []
    low, high = float(reference[is_other].min()), float(reference[is_other].max())
    distance = min_distance * (high - low)
    if not distance:
        return []
    return [
        code
        for code in codes
        # A negative code is isolated in a column without negative values, whatever its range.
        if code < (0 if low >= 0 else low - distance)
        or code > max(0, high + distance, (1 + min_distance) * high)
    ]


def _remove_code_categories(
    cells: Floats, categories: tuple[str, ...], codes: Collection[float], detects_codes: bool
) -> tuple[tuple[str, ...], Counter[float]]:
    """Recode `cells` in place without the categories that are codes.

    Return the remaining categories and each code's count. With `detects_codes`, a customary code
    is one if no other category is a number.
    """
    if not (codes or detects_codes):
        return categories, Counter()
    numbers = {
        index: number
        for index, category in enumerate(categories)
        if (number := parse_formatted_number(category)) is not None
    }
    are_all_codes = (
        detects_codes
        and len(numbers) < len(categories)
        and all(
            number in _CODES and not 0 < number < _MIN_POSITIVE_CATEGORY_CODE
            for number in numbers.values()
        )
    )
    removed = {index: code for index, code in numbers.items() if are_all_codes or code in codes}
    if not removed:
        return categories, Counter()
    counts = Counter(removed[int(index)] for index in cells[np.isin(cells, list(removed))])
    kept = [index for index in range(len(categories)) if index not in removed]
    new_indices = np.full(len(categories) + 1, np.nan)
    new_indices[kept] = np.arange(len(kept))
    cells[:] = new_indices[np.nan_to_num(cells, nan=len(categories)).astype(np.int64)]
    return tuple(categories[index] for index in kept), counts


def _is_id_column(table: SourceTable, column: int) -> bool:
    if column in table.declared_roles:
        return table.declared_roles[column][0] is ColumnRole.ID
    return naming.matches_name(naming.ID_PATTERN, table.column_names[column])
