"""Features' values with the model's corrections, in their own units where possible."""

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.study.model_spec import ModelSpec
lazy from eliga_gui.data.preprocessing import FittedPreprocessor, Preprocessor


def list_steps(preprocessor: FittedPreprocessor, transform: str) -> list[str]:
    """Return a noun phrase for each step of `preprocessor` that changes the measured values."""
    pipelines = [block.pipeline for block in preprocessor.blocks]
    is_applied = {
        "sample normalisation": any(
            p.normalizer is not None and p.normalizer.is_normalized.any() for p in pipelines
        ),
        f"the {transform} transform": transform != "none",
        "batch correction": any(pipeline.batch_offsets is not None for pipeline in pipelines),
    }
    return [step for step, applies in is_applied.items() if applies]


def compute_corrected_values(model: ModelSpec, features: Ints) -> tuple[Floats, list[str]]:
    """Return the numeric `features`, (n_features, n_samples), NaN where missing, and the steps."""
    dataset, options = model.dataset, model.options
    # Batch offsets are additive on the transformed scale; otherwise the transform is not needed.
    transform = options.transform if options.adjust_batches and dataset.batches else "none"
    options = options.model_copy(update={"transform": transform})
    preprocessor = Preprocessor(dataset, options, model.training_rows, features).fit()
    raw_values, steps = dataset.values[:, features].T, list_steps(preprocessor, transform)
    if not steps:
        return raw_values, steps
    columns = preprocessor.transform_rows(dataset, np.arange(dataset.n_samples)).astype(float)
    for block in preprocessor.blocks:
        scale, center = (
            np.reshape(x, (-1, 1)) for x in (block.pipeline.scale, block.pipeline.center)
        )
        columns[block.column_indices] = columns[block.column_indices] * scale + center
    return np.where(np.isnan(raw_values), np.nan, columns), steps
