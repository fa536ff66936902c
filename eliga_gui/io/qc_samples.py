"""Recognition of quality-control (QC) and blank samples, and the features' variation in QCs."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.dataset import BLOCK_CELLS
from eliga_gui.io.column_names import matches_name
from eliga_gui.io.table import SourceTable

# The patterns are for `matches_name`, which compares lowercase words.
_NUMBER_SUFFIX = r"( ?(samples?|\d+|pos|neg|low|mid|high))*"
_POOL = r"((pool(ed)?|study|batch|sample|total) ?)?(qcs?|quality control)( ?(pool(ed)?|mix))?"
_POOLED_PATTERN = re.compile(rf"({_POOL}|[pst]qc|pool(ed)?){_NUMBER_SUFFIX}")
_BLANK_PATTERN = re.compile(
    r"((solvent|extraction|process|procedural|method|reagent|instrument|media|field|water) ?)?"
    rf"(blanks?|blk|blanc|blanco|leerwert){_NUMBER_SUFFIX}|ntc|no template control"
)
_OTHER_QC_PATTERN = re.compile(
    rf"([lmh]qc|ltr|nist( ?(srm)? ?1950)?|sst|system suitability|calibrators?){_NUMBER_SUFFIX}"
)
# These are technical in a column of sample types, but may be the arm of a study elsewhere.
_TYPE_ONLY_PATTERN = re.compile(r"standards?|std|calibration|(plate|sample|negative) control")
_STUDY_SAMPLE_PATTERN = re.compile(r"((study|biological|real) )?samples?|study|unknown|subject")
_TYPE_NAME_PATTERN = re.compile(r"(sample|file|injection|run|analysis) ?(type|role|kind)")
_QC_PATTERNS = _POOLED_PATTERN, _BLANK_PATTERN, _OTHER_QC_PATTERN
_BARE_POOL_PATTERN = re.compile(rf"pool(ed)?{_NUMBER_SUFFIX}")
_ID_WORD_PATTERN = re.compile(r"[A-Za-z]+")
_MAX_SAMPLE_TYPES = 12
# A class is as large as an arm of the study from this fraction of the smallest other class.
_MIN_ARM_SIZE_FRACTION = 0.75
# In blanks this fraction of the features is below the lower quartile of the other samples.
_MIN_LOW_FRACTION = 0.75
# Pooled QCs have at most this fraction of the other classes' standard deviation.
_MAX_SPREAD_RATIO = 0.6
_MAX_COMPARED_FEATURES, _MAX_COMPARED_ROWS = 200, 2000
MIN_POOLED_SAMPLES = 3


class QcRows(NamedTuple):
    """Masks of a table's rows, and the columns that mark them as a sample type."""

    is_qc: Bools
    # The subset of `is_qc` that repeats one pooled sample.
    is_pooled: Bools
    type_columns: list[int]


def _has_qc_name(text: str) -> bool:
    return any(matches_name(pattern, text) for pattern in _QC_PATTERNS)


def _has_id_word(sample_id: str, *patterns: re.Pattern[str]) -> bool:
    """Return whether a word of `sample_id`, such as QC in 20240131_QC03, matches `patterns`."""
    words = _ID_WORD_PATTERN.findall(sample_id)
    return any(matches_name(pattern, word) for word in words for pattern in patterns)


def find_type_columns(table: SourceTable) -> list[int]:
    """Return the columns that tell QC or blank samples from the samples of the study."""
    columns = []
    for column in table.role_candidate_columns:
        categories = table.categories.get(column, ())
        if len(categories) > _MAX_SAMPLE_TYPES or not any(map(_has_qc_name, categories)):
            continue
        others = [text for text in categories if not _is_technical_type(text)]
        has_sample_level = len(others) == 1 and matches_name(_STUDY_SAMPLE_PATTERN, others[0])
        if has_sample_level or matches_name(_TYPE_NAME_PATTERN, table.column_names[column]):
            columns.append(column)
    return columns


def _is_technical_type(text: str) -> bool:
    return _has_qc_name(text) or matches_name(_TYPE_ONLY_PATTERN, text)


def find_qc_rows(
    table: SourceTable, target: int | None, sample_id: int | None, overrides: Mapping[str, bool]
) -> QcRows:
    """Find the rows by their class or sample type. Ids count only for rows with no other class."""
    is_qc, is_pooled = np.zeros((2, table.n_rows), np.bool)
    type_columns = [column for column in find_type_columns(table) if column != target]
    for column in type_columns:
        cells = table.get_column_values(column)
        for code, text in enumerate(table.categories[column]):
            if _is_technical_type(text):
                is_qc |= cells == code
                is_pooled |= (cells == code) & matches_name(_POOLED_PATTERN, text)
    if target is None:
        return QcRows(is_qc, is_pooled, type_columns)
    cells = table.get_column_values(target)
    is_unnamed = np.isnan(cells)
    for name, value in _get_class_values(table, target).items():
        if overrides.get(name, _has_qc_name(name)):
            is_qc |= cells == value
            is_pooled |= (cells == value) & matches_name(_POOLED_PATTERN, name)
            is_unnamed |= (cells == value) & (name in overrides)
    if sample_id in table.categories:
        for row in np.flatnonzero(is_unnamed).tolist():
            is_pooled[row] |= _has_id_word(table.get_cell_text(row, sample_id), _POOLED_PATTERN)
    return QcRows(is_qc | is_pooled, is_pooled, type_columns)


