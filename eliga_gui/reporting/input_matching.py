"""Compare a parsed table with a study's samples, labels and costs.

The comparisons are approximate, so that an input still matches after it was edited or re-saved.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Floats, Ints
from eliga_gui.core.sampling import get_evenly_spaced_indices
from eliga_gui.data.dataset import Dataset
from eliga_gui.io.class_labels import read_renamed_classes
from eliga_gui.io.column_names import normalize_id, normalize_text
from eliga_gui.io.joining import parse_numeric_column, recode_column
from eliga_gui.io.missing_codes import parse_declared_codes
from eliga_gui.io.table import SourceTable

# The number of rows, and of features, that are compared.
_PROBE_COUNT = 32
# The size of the submatrix in which the features with the most nonzero values are found.
_CANDIDATE_FEATURE_COUNT = 512
_CANDIDATE_ROW_COUNT = 1024
# The number of features that a column mapping must cover to be compared.
_MIN_MAPPED_FEATURES = 3
# A labels file without ids has one column, unless the user has added some.
_MAX_UNKEYED_LABEL_COLUMNS = 3
# The number of columns at each end of a table that are searched for ids, labels and costs.
_EDGE_COLUMN_COUNT = 50
# The fraction of rows that must match, and the fraction of cells that must agree in a match.
_MIN_OVERLAP = 0.5
_MIN_AGREEMENT = 0.85
# The rounding error allowed in a value, as a fraction of its feature's interquartile range.
_ROUNDING_TOLERANCE = 0.02
# The relative tolerances of a feature value and of a cost.
_VALUE_RTOL = 1e-6
_COST_RTOL = 1e-2


def contains_samples(table: SourceTable, dataset: Dataset) -> bool:
    """Return whether `table` has the feature values of `dataset` or of one of its partitions."""
    for feature_indices, column_indices in _generate_column_mappings(table, dataset):
        expected = dataset.values[:, feature_indices]
        pairs = zip(feature_indices.tolist(), column_indices.tolist(), strict=True)
        actual = np.column_stack(
            [_get_values(table, column, dataset.categories.get(index)) for index, column in pairs]
        )
        # Where the data set has a missing value, the file may have its code.
        codes = [*parse_declared_codes(dataset.preparation), *dataset.preparation.detected_codes]
        actual[np.isin(actual, codes)] = expected[np.isin(expected, codes)] = np.nan
        quartiles = np.quantile(np.nan_to_num(expected), [0.25, 0.5, 0.75], axis=0, method="lower")
        median, tolerance = quartiles[1], _ROUNDING_TOLERANCE * (quartiles[2] - quartiles[0])
        comparisons = [(expected[rows], actual) for rows in _list_partition_rows(dataset)]
        # The reverse direction matches a file from which most rows were deleted.
        comparisons.append((actual, expected))
        if any(_contains_rows(rows, probes, median, tolerance) for probes, rows in comparisons):
            return True
    return False


def contains_labels(table: SourceTable, dataset: Dataset) -> bool:
    """Return whether `table` has the classes of `dataset`, by sample id or in sample order."""
    columns = _select_columns(table, dataset.target.name)
    label_columns = [
        recode_column(table, column, dataset.target.class_names)[0] for column in columns
    ]
    if dataset.preparation.class_renames:
        indices = {name: index for index, name in enumerate(dataset.target.class_names)}
        for column in columns:
            names = read_renamed_classes(table, column, dataset)
            label_columns.append(np.array([indices.get(name or "", np.nan) for name in names]))
    label_columns = [codes for codes in label_columns if (codes < dataset.target.n_classes).any()]
    if not label_columns:
        return False
    partitions = _list_partition_rows(dataset)
    if table.n_columns <= _MAX_UNKEYED_LABEL_COLUMNS and any(
        _is_similar_sequence(codes[codes < dataset.target.n_classes], dataset.target.labels[rows])
        for codes in label_columns
        for rows in partitions
    ):
        return True
    sample_keys = [normalize_id(sample_id) for sample_id in dataset.sample_ids]
    for column in columns:
        row_by_key = {
            normalize_id(text): row for row, text in enumerate(table.get_column_texts(column))
        }
        table_rows = np.array([row_by_key.get(key, -1) for key in sample_keys])
        for rows in partitions:
            shared = rows[table_rows[rows] >= 0]
            if len(shared) >= _MIN_OVERLAP * len(rows) and any(
                np.mean(codes[table_rows[shared]] == dataset.target.labels[shared])
                >= _MIN_AGREEMENT
                for codes in label_columns
            ):
                return True
    return False


def contains_costs(table: SourceTable, costs: Mapping[str, float]) -> bool:
    """Return whether `table` has `costs`, or is a two-column table of the same features."""
    if table.n_rows == 1 and table.columns_by_name.keys() == costs.keys():
        return True
    columns = _select_columns(table)
    numeric_columns = [column for column in columns if column not in table.categories]
    expected = np.array(list(costs.values()))
    for name_column in columns:
        row_by_name = {
            normalize_text(text): row
            for row, text in enumerate(table.get_column_texts(name_column))
        }
        rows = np.array([row_by_name.get(normalize_text(name), -1) for name in costs])
        if np.mean(rows >= 0) < _MIN_OVERLAP:
            continue
        for column in set(numeric_columns) - {name_column}:
            is_equal = (rows >= 0) & np.isclose(
                table.get_column_values(column)[rows], expected, rtol=_COST_RTOL
            )
            if table.n_columns == 2 or is_equal.mean() >= _MIN_OVERLAP:
                return True
    return False


def _generate_column_mappings(table: SourceTable, dataset: Dataset) -> Iterator[tuple[Ints, Ints]]:
    """Yield (feature indices, column indices): by name, then by position in the source file."""
    column_by_name = {name.casefold(): index for index, name in enumerate(table.column_names)}
    mappings = [[column_by_name.get(name.casefold(), -1) for name in dataset.feature_names]]
    column_by_position = {
        position: index for index, position in enumerate(table.source_columns.tolist())
    }
    # Position matches renamed or unnamed columns; an offset, a column inserted or deleted before.
    for offset in (0, 1, -1):
        positions = (dataset.source_columns + offset).tolist()
        mappings.append([column_by_position.get(position, -1) for position in positions])
    for mapping in dict.fromkeys(map(tuple, mappings)):
        columns = np.array(mapping)
        features = np.flatnonzero(columns >= 0)
        if len(features) >= min(_MIN_MAPPED_FEATURES, dataset.n_features):
            # Prefer features that are nonzero in many samples, which matters for sparse data.
            features = features[get_evenly_spaced_indices(len(features), _CANDIDATE_FEATURE_COUNT)]
            rows = get_evenly_spaced_indices(dataset.n_samples, _CANDIDATE_ROW_COUNT)
            probe = dataset.values[np.ix_(rows, features)]
            order = np.argsort(-np.count_nonzero(np.nan_to_num(probe), axis=0), kind="stable")
            features = features[order[:_PROBE_COUNT]]
            yield features, columns[features]


def _get_values(table: SourceTable, column: int, categories: Sequence[str] | None) -> Floats:
    """Return a column encoded like a dataset's feature; all NaN if text replaces numbers."""
    if categories is not None:
        return recode_column(table, column, categories)[0]
    if column not in table.categories:
        return table.get_column_values(column)
    try:
        return parse_numeric_column(table, column, [])
    except InputError:
        return np.full(table.n_rows, np.nan)


