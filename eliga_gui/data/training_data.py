"""The preprocessed rows that a search receives. They include no test row."""

from dataclasses import dataclass
from typing import NamedTuple

from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.data.subsets import concatenate_ranges
from eliga_gui.data.target import ClassTarget


class Fold(NamedTuple):
    """Row indices to train on and to validate on."""

    train: Ints
    validation: Ints


class BatchOffsets(NamedTuple):
    """The offsets `coefficients @ terms.T` that were subtracted from columns before scaling."""

    # Shapes (n_columns, n_terms) and (n_rows, n_terms).
    coefficients: Floats
    terms: Floats


@dataclass(frozen=True)
class TrainingData:
    """Model columns and the target of the training and validation rows."""

    # Shape (n_columns, n_rows), C order: imputed, transformed and scaled. Constant columns are 0.
    columns: Floats32
    # Feature f has columns[column_starts[f]:column_starts[f + 1]]: one, or one per nominal level.
    column_starts: Ints
    # columns * scale + center undoes the scaling. Shape (n_columns,).
    center: Floats
    scale: Floats
    target: ClassTarget
    # 1 unless the file gives weights. Class balancing is not included. Shape (n_rows,).
    sample_weight: Floats
    # Rows with equal values stay on one side of any split. Shape (n_rows,).
    groups: Ints
    # One hold-out, or inner folds whose validation predictions are pooled.
    folds: tuple[Fold, ...]
    # None unless batches were adjusted. A later transform must add them back first.
    batch_offsets: BatchOffsets | None = None

    @property
    def n_features(self) -> int:
        return len(self.column_starts) - 1

    @property
    def n_rows(self) -> int:
        return len(self.sample_weight)

    def get_column_indices(self, features: Ints) -> Ints:
        """Return the indices of all columns of `features`, in the order of the features."""
        return concatenate_ranges(self.column_starts, features)[0]
