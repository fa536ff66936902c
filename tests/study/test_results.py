"""Summaries, feature analysis and checkpoints of studies."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from eliga_gui.core.errors import InputError
from eliga_gui.reporting.messages import list_caveats
from eliga_gui.study.execution import start_job
from eliga_gui.study.job_execution import JobContext
from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.summary import compute_paired_differences, summarize_study
from tests.planted import make_planted_data, to_dataset
from tests.studies import make_finished_study, make_study, run_pending_jobs

PLAIN_SVM = {"classifier": "linear-svm", "transform": "none", "balance_classes": False}


def test_the_estimate_of_a_filter_agrees_with_scikit_learn():
    values, labels = make_planted_data(n_classes=3, n_informative=6, shift=1)
    study = make_finished_study(
        to_dataset(values, labels), methods=("anova",), max_features=5, runs=5, **PLAIN_SVM
    )
    (summary,) = summarize_study(study)
    folds = [(np.flatnonzero(run.partitions == 0), run.test.rows) for run in summary.runs.values()]
    pipeline = make_pipeline(StandardScaler(), SelectKBest(k=5), SVC(kernel="linear"))
    expected = balanced_accuracy_score(
        labels, cross_val_predict(pipeline, values, labels, cv=folds)
    )
    assert summary.headline.mean == pytest.approx(expected, abs=0.012)
    assert summary.confusion_matrix.sum(axis=1).tolist() == [30, 30, 30]


def test_baselines_select_again_in_every_inner_fold():
    values, labels = make_planted_data(n_features=300, shift=0.8)
    study = make_finished_study(to_dataset(values, labels), runs=1, max_features=10, **PLAIN_SVM)
    (summary,) = summarize_study(study)
    folds = study.plan.make_splitter(study.dataset).draw_split(None).folds
    scaled, expected = StandardScaler().fit_transform(values), []
    for point in summary.curve:
        svm = SVC(kernel="linear", C=summary.model.options.svm_c)
        pipeline = make_pipeline(SelectKBest(k=len(point.features)), svm)
        expected.append(
            balanced_accuracy_score(labels, cross_val_predict(pipeline, scaled, labels, cv=folds))
        )
    assert summary.baselines["anova"] == pytest.approx(expected, abs=0.023)


def test_analysis_reports_importance_direction_and_substitutes():
    values, labels = make_planted_data(n_samples=200, n_informative=2, shift=2)
    values[:, 30] = -values[:, 0] + 0.05 * values[:, 30]
    dataset = to_dataset(values, labels)
    (summary,) = summarize_study(
        make_finished_study(dataset, methods=(), given_list=("f9", "f0", "f1"), runs=1)
    )
    features = {feature.name: feature for feature in summary.features}
    assert summary.features[-1].name == "f9"
    importances = {name: feature.importance for name, feature in features.items()}
    assert abs(importances["f9"]) < 0.02 < min(importances["f0"], importances["f1"])
    assert (features["f0"].direction, features["f1"].direction) == ("higher in c0", "higher in c1")
    correlation = np.corrcoef(values[:, 0], values[:, 30])[0, 1]
    assert features["f0"].substitutes == (("f30", pytest.approx(correlation, abs=1e-4)),)
    assert features["f1"].substitutes == ()


def test_a_picked_size_selects_that_subset_and_is_noted():
    study = make_finished_study(runs=2)
    (before,) = summarize_study(study)
    other = next(p for p in before.curve if len(p.features) != len(before.features))
    study.pick_size(0, len(other.features))
    (after,) = summarize_study(run_pending_jobs(study))
    assert sorted(feature.index for feature in after.features) == other.features.tolist()
    assert after.is_size_picked
    assert "picked after the search" in list_caveats(study.plan, after)[0]
    assert after.headline == before.size_scores[len(after.features) - 1].score
    with pytest.raises(InputError, match="no list of size 999"):
        study.pick_size(0, 999)


def test_compared_methods_share_splits_and_a_filter_uses_the_wrappers_size():
    study = make_finished_study(preset="paper-2017", methods=("sfs", "random"), runs=6)
    sfs_summary, random_summary = summarize_study(study)
    for first, second in zip(sfs_summary.runs.values(), random_summary.runs.values(), strict=True):
        assert (first.partitions == second.partitions).all()
        assert len(first.features) == len(second.features)
    (difference,) = compute_paired_differences(study)
    assert difference.interval.mean == pytest.approx(
        random_summary.test_score.mean - sfs_summary.test_score.mean
    )


@pytest.mark.parametrize(("n_informative", "is_significant"), [(3, True), (0, False)])
def test_permutation_test_is_significant_only_with_signal(n_informative, is_significant):
    dataset = to_dataset(*make_planted_data(n_informative=n_informative))
    study = make_finished_study(
        dataset, methods=("anova",), max_features=3, runs=5, permutations=19
    )
    (summary,) = summarize_study(study)
    assert summary.n_permutations == 19
    assert (summary.p_value == 1 / 20) == is_significant


def test_a_stopped_study_summarizes_its_finished_runs():
    study = make_study()
    assert summarize_study(study) == []
    job, context = SearchJob(0, 0), JobContext(study.dataset, study.plan)
    study.results[job.key] = start_job(job, context).run_to_completion()
    (summary,) = summarize_study(study)
    assert not summary.is_complete
    assert "Only 1 of 10 runs have finished." in list_caveats(study.plan, summary)


def test_a_job_resumed_at_every_step_has_the_same_result():
    study = make_study(preset="paper-2017", generations=12, subpopulations=2)
    job, context = SearchJob(0, 1), JobContext(study.dataset, study.plan)
    expected, execution = start_job(job, context).run_to_completion(), start_job(job, context)
    while execution.result is None:
        execution = start_job(job, replace(context, checkpoint=execution.make_checkpoint()))
        execution.step()
    assert (execution.result.history == expected.history).all()
    assert execution.result.n_evaluations == expected.n_evaluations
    assert execution.result.converged_at == expected.converged_at
    assert expected.converged_at == expected.history[:, 1].argmax()
