"""The part of role resolution that concerns rows: filters, QC samples and the QC filter."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count, quote_text
from eliga_gui.io import qc_samples
from eliga_gui.io.class_labels import encode_labels, find_dropped_classes, rename_classes
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.row_selection import parse_class_renames, parse_row_filters, select_rows
from eliga_gui.io.table import SourceTable

_RSD_LABEL = "'Highest RSD in QCs' (max_qc_rsd)"


class RowRules:
    """Derives the Preparation of the main `table`, and the rows from which roles are inferred."""

    def __init__(self, table: SourceTable, options: ReadOptions) -> None:
        self._table, self._options = table, options
        self._filters = parse_row_filters(table, options.keep_rows or ())
        self.preparation = table.preparation.model_copy(
            update={"row_filters": table.preparation.row_filters | self._filters}
        )
        # After `resolve_rows`: each row's class index, which is NaN if the row is not analysed.
        self.labels = np.zeros(table.n_rows)
        self._pooled_rows = np.empty(0, np.int64)
        self.notes: list[str] = []

    def find_selecting_columns(self) -> dict[int, str]:
        """Return the columns that only tell which rows are used, each with the reason."""
        reasons = {
            self._table.columns_by_name[name]: "It selects the rows."
            for name, values in self._filters.items()
            if len(values) == 1
        }
        if not self._table.has_complete_roles:
            for column in qc_samples.find_type_columns(self._table):
                reasons[column] = "It marks QC and blank samples."
        return reasons

    def resolve_rows(
        self, target: int | None, sample_id: int | None, non_features: Collection[int]
    ) -> None:
        """Complete `preparation` and compute `labels`."""
        table, mode = self._table, self._options.qc_samples
        if table.has_complete_roles:
            return
        overrides = {}
        if target is not None:
            overrides = qc_samples.find_class_overrides(table, target, sample_id, non_features)
        if mode == "exclude":
            overrides = {name: is_qc for name, is_qc in overrides.items() if is_qc}
        self.notes += [
            f"The class {quote_text(name)} is named like QC or blank samples, but looks like an "
            "arm of the study. To leave it out, set 'QC and blank samples' (qc_samples) to exclude."
            for name, is_qc in overrides.items()
            if not is_qc and mode == "auto"
        ]
        self.preparation = self.preparation.model_copy(
            update={
                "qc_class_overrides": overrides,
                "excludes_qc_samples": mode != "keep",
                "max_qc_rsd": self._options.max_qc_rsd,
            }
        )
        selection = select_rows(table, self.preparation, target, sample_id)
        # Pooled QCs belong to no subset of the study, so the row filters do not apply to them.
        is_pooled = selection.qc_rows.is_pooled
        if table.non_test_mask is not None:
            is_pooled = is_pooled & table.non_test_mask
        self._pooled_rows = np.flatnonzero(is_pooled)
        if target is not None:
            self._set_class_labels(target)
        # QC samples are alike by construction, so they are no evidence even if they are kept.
        self.labels[~selection.is_matching | selection.qc_rows.is_qc] = np.nan

    def _set_class_labels(self, target: int) -> None:
        """Set `labels` to the renamed classes of `target`, without the dropped ones."""
        options = self._options
        if not (options.rename_classes or options.drop_classes):
            self.labels = self._table.get_column_values(target).copy()
            return
        labels, names = encode_labels(self._table, {}, target)
        renames: dict[str, str] = {}
        for assignment in options.rename_classes:
            # A class may occur only in a further file. Assembly reports those that are in none.
            with suppress(InputError):
                renames |= parse_class_renames([assignment], names)
        is_dropped = np.isin(labels, find_dropped_classes(names, options.drop_classes, renames))
        labels, _ = rename_classes(labels, names, renames, [])
        self.labels = np.where(is_dropped | (labels < 0), np.nan, labels)

    def find_imprecise_features(self, non_features: Collection[int]) -> dict[int, str]:
        """Return the features whose RSD in the pooled QCs exceeds the limit, with the reason."""
        max_rsd, n_pooled = self._options.max_qc_rsd, len(self._pooled_rows)
        pooled_text = format_count(n_pooled, "pooled QC sample")
        if max_rsd is None:
            if n_pooled >= qc_samples.MIN_POOLED_SAMPLES:
                self.notes.append(
                    f"There are {pooled_text}. To ignore the features that vary in them, set "
                    f"{_RSD_LABEL}, for example to 30."
                )
            return {}
        if n_pooled < qc_samples.MIN_POOLED_SAMPLES:
            raise InputError(
                f"{_RSD_LABEL} needs at least {qc_samples.MIN_POOLED_SAMPLES} pooled QC samples, "
                f"but {self._table.name} has {n_pooled}.",
                "max_qc_rsd",
            )
        rsd = qc_samples.compute_qc_rsd(self._table, self._pooled_rows)
        is_feature = ~np.isin(np.arange(len(rsd)), [*non_features, *self._table.categories])
        if n_unknown := int(np.count_nonzero(is_feature & np.isnan(rsd))):
            self.notes.append(
                f"Kept without an RSD, for too few QC values or a mean that is not positive: "
                f"{format_count(n_unknown, 'feature')}."
            )
        reason = f"It has an RSD above {max_rsd:g}% in the {pooled_text}."
        return dict.fromkeys(np.flatnonzero(is_feature & (rsd > max_rsd)).tolist(), reason)
