"""The test score of every size, and the evidence on each feature of a guided search's subset."""

from functools import cache

import numpy as np
import pytest

from eliga_gui.data.dataset import Partition
from eliga_gui.stats.intervals import Interval
from eliga_gui.stats.stability import compute_mean_overlap
from eliga_gui.study.model_spec import make_model_spec
from eliga_gui.study.size_scores import SizeScore, find_shortest_adequate_size
from eliga_gui.study.size_tests import MIN_STRATUM_ROWS, sample_tested_rows
from eliga_gui.study.summary import summarize_study
from tests.planted import make_planted_data, to_dataset
from tests.studies import make_finished_study, run_pending_jobs


def make_dataset(**fields):
    """Return 100 x 200 values with a strong f0 and weaker f1 to f3."""
    values, labels = make_planted_data(100, 200, 4, shift=1.0)
    values[:, 0] += 1.0 * (labels == 0)
    return to_dataset(values, labels, **fields)


@cache
def get_study():
    return make_finished_study(make_dataset(covariates=(9,)), runs=5, max_features=8)


def test_size_tests_equal_separately_fitted_models():
    study = get_study()
    run, plan = study.get_finished_runs(0)[2], study.plan
    assert list(run.size_tests) == list(range(1, 9))
    for size, test in run.size_tests.items():
        model = make_model_spec(
            study.dataset,
            plan.options,
            plan.split_groups,
            run.features,
            run.partitions,
            run.model_selection,
            size,
        )
        assert test.y_score == pytest.approx(
            model.fit().predict_rows(study.dataset, test.rows).scores, abs=1e-5
        )
    assert run.size_tests[len(run.features)].y_probability == pytest.approx(
        run.test.y_probability, abs=1e-5
    )


@pytest.mark.parametrize("has_fixed_test", [False, True])
def test_picked_size_gets_its_own_estimate(has_fixed_test):
    partitions = np.where(np.arange(100) < 60, Partition.TRAIN, Partition.TEST).astype(np.int8)
    dataset = make_dataset(partitions=partitions if has_fixed_test else None)
    study = make_finished_study(dataset, runs=5, max_features=8)
    (own,) = summarize_study(study)
    study.pick_size(0, 1)
    (picked,) = summarize_study(run_pending_jobs(study))
    assert picked.is_picked_size_tested and not own.is_picked_size_tested
    assert picked.headline == own.size_scores[0].score != own.headline
    assert {len(run.features) for run in picked.runs.values()} == {1}
    assert picked.size_scores == own.size_scores


def test_shortest_adequate_size_is_within_a_standard_error_of_the_best():
    scores = [
        SizeScore(size, Interval(mean, mean - 0.098, mean + 0.098))
        for size, mean in enumerate([0.7, 0.84, 0.86, 0.9, 0.88], 1)
    ]
    assert find_shortest_adequate_size(scores) == 3
    assert find_shortest_adequate_size([]) is None


def test_tall_data_is_sampled_without_losing_a_rare_class():
    labels = (np.arange(200_000) < MIN_STRATUM_ROWS // 2).astype(int)
    rows = sample_tested_rows(to_dataset(np.zeros((len(labels), 1)), labels), np.arange(50_000))
    assert labels[rows].sum() == labels.sum()
    assert len(rows) < 7000


def test_strongest_marker_comes_first_and_is_in_the_core():
    (summary,) = summarize_study(get_study())
    first, *others = summary.features
    assert (first.name, first.is_core, first.direction) == ("f0", True, "higher in c0")
    assert first.resample_frequency > 0.95 > 0.7 > summary.chance_frequency > 0.1
    assert first.importance > 2 * max(feature.importance for feature in others) > 0


def test_noise_has_neither_a_core_nor_importance():
    dataset = to_dataset(*make_planted_data(60, 500, 0))
    (summary,) = summarize_study(make_finished_study(dataset, runs=1))
    assert not any(feature.is_core for feature in summary.features)
    assert np.mean([feature.importance for feature in summary.features]) < 0.02


def test_direction_follows_ranks_and_not_outliers():
    values, labels = make_planted_data(60, 3, 1, shift=3)
    values[[1, 3], 0] = 1000
    study = make_finished_study(
        to_dataset(values, labels),
        runs=1,
        forced=("f0",),
        max_features=1,
        limit_outliers=False,
        transform="none",
    )
    (feature,) = summarize_study(study)[0].features
    assert feature.class_means[0] < feature.class_means[1]
    assert (feature.direction, feature.is_core) == ("higher in c0", False)


def test_mean_overlap_is_not_corrected_for_chance():
    subsets = [np.array(subset) for subset in ([0, 1, 2], [0, 1, 3], [0, 1])]
    assert compute_mean_overlap(subsets) == pytest.approx((2 / 3 + 1 + 1) / 3)
    assert compute_mean_overlap(subsets[:1]) is None