def _contains_rows(rows: Floats, probes: Floats, median: Floats, tolerance: Floats) -> bool:
    """Return whether `rows` has an approximate copy of at least `_MIN_OVERLAP` of `probes`.

    Cells in which both rows are missing or at `median` are not counted, as unrelated sparse rows
    agree in those.
    """
    is_informative = ~np.isnan(rows) & (rows != median)
    probes = probes[(~np.isnan(probes) & (probes != median)).any(axis=1)]
    matches = []
    for probe in probes[get_evenly_spaced_indices(len(probes), _PROBE_COUNT)]:
        is_counted = is_informative | (~np.isnan(probe) & (probe != median))
        is_equal = np.abs(rows - probe) <= tolerance + _VALUE_RTOL * np.abs(probe)
        agreement = (is_equal & is_counted).sum(axis=1) / is_counted.sum(axis=1)
        matches.append(bool((agreement >= _MIN_AGREEMENT).any()))
    return bool(matches) and sum(matches) >= _MIN_OVERLAP * len(matches)


def _is_similar_sequence(actual: Floats, expected: Ints) -> bool:
    """Return whether two label sequences differ only by a few edits, insertions or deletions."""
    shorter, longer = sorted((actual.tolist(), expected.tolist()), key=len)
    if len(shorter) < min(_MIN_AGREEMENT * len(longer), len(longer) - 1) or not shorter:
        return False
    if len(shorter) == len(longer):
        return bool(np.mean(actual == expected) >= _MIN_AGREEMENT)
    remaining = iter(longer)
    return all(label in remaining for label in shorter)


def _list_partition_rows(dataset: Dataset) -> list[Ints]:
    """Return the indices of all rows, then those of each partition, which may be its own file."""
    row_sets = [np.arange(dataset.n_samples)]
    if (partitions := dataset.partitions) is not None:
        row_sets += [np.flatnonzero(partitions == value) for value in np.unique(partitions)]
    return row_sets


def _select_columns(table: SourceTable, name: str | None = None) -> list[int]:
    """Return the indices of the columns at both ends of `table` and of the column `name`."""
    indices = range(table.n_columns)
    named = [table.columns_by_name[name]] if name in table.columns_by_name else []
    return sorted({*indices[:_EDGE_COLUMN_COUNT], *indices[-_EDGE_COLUMN_COUNT:], *named})
