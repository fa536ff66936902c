"""What calibrating a subset's model takes from a study: out-of-fold scores, and the options."""

from dataclasses import replace

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Ints
from eliga_gui.data.splits import Splitter
from eliga_gui.data.training_data import Fold
from eliga_gui.models.cutoff import choose_cutoff
from eliga_gui.models.fitted import FittedModel, fit_estimator
from eliga_gui.models.predictions import OutOfFoldScores
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.positive_class import assign_class_roles

# Further folds are skipped once every class has this many predictions.
SUFFICIENT_CLASS_PREDICTIONS = 500
# Beyond any run's index, so that the folds are not those that a search has fitted its subset to.
_FOLD_DRAW_INDEX = 1_000_000


def compute_inner_fold_scores(
    model: FittedModel, options: StudyOptions, split_groups: Ints, estimator: object = None
) -> OutOfFoldScores:
    """Return cross-validated scores of the training rows of `model`, with its subset fixed.

    They are optimistic if the subset was selected on these rows. If a class has a single split
    group there are no folds, and the scores are those of `model` itself.
    """
    dataset, rows = model.dataset, model.training_rows
    columns, target = (
        model.preprocessor.transform_rows(dataset, rows),
        dataset.target.take_rows(rows),
    )
    weights = dataset.get_training_weight(rows, options.adjust_batches)
    try:
        splitter = Splitter(dataset, split_groups, options, options.seed)
        folds = splitter.draw_inner_folds(rows, _FOLD_DRAW_INDEX)
    except InputError:
        folds = ()
    held_out, scores = np.empty(0, np.int64), []
    usable_folds = [fold for fold in folds if weights[fold.train].any()]
    for train, validation in usable_folds or [Fold(np.arange(len(rows)), np.arange(len(rows)))]:
        fitted = fit_estimator(
            options, columns[:, train], target.take_rows(train), weights[train], estimator
        )
        held_out = np.append(held_out, validation)
        scores.append(fitted.predict(columns[:, validation]).scores)
        class_counts = np.bincount(target.labels[held_out], minlength=target.n_classes)
        if class_counts.min() >= SUFFICIENT_CLASS_PREDICTIONS:
            break
    return OutOfFoldScores(
        y_true=target.labels[held_out],
        y_score=np.concatenate(scores, dtype=np.float32),
        sample_weight=weights[held_out],
    )


def apply_reporting_options(model: FittedModel, options: StudyOptions) -> FittedModel:
    """Return the calibrated `model` with the reference class and the cut-off of `options`."""
    assert model.calibration_set is not None
    roles = assign_class_roles(model.dataset, options.positive_class)
    cutoff = choose_cutoff(
        model.calibration_set, roles.positive, options.cutoff_rule, options.required_rate
    )
    return replace(model, cutoff=cutoff, reference_class=roles.reference)
