"""The rules that find a study's design among the columns. The first that applies decides.

1. A batch or a run order by its name or its levels, even if it coincides with the class.
2. A column that only recodes the class is ignored.
3. Subjects: a code, or a stem of the sample ids, whose rows are alike (subject_inference.py).
4. In an assay, a batch or a run order by which many features differ within classes.
5. A running number is ignored.
6. In an assay, other text is sample metadata and is ignored, unless it is a clinical variable.

All rules see the labeled non-test rows only.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from eliga_gui.core.records import Ints
from eliga_gui.io import column_checks as checks
from eliga_gui.io import column_names as naming
from eliga_gui.io.batch_columns import MIN_ROWS_PER_LEVEL, compute_run_positions, is_run_order
from eliga_gui.io.evidence import Association, ResidualMatrix, encode_values
from eliga_gui.io.subject_inference import SubjectFinder, Subjects
from eliga_gui.io.table import ColumnRole, RoleWithReason
from eliga_gui.io.table_profile import TableProfile

# The evidence for a batch or a run order; see Association.
_MIN_Z_SCORE = 4.0
_MIN_EXPLAINED_VARIANCE = 0.02
_MIN_AFFECTED_FRACTION = 0.2
# More integers than this are a quantity or subjects, unless their name says otherwise.
_MAX_NUMERIC_LEVELS = 12
# The stems of this many columns are tested.
_MAX_ID_COLUMNS = 3
# More running numbers than this are ranks or cumulative measurements.
_MAX_RUNNING_NUMBERS = 5


class DesignRules:
    """Applies the rules to `roles`, the inferred roles so far, except to `fixed_columns`."""

    def __init__(
        self,
        profile: TableProfile,
        roles: dict[int, RoleWithReason],
        fixed_columns: Collection[int],
        class_names: Collection[str],
    ) -> None:
        self._profile, self._table = profile, profile.table
        self._roles, self._class_names = roles, class_names
        self._columns = [
            column for column in profile.discrete_columns if column not in fixed_columns
        ]

    def _get_open_columns(self, *roles: ColumnRole) -> list[int]:
        """Return the columns that have none but one of `roles` so far."""
        return [
            column
            for column in self._columns
            if column not in self._roles or self._roles[column][0] in roles
        ]

    def apply_name_rules(self) -> None:
        """Apply rules 1 and 2."""
        for column in self._get_open_columns(ColumnRole.ID, ColumnRole.IGNORED):
            has_class_names = {*self._profile.get_levels(column)} == {*self._class_names} != set()
            if not has_class_names and (
                reason := checks.explain_named_batch(self._profile, column)
            ):
                self._roles[column] = ColumnRole.BATCH, reason
            elif column not in self._roles and checks.is_class_code(self._profile, column):
                self._roles[column] = ColumnRole.IGNORED, "It only recodes the class."
                self._columns.remove(column)

    def find_subjects(self, sample_id: int | None) -> Subjects | None:
        """Apply rule 3. Stems come from `sample_id`, else from other text that names the rows."""
        profile, finder = self._profile, SubjectFinder(self._profile)
        columns = [
            column
            for column in self._get_open_columns(ColumnRole.ID, ColumnRole.IGNORED)
            if not checks.is_date(self._profile, column)
            and checks.can_be_code(self._profile, column)
        ]
        if subjects := finder.find_code_column(columns):
            return subjects
        name_columns = [
            column
            for column in columns
            if column != sample_id and len(profile.get_levels(column)) == len(profile.rows)
        ]
        id_columns = name_columns if sample_id is None else [sample_id, *name_columns]
        return next(filter(None, map(finder.find_id_stems, id_columns[:_MAX_ID_COLUMNS])), None)

    def apply_evidence_rules(self, groups: Ints | None, batches: Collection[int]) -> None:
        """Apply rules 4 to 6. `groups` has a code per row, and `batches` are the known columns."""
        if self._profile.is_assay:
            self._find_batches(groups, batches)
        for column in self._running_numbers:
            self._roles.setdefault(column, (ColumnRole.IGNORED, "It is a running number."))
        if self._profile.is_assay and not self._table.has_declared_types:
            for column in self._get_open_columns():
                if column in self._table.categories and not (
                    self._profile.is_clinical(column) or self._profile.is_in_series(column)
                ):
                    reason = "It is text among measurements, so it describes the samples."
                    self._roles[column] = ColumnRole.IGNORED, reason

    def _find_batches(self, groups: Ints | None, batches: Collection[int]) -> None:
        """Add batches, the strongest first, each for what it explains within those before it."""
        profile = self._profile
        columns = self._get_open_columns(ColumnRole.ID, ColumnRole.IGNORED)
        candidates = {column for column in columns if self._can_be_batch(column)}
        if not candidates:
            return
        indices = profile.distinct_rows
        if groups is not None:
            # Rows of one subject are not independent evidence, so one of each class is drawn.
            indices = np.random.default_rng(0).permutation(indices)
            cells = encode_values(groups[indices], profile.labels[indices])
            indices = indices[np.unique(cells, return_index=True)[1]]
        batches = list(batches)
        while candidates:
            levels = [profile.get_values(i) for i in batches if not is_run_order(self._table, i)]
            residuals = profile.compute_residuals(indices, encode_values(profile.labels, *levels))
            associations = {
                column: association
                for column in sorted(candidates)
                if _is_widespread(association := self._measure_column(residuals, indices, column))
            }
            if not associations:
                return
            best = max(associations, key=associations.__getitem__)
            verb = "drift along it" if is_run_order(self._table, best) else "differ by it"
            fraction = associations[best].affected_fraction
            reason = f"Within classes, {fraction:.0%} of the features {verb}."
            self._roles[best] = ColumnRole.BATCH, reason
            batches.append(best)
            candidates = associations.keys() - {best}

    def _can_be_batch(self, column: int) -> bool:
        """Return whether `column` has levels of several rows each, or can order the rows."""
        if column in self._running_numbers:
            return not self._profile.has_name(column, naming.SUBJECT_PATTERN)
        sizes = self._profile.get_level_sizes(column)
        if len(sizes) < 2 or sizes.sum() < len(self._profile.rows) / 2:
            return False
        if is_run_order(self._table, column):
            return checks.is_date(self._profile, column) and checks.can_be_code(
                self._profile, column
            )
        is_label = column in self._table.categories or column in self._roles
        if not is_label and len(sizes) > _MAX_NUMERIC_LEVELS:
            return False
        is_count = not is_label and self._profile.has_integer_features
        size = sizes.min() if is_count else np.median(sizes)
        return bool(size >= MIN_ROWS_PER_LEVEL) and checks.can_be_code(self._profile, column)

    def _measure_column(self, residuals: ResidualMatrix, indices: Ints, column: int) -> Association:
        """Return the association of `residuals`, which are those of `indices`, with `column`."""
        if is_run_order(self._table, column):
            positions = compute_run_positions(self._table, column)
            assert positions is not None
            return residuals.measure_drift(positions[self._profile.rows[indices]], column)
        codes = encode_values(self._profile.get_values(column)[indices])
        return residuals.measure_codes(codes, column)

    @cached_property
    def _running_numbers(self) -> list[int]:
        columns = self._get_open_columns(ColumnRole.ID, ColumnRole.IGNORED)
        numbers = [column for column in columns if checks.is_running_number(self._profile, column)]
        return numbers if len(numbers) <= _MAX_RUNNING_NUMBERS else []


def _is_widespread(association: Association) -> bool:
    return (
        association.z_score >= _MIN_Z_SCORE
        and association.explained_variance >= _MIN_EXPLAINED_VARIANCE
        and association.affected_fraction >= _MIN_AFFECTED_FRACTION
    )
