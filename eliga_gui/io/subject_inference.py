"""Subjects found from the data: repeating codes, and stems of sample ids."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Ints
from eliga_gui.io.evidence import Association, ResidualMatrix, encode_values
from eliga_gui.io.id_stems import PREFIX_RULES, SUFFIX_RULES, StemRule
from eliga_gui.io.table_profile import TableProfile

# Codes are subjects rather than batches if there are this many, or one per this many rows.
MIN_GROUPS = 10
MAX_ROWS_PER_GROUP = 5
_MIN_SMALL_GROUPS = 6
# Each class needs this many, so that some can be held out. That suffices if none mixes classes.
_MIN_GROUPS_PER_CLASS = 3
# A stem needs less evidence than a column, because accepting it costs no feature.
_MIN_STEM_Z = 3.0
_MIN_COLUMN_Z = 4.5
# The variance that a subject explains. Outside assays, ordinary features explain much of it too.
_MIN_EXPLAINED_VARIANCE = 0.1
_MIN_EXPLAINED_VARIANCE_OUTSIDE_ASSAYS = 0.3
_MIN_EXPLAINED_VARIANCE_OF_WORDS = 0.6
# Merging neighbouring numbers at least halves what a code explains, but not what a quantity does.
_MAX_MERGED_VARIANCE_RATIO = 0.65
# A value that is more than this many times as frequent as the mean is a default or a category.
_MAX_SIZE_RATIO = 8


class Subjects(NamedTuple):
    """The column that names the subjects, whole or by a `stem`."""

    column: int
    stem: StemRule | None
    association: Association


def _can_be_subjects(codes: Ints, labels: Ints) -> bool:
    """Return whether the consecutive `codes` repeat, and are too many and too even for batches."""
    sizes = np.bincount(codes)
    if not 1 < sizes.max() <= _MAX_SIZE_RATIO * sizes.mean():
        return False
    _, first_rows = np.unique(encode_values(codes, labels), return_index=True)
    counts_per_class = np.bincount(labels[first_rows])
    if (counts_per_class < np.minimum(_MIN_GROUPS_PER_CLASS, np.bincount(labels))).any():
        return False
    is_nested = len(first_rows) == len(sizes) and len(counts_per_class) > 1
    min_groups = min(MIN_GROUPS, max(_MIN_SMALL_GROUPS, len(codes) / MAX_ROWS_PER_GROUP))
    return is_nested or len(sizes) >= min_groups


class SubjectFinder:
    """Accepts a code if its rows are more alike than other rows of their class."""

    def __init__(self, profile: TableProfile) -> None:
        self._profile = profile

    @cached_property
    def _residuals(self) -> ResidualMatrix:
        return self._profile.compute_residuals(self._profile.distinct_rows, self._profile.labels)

    def _measure_codes(self, codes: Ints, column: int = -1) -> Association:
        """Return the association with `codes`, or none unless they are many and some repeat."""
        if not _can_be_subjects(codes, self._profile.labels):
            return Association()
        return self._residuals.measure_codes(codes[self._profile.distinct_rows], column)

    def find_code_column(self, columns: Iterable[int]) -> Subjects | None:
        """Return the one of `columns` with the strongest evidence, if it is sufficient."""
        candidates = filter(None, map(self._test_column, columns))
        return max(candidates, key=lambda subjects: subjects.association, default=None)

    def _test_column(self, column: int) -> Subjects | None:
        profile = self._profile
        codes, levels = profile.get_codes(column), profile.get_levels(column)
        association = self._measure_codes(codes, column)
        min_variance = _MIN_EXPLAINED_VARIANCE
        if not profile.is_assay:
            has_words = not all(any(map(str.isdigit, level)) for level in levels)
            min_variance = (
                _MIN_EXPLAINED_VARIANCE_OF_WORDS
                if has_words
                else _MIN_EXPLAINED_VARIANCE_OUTSIDE_ASSAYS
            )
        if association.z_score < _MIN_COLUMN_Z or association.explained_variance < min_variance:
            return None
        if not levels and self._is_quantity(column, codes, association):
            return None
        return Subjects(column, None, association)

    def _is_quantity(self, column: int, codes: Ints, association: Association) -> bool:
        """Return whether the numbers in `column` behave like an age rather than like labels."""
        merged = self._residuals.measure_codes(codes[self._profile.distinct_rows] // 2, column)
        ratio = merged.explained_variance / association.explained_variance
        return ratio > _MAX_MERGED_VARIANCE_RATIO

    def find_id_stems(self, column: int) -> Subjects | None:
        """Return the coarsest stem of the ids in `column` that has sufficient evidence."""
        for candidates in self._iter_repeating_stems(column):
            for rule, codes in sorted(candidates.items(), key=lambda item: item[1].max()):
                association = self._measure_codes(codes)
                if (
                    association.z_score >= _MIN_STEM_Z
                    and association.explained_variance >= _MIN_EXPLAINED_VARIANCE
                ):
                    return Subjects(column, rule, association)
        return None

    def _iter_repeating_stems(self, column: int) -> Iterator[dict[StemRule, Ints]]:
        """Yield the codes of each distinct prefix of the ids in `column`, then of each suffix."""
        ids = self._profile.get_texts(column)
        for rules in PREFIX_RULES, SUFFIX_RULES:
            candidates: dict[bytes, tuple[StemRule, Ints]] = {}
            for rule in rules:
                codes = encode_texts(rule.extract_stems(ids))
                if codes.max() + 1 < len(codes):
                    candidates.setdefault(codes.tobytes(), (rule, codes))
            yield dict(candidates.values())


def encode_texts(texts: Iterable[str]) -> Ints:
    """Return a code per text, in order of first occurrence. Each empty text has its own."""
    codes: dict[str | int, int] = {}
    indices = [codes.setdefault(text or row, len(codes)) for row, text in enumerate(texts)]
    return np.array(indices, np.int64)
