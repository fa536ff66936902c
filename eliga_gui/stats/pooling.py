"""The test predictions of all runs as one sample, in which each tested row counts once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.stats.grouped_classes import GroupedClasses
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions

# Keeps the log-odds of a probability of 0 or 1 finite.
_MIN_PROBABILITY = 1e-300
# With fewer test rows, a run's scores say too little about their scale.
MIN_ROWS_FOR_RESCALING = 8


class PooledPredictions:
    """The predictions of `runs`. Arrays have an entry per distinct row or per prediction."""

    def __init__(self, design: ResamplingDesign, runs: Sequence[TestSetPredictions]) -> None:
        self.design, self.runs = design, runs
        self.n_classes: int = runs[0].y_score.shape[1]
        # Per distinct row.
        self.rows, self.y_true = design.pool_rows(runs)
        self.split_groups = design.split_groups[self.rows]
        # Per prediction: its index into `rows`, and the predicted class.
        self.row_indices = self.rows.searchsorted(np.concatenate([run.rows for run in runs]))
        self.y_pred = np.concatenate([run.y_pred for run in runs])
        self._prediction_counts = np.bincount(self.row_indices)
        stops = np.cumsum([len(run.rows) for run in runs]).tolist()
        # The predictions of each run.
        self.run_slices = [slice(*bounds) for bounds in zip([0, *stops], stops, strict=False)]

    @cached_property
    def y_probability(self) -> Floats | None:
        """Shape (n_predictions, n_classes); None unless every run has probabilities."""
        arrays = [run.y_probability for run in self.runs if run.y_probability is not None]
        return np.concatenate(arrays) if len(arrays) == len(self.runs) else None

    @cached_property
    def multiplicities(self) -> Ints:
        """How often each row counts: once, or per prediction where the UAR is a mean over runs."""
        counts = self._prediction_counts
        return np.ones_like(counts) if self.design.pools_runs else counts

    def average_by_row(self, values: Floats | Bools) -> Floats:
        """Return the mean of the per-prediction `values` for each distinct row."""
        return np.asarray(np.bincount(self.row_indices, values) / self._prediction_counts)

    def spread_weights(self, row_weights: Floats) -> Floats:
        """Return a weight per prediction, such that those of a row add up to its weight."""
        return np.asarray((row_weights / self._prediction_counts)[self.row_indices])

    def get_ranking_scores(self, label: int) -> Floats:
        """Return a score of the class `label` per prediction, on one scale for all runs.

        These are log-odds if there are probabilities. Otherwise each run's scores are centered on
        the decision threshold and divided by their root mean square, which uses no outcome.
        """
        if self.y_probability is not None:
            rest = np.delete(self.y_probability, label, axis=1).sum(axis=1)
            return compute_log_odds(self.y_probability[:, label], rest)
        if len(self.runs) == 1:
            return self.runs[0].y_score[:, label]
        margins = [
            run.y_score[:, label] - np.delete(run.y_score, label, axis=1).max(axis=1)
            for run in self.runs
        ]
        if min(map(len, margins)) >= MIN_ROWS_FOR_RESCALING:
            margins = [values / (np.sqrt(np.square(values).mean()) or 1) for values in margins]
        return np.concatenate(margins)


class BinaryContrast:
    """The class `label` (1) against all others (0) in `pooled`, with the design's weights."""

    def __init__(self, pooled: PooledPredictions, label: int) -> None:
        self.pooled, self.label = pooled, label
        # Per distinct row.
        self.y_true = (pooled.y_true == label).astype(np.int64)
        self.row_weights = pooled.design.get_weights(pooled.rows, self.y_true)
        self.row_weights = self.row_weights * pooled.multiplicities
        # Per prediction.
        self.is_positive = self.y_true[pooled.row_indices] == 1
        self.weights = pooled.spread_weights(self.row_weights)
        # The total weight of the negative and of the positive rows.
        self.totals = np.bincount(self.y_true, self.row_weights, 2)

    @cached_property
    def classes(self) -> GroupedClasses:
        return GroupedClasses(self.y_true, self.row_weights, self.pooled.split_groups)

    @cached_property
    def scores(self) -> Floats:
        return self.pooled.get_ranking_scores(self.label)

    @cached_property
    def prevalence(self) -> float:
        """The positive fraction of the tested rows, before batches are balanced."""
        sample_weight = self.pooled.design.sample_weight[self.pooled.rows]
        return float(np.average(self.y_true, weights=sample_weight))

    def reweight_rows(self, prevalence: float) -> Floats:
        """Return row weights that add up to 1, and to `prevalence` in the positive rows."""
        factors = np.array([1 - prevalence, prevalence]) / self.totals
        return np.asarray(self.row_weights * factors[self.y_true])


def compute_log_odds(probabilities: Floats, complements: Floats) -> Floats:
    """Return finite log-odds. Given `complements` keep their precision near a probability of 1."""
    logarithms = np.log(np.maximum([probabilities, complements], _MIN_PROBABILITY))
    return np.asarray(logarithms[0] - logarithms[1])