def _get_class_values(table: SourceTable, target: int) -> dict[str, float]:
    """Return the value in `target` of each class name."""
    if target in table.categories:
        return {name: code for code, name in enumerate(table.categories[target])}
    values, rows = np.unique(table.get_column_values(target), return_index=True)
    pairs = zip(values.tolist(), rows.tolist(), strict=True)
    return {table.get_cell_text(row, target): value for value, row in pairs if not np.isnan(value)}


def find_class_overrides(
    table: SourceTable, target: int, sample_id: int | None, non_features: Collection[int]
) -> dict[str, bool]:
    """Return whether a class consists of QC samples, for those whose name says otherwise.

    A class is QC if all its ids say so. A class named like one is an arm of the study, such as an
    untreated "blank" group, if it is as large as the others and its values are ordinary.
    """
    is_evidence = np.ones(table.n_rows, np.bool)
    if table.non_test_mask is not None:
        is_evidence = table.non_test_mask
    cells = table.get_column_values(target)
    rows_by_class = {
        name: rows
        for name, value in _get_class_values(table, target).items()
        if len(rows := np.flatnonzero((cells == value) & is_evidence))
    }
    named = [name for name in rows_by_class if _has_qc_name(name)]
    overrides = {
        name: True
        for name, rows in rows_by_class.items()
        if name not in named
        and sample_id in table.categories
        and all(
            _has_id_word(table.get_cell_text(row, sample_id), *_QC_PATTERNS)
            for row in map(int, rows)
        )
    }
    arms = [rows for name, rows in rows_by_class.items() if name not in (*named, *overrides)]
    if len(arms) < 2:
        # Nothing would be left to compare.
        return dict.fromkeys(named, False)
    features = np.delete(
        np.arange(table.values.shape[1]),
        [i for i in {*non_features, *table.categories} if i < table.values.shape[1]],
    )
    features = features[:: -(-len(features) // _MAX_COMPARED_FEATURES) or 1]

    def get_values(rows: Ints) -> Floats:
        return table.values[np.ix_(rows[:_MAX_COMPARED_ROWS], features)]

    for name in named:
        rows = rows_by_class[name]
        is_large = len(rows) >= _MIN_ARM_SIZE_FRACTION * min(map(len, arms))
        if (is_large or matches_name(_BARE_POOL_PATTERN, name)) and not _are_technical_values(
            get_values(rows), [get_values(arm_rows) for arm_rows in arms]
        ):
            overrides[name] = False
    return overrides


def _are_technical_values(values: Floats, arm_values: list[Floats]) -> bool:
    """Return whether `values` are as low as blanks or as uniform as pooled QCs."""
    if not values.size:
        return False
    others = np.nan_to_num(np.concat(arm_values), nan=-np.inf)
    lower_quartiles = np.quantile(others, 0.25, axis=0, method="lower")
    is_low = ~(values >= lower_quartiles) | np.isnan(values)
    arm_deviations = np.fmax.reduce([_compute_moments(arm)[1] for arm in arm_values])
    deviations = _compute_moments(values)[1]
    is_comparable = (arm_deviations > 0) & ~np.isnan(deviations)
    is_uniform = deviations[is_comparable] <= _MAX_SPREAD_RATIO * arm_deviations[is_comparable]
    return bool(is_low.mean() >= _MIN_LOW_FRACTION or is_uniform.sum() > len(is_uniform) / 2)


def _compute_moments(values: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and sample standard deviation; NaN with too few values."""
    counts = np.count_nonzero(~np.isnan(values), axis=0).astype(float)
    counts[counts < MIN_POOLED_SAMPLES] = np.nan
    with np.errstate(over="ignore", invalid="ignore"):
        means = np.nansum(values, axis=0) / counts
        return means, np.sqrt(np.nansum((values - means) ** 2, axis=0) / (counts - 1))


def compute_qc_rsd(table: SourceTable, pooled_rows: Ints) -> Floats:
    """Return the relative standard deviation in percent of each column of `table.values`.

    It is NaN for text, for too few values, and where the mean is not positive.
    """
    rsd = np.full(table.values.shape[1], np.nan)
    step = max(1, BLOCK_CELLS // len(pooled_rows))
    for start in range(0, len(rsd), step):
        means, deviations = _compute_moments(table.values[pooled_rows, start : start + step])
        with np.errstate(over="ignore", invalid="ignore"):
            np.divide(100 * deviations, means, out=rsd[start : start + step], where=means > 0)
    rsd[[column for column in table.categories if column < len(rsd)]] = np.nan
    return rsd
