"""The per-sample variables by which the quality charts are colored."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from eliga_gui.app.load_state import LoadState
from eliga_gui.core.records import Floats, Ints
from eliga_gui.io.cell_matrix import format_cell_number
from eliga_gui.io.joining import recode_column

# More levels are not distinguishable, and their legend would not fit.
MAX_LEVELS = 16
_QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class SampleVariable:
    """A value for each of some samples."""

    name: str
    # Indices into `levels`, or numbers if there are no levels. NaN is missing.
    values: Floats
    levels: Sequence[str] = ()

    @property
    def is_continuous(self) -> bool:
        return not self.levels and len(np.unique(self.values)) > MAX_LEVELS

    def encode_levels(self) -> LevelCodes:
        """Return the levels that occur. Numbers are cut at their quartiles if `is_continuous`."""
        is_known = ~np.isnan(self.values)
        values, names = self.values[is_known], self.levels
        if self.is_continuous:
            values, names = _cut_at_quartiles(values)
        present, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
        kept = np.arange(len(present))
        if len(present) > MAX_LEVELS:
            kept = np.sort(np.argsort(-counts, kind="stable")[: MAX_LEVELS - 1])
        kept_names = [
            names[int(value)] if names else format_cell_number(value)
            for value in present[kept].tolist()
        ]
        remapped = np.full(len(present), len(kept))
        remapped[kept] = np.arange(len(kept))
        if n_others := len(present) - len(kept):
            kept_names.append(f"({n_others:,} others)")
        codes = np.full(len(self.values), len(kept_names))
        codes[is_known] = remapped[inverse]
        if not is_known.all():
            kept_names.append("(missing)")
        return LevelCodes(codes, kept_names, len(kept))


@dataclass(frozen=True)
class LevelCodes:
    """A level for each sample. Those from index `n_proper_levels` on are merged or missing."""

    codes: Ints
    names: Sequence[str]
    n_proper_levels: int


def list_variable_names(loaded: LoadState) -> list[str]:
    """Return the names that `get_variable` accepts: the class, batches and group come first."""
    dataset, table, roles = loaded.dataset, loaded.table, loaded.roles
    if not (dataset and table and roles):
        return []
    names = [
        dataset.target.name,
        *(batch.name for batch in dataset.batches),
        *filter(None, [dataset.group_column]),
        *(table.column_names[i] for i in loaded.list_annotation_columns() if i != roles.sample_id),
    ]
    return list(dict.fromkeys(names))


def get_variable(loaded: LoadState, name: str, rows: Ints) -> SampleVariable:
    """Return the role variable or table column `name` for `rows` of `loaded.dataset`."""
    dataset, table = loaded.dataset, loaded.table
    assert dataset is not None and table is not None
    if name == dataset.target.name:
        labels = dataset.target.labels[rows]
        return SampleVariable(name, labels.astype(float), dataset.target.class_names)
    if batch := next((batch for batch in dataset.batches if batch.name == name), None):
        return SampleVariable(name, batch.values[rows], batch.levels)
    if name == dataset.group_column and dataset.groups is not None:
        return SampleVariable(name, dataset.groups[rows].astype(float), dataset.group_names)
    column, table_rows = table.columns_by_name[name], _find_table_rows(loaded)
    # The rows of a validation or test file follow those of the table, and lack its annotations.
    values = np.full(dataset.n_samples, np.nan)
    values[: len(table_rows)] = table.get_column_values(column)[table_rows]
    return SampleVariable(name, values[rows], table.categories.get(column, ()))


def _find_table_rows(loaded: LoadState) -> Ints:
    """Return the rows of `loaded.table` that are samples of `loaded.dataset`, in its order."""
    dataset, table, roles = loaded.dataset, loaded.table, loaded.roles
    assert dataset and table and roles and roles.target is not None
    labels, _ = recode_column(table, roles.target, dataset.target.class_names)
    is_sample = labels < dataset.target.n_classes
    if table.sample_weight is not None:
        is_sample &= table.sample_weight > 0
    return np.flatnonzero(is_sample)


def _cut_at_quartiles(values: Floats) -> tuple[Floats, list[str]]:
    """Return the index of each value's quartile interval, and the intervals' names."""
    edges = np.quantile(values, _QUARTILES, method="lower")
    bounds = np.unique([values.min(), *edges, values.max()])
    if bounds[0] in edges:
        # A minimum that is shared by a quarter of the values, such as zero, is its own interval.
        bounds = np.append(bounds[0], bounds)
    names = [
        f"{high:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
        for low, high in pairwise(bounds.tolist())
    ]
    return np.searchsorted(bounds[1:], values).astype(float), names
