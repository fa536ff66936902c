"""Repeated stratified cross-validation folds that keep groups whole."""

import numpy as np

from eliga_gui.core.records import Ints
from eliga_gui.data.training_data import Fold, TrainingData


def draw_resamples(
    data: TrainingData, rows: Ints, n_folds: int, count: int, rng: np.random.Generator
) -> list[Fold]:
    """Return at least `count` folds of `rows`, in whole repetitions of `n_folds`.

    There are fewer folds per repetition if `rows` has fewer groups, and none with one group.
    """
    _, first_indices, groups = np.unique(data.groups[rows], return_index=True, return_inverse=True)
    strata = data.target.get_strata()[rows[first_indices]]
    n_folds = min(n_folds, len(strata))
    resamples: list[Fold] = []
    while n_folds > 1 and len(resamples) < count:
        fold_indices = np.empty(len(strata), np.int64)
        order = np.lexsort((rng.random(len(strata)), strata))
        fold_indices[order] = np.arange(len(strata)) % n_folds
        masks = fold_indices[groups] == np.arange(n_folds)[:, None]
        resamples += [Fold(rows[~is_held_out], rows[is_held_out]) for is_held_out in masks]
    return resamples


def count_effective_samples(data: TrainingData) -> float:
    """Return Kish's effective number of independent samples, with a group as one sample."""
    group_weights = np.bincount(data.groups, data.sample_weight / data.sample_weight.sum())
    return float(1 / np.square(group_weights).sum())
