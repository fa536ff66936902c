"""The probabilities and cut-offs of a study's runs and of its final model."""

from dataclasses import replace

import numpy as np
import pytest

from eliga_gui.data.dataset import Partition
from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.performance import assess_performance
from eliga_gui.study.prediction import score_predictions
from eliga_gui.study.study_results import StudyResults
from tests.planted import make_planted_data, to_dataset
from tests.stats.predictions import make_design
from tests.studies import make_finished_study, make_study, run_pending_jobs


def draw_imbalanced_data(n_samples, seed):
    """Return three features that are shifted in the fifth of the rows with label 1."""
    labels = (np.arange(n_samples) % 5 == 0).astype(int)
    return np.random.default_rng(seed).normal(size=(n_samples, 3)) + labels[:, None], labels


def assess_cohort(study, values, labels):
    """Return the final model's performance on new samples."""
    model, n_samples = StudyResults.from_study(study).selected.model.fitted, len(labels)
    prediction = model.predict(values[:, model.preprocessor.input_features])
    target, weights = to_dataset(values, labels).target, np.ones(n_samples)
    test = score_predictions(
        np.arange(n_samples), target, prediction, weights, model.calibration_set
    )
    return assess_performance(study, make_design(n_samples), [test]).positive


@pytest.mark.parametrize(
    "classifier", ["lda", "linear-svm", "rbf-svm", "knn", "logistic", "naive-bayes"]
)
def test_every_classifier_is_calibrated_on_new_samples(classifier):
    dataset = to_dataset(*draw_imbalanced_data(1000, 0))
    study = make_finished_study(dataset, methods=("all",), classifier=classifier, runs=1)
    calibration = assess_cohort(study, *draw_imbalanced_data(10_000, 1)).calibration
    assert calibration.slope.mean == pytest.approx(1, abs=0.2)
    assert calibration.intercept.mean == pytest.approx(0, abs=0.25)


def test_cutoff_rule_changes_after_the_search_and_holds_on_test_rows_and_new_samples():
    study = make_finished_study(to_dataset(*draw_imbalanced_data(1000, 0)), methods=("all",))
    headline = StudyResults.from_study(study).selected.headline
    for rule in ("sensitivity", "specificity"):
        study.set_reporting_options(cutoff_rule=rule, required_rate=0.95)
        results = StudyResults.from_study(study)
        cohort = assess_cohort(study, *draw_imbalanced_data(10_000, 1))
        for performance in (results.performance.positive, cohort):
            assert getattr(performance, rule).mean == pytest.approx(0.95, abs=0.035)
        assert results.selected.headline == headline


@pytest.mark.parametrize("method", ["guided", "anova"])
def test_test_rows_affect_neither_calibration_nor_cutoff(method):
    values, labels = make_planted_data()
    is_test, models = np.arange(90) < 30, []
    for is_changed in (False, True):
        is_flipped = is_test & is_changed
        dataset = to_dataset(
            values * (1 + 4 * is_flipped[:, None]),
            labels ^ is_flipped,
            partitions=Partition.TEST * is_test,
        )
        options = {"methods": (method,), "max_features": 3, "runs": 1, "cutoff_rule": "youden"}
        summary = StudyResults.from_study(make_finished_study(dataset, **options)).selected
        models.append(summary.model.fitted)
        stored = summary.headline_predictions[0]
        delivered = models[-1].predict_rows(dataset, stored.rows)
        np.testing.assert_array_equal(stored.y_probability, delivered.probabilities)
    assert models[0].calibrator.slope == models[1].calibrator.slope
    assert models[0].cutoff == models[1].cutoff


@pytest.mark.parametrize("options", [{}, {"preset": "paper-2017", "methods": ("all",)}])
def test_three_separated_samples_per_class_give_moderate_probabilities(options):
    dataset = to_dataset(*make_planted_data(6, 3, shift=50))
    results = StudyResults.from_study(make_finished_study(dataset, runs=3, **options))
    probabilities = results.selected.model.fitted.predict_rows(dataset, np.arange(6)).probabilities
    assert 0.6 < probabilities.max() < 0.99
    assert results.performance.positive.auc.low < 0.7


def test_default_search_calibrates_on_folds_that_repeat_the_selection():
    certainties = []
    for seed in range(4):
        study = make_study(to_dataset(*make_planted_data(60, 1000, 0, seed=seed)), runs=1)
        run_pending_jobs(study, SearchJob)
        study.pick_size(0, len(study.get_final_result(0).model_selection.curve[4].features))
        spec = StudyResults.from_study(study).selected.model
        assert spec.selection_scores is not None
        values = make_planted_data(500, 1000, 0, seed=9)[0][:, spec.features]
        models = spec.fitted, replace(spec, selection_scores=None).fitted
        certainties.append([m.predict(values).probabilities.max(axis=1).mean() for m in models])
    nested, with_fixed_subset = np.mean(certainties, axis=0)
    assert nested < 0.62 < with_fixed_subset
