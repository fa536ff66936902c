"""The public scorer of feature subsets, for use in custom search algorithms."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from sklearn.utils import check_X_y, compute_sample_weight

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Floats
from eliga_gui.data.subsets import Subsets
from eliga_gui.data.target import ClassTarget
from eliga_gui.data.training_data import Fold, TrainingData
from eliga_gui.models.limits import describe_row_limit_violation
from eliga_gui.scoring.metrics import UAR
from eliga_gui.scoring.options import ScoringOptions
from eliga_gui.scoring.validation import ValidationScorer

# Centered values must fit in single precision.
MAX_ABSOLUTE_VALUE = 1e37


class SubsetScorer:
    """Train a classifier on subsets of the columns, and score it on the validation rows.

    Values are used as given, without scaling.

    Parameters
    ----------
    X_train, X_valid : array-like of shape (n_samples, n_features)
        Finite numbers.
    y_train, y_valid : array-like of shape (n_samples,)
        Class labels of any one type.
    classifier : str or scikit-learn classifier, default="linear-svm"
        "linear-svm", "rbf-svm", "knn", "lda", "logistic", "naive-bayes" or "random-forest".
    C : float, default=100.0
        The cost of the two SVMs.
    class_weight : "balanced" or dict, default=None
        The weight of each class in training, as in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> SubsetScorer(X[::2], y[::2], X[1::2], y[1::2]).uar([[0], [2, 3]]).shape
    (2,)
    """

    def __init__(
        self,
        X_train: ArrayLike,
        y_train: ArrayLike,
        X_valid: ArrayLike,
        y_valid: ArrayLike,
        classifier: Any = "linear-svm",
        C: float = 100.0,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
    ) -> None:
        train, train_labels = _validate_rows(X_train, y_train, "train")
        valid, valid_labels = _validate_rows(X_valid, y_valid, "valid")
        n_train, self.n_features = train.shape
        if valid.shape[1] != self.n_features:
            raise InputError(
                f"X_train has {self.n_features} columns, but X_valid has {valid.shape[1]}."
            )
        headers = [list(table.columns) for table in (X_train, X_valid) if hasattr(table, "columns")]
        if len(headers) == 2 and headers[0] != headers[1]:
            raise InputError("The columns of X_train and X_valid differ in their names or order.")
        class_names, labels = np.unique(
            np.concatenate([train_labels, valid_labels]), return_inverse=True
        )
        if len(np.unique(labels[:n_train])) < 2:
            raise InputError("y_train has only one class; at least two are needed.")
        if not np.isin(labels[n_train:], labels[:n_train]).any():
            raise InputError("No class of y_valid occurs in y_train.")
        estimator = None if isinstance(classifier, str) else classifier
        options = ScoringOptions.from_values(
            classifier=classifier if estimator is None else "auto", svm_c=C, balance_classes=False
        )
        if error_message := describe_row_limit_violation(options, n_train):
            raise InputError(error_message, "classifier")
        sample_weight = np.ones(len(labels))
        try:
            sample_weight[:n_train] = compute_sample_weight(class_weight, train_labels)
        except ValueError as error:
            raise InputError(f"class_weight cannot be used. {error}") from error
        # Subtracting the median removes a large offset, and keeps sparse and integer data exact.
        center = np.quantile(train, 0.5, axis=0, method="lower").astype(np.float64)
        columns = np.empty((self.n_features, len(labels)), np.float32)
        np.subtract(train.T, center[:, None], out=columns[:, :n_train])
        np.subtract(valid.T, center[:, None], out=columns[:, n_train:])
        rows = np.arange(len(labels))
        data = TrainingData(
            columns=columns,
            column_starts=np.arange(self.n_features + 1),
            center=center,
            scale=np.ones(self.n_features),
            target=ClassTarget(name="y", labels=labels, class_names=tuple(map(str, class_names))),
            sample_weight=sample_weight,
            groups=rows,
            folds=(Fold(rows[:n_train], rows[n_train:]),),
        )
        self._scorer = ValidationScorer(data, options, estimator=estimator, offsets=center)

    def uar(self, subsets: Iterable[ArrayLike]) -> Floats:
        """Return the unweighted average recall of each of `subsets` of 0-based column indices."""
        arrays = [np.asarray(subset) for subset in subsets]
        for index, subset in enumerate(arrays):
            if subset.ndim != 1 or not subset.size or subset.dtype.kind not in "iu":
                raise InputError(
                    f"Subset {index} must be a non-empty list of integer column indices, "
                    "as in uar([[0, 3], [2]])."
                )
        indices = np.concatenate([np.empty(0, np.int64), *arrays], dtype=np.int64)
        out_of_range = indices[(indices < 0) | (indices >= self.n_features)]
        if len(out_of_range):
            raise InputError(
                f"There is no column {out_of_range[0]}: "
                f"indices range from 0 to {self.n_features - 1}."
            )
        return self._scorer.score_batch(Subsets.from_iterable(arrays), UAR)


def _validate_rows(X: ArrayLike, y: ArrayLike, suffix: str) -> tuple[Floats, NDArray[Any]]:
    """Return `X` as a dense matrix, and `y`. Error messages append `suffix` to their names."""
    try:
        table, labels = check_X_y(X, y, accept_sparse=True, dtype=(float, np.float32))
    except (TypeError, ValueError) as error:
        raise InputError(f"X_{suffix} or y_{suffix} is invalid. {error}") from error
    table = table if isinstance(table, np.ndarray) else table.toarray()
    if max(table.max(), -table.min()) > MAX_ABSOLUTE_VALUE:
        raise InputError(
            f"X_{suffix} has a value beyond {MAX_ABSOLUTE_VALUE:g}, which is too large."
        )
    return table, labels
