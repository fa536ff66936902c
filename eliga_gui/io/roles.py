"""Assignment of column roles from the options, the file's declarations and inference."""

from functools import partial

from eliga_gui.core.formatting import format_quoted_list, quote_text
from eliga_gui.io import id_columns
from eliga_gui.io.design_inference import DesignRules
from eliga_gui.io.explicit_roles import LIST_ROLE_OPTIONS, ROLE_OPTIONS, find_explicit_roles
from eliga_gui.io.id_stems import StemRule
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.record_columns import FORM_STATUS_ROLE, PERSONAL_ROLE
from eliga_gui.io.role_assignment import RoleAssignment
from eliga_gui.io.role_inference import DATE_ROLE, infer_column_roles
from eliga_gui.io.row_rules import RowRules
from eliga_gui.io.subject_inference import (
    SubjectFinder,
    Subjects,
    encode_texts,
)
from eliga_gui.io.table import ColumnRole, RoleWithReason, SourceTable
from eliga_gui.io.table_profile import TableProfile
from eliga_gui.io.target_inference import explain_invalid_target, infer_target

__all__ = ["LIST_ROLE_OPTIONS", "ROLE_OPTIONS", "RoleAssignment", "assign_roles"]

_TECHNICAL_ROLE = ColumnRole.IGNORED, "It records how the measurement went."
_NOTE_TITLES = {ColumnRole.BATCH: "Batch", ColumnRole.IGNORED: "Ignored"}


def assign_roles(
    table: SourceTable, options: ReadOptions, infers_design: bool = True
) -> RoleAssignment:
    """Assign roles. `options` take precedence over declared roles, and those over inference.

    `infers_design` is whether to apply the rules of design_inference.py.
    """
    return _RoleResolver(table, options).resolve_roles(infers_design)


