"""Comparing two searches of a project."""

import numpy as np
import pytest

from eliga_gui.study.comparison import compare_searches
from eliga_gui.study.study_results import StudyResults
from tests.planted import make_planted_data, to_dataset
from tests.studies import make_finished_study


def run_search(dataset=None, **options):
    options = {"methods": ("anova",), "max_features": 3, "runs": 5, "classifier": "lda"} | options
    return StudyResults.from_study(make_finished_study(dataset, **options))


@pytest.mark.parametrize("partitions", [None, 2 * (np.arange(90) < 30)])
def test_searches_on_the_same_splits_are_paired(partitions):
    dataset = to_dataset(*make_planted_data(), partitions=partitions)
    first, second = run_search(dataset), run_search(dataset, max_features=1)
    actual = compare_searches(first, second)
    (difference,) = actual.option_differences
    assert (difference.name, difference.first, difference.second) == ("max_features", 3, 1)
    assert actual.shared_features == (second.selected.features[0].name,)
    assert actual.jaccard_index == pytest.approx(1 / 3)
    assert not (actual.data_differences or actual.second_only_features or actual.unpaired_reason)
    scores = [results.selected.headline.mean for results in (first, second)]
    areas = [results.performance.positive.auc.mean for results in (first, second)]
    assert actual.score_difference.mean == pytest.approx(scores[0] - scores[1])
    assert actual.auc_difference.mean == pytest.approx(areas[0] - areas[1])


def test_other_splits_or_samples_are_not_paired():
    first = run_search()
    reseeded = compare_searches(first, run_search(seed=1))
    assert reseeded.score_difference is None and "test rows" in reseeded.unpaired_reason
    smaller = compare_searches(first, run_search(to_dataset(*make_planted_data(60))))
    assert smaller.auc_difference is None and "samples" in smaller.unpaired_reason
    assert [difference.name for difference in smaller.data_differences] == ["samples"]


def test_a_picked_size_is_compared_by_its_own_predictions():
    dataset = to_dataset(*make_planted_data(), partitions=2 * (np.arange(90) < 30))
    study = make_finished_study(dataset, runs=1)
    first = StudyResults.from_study(study)
    study.pick_size(0, 1)
    second = StudyResults.from_study(study)
    expected = first.performance.positive.auc.mean - second.performance.positive.auc.mean
    assert expected and compare_searches(first, second).auc_difference.mean == pytest.approx(
        expected
    )
