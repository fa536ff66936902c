"""The one function that reduces a data set to what a search may see."""

import numpy as np

from eliga_gui.core.records import Bools, Ints
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.options import PreprocessingOptions
from eliga_gui.data.preprocessing import Preprocessor
from eliga_gui.data.splits import Split
from eliga_gui.data.training_data import TrainingData


def make_training_data(
    dataset: Dataset, options: PreprocessingOptions, split_groups: Ints, split: Split
) -> tuple[TrainingData, Bools]:
    """Return the non-test rows of `split`, and which features pass the preprocessing filters.

    Preprocessing is learned from `split.train` alone.
    """
    preprocessed = Preprocessor(dataset, options, split.train).fit_transform(split.validation)
    rows = split.non_test
    data = TrainingData(
        columns=preprocessed.columns,
        column_starts=preprocessed.column_starts,
        center=preprocessed.center,
        scale=preprocessed.scale,
        target=dataset.target.take_rows(rows),
        sample_weight=dataset.get_training_weight(rows, options.adjust_batches),
        groups=np.unique_inverse(split_groups[rows]).inverse_indices,
        folds=split.folds,
        batch_offsets=preprocessed.batch_offsets,
    )
    return data, preprocessed.is_usable
