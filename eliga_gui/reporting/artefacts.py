"""Facts and phrases about a study's technical artefacts, shared by the checks and the texts."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.formatting import format_list, format_quoted_list
from eliga_gui.data.batches import (
    BatchVariable,
    compute_batch_strata,
    compute_overlap_weights,
    find_confounded_strata,
)
from eliga_gui.data.censoring import is_above_detection, is_below_detection
from eliga_gui.data.corrections.sample_corrections import FillRule
from eliga_gui.data.dataset import BLOCK_CELLS, Dataset, Partition
from eliga_gui.data.options import Normalization, PreprocessingOptions
from eliga_gui.study.diagnostics import Diagnostics, diagnose_dataset
from eliga_gui.study.study import Study

_NORMALIZATION_PHRASES: dict[Normalization, str] = {
    "total": "division by the sample's total",
    "median-of-ratios": "the median of ratios",
    "quotient": "the probabilistic quotient",
    "clr": "the centred log-ratio",
    "median-center": "subtracting the sample's median deviation",
}
FILL_PHRASES: dict[FillRule, str] = {
    "auto": "the feature's median",
    "median": "the feature's median",
    "mean": "the feature's mean",
    "half-minimum": "half the feature's minimum",
    "zero": "zero",
    "below-detection": "a value below the feature's minimum",
    "random": "a random training value of the feature",
}
_MIN_SHOWN_FRACTION = 0.001


@dataclass(frozen=True)
class MissingCounts:
    """The number of cells of a data set that have no measured value, by kind."""

    n_cells: int
    n_empty: int
    n_below: int
    n_above: int
    n_incomplete_features: int

    @property
    def n_censored(self) -> int:
        return self.n_below + self.n_above

    def format_count(self, count: int) -> str:
        """Return `count` with its percentage of all cells, as in "12 values (0.4%)"."""
        fraction = count / self.n_cells
        percentage = f"{fraction:.1%}" if fraction >= _MIN_SHOWN_FRACTION else "under 0.1%"
        return f"{count:,} value{'' if count == 1 else 's'} ({percentage})"


def count_missing_values(dataset: Dataset) -> MissingCounts:
    """Count the empty and the censored cells of `dataset`, without a copy of its matrix."""
    n_missing = n_below = n_above = 0
    is_incomplete = np.zeros(dataset.n_features, np.bool)
    block_rows = max(BLOCK_CELLS // dataset.n_features, 1)
    for start in range(0, dataset.n_samples, block_rows):
        block = dataset.values[start : start + block_rows]
        is_missing = np.isnan(block)
        is_incomplete |= is_missing.any(axis=0)
        missing = block[is_missing]
        n_missing += len(missing)
        n_below += int(is_below_detection(missing).sum())
        n_above += int(is_above_detection(missing).sum())
    n_empty = n_missing - n_below - n_above
    return MissingCounts(dataset.values.size, n_empty, n_below, n_above, int(is_incomplete.sum()))


def get_diagnostics(study: Study, configuration: int) -> Diagnostics | None:
    """Return the plan's diagnostics, recomputed if the configuration has its own normalization."""
    plan = study.plan
    if plan.diagnostics and "normalization" in plan.configurations[configuration].overrides:
        return diagnose_dataset(study.dataset, plan.get_options(configuration))
    return plan.diagnostics


def get_normalization(options: PreprocessingOptions, diagnostics: Diagnostics) -> Normalization:
    """Return the method that `options` apply, with "auto" resolved."""
    return diagnostics.normalization if options.normalization == "auto" else options.normalization


def get_fill_rule(options: PreprocessingOptions, diagnostics: Diagnostics | None) -> FillRule:
    """Return the rule that `options` apply to empty cells."""
    if diagnostics is not None and options.imputation == "auto":
        return diagnostics.fill_rule
    return options.imputation


def describe_normalization(method: Normalization, options: PreprocessingOptions) -> str:
    """Return the noun phrase that follows "normalised by"."""
    return _NORMALIZATION_PHRASES.get(method, f"division by {options.reference_feature}")


def format_batch_names(variables: tuple[BatchVariable, ...]) -> str:
    """Return the quoted names of `variables`, each run order marked as such."""
    names = [
        f"{'' if variable.levels else 'the run order '}{format_quoted_list([variable.name])}"
        for variable in variables
    ]
    return format_list(names, last_separator=" and ")


def find_confounding_variables(dataset: Dataset) -> tuple[BatchVariable, ...]:
    """Return the batch variables that each determine a class; all, if only their union does."""
    rows, strata = dataset.get_partition_rows(Partition.TEST), dataset.target.get_strata()
    if not len(rows):
        rows = np.arange(dataset.n_samples)

    def is_confounding(variable: BatchVariable) -> bool:
        codes = compute_batch_strata((variable,), strata, rows)
        weights = compute_overlap_weights(codes, strata[rows], dataset.get_sample_weight(rows))
        return bool(codes.any() and len(find_confounded_strata(strata[rows], weights)))

    return tuple(filter(is_confounding, dataset.batches)) or dataset.batches
