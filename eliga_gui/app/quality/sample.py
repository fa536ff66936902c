"""Per-sample statistics of a bounded subset of a dataset's rows and features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.options import PreprocessingOptions
from eliga_gui.data.preprocessing import Preprocessor
from eliga_gui.reporting.figures.chart import AxisSpec
from eliga_gui.reporting.figures.sample_charts import MAX_POINTS, compute_principal_components

MAX_CELLS = 2_000_000
# Non-negative values are logged if the typical feature's mean is this many times its median.
MIN_LOG_SKEW_RATIO = 1.1


@dataclass(frozen=True, eq=False)
class QualitySample:
    """Random `rows` and `features` of `dataset`. Given test rows are never among them."""

    dataset: Dataset
    rows: Ints
    features: Ints

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> QualitySample:
        """Draw at most `MAX_POINTS` rows, and as many features as fit in `MAX_CELLS`."""
        rows = _draw_subset(np.flatnonzero(dataset.get_partitions() != Partition.TEST), MAX_POINTS)
        features = np.delete(np.arange(dataset.n_features), dataset.covariates)
        return cls(dataset, rows, _draw_subset(features, MAX_CELLS // max(len(rows), 1)))

    @cached_property
    def values(self) -> Floats:
        """The raw values, shape (n_rows, n_features)."""
        return self.dataset.values[np.ix_(self.rows, self.features)]

    @cached_property
    def numeric_values(self) -> Floats:
        """The columns of `values` that are not nominal."""
        return self.values[:, ~np.isin(self.features, list(self.dataset.categories))]

    @cached_property
    def is_skewed(self) -> bool:
        """Whether the values are non-negative with a long upper tail, like counts."""
        values = self.numeric_values[:, (self.numeric_values > 0).any(axis=0)]
        if not values.size or (self.numeric_values < 0).any():
            return False
        medians = np.ma.median(np.ma.masked_invalid(values), axis=0)
        return bool(np.mean(np.nanmean(values, axis=0) > MIN_LOG_SKEW_RATIO * medians) > 0.5)

    @cached_property
    def principal_components(self) -> tuple[Floats, tuple[AxisSpec, AxisSpec]]:
        """Two components of the z-scores, with their axes. No artefact is corrected."""
        options = PreprocessingOptions(transform="log" if self.is_skewed else "none")
        preprocessor = Preprocessor(self.dataset, options, self.rows, self.features)
        return compute_principal_components(preprocessor.fit_transform().columns.astype(float))

    def describe_scope(self) -> str:
        """Return a sentence on the rows and features that are left out, or "" if none is."""
        dataset, sentences = self.dataset, []
        n_test_rows = len(dataset.get_partition_rows(Partition.TEST))
        subsets = [
            f"{count:,} of the {total:,} {noun}"
            for count, total, noun in (
                (len(self.rows), dataset.n_samples - n_test_rows, "samples"),
                (len(self.features), dataset.n_features - len(dataset.covariates), "features"),
            )
            if count < total
        ]
        if subsets:
            sentences.append(f"Based on a random {' and '.join(subsets)}.")
        if n_test_rows:
            sentences.append("The given test rows are not shown.")
        return " ".join(sentences)


def _draw_subset(indices: Ints, max_count: int) -> Ints:
    if len(indices) <= max_count:
        return indices
    return np.sort(np.random.default_rng(0).choice(indices, max_count, replace=False))
