"""Constructs the classifier that options name. Its module is imported on first use."""

from typing import Any

import numpy as np

from eliga_gui.models.base import BatchModel, ColumnMatrix, FoldData, SingleClassModel
from eliga_gui.models.options import ModelOptions
lazy from eliga_gui.models.discriminant import LdaModel, NearestCentroidModel
lazy from eliga_gui.models.neighbors import KnnModel
lazy from eliga_gui.models.sklearn_adapter import SklearnAdapter
lazy from eliga_gui.models.svm.linear import LinearSvmModel
lazy from eliga_gui.models.svm.rbf import RbfSvmModel


def make_batch_model(
    matrix: ColumnMatrix,
    fold_data: FoldData,
    options: ModelOptions,
    estimator: Any = None,
    use_surrogate: bool = False,
) -> BatchModel:
    """Return the classifier of `options`, bound to `matrix` and `fold_data`.

    `estimator`, a scikit-learn classifier, replaces it. `use_surrogate` replaces either with the
    faster nearest centroid classifier.
    """
    if np.count_nonzero(fold_data.class_sizes) < 2:
        return SingleClassModel(matrix, fold_data, options)
    if use_surrogate:
        return NearestCentroidModel(matrix, fold_data, options)
    match options.classifier if estimator is None else None:
        case "auto" | "linear-svm":
            return LinearSvmModel(matrix, fold_data, options)
        case "rbf-svm":
            return RbfSvmModel(matrix, fold_data, options)
        case "knn":
            return KnnModel(matrix, fold_data, options)
        case "lda":
            return LdaModel(matrix, fold_data, options)
        case _:
            return SklearnAdapter(matrix, fold_data, options, estimator)
