"""The learned preprocessing of each input of a model, stated on the measured scale."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.column_pipeline import ColumnPipeline
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.preprocessing import FittedPreprocessor
from eliga_gui.data.transforms import AsinhTransform, LogTransform, RankTransform

type InputTransform = Literal["none", "log", "asinh", "ranks"]

_TRANSFORM_NAMES: dict[type, InputTransform] = {
    LogTransform: "log",
    AsinhTransform: "asinh",
    RankTransform: "ranks",
}


@dataclass(frozen=True)
class ModelInput:
    """A feature or covariate. A number passes through the steps in the order of the fields."""

    # Its index in the data set.
    feature: int
    name: str
    is_covariate: bool
    # The levels of a nominal input, to which no other step applies, and those with training rows.
    levels: tuple[str, ...] = ()
    trained_levels: tuple[str, ...] = ()
    # Whether the sample's factor is removed from it.
    is_normalized: bool = False
    # A value below this counts as missing.
    detection_limit: float = -math.inf
    # A measured value is clipped to these. Fill values are not.
    limits: tuple[float, float] = (-math.inf, math.inf)
    # For an empty cell, and for one marked as below detection. None if a training value is drawn.
    fill_value: float | None = None
    below_detection_value: float | None = None
    above_range_value: float | None = None
    # "log" is the natural logarithm of the value plus `log_shift`.
    transform: InputTransform = "none"
    log_shift: float = 0.0
    # Of the training rows, after all these steps and the batch offsets.
    standard_deviation: float = 0.0


def describe_inputs(
    preprocessor: FittedPreprocessor, dataset: Dataset, training_rows: Ints
) -> tuple[ModelInput, ...]:
    """Return the input of each of `preprocessor.features`, as learned from `training_rows`."""
    deviations = preprocessor.transform_rows(dataset, training_rows).std(axis=1, dtype=np.float64)
    inputs = {}
    for block in preprocessor.blocks:
        for column, index in enumerate(block.feature_indices.tolist()):
            feature = int(preprocessor.features[index])
            entry = ModelInput(
                feature, dataset.feature_names[feature], feature in dataset.covariates
            )
            if block.levels is None:
                deviation = deviations[block.column_indices[column]] * block.pipeline.scale[column]
                inputs[index] = _add_numeric_steps(entry, block.pipeline, column, float(deviation))
            else:
                levels, codes = dataset.categories[feature], dataset.values[training_rows, feature]
                trained = tuple(levels[int(code)] for code in np.unique(codes[~np.isnan(codes)]))
                inputs[index] = replace(entry, levels=levels, trained_levels=trained)
    return tuple(inputs[index] for index in sorted(inputs))


def _add_numeric_steps(
    entry: ModelInput, pipeline: ColumnPipeline, column: int, standard_deviation: float
) -> ModelInput:
    """Return `entry` with the steps that `pipeline` applies to its `column`."""
    imputer, transform, detection_limits = (
        pipeline.imputer,
        pipeline.value_transform,
        pipeline.detection_limits,
    )
    assert imputer is not None
    log_shift, floor = 0.0, -math.inf
    if isinstance(transform, LogTransform):
        # The logarithm's own floor is stated as a lower limit.
        log_shift = float(transform.start[column, 0] - transform.minimum[column, 0])
        floor = float(transform.start[column, 0] / 2 - log_shift)

    def get_value(values: Floats) -> float:
        return max(float(values[column]), floor)

    is_drawn = imputer.donors is not None
    return replace(
        entry,
        is_normalized=bool(pipeline.normalizer and pipeline.normalizer.is_normalized[column]),
        detection_limit=-math.inf if detection_limits is None else float(detection_limits[column]),
        limits=(get_value(imputer.lower_limits), get_value(imputer.upper_limits)),
        fill_value=None if is_drawn else get_value(imputer.fill_values),
        below_detection_value=None if is_drawn else get_value(imputer.low_values),
        above_range_value=get_value(imputer.high_values),
        transform=_TRANSFORM_NAMES.get(type(transform), "none"),
        log_shift=log_shift,
        standard_deviation=standard_deviation,
    )
