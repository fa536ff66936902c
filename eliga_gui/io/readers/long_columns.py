"""Recognition of a long table, which has one row per sample and feature, and of its key columns.

A table is long if an option or its profile says so, or if two columns cross as samples and
features do, and either

1. they are named like those, and nearly all numbers that vary by row are named like values; or
2. each pair occurs once, and one column of numbers is all that varies by row.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from eliga_gui.core.formatting import quote_text
from eliga_gui.core.sampling import get_evenly_spaced_indices
from eliga_gui.io import column_names as naming
from eliga_gui.io.cell_matrix import CellMatrix, format_cells
from eliga_gui.io.readers import layout_names as names
from eliga_gui.io.readers.keys import RowKey, combine_keys, encode_cells, get_values_by_code
from eliga_gui.io.readers.layout_inference import compute_kind_fractions
from eliga_gui.io.readers.request import LayoutContext

_KEY_OPTIONS = "sample_column", "feature_column", "value_column"
_MAX_LONG_COLUMNS = 200
# Rule 2 applies up to this many columns.
_MAX_UNNAMED_COLUMNS = 8
# How many numeric columns of unknown meaning rule 1 allows in all, and varying by row.
_MAX_UNKNOWN_NUMERIC_COLUMNS = 12
_MAX_UNKNOWN_VARYING_COLUMNS = 2
# The least fraction of all pairs of sample and feature that rule 2 needs.
_MIN_FILLED_FRACTION = 0.5
# Crossed keys have at least this many pairs per sample and per feature.
_MIN_PAIRS_PER_LEVEL = 1.5
_MIN_SAMPLES = 3
_MIN_UNNAMED_FEATURES = 3
_MAX_KEY_CANDIDATES = 4
_N_SAMPLED_LEVELS = 200


class LongColumns(NamedTuple):
    """The column indices of a long table. `repeat` distinguishes the samples of one subject."""

    sample: int
    feature: int
    value: int
    repeat: int | None = None


def may_be_long(header: Sequence[str], context: LayoutContext) -> bool:
    """Return whether `header` permits a long table, which may have more rows than any other."""
    if _is_declared_long(header, context):
        return True
    if context.options.samples_in != "auto" or context.request.is_metadata:
        return False
    n_known_features = sum(
        name in context.hints.feature_names for name in header[:_MAX_LONG_COLUMNS]
    )
    return (
        context.profile.samples_in == "auto"
        and context.options.header != "no"
        and len(_KEY_OPTIONS) <= len(header) <= _MAX_LONG_COLUMNS
        and n_known_features <= len(context.hints.feature_names) / 2
        and (
            len(header) <= _MAX_UNNAMED_COLUMNS
            or any(names.matches_key(names.FEATURE_KEY_PATTERN, name) for name in header)
        )
    )


def _is_declared_long(header: Sequence[str], context: LayoutContext) -> bool:
    """Return whether the options, the profile or the training file say that the table is long."""
    options, preferred = context.options, context.hints.preferred_options
    if options.samples_in != "auto" or context.request.is_metadata:
        return options.samples_in == "long"
    return (
        bool(options.sample_column or options.value_column)
        or context.profile.samples_in == "long"
        or all(preferred.get(option) in header for option in _KEY_OPTIONS[:2])
    )


def find_long_columns(matrix: CellMatrix, context: LayoutContext) -> LongColumns | None:
    """Return the key columns of `matrix`, whose first row is a header, or None if it is wide."""
    if matrix.n_rows < 2 or not may_be_long(header := matrix.get_row_texts(0), context):
        return None
    return _LongTableAnalysis(matrix, header, context).select_columns()


class _LongTableAnalysis:
    """Tests pairs of columns as the sample and the feature."""

    def __init__(self, matrix: CellMatrix, header: list[str], context: LayoutContext) -> None:
        self._values, self._strings = matrix.values[1:], matrix.strings
        self._header, self._context = header, context
        self._keys = [names.make_key(name) for name in header]
        self._is_declared = _is_declared_long(header, context)
        text_density, number_density = compute_kind_fractions(self._values, matrix.strings)
        self._text_columns: list[int] = np.flatnonzero(text_density > number_density).tolist()
        is_numeric = (number_density > 0) & (number_density >= text_density / 2)
        # A column without a name numbers the rows.
        self._numeric_columns = [c for c in np.flatnonzero(is_numeric).tolist() if header[c]]
        self._get_key = cache(lambda column: encode_cells(self._values[:, column]))

    def select_columns(self) -> LongColumns | None:
        """Return the likeliest columns, preferring those that give each pair one value."""
        unknown = [column for column in self._numeric_columns if not self._is_quantity(column)]
        if not self._is_declared and len(unknown) > _MAX_UNKNOWN_NUMERIC_COLUMNS:
            return None
        profile = self._context.profile
        samples = self._get_candidates("sample_column", profile.sample_columns, self._rank_sample)
        features = self._get_candidates(
            "feature_column", profile.feature_columns, self._rank_feature
        )
        candidates = [
            columns
            for sample, feature in product(samples, features)
            if sample != feature and (columns := self._test_pair(sample, feature))
        ]
        if not candidates and self._is_declared:
            option = "value_column" if samples and features else _KEY_OPTIONS[bool(samples)]
            cause = "Its columns of samples, features and values could not all be identified."
            raise self._context.make_choice_error(cause, option, self._header)
        candidates.sort(key=self._rank_pair, reverse=True)
        unambiguous = (
            extended
            for with_repeat in (False, True)
            for columns in candidates
            for repeat in self._get_repeat_candidates(columns, with_repeat)
            if not self._has_conflicts(extended := columns._replace(repeat=repeat))
        )
        if not candidates:
            return None
        first = candidates[0]._replace(repeat=self._get_repeat_candidates(candidates[0], False)[0])
        selected = next(unambiguous, first)
        if not self._is_declared and self._has_class_per_row(selected):
            return None
        self._record_choices(selected)
        return selected

    def _is_quantity(self, column: int) -> bool:
        return names.rank_quantity(self._header[column]) != 1

    def _get_candidates(
        self, option: str, profile_keys: Sequence[str], rank: Callable[[int], int]
    ) -> list[int]:
        """Return the requested column, else the profile's, else the best that `rank` accepts."""
        if (column := self._context.find_requested_index(option, self._header)) is not None:
            return [column]
        if columns := [self._keys.index(key) for key in profile_keys if key in self._keys]:
            return columns
        ranks = {column: rank(column) for column in range(len(self._header))}
        if columns := [column for column in ranks if ranks[column]]:
            return sorted(columns, key=ranks.__getitem__, reverse=True)[:_MAX_KEY_CANDIDATES]
        is_small = self._is_declared or len(self._header) <= _MAX_UNNAMED_COLUMNS
        return self._text_columns[:_MAX_KEY_CANDIDATES] if is_small else []

    def _sample_texts(self, column: int) -> set[str]:
        rows = get_evenly_spaced_indices(len(self._values), _N_SAMPLED_LEVELS)
        return set(format_cells(self._values[rows, column], self._strings))

    def _rank_sample(self, column: int) -> int:
        """Return a rank from the ids of the labels file, then from the name; 0 is no evidence."""
        key, matcher = self._keys[column], self._context.hints.id_matcher
        texts = self._sample_texts(column) if column in self._text_columns else set()
        has_known_ids = sum(bool(matcher.find_matches(text)) for text in texts) > len(texts) / 2
        is_sample = bool(names.SAMPLE_KEY_PATTERN.fullmatch(key))
        return 4 * has_known_ids + 2 * is_sample + bool(names.SUBJECT_KEY_PATTERN.fullmatch(key))

    def _rank_feature(self, column: int) -> int:
        """Return a rank from the training file's features, then from the name; 0 is no evidence."""
        key, known = self._keys[column], self._context.hints.feature_names
        if column not in self._text_columns and not key.endswith("id"):
            return 0
        has_known_ids = any(text in known for text in self._sample_texts(column))
        is_named = bool(names.FEATURE_KEY_PATTERN.fullmatch(key))
        return 4 * has_known_ids + is_named + (is_named and key != "name")

    def _test_pair(self, sample: int, feature: int) -> LongColumns | None:
        """Return `sample` and `feature` with their value column, unless the rules reject them."""
        if not self._is_declared and not self._are_crossed(sample, feature):
            return None
        value = self._context.find_requested_index("value_column", self._header)
        if value is None and (
            preferred := self._context.hints.preferred_options.get("value_column")
        ):
            cause = f"The training file's values are {quote_text(preferred)}, which it lacks."
            raise self._context.make_choice_error(cause, "value_column", self._header)
        if value is not None and self._is_declared:
            return LongColumns(sample, feature, value) if value not in (sample, feature) else None
        numeric = [column for column in self._numeric_columns if column not in (sample, feature)]
        varying = [
            column
            for column in numeric
            if not self._depends_on(column, sample) and not self._depends_on(column, feature)
        ]
        if not (choices := varying or (numeric if self._is_declared else [])):
            return None
        if value is None:
            value = max(choices, key=lambda column: self._rank_value(column, feature))
        columns = LongColumns(sample, feature, value)
        return columns if self._is_declared or self._has_evidence(columns, varying) else None

    def _are_crossed(self, sample: int, feature: int) -> bool:
        samples, features = self._get_key(sample), self._get_key(feature)
        max_levels = max(samples.n_levels, features.n_levels)
        if samples.n_levels < _MIN_SAMPLES or _MIN_PAIRS_PER_LEVEL * max_levels > len(self._values):
            return False
        return combine_keys(samples, features).n_levels >= _MIN_PAIRS_PER_LEVEL * max_levels

    def _has_evidence(self, columns: LongColumns, varying: list[int]) -> bool:
        """Apply rules 1 and 2 to crossed `columns`. `varying` numbers depend on neither key."""
        sample, feature, value, _ = columns
        varying = [c for c in varying if not names.REPEAT_KEY_PATTERN.fullmatch(self._keys[c])]
        if self._rank_feature(feature) and self._rank_sample(sample):
            n_unknown = sum(not self._is_quantity(column) for column in varying)
            has_value_name = names.rank_quantity(self._header[value]) > 1
            return len(varying) == 1 or (
                has_value_name and n_unknown <= _MAX_UNKNOWN_VARYING_COLUMNS
            )
        samples, features = self._get_key(sample), self._get_key(feature)
        n_pairs = combine_keys(samples, features).n_levels
        other_columns = set(self._text_columns) - {sample, feature}
        return (
            varying == [value]
            and n_pairs == len(self._values)
            and n_pairs >= _MIN_FILLED_FRACTION * samples.n_levels * features.n_levels
            and features.n_levels >= _MIN_UNNAMED_FEATURES
            and not any(map(self._is_class_or_visit, (sample, feature)))
            and all(
                self._depends_on(c, sample) or self._depends_on(c, feature) for c in other_columns
            )
        )

    def _is_class_or_visit(self, column: int) -> bool:
        patterns = naming.TARGET_PATTERN, naming.LIKELY_TARGET_PATTERN, naming.COVARIATE_PATTERN
        return any(naming.matches_name(pattern, self._header[column]) for pattern in patterns)

    def _has_class_per_row(self, columns: LongColumns) -> bool:
        """Return whether a column named like a class varies within most samples and features."""
        keys = self._get_sample_key(columns), self._get_key(columns.feature)
        return any(
            naming.matches_name(naming.TARGET_PATTERN, name)
            and all(
                combine_keys(key, self._get_key(column)).n_levels
                > _MIN_PAIRS_PER_LEVEL * key.n_levels
                for key in keys
            )
            for column, name in enumerate(self._header)
        )

    def _depends_on(self, column: int, key_column: int) -> bool:
        return get_values_by_code(self._values[:, column], self._get_key(key_column)) is not None

    def _rank_value(self, column: int, feature: int) -> tuple[bool, int, int]:
        """Rank by the level, as "PG." is in PG.Quantity, then by the profile and by the name."""
        level, dot, _ = self._header[feature].partition(".")
        keys, key = self._context.profile.value_columns, self._keys[column]
        profile_rank = len(keys) - keys.index(key) if key in keys else 0
        rank = names.rank_quantity(self._header[column])
        return (
            rank > 1 and bool(dot) and self._header[column].startswith(level + dot),
            profile_rank,
            rank,
        )

    def _rank_pair(self, columns: LongColumns) -> tuple[int, bool]:
        """Rank by the keys' own evidence, then by whether a column could be the samples' class."""
        if self._context.profile.samples_in == "long":
            return 0, False
        has_class = any(
            1 < self._get_key(column).n_levels < self._get_key(columns.sample).n_levels
            and self._depends_on(column, columns.sample)
            for column in self._text_columns
        )
        return self._rank_sample(columns.sample) + self._rank_feature(columns.feature), has_class

    def _get_repeat_candidates(self, columns: LongColumns, is_inferred: bool) -> list[int | None]:
        """Return the requested repeat column or None; if `is_inferred`, those named like one."""
        requested = self._context.find_requested_index("repeat_column", self._header)
        if not is_inferred:
            return [requested]
        if requested is not None or self._context.options.repeat_column == "":
            return []
        return [
            column
            for column, key in enumerate(self._keys)
            if names.REPEAT_KEY_PATTERN.fullmatch(key) and column not in columns
        ]

    def _get_sample_key(self, columns: LongColumns) -> RowKey:
        samples = self._get_key(columns.sample)
        return (
            samples
            if columns.repeat is None
            else combine_keys(samples, self._get_key(columns.repeat))
        )

    def _has_conflicts(self, columns: LongColumns) -> bool:
        pairs = combine_keys(self._get_sample_key(columns), self._get_key(columns.feature))
        return get_values_by_code(self._values[:, columns.value], pairs) is None

    def _record_choices(self, columns: LongColumns) -> None:
        header, context = self._header, self._context
        numeric_names = [header[column] for column in self._numeric_columns]
        context.record_choice("sample_column", header[columns.sample], header)
        context.record_choice("feature_column", header[columns.feature], header)
        context.record_choice("value_column", header[columns.value], numeric_names)
        context.choices["repeat_column"] = context.choices["sample_column"]
        if columns.repeat is not None:
            context.record_choice("repeat_column", header[columns.repeat])
