"""Compiled counting for the metrics, over many sets of predictions of the same rows."""

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Bools, Floats, Ints


@kernel()
def count_predictions(
    y_true: Ints, y_pred: Ints, sample_weight: Floats, correct: Floats, predicted: Floats
) -> None:
    """Add each class's weight of `correct` and of all `predicted` rows, shape (n_sets, n_classes).

    `y_pred` has shape (n_sets, n_rows).
    """
    for index in range(len(y_pred)):
        for row in range(len(y_true)):
            label = y_pred[index, row]
            predicted[index, label] += sample_weight[row]
            correct[index, label] += sample_weight[row] * (label == y_true[row])


@kernel()
def add_roc_areas(
    y_score: Floats, order: Ints, is_positive: Bools, sample_weight: Floats, areas: Floats
) -> None:
    """Add to `areas` the ROC AUC of each row of `y_score`, which `order` sorts ascending."""
    n_rows = len(sample_weight)
    for index in range(len(y_score)):
        area = positives = negatives = tied_positives = tied_negatives = 0.0
        for rank in range(n_rows):
            row = order[index, rank]
            if is_positive[row]:
                tied_positives += sample_weight[row]
            else:
                tied_negatives += sample_weight[row]
            is_last = rank + 1 == n_rows
            if is_last or y_score[index, order[index, rank + 1]] != y_score[index, row]:
                area += tied_positives * (negatives + tied_negatives / 2)
                positives += tied_positives
                negatives += tied_negatives
                tied_positives = tied_negatives = 0.0
        areas[index] += area / (positives * negatives)
