"""Checks of one column's name and values, from which the design rules are built."""

import numpy as np

from eliga_gui.data.leakage import MIN_ROWS
from eliga_gui.io import column_names as naming
from eliga_gui.io import design_names
from eliga_gui.io.batch_columns import is_run_order
from eliga_gui.io.evidence import encode_values
from eliga_gui.io.role_inference import has_date_values, is_interior_column
from eliga_gui.io.table_profile import TableProfile

# Among integer features, a code must be this close to an end of the table.
_N_EDGE_COLUMNS = 8
# A column is an ordinary feature if more than this fraction of the features have its values.
_MAX_PEER_FRACTION = 0.25
# A running number has no ties, although a measurement of its range would have this many.
_MIN_EXPECTED_TIES = 4
_MIN_EXPECTED_TIES_AMONG_INTEGERS = 6
# Or it rises in at least this many steps. Among integer features they must also be small.
_MIN_RISING_STEPS = 9
_MAX_RUNNING_STEP = 10
# The median steps of its thirds, each plus the offset, differ by no more than the ratio.
_STEP_OFFSET = 2
_MAX_STEP_RATIO = 3.5
_TARGET_PATTERNS = naming.TARGET_PATTERN, naming.LIKELY_TARGET_PATTERN


def explain_named_batch(profile: TableProfile, column: int) -> str | None:
    """Return why the name or the levels of `column` make it a batch, or None."""
    name_patterns, order_patterns = [design_names.BATCH_PATTERN], [design_names.RUN_ORDER_PATTERN]
    if profile.is_assay:
        name_patterns.append(design_names.ASSAY_BATCH_PATTERN)
        order_patterns.append(design_names.ASSAY_RUN_ORDER_PATTERN)
    has_order_name = profile.has_name(column, *order_patterns)
    has_name = has_order_name or profile.has_name(column, *name_patterns)
    levels = profile.get_levels(column)
    has_batch_levels = (
        profile.is_assay
        and bool(levels)
        and all(map(design_names.BATCH_VALUE_PATTERN.fullmatch, levels))
        and not profile.has_name(column, naming.SUBJECT_PATTERN, *_TARGET_PATTERNS)
    )
    if not (has_name or has_batch_levels) or profile.is_clinical(column):
        return None
    n_levels = len(profile.get_level_sizes(column))
    if n_levels < 2 or _is_word_count(profile, column):
        return None
    if is_run_order(profile.table, column):
        # Under another name, such as "study id", different numbers identify the samples.
        is_order = has_order_name or is_date(profile, column)
        return "By its name, it tells when each sample was measured." if is_order else None
    if n_levels > len(profile.rows) / 2:
        return None
    if has_name:
        return "By its name, it tells where or how samples were measured."
    return "Its values are named like batches."


def is_date(profile: TableProfile, column: int) -> bool:
    """Return whether `column` holds dates or times, as text or as numbers under such a name."""
    if levels := profile.get_levels(column):
        return bool(naming.DATE_VALUE_PATTERN.fullmatch(levels[0]))
    return profile.has_name(column, naming.DATE_NAME_PATTERN) and has_date_values(
        profile.table, column
    )


def _is_word_count(profile: TableProfile, column: int) -> bool:
    """Return whether a numeric `column` is one count among many, whatever its name."""
    if column in profile.table.categories or not profile.has_integer_features:
        return False
    is_sparse = (profile.get_values(column) == 0).mean() > 0.5
    return bool(is_sparse or is_interior_column(profile.table, column))


def is_class_code(profile: TableProfile, column: int) -> bool:
    """Return whether the values of `column` and the classes correspond one to one."""
    values = profile.get_values(column)
    is_present = ~np.isnan(values)
    n_classes = profile.labels.max() + 1
    if n_classes < 2 or is_present.sum() < max(MIN_ROWS, len(values) / 2, 2 * n_classes):
        return False
    values, labels = values[is_present], profile.labels[is_present]
    if not len(np.unique(values)) == len(np.unique(labels)) == n_classes:
        return False
    # One flag among many, such as a mutation, may be a perfect marker.
    return encode_values(values, labels).max() + 1 == n_classes and (
        profile.has_name(column, *_TARGET_PATTERNS)
        or profile.compute_peer_fraction(column) <= _MAX_PEER_FRACTION
    )


def can_be_code(profile: TableProfile, column: int) -> bool:
    """Return whether `column` may label the samples rather than describe or measure them."""
    table = profile.table
    if profile.has_name(column, *_TARGET_PATTERNS) or profile.is_clinical(column):
        return False
    if column in profile.non_features:
        return True
    if column in table.categories:
        return profile.is_assay or not table.has_declared_types
    is_positive = not (profile.get_values(column) < 1).any()
    if not profile.has_integer_features:
        return is_positive or not profile.is_in_series(column)
    return (
        not is_interior_column(table, column, _N_EDGE_COLUMNS)
        and is_positive
        and not profile.is_in_series(column)
        and profile.compute_peer_fraction(column) <= _MAX_PEER_FRACTION
    )


def is_running_number(profile: TableProfile, column: int) -> bool:
    """Return whether `column` has integers that rise, or are too dense to be without ties."""
    values = profile.get_values(column)
    is_present = ~np.isnan(values)
    values, labels = values[is_present], profile.labels[is_present]
    if column in profile.table.categories or len(values) < max(2, len(is_present) / 2):
        return False
    steps = np.diff(np.sort(values))
    if not steps.all():
        return False
    is_ordinary = profile.has_integer_features
    min_ties = _MIN_EXPECTED_TIES_AMONG_INTEGERS if is_ordinary else _MIN_EXPECTED_TIES
    if len(steps) / (2 * steps.mean()) >= min_ties:
        return not (is_ordinary and profile.is_in_series(column)) or bool(steps.max() == 1)
    # In a file that was sorted by class afterwards, the numbers rise within each class.
    order = np.argsort(labels, kind="stable")
    signs = np.sign(np.diff(values[order]))[np.diff(labels[order]) == 0]
    if len(signs) < _MIN_RISING_STEPS or abs(signs.sum()) < len(signs):
        return False
    # The file may also be sorted by a measurement, whose steps grow towards its extremes.
    step_sizes = [np.median(part) + _STEP_OFFSET for part in np.array_split(steps, 3)]
    if not profile.is_assay and max(step_sizes) > _MAX_STEP_RATIO * min(step_sizes):
        return False
    has_large_steps = is_ordinary and np.median(steps) > _MAX_RUNNING_STEP
    return can_be_code(profile, column) if has_large_steps else not profile.is_clinical(column)
