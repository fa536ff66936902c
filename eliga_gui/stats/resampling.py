"""The inputs of a confidence interval: how test rows were chosen, and their predictions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Literal

import numpy as np

from eliga_gui.core.records import Floats, Ints, Record
from eliga_gui.data.batches import compute_overlap_weights
from eliga_gui.models.cutoff import CalibrationSet
from eliga_gui.stats.intervals import Interval, compute_variance, get_t_inflation

# Models that are tested beside a run's own: with the covariates alone, and with the corrections
# that the options omit.
type TestVariant = Literal["covariates", "corrected", "corrected-covariates"]


class TestSetPredictions(Record):
    """One model's predictions for the test rows of one run."""

    # Indices into the data set, shape (n_test,), like `y_true` and `y_pred`.
    rows: Ints
    y_true: Ints
    y_pred: Ints
    # Shape (n_test, n_classes); higher means more likely.
    y_score: Floats
    # The headline metric on these rows.
    score: float
    accuracy: float
    # Calibrated probabilities, shaped like `y_score`, and the non-test predictions on which a
    # cut-off is chosen. None in format 1 projects, in permuted runs and for control models.
    y_probability: Floats | None = None
    calibration_set: CalibrationSet | None = None


@dataclass(frozen=True)
class ResamplingDesign:
    """How the runs' test rows relate to each other and to the data set."""

    # Whether all runs have the same test rows, which no model was trained on.
    has_fixed_test: bool
    # Whether the test rows are cross-validation folds.
    has_test_folds: bool
    # Samples with equal values are not independent. Shape (n_samples,), like `sample_weight`.
    split_groups: Ints
    sample_weight: Floats
    # If set, a code per sample, and only samples with equal codes are compared.
    batch_strata: Ints | None = None

    @property
    def n_samples(self) -> int:
        return len(self.split_groups)

    @property
    def pools_runs(self) -> bool:
        """Whether a score is computed on all runs' rows together, and not averaged over runs."""
        return self.has_test_folds or self.batch_strata is not None

    def get_weights(self, rows: Ints, strata: Ints) -> Floats:
        """Return the weights in a score over the distinct `rows`, whose outcomes have `strata`."""
        weights = self.sample_weight[rows]
        if self.batch_strata is None:
            return weights
        balanced = compute_overlap_weights(self.batch_strata[rows], strata, weights)
        # The first runs of a study may not have tested two strata of any batch.
        return balanced if balanced.any() else weights

    @staticmethod
    def pool_rows(runs: Sequence[TestSetPredictions]) -> tuple[Ints, Ints]:
        """Return the ascending distinct rows that `runs` tested, and their true outcomes."""
        rows, first_indices = np.unique(np.concatenate([r.rows for r in runs]), return_index=True)
        return rows, np.concatenate([run.y_true for run in runs])[first_indices]

    def get_overlap_inflation(self, runs: Sequence[TestSetPredictions]) -> float:
        """Return the factor on a sampling variance for training on each other's test rows.

        Two samples that each train the other's model have correlated errors. That is the case for
        some fraction of the pairs, and at worst it doubles the variance.
        """
        if self.has_fixed_test:
            return 1.0
        return 2 - _count_test_rows(runs) / len(self.pool_rows(runs)[0])

    def add_training_variance(
        self, sampling_variance: float, runs: Sequence[TestSetPredictions], scores: Sequence[float]
    ) -> float:
        """Return the variance of an estimate over `runs`, whose own estimates are `scores`.

        `sampling_variance` is that of one fixed model on the distinct tested rows.
        """
        run_variance, n_scores = compute_variance(scores), max(len(scores), 1)
        if self.has_fixed_test:
            return sampling_variance + run_variance * get_t_inflation(n_scores - 1) / n_scores
        n_test, n_tested = _count_test_rows(runs), len(self.pool_rows(runs)[0])
        # Variance between runs that their test rows do not explain comes from the training rows.
        # It gets Nadeau and Bengio's factor for overlapping training sets.
        excess = max(run_variance - sampling_variance * n_tested / n_test, 0)
        excess *= 1 / n_scores + n_test / (self.n_samples - n_test)
        return sampling_variance * self.get_overlap_inflation(runs) + excess

    def add_paired_run_variance(
        self,
        sampling_variance: float,
        runs: Sequence[TestSetPredictions],
        differences: Sequence[float],
    ) -> float:
        """Return the variance of a paired difference, which is `differences` in single `runs`."""
        n_differences = max(len(differences), 1)
        run_variance = compute_variance(differences) * get_t_inflation(n_differences - 1)
        variance = sampling_variance + run_variance / n_differences
        if self.has_fixed_test:
            return variance
        n_test = len(runs[0].rows)
        overlap_factor = 1 / n_differences + n_test / (self.n_samples - n_test)
        return max(variance, run_variance * overlap_factor)

    def extend_upper_limit(
        self, interval: Interval, chance_level: float, runs: Sequence[TestSetPredictions]
    ) -> Interval:
        """Raise the upper limit if the final model has more training rows than those of `runs`.

        With few rows, the margin over chance grows as their square root on the probit scale. With
        many it no longer grows, but the interval is narrow then: half its upper half bounds it.
        """
        if self.has_fixed_test or not chance_level < interval.high < 1:
            return interval
        normal, size_ratio = (
            NormalDist(),
            self.n_samples / (self.n_samples - _count_test_rows(runs)),
        )
        margin = normal.inv_cdf(interval.high) - normal.inv_cdf(chance_level)
        extended = normal.cdf(normal.inv_cdf(chance_level) + margin * math.sqrt(size_ratio))
        return replace(
            interval, high=min(extended, interval.high + (interval.high - interval.mean) / 2)
        )


def _count_test_rows(runs: Sequence[TestSetPredictions]) -> float:
    """Return the mean number of test rows of `runs`."""
    return float(np.mean([len(run.rows) for run in runs]))
