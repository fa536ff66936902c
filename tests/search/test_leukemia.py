"""The subset sizes of the 2017 paper, on its split of the Leukemia data."""

import numpy as np

from eliga_gui.data.options import PreprocessingOptions, SplitOptions
from eliga_gui.data.splits import Splitter
from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.study.training_data import make_training_data
from tests.search.problems import make_problem, run_search
from tests.shared_data import require_data_file


def test_local_improvement_reduces_over_100_features_to_at_most_4():
    read_options = ReadOptions(split_column="paper_split", ignore=("split",))
    dataset = load_dataset(require_data_file("papers/leukemia.csv.gz"), read_options)
    split_groups = np.arange(dataset.n_samples)
    split = Splitter(dataset, split_groups, SplitOptions(), seed=0).draw_split(0)
    data, _ = make_training_data(dataset, PreprocessingOptions(), split_groups, split)

    def compute_mean_size(name):
        return np.mean(
            [len(run_search(name, make_problem(data, seed=seed)).best_subset) for seed in range(3)]
        )

    assert 100 <= compute_mean_size("ga") <= 160
    assert compute_mean_size("eliga-cr") <= 4