class _RoleResolver:
    """Selects one column for each role of ROLE_OPTIONS that the options leave as None."""

    def __init__(self, table: SourceTable, options: ReadOptions) -> None:
        self._table = table
        self._options = options
        self._selected, self._explicit = find_explicit_roles(table, options)
        features = {table.find_column_index(name, "features") for name in options.features}
        self._explicit |= dict.fromkeys(
            table.technical_columns - features - self._explicit.keys(), _TECHNICAL_ROLE
        )
        self._explicit_columns = features | self._explicit.keys()
        self._inferred = {
            column: inferred
            for column, inferred in infer_column_roles(table).items()
            if column not in self._explicit_columns
        }
        self._notes: list[str] = []
        self._row_rules = RowRules(table, options)
        self._ignore_columns(self._row_rules.find_selecting_columns())
        self._group_stem: StemRule | None = None
        self._are_groups_inferred = table.are_groups_inferred and options.group is None

    def resolve_roles(self, infers_design: bool) -> RoleAssignment:
        """Select the target, sample id, group, batch and split columns, in that order."""
        target, target_candidates = infer_target(self._table, self._find_non_target_columns())
        if target is not None and self._should_infer(ColumnRole.CLASS):
            self._select_target(target)
        if infers_design:
            self._apply_row_rules()
        profile = self._make_profile() if infers_design else None
        rules = profile and self._make_design_rules(profile)
        if rules:
            rules.apply_name_rules()
        if self._should_infer(ColumnRole.ID):
            self._select_sample_id()
        if self._should_infer(ColumnRole.GROUP):
            self._select_group()
        if profile and rules:
            self._apply_evidence(profile, rules)
        if self._should_infer(ColumnRole.SPLIT):
            self._select_split()
        non_features = self._explicit | {
            column: (self._get_final_role(column), reason)
            for column, (_, reason) in self._inferred.items()
        }
        notes = (*self._notes, *self._make_column_notes())
        return RoleAssignment(
            n_columns=self._table.n_columns,
            non_features=non_features,
            target=self._selected.get(ColumnRole.CLASS),
            sample_id=self._selected.get(ColumnRole.ID),
            group=self._selected.get(ColumnRole.GROUP),
            split=self._selected.get(ColumnRole.SPLIT),
            batches=_filter_by_role(non_features, ColumnRole.BATCH),
            covariates=_filter_by_role(non_features, ColumnRole.COVARIATE),
            group_stem=self._group_stem,
            are_groups_inferred=self._are_groups_inferred,
            target_candidates=tuple(target_candidates),
            preparation=self._row_rules.preparation,
            notes=() if self._table.has_complete_roles else notes,
        )

    def _ignore_columns(self, reasons: dict[int, str]) -> None:
        """Ignore the columns of `reasons` that have no role yet."""
        for column, reason in reasons.items():
            if column not in self._explicit_columns:
                self._inferred.setdefault(column, (ColumnRole.IGNORED, reason))

    def _get_valid_target(self) -> int | None:
        target = self._selected.get(ColumnRole.CLASS)
        return None if target is None or explain_invalid_target(self._table, target) else target

    def _apply_row_rules(self) -> None:
        """Select the rows that the design rules see, and ignore features that vary in the QCs."""
        non_features = {*self._explicit, *self._inferred}
        ids = self._get_inferred_columns(ColumnRole.ID)
        default_id = min(ids, key=partial(id_columns.rank_id_column, self._table), default=None)
        sample_id = self._selected.get(ColumnRole.ID, default_id)
        self._row_rules.resolve_rows(self._get_valid_target(), sample_id, non_features)
        self._ignore_columns(self._row_rules.find_imprecise_features(non_features))
        self._notes += self._row_rules.notes

    def _should_infer(self, role: ColumnRole) -> bool:
        return getattr(self._options, ROLE_OPTIONS[role]) is None

    def _get_inferred_columns(self, *roles: ColumnRole) -> list[int]:
        return sorted(column for column, (role, _) in self._inferred.items() if role in roles)

    def _find_non_target_columns(self) -> set[int]:
        """Return the columns that target inference must skip."""
        table = self._table
        excluded = self._explicit_columns - {self._selected.get(ColumnRole.CLASS)}
        excluded.update(
            self._get_inferred_columns(ColumnRole.ID, ColumnRole.SPLIT, ColumnRole.GROUP)
        )
        # Other ignored columns, such as the sample annotations of a GEO file, can be the target.
        excluded.update(
            column
            for column in self._get_inferred_columns(ColumnRole.IGNORED)
            if self._inferred[column] in (DATE_ROLE, PERSONAL_ROLE, FORM_STATUS_ROLE)
            or (table.has_declared_types and column in table.declared_roles)
        )
        excluded.update(self._row_rules.find_selecting_columns())
        if table.first_label_column is not None:
            excluded.update(
                column
                for column in (*table.role_candidate_columns, *table.categories)
                if column < table.first_label_column
            )
        return excluded

    def _select_target(self, target: int) -> None:
        """Select `target`, keeping the reason of a role that the file declares."""
        self._selected[ColumnRole.CLASS] = target
        if target not in self._get_inferred_columns(ColumnRole.CLASS):
            self._inferred[target] = ColumnRole.CLASS, "It was inferred from its name or position."

    def _select_sample_id(self) -> None:
        """Select the best-ranked id column, else a declared group column."""
        ids = self._get_inferred_columns(ColumnRole.ID)
        ids.sort(key=lambda column: id_columns.rank_id_column(self._table, column))
        if candidates := ids + self._get_inferred_columns(ColumnRole.GROUP):
            self._selected[ColumnRole.ID] = candidates[0]

    def _select_group(self) -> None:
        """Select a declared group column, else an id column with duplicates."""
        table = self._table
        candidates = self._get_inferred_columns(ColumnRole.GROUP)
        if not candidates and not table.has_complete_roles:
            ids = self._get_inferred_columns(ColumnRole.ID)
            if ColumnRole.ID in self._selected:
                ids.append(self._selected[ColumnRole.ID])
            candidates = [column for column in ids if id_columns.is_group_column(table, column)]
        if not candidates:
            return
        group = min(candidates, key=lambda column: id_columns.rank_group_column(table, column))
        self._selected[ColumnRole.GROUP] = group
        if group not in table.declared_roles and group not in self._explicit:
            self._are_groups_inferred = not id_columns.has_id_name(table, group)
        self._inferred[group] = ColumnRole.GROUP, "It is an id that repeats."
        n_groups = len(table.get_unique_values(group, include_test_rows=True))
        self._notes.append(
            f"The ids in {quote_text(table.column_names[group])} repeat ({n_groups:,} "
            f"in {table.n_rows:,} rows), so rows with one id stay on one side of every split."
        )

    def _make_profile(self, include_test_rows: bool = False) -> TableProfile | None:
        """Return the rows and features for the design rules, or None if they do not apply."""
        if self._table.has_complete_roles:
            return None
        non_features = {*self._explicit, *self._inferred}
        profile = TableProfile(self._table, self._row_rules.labels, non_features, include_test_rows)
        return profile if len(profile.rows) else None

    def _make_design_rules(self, profile: TableProfile) -> DesignRules:
        target = self._selected.get(ColumnRole.CLASS)
        class_names = [] if target is None else profile.get_levels(target)
        return DesignRules(profile, self._inferred, self._explicit_columns, class_names)

    def _apply_evidence(self, profile: TableProfile, rules: DesignRules) -> None:
        """Find subjects unless a column names them, and then the remaining design columns."""
        group, stem = self._selected.get(ColumnRole.GROUP), None
        if group is None and (subjects := self._find_subjects(profile, rules)):
            group, stem, _ = subjects
            self._select_subjects(subjects)
        if ColumnRole.CLASS not in self._selected:
            return
        groups = None
        if group is not None:
            texts = profile.get_texts(group)
            groups = encode_texts(stem.extract_stems(texts) if stem else texts)
        batches = _filter_by_role(self._inferred | self._explicit, ColumnRole.BATCH)
        rules.apply_evidence_rules(groups, batches)

    def _find_subjects(self, profile: TableProfile, rules: DesignRules) -> Subjects | None:
        """Return the subjects of the non-test rows, else stems that only test rows repeat."""
        sample_id = self._selected.get(ColumnRole.ID)
        subjects = rules.find_subjects(sample_id)
        if subjects or sample_id is None or self._table.non_test_mask is None:
            return subjects
        # Such stems join no non-test rows, so the test rows still have no influence on training.
        whole_profile = self._make_profile(include_test_rows=True)
        subjects = SubjectFinder(whole_profile or profile).find_id_stems(sample_id)
        if subjects and subjects.stem:
            stems = subjects.stem.extract_stems(profile.get_texts(sample_id))
            return subjects if len(set(stems)) == len(stems) else None
        return None

    def _select_subjects(self, subjects: Subjects) -> None:
        """Make `subjects` the groups. If the options rule that out, their codes are no feature."""
        column, stem, _ = subjects
        reason = "Rows with one value of it are more alike than other rows of their class."
        if stem:
            example = self._table.get_cell_text(0, column)
            [example_stem] = stem.extract_stems([example])
            reason = (
                f"Rows whose ids share a stem ({quote_text(example_stem)} in "
                f"{quote_text(example)}) are more alike than other rows of their class."
            )
        if self._should_infer(ColumnRole.GROUP):
            self._selected[ColumnRole.GROUP], self._group_stem = column, stem
            self._are_groups_inferred = True
            self._notes.append(
                f"Subjects: {quote_text(self._table.column_names[column])}. {reason} "
                "They stay on one side of every split."
            )
        elif stem:
            return
        if column not in self._explicit_columns:
            is_id = stem and column == self._selected.get(ColumnRole.ID)
            self._inferred[column] = ColumnRole.ID if is_id else ColumnRole.GROUP, reason

    def _select_split(self) -> None:
        """Select the only non-constant split column, unless further files define the split."""
        candidates = [
            column
            for column in self._get_inferred_columns(ColumnRole.SPLIT)
            if len(self._table.get_unique_values(column, include_test_rows=True)) > 1
        ]
        names = format_quoted_list([self._table.column_names[column] for column in candidates])
        if len(candidates) > 1:
            self._notes.append(f"{names} each give a split. None is used until you choose one.")
        elif candidates and not (self._options.test_file or self._options.validation_file):
            self._selected[ColumnRole.SPLIT] = candidates[0]
            self._notes.append(f"The column {names} gives the split into training and test rows.")

    def _get_final_role(self, column: int) -> ColumnRole:
        """Return the role for which an inferred column was selected, else IGNORED."""
        inferred_role, _ = self._inferred[column]
        if self._selected.get(inferred_role) == column or inferred_role is ColumnRole.COVARIATE:
            return inferred_role
        if inferred_role is ColumnRole.BATCH and self._options.batch is None:
            return inferred_role
        roles = (role for role, selected in self._selected.items() if selected == column)
        return next(roles, ColumnRole.IGNORED)

    def _make_column_notes(self) -> list[str]:
        """Return one note per reason for a batch or an ignored column, except unused splits."""
        names_by_reason: dict[RoleWithReason, list[str]] = {}
        for column, (inferred_role, reason) in sorted(self._inferred.items()):
            role = self._get_final_role(column)
            if role in _NOTE_TITLES and inferred_role is not ColumnRole.SPLIT:
                name = self._table.column_names[column]
                names_by_reason.setdefault((role, reason), []).append(name)
        notes = []
        for (role, reason), names in names_by_reason.items():
            if len(names) > 1:
                reason = reason.replace("It ", "Each ", 1).replace(", it ", ", each ", 1)
                reason = reason.replace("so it ", "so each ", 1)
            notes.append(f"{_NOTE_TITLES[role]}: {format_quoted_list(names)}. {reason}")
        return notes


def _filter_by_role(roles: dict[int, RoleWithReason], role: ColumnRole) -> tuple[int, ...]:
    return tuple(sorted(column for column, (other_role, _) in roles.items() if other_role is role))
