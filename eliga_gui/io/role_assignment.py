"""RoleAssignment: the result of role resolution."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.records import Ints
from eliga_gui.data.preparation import Preparation
from eliga_gui.io.id_stems import StemRule
from eliga_gui.io.table import ColumnRole, RoleWithReason


@dataclass(frozen=True)
class RoleAssignment:
    """The role of every column of a SourceTable."""

    n_columns: int
    # The role and its reason, by index, of every column that is not a feature.
    non_features: dict[int, RoleWithReason]
    # Column indices. One column can be both the sample id and the group.
    target: int | None
    sample_id: int | None
    group: int | None
    split: int | None
    batches: tuple[int, ...]
    covariates: tuple[int, ...]
    # The part of the texts in `group` that names the subject; None is all of it.
    group_stem: StemRule | None
    # Whether neither the user nor a name, but only the values, made `group` the group.
    are_groups_inferred: bool
    # Indices of the columns that could be the target, the most likely first.
    target_candidates: tuple[int, ...]
    # The table's preparation with the row filters, the QC rules and the class renames.
    preparation: Preparation
    notes: tuple[str, ...]

    def get_role(self, column: int) -> ColumnRole:
        return self.non_features[column][0] if column in self.non_features else ColumnRole.FEATURE

    def get_reason(self, column: int) -> str:
        return self.non_features[column][1] if column in self.non_features else ""

    @property
    def features(self) -> Ints:
        """Indices of the feature columns."""
        return np.delete(np.arange(self.n_columns), list(self.non_features))

    @property
    def value_columns(self) -> Ints:
        """Indices of the columns of `Dataset.values`: the features and the covariates."""
        return np.delete(np.arange(self.n_columns), [*self.non_features.keys() - self.covariates])
