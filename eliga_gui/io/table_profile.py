"""A bounded sample of a table's non-test rows, and what kind of table it shows."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.core.sampling import sample_indices
from eliga_gui.io.column_names import mask_digits, matches_name
from eliga_gui.io.design_names import CLINICAL_PATTERN, CLINICAL_VALUE_PATTERN
from eliga_gui.io.evidence import ResidualMatrix, compute_ranks, encode_values
from eliga_gui.io.table import SourceTable

# The limits of the sample, which make the cost of inference independent of the table's size.
_MAX_ROWS = 10_000
_MAX_FEATURES = 400
_MAX_CELLS = 500_000
_MAX_INSPECTED_COLUMNS = 300
# Every column is screened in this many rows.
_N_SCREENING_ROWS = 16
# An assay has at least this many numeric columns, and this many per descriptive column.
_MIN_ASSAY_FEATURES = 20
_MIN_FEATURES_PER_DESCRIPTIVE_COLUMN = 4
# In a wider table, integer columns with few values are sparse counts rather than flags.
_MAX_CLINICAL_FEATURES = 100
_MAX_FLAG_LEVELS = 10
# Integers are nothing unusual in a table where more than this fraction of the columns hold them.
_INTEGER_TABLE_FRACTION = 0.25
# This many names that differ only in their digits are a series of measurements, such as OTU_17.
_MIN_SERIES_LENGTH = 5


def _are_integers(values: Floats) -> Bools:
    """Return which columns of `values` have no fractional number."""
    return np.asarray(~(values % 1 > 0).any(axis=0))


class TableProfile:
    """The non-test rows of `table` whose `labels` are not NaN. `non_features` have a role."""

    def __init__(
        self,
        table: SourceTable,
        labels: Floats,
        non_features: Collection[int],
        include_test_rows: bool = False,
    ) -> None:
        self.table, self.non_features = table, non_features
        is_used = ~np.isnan(labels)
        if table.non_test_mask is not None and not include_test_rows:
            is_used &= table.non_test_mask
        self.rows = sample_indices(np.flatnonzero(is_used), _MAX_ROWS)
        self.labels = encode_values(labels[self.rows])
        is_feature = np.ones(table.n_columns, bool)
        is_feature[list(non_features)] = False
        self._n_text_features = int(is_feature[list(table.categories)].sum())
        is_feature[list(table.categories)] = False
        self._numeric_features = np.flatnonzero(is_feature[: table.values.shape[1]])
        max_features = min(_MAX_FEATURES, _MAX_CELLS // max(1, len(self.rows)))
        self._columns = sample_indices(self._numeric_features, max_features)
        self._values = table.values[np.ix_(self.rows, self._columns)]

    def get_values(self, column: int) -> Floats:
        return self.table.get_column_values(column)[self.rows]

    def get_texts(self, column: int) -> list[str]:
        return [self.table.get_cell_text(row, column) for row in self.rows.tolist()]

    def get_codes(self, column: int) -> Ints:
        """Return a code per row, ascending with the value. Each missing value has its own."""
        values = self.get_values(column)
        return encode_values(values, np.isnan(values) * np.arange(len(values)))

    def get_level_sizes(self, column: int) -> Ints:
        values = self.get_values(column)
        return np.unique_counts(values[~np.isnan(values)]).counts

    def get_levels(self, column: int) -> list[str]:
        """Return the categories of `column` that occur in `rows`; empty if it is numeric."""
        if not (categories := self.table.categories.get(column)):
            return []
        codes = self.get_values(column)
        return [categories[int(code)] for code in np.unique(codes[~np.isnan(codes)])]

    def has_name(self, column: int, *patterns: re.Pattern[str]) -> bool:
        return any(matches_name(pattern, self.table.column_names[column]) for pattern in patterns)

    def is_discrete(self, column: int) -> bool:
        """Return whether `column` holds text or integers."""
        return bool(_are_integers(self.get_values(column)))

    def is_in_series(self, column: int) -> bool:
        """Return whether the name of `column` differs from several others in its digits alone."""
        key = mask_digits(self.table.column_names[column])
        return self._series_lengths[key] >= _MIN_SERIES_LENGTH

    def is_clinical(self, column: int) -> bool:
        """Return whether the name or the levels of `column` describe the subject."""
        levels = self.get_levels(column)
        return self.has_name(column, CLINICAL_PATTERN) or (
            bool(levels) and all(map(CLINICAL_VALUE_PATTERN.fullmatch, levels))
        )

    def compute_peer_fraction(self, column: int) -> float:
        """Return the fraction of the other features whose values all occur in `column`."""
        if levels := set(self.get_levels(column)):
            others = [other for other in self.discrete_columns if other != column]
            n_peers = sum({*self.get_levels(other)} == levels for other in others)
            return n_peers / max(1, len(others), len(self._numeric_features))
        is_shared = np.isin(self._values, self.get_values(column)) | np.isnan(self._values)
        is_peer = is_shared.all(axis=0)[self._columns != column]
        return float(is_peer.sum() / max(1, len(is_peer)))

    @cached_property
    def _series_lengths(self) -> Counter[str]:
        columns = {*self.table.role_candidate_columns, *self._columns.tolist()}
        return Counter(mask_digits(self.table.column_names[i]) for i in columns)

    @cached_property
    def has_integer_features(self) -> bool:
        """Whether integers are common among the features, as in counts and clinical tables."""
        n_integer_columns = _are_integers(self._values).sum()
        return bool(n_integer_columns > max(1, _INTEGER_TABLE_FRACTION * len(self._columns)))

    @cached_property
    def is_assay(self) -> bool:
        """Whether the table has many measurements and few columns that describe the samples."""
        n_numeric, n_descriptive = len(self._numeric_features), 0
        if n_numeric <= _MAX_CLINICAL_FEATURES:
            n_descriptive = sum(map(self._is_descriptive, self._numeric_features.tolist()))
        return n_numeric - n_descriptive >= max(
            _MIN_ASSAY_FEATURES,
            _MIN_FEATURES_PER_DESCRIPTIVE_COLUMN * (n_descriptive + self._n_text_features),
        )

    def _is_descriptive(self, column: int) -> bool:
        """Return whether a numeric `column` is a clinical variable or a flag."""
        is_flag = self.is_discrete(column) and len(self.get_level_sizes(column)) <= _MAX_FLAG_LEVELS
        return self.is_clinical(column) or (is_flag and not self.is_in_series(column))

    @cached_property
    def discrete_columns(self) -> list[int]:
        """The text and integer columns that the rules inspect.

        Of very many, those are the ones near the ends, with a keyword in their name, or that
        rise or follow the class in a few rows.
        """
        table, n_stored = self.table, self.table.values.shape[1]
        indices = sample_indices(np.arange(len(self.rows)), _N_SCREENING_ROWS)
        values, labels = table.values[self.rows[indices]], self.labels[indices]
        is_discrete = _are_integers(values)
        if is_discrete.sum() > _MAX_INSPECTED_COLUMNS:
            _, first_rows, inverse = np.unique(labels, return_index=True, return_inverse=True)
            follows_class = (values == values[first_rows[inverse]]).all(axis=0)
            is_varying = (values != values[0]).any(axis=0)
            is_discrete &= (np.diff(values, axis=0) > 0).all(axis=0) | (follows_class & is_varying)
        columns = {
            *np.flatnonzero(is_discrete)[:_MAX_INSPECTED_COLUMNS].tolist(),
            *table.role_candidate_columns[:_MAX_INSPECTED_COLUMNS],
            *table.role_candidate_columns[-_MAX_INSPECTED_COLUMNS:],
            *range(n_stored, table.n_columns),
            *list(table.categories)[:_MAX_INSPECTED_COLUMNS],
        }
        return [column for column in sorted(columns) if self.is_discrete(column)]

    @cached_property
    def distinct_rows(self) -> Ints:
        """Indices into `rows` without exact copies, which agree in every column by construction."""
        first_rows = {row.tobytes(): index for index, row in [*enumerate(self._values)][::-1]}
        return np.array(sorted(first_rows.values()))

    @cached_property
    def _ranks(self) -> Floats:
        return compute_ranks(self._values)

    def compute_residuals(self, indices: Ints, strata: Ints) -> ResidualMatrix:
        """Return the features of `rows[indices]`, centered within `strata`, a code per row."""
        return ResidualMatrix(self._ranks[indices], strata[indices], self._columns)
