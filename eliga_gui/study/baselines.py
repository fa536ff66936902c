"""Simple rankings beside a search's size curve, on the same folds, sizes and model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eliga_gui.data.subsets import Subsets
from eliga_gui.data.training_data import TrainingData
from eliga_gui.models.base import ColumnMatrix, FoldData
from eliga_gui.models.factory import make_batch_model
from eliga_gui.models.predictions import BatchPredictions
from eliga_gui.scoring.metrics import get_headline_metric
from eliga_gui.search.problem import Constraints, SizeCurvePoint
from eliga_gui.search.rankings import RANKINGS
from eliga_gui.study.options import StudyOptions

BASELINES = ("anova", "mrmr", "svm-rfe")


def compute_baseline_curves(
    data: TrainingData,
    constraints: Constraints,
    options: StudyOptions,
    curve: Sequence[SizeCurvePoint],
) -> dict[str, tuple[float, ...]]:
    """Return each baseline ranking's validation score at the sizes of `curve`.

    Every fold ranks the features again, from its own training rows.
    """
    sizes = [len(point.features) + constraints.n_covariates for point in curve]
    rows = np.concatenate([fold.validation for fold in data.folds])
    matrix, metric = ColumnMatrix(data.columns), get_headline_metric(data.target)
    curves = {}
    for name in BASELINES:
        by_fold = []
        for fold in data.folds:
            fold_view = replace(data, folds=(fold,))
            ranked = RANKINGS[name](fold_view, constraints.free, max(sizes), options)
            order = np.concatenate([constraints.forced, ranked])
            subsets = Subsets.from_iterable(data.get_column_indices(order[:size]) for size in sizes)
            fold_data = FoldData.from_rows(
                *fold, data.target, data.sample_weight, options.balance_classes
            )
            by_fold.append(make_batch_model(matrix, fold_data, options).predict_batch(subsets))
        predictions = BatchPredictions.from_folds(by_fold)
        scores = metric.score_batch(data.target.y[rows], predictions, data.sample_weight[rows])
        curves[name] = tuple(scores.tolist())
    return curves
