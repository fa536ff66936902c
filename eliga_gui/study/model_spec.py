"""What determines a subset's model. Projects store this, and never fitted parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eliga_gui.core.records import Array, Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.models.predictions import OutOfFoldScores
from eliga_gui.search.problem import ModelSelection
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.results import RunResult
lazy from eliga_gui.models.fitted import FittedModel, fit_model
lazy from eliga_gui.study.model_calibration import (
    apply_reporting_options,
    compute_inner_fold_scores,
)

# What "auto" means where the search has not chosen.
_AUTO_VALUES = {"classifier": "linear-svm", "transform": "none"}


@dataclass(frozen=True)
class ModelSpec:
    """The features, options and training rows of a model."""

    dataset: Dataset
    # The selected subset, without covariates.
    features: Ints
    # With no "auto" left in the classifier or the transform.
    options: StudyOptions
    training_rows: Ints
    # The plan's, for the folds that calibration may need.
    split_groups: Ints
    # The search's out-of-fold scores at this size, if it repeated the selection in each fold.
    selection_scores: OutOfFoldScores | None = None

    @property
    def inputs(self) -> Ints:
        """The subset followed by the covariates."""
        return np.concatenate([self.features, np.array(self.dataset.covariates, np.int64)])

    def fit(self, estimator: object = None) -> FittedModel:
        """Fit the model. `estimator`, a scikit-learn classifier, replaces that of the options."""
        return fit_model(self.dataset, self.options, self.inputs, self.training_rows, estimator)

    def fit_calibrated(self, estimator: object = None) -> FittedModel:
        """Return `fit` with calibrated probabilities, which take no test row."""
        model = self.fit(estimator)
        return model.calibrate(
            self.selection_scores
            or compute_inner_fold_scores(model, self.options, self.split_groups, estimator)
        )

    @cached_property
    def fitted(self) -> FittedModel:
        """The model to deliver: calibrated, and with the options' cut-off and class roles."""
        return apply_reporting_options(self.fit_calibrated(), self.options)


def make_model_spec(
    dataset: Dataset,
    options: StudyOptions,
    split_groups: Ints,
    features: Ints,
    partitions: Array,
    selection: ModelSelection | None,
    size: int | None = None,
) -> ModelSpec:
    """Return the model of `features` or, with `size`, of that point of the selection's curve."""
    hyperparameters = selection.hyperparameters if selection else {}
    curve = selection.curve if selection else ()
    # A search may end at a size between those of its curve.
    point = min(curve, key=lambda p: abs(len(p.features) - (size or len(features))), default=None)
    if point and size:
        features, hyperparameters = point.features, point.hyperparameters
    # Scores of another kind of model are on another scale.
    scores = (
        point.out_of_fold_scores if point and point.hyperparameters == hyperparameters else None
    )
    options = options.model_copy(update=hyperparameters)
    resolved = {name: v for name, v in _AUTO_VALUES.items() if getattr(options, name) == "auto"}
    if options.train_on_validation:
        training_rows = np.flatnonzero(partitions != Partition.TEST)
    else:
        training_rows = np.flatnonzero(partitions == Partition.TRAIN)
    options = options.model_copy(update=resolved)
    return ModelSpec(dataset, features, options, training_rows, split_groups, scores)


def make_final_model_spec(
    dataset: Dataset, options: StudyOptions, split_groups: Ints, run: RunResult, size: int | None
) -> ModelSpec:
    """Return the model that is delivered. If `run` has no test rows, it learns from all rows."""
    partitions = np.zeros_like(run.partitions) if run.test is None else run.partitions
    return make_model_spec(
        dataset, options, split_groups, run.features, partitions, run.model_selection, size
    )
